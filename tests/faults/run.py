#!/usr/bin/env python3
"""Fault runs: tests/faults/run.py BINARY [NAME...]. docs/testing.md says what they need."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

from home import PASSED, Home, assert_not_refused

NOBODY = 65534
WRITING = "write,pwrite64,rename,renameat,renameat2,unlink,unlinkat,mkdir,ftruncate,fsync,fdatasync,link,linkat"
# One writer of each kind of state.
WRITERS = [
    "settings set guards.claimLedger false",
    "skip claim-ledger",
    "install --claude --codex --preset solo",
    "uninstall --claude --codex",
    "phase advance",
    "handover new --session s",
    "defect report --class doc --sev p2 --sym typo --repro read",
    "devswarm send --to worker --message again",
    "devswarm gate worker --set done",
    "devswarm archive worker",
    {"hook_event_name": "SessionStart", "source": "startup"},
    {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": "t",
     "tool_input": {"command": "pytest"}, "tool_response": {"stdout": PASSED}},
    {"hook_event_name": "TaskCompleted", "task_id": "t", "task_subject": "A task"},
    {"hook_event_name": "PreCompact", "trigger": "auto"},
    {"hook_event_name": "Stop", "last_assistant_message": "It takes 731 ms."},
    {"hook_event_name": "SessionEnd", "reason": "other"},
]


def attempt(home, writer):
    done = home.run(writer)
    if isinstance(writer, dict):
        assert_not_refused(done)
    assert done.returncode in (0, 1, 2) and "panicked" not in done.stderr, done
    return done


def assert_recovers(home, writer):
    home.assert_nothing_lost()
    done = attempt(home, writer)
    assert done.returncode == 0, done
    home.assert_judged_rightly()
    home.assert_nothing_lost()


@contextmanager
def own_disk(path):
    path.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", path], check=True)
    try:
        yield path
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


def kills(binary, scratch):
    with own_disk(scratch / "home") as path:
        home, count = Home(binary, path), 0
        home.assert_judged_rightly()
        home.run("uninstall --codex")
        restore, trace = home.save(), scratch / "trace"
        for writer in WRITERS:
            restore()
            home.run(writer, under=["strace", "-o", trace, "-e", f"trace={WRITING}"])
            for syscall, times in Counter(re.findall(r"^(\w+)\(", trace.read_text(), re.MULTILINE)).items():
                for nth in range(1, times + 1):
                    restore()
                    home.run(writer, under=["strace", "-o", trace, "-e", f"inject={syscall}:signal=KILL:when={nth}"])
                    count += "killed by SIGKILL" in trace.read_text()
                    assert_recovers(home, writer)
    assert count > len(WRITERS)
    return f"{count} kills, one at each system call that writes"


def full_disk(binary, scratch):
    with own_disk(scratch / "home") as path:
        home, rooms = Home(binary, path), (0, 1, 2, 4, 8, 16)
        home.assert_judged_rightly()
        home.run("uninstall --codex")
        restore, filler = home.save(), path / "filler"
        for writer in WRITERS:
            for pages in rooms:
                restore()
                with suppress(OSError):
                    filler.write_bytes(bytes(8 << 20))
                os.truncate(filler, filler.stat().st_size - pages * 4096)
                attempt(home, writer)
                home.assert_judged_rightly()
                filler.unlink()
                assert_recovers(home, writer)
    return f"{len(WRITERS)} writers, each with {len(rooms)} amounts of room"


def read_only(binary, scratch):
    with own_disk(scratch / "home") as path:
        home = Home(binary, path)
        home.assert_judged_rightly()
        subprocess.run(["mount", "-o", "remount,ro", path], check=True)
        for writer in WRITERS:
            attempt(home, writer)
            home.assert_judged_rightly()
        subprocess.run(["mount", "-o", "remount,rw", path], check=True)
        return all_work(home)


def clock_set_back(binary, scratch):
    """The machine's clock stays. Instead the times in the transcript and in the JSON files move a day ahead."""
    home, day = Home(binary, scratch / "home"), timedelta(days=1)
    home.assert_judged_rightly()
    now = time.time()

    def millis(match):
        return str(int(match[0]) + 86_400_000) if abs(int(match[0]) / 1000 - now) < 3600 else match[0]

    for file in [home.transcript, *home.path.glob("**/.anti-hall/**/*.json")]:
        text = re.sub(r"\b\d{13}\b", millis, file.read_text())
        file.write_text(re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}", lambda it: (datetime.fromisoformat(it[0]) + day).isoformat(), text))
    for file in home.path.glob("**/.anti-hall/**/*"):
        os.utime(file, (now + day.total_seconds(),) * 2)
    return all_work(home)


def odd_paths(binary, scratch):
    all_work(Home(binary, scratch / "a home's \"$name\" é"))
    # No client can name such a directory in JSON, so the hook has only its own working directory to go by.
    home = Home(binary, scratch / "plain")
    home.project = home.project.rename(home.path / os.fsdecode(b"caf\xe9"))
    (home.path / "project").symlink_to(home.project)
    home.assert_judged_rightly()
    home.assert_nothing_lost()
    return "spaces, quotes and bytes that are not UTF-8"


def not_root(binary, scratch):
    return all_work(Home(binary, scratch / "home", user=NOBODY))


def all_work(home):
    for writer in WRITERS:
        assert_recovers(home, writer)
    return f"{len(WRITERS)} writers"


def long_day(binary, scratch):
    home, peak, stretches = Home(binary, scratch / "home"), scratch / "peak", []
    for _ in range(10):
        times = []
        while len(times) < 1000:
            for event in home.turn():
                began = time.perf_counter()
                done = home.run(event)
                times.append(time.perf_counter() - began)
                assert_not_refused(done)
        kib = 0
        for event in home.turn():
            home.run(event, under=["/usr/bin/time", "-f%M", "-o", peak])
            kib = max(kib, int(peak.read_text()))
        home.run({"hook_event_name": "PreCompact", "trigger": "auto"})
        stored = sum(file.stat().st_size for file in home.path.glob("**/.anti-hall/**/*") if file.is_file())
        state = (home.path / ".anti-hall/sessions/s.json").stat().st_size
        stretches.append({"ms": round(statistics.median(times) * 1000, 2), "peak KiB": kib, "state": state, "disk": stored})
    second, last = stretches[1], stretches[-1]
    assert last["state"] < 1.1 * second["state"] and last["peak KiB"] < 1.2 * second["peak KiB"], stretches
    home.assert_nothing_lost()
    return "10,000 events, by the thousand\n" + "\n".join(f"  {json.dumps(it)}" for it in stretches)


def main(binary, *names):
    runs = {run.__name__: run for run in (kills, full_disk, read_only, clock_set_back, odd_paths, not_root, long_day)}
    for name in names or runs:
        # Not in temp, where the guards rightly treat everything as disposable.
        with tempfile.TemporaryDirectory(dir=Path(binary).parent) as scratch:
            os.chmod(scratch, 0o755)
            print(f"{name}: {runs[name](Path(binary).resolve(), Path(scratch).resolve())}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
