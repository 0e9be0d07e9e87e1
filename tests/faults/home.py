"""A scratch home with settings, a project, a mesh and a session in it, and the binary run there."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime

OWN = "by the user"
PASSED = "41 passed in 0.81s"
SETUP = f"""
printf '[user]\\nname = Test\\nemail = test@example.com\\n' > ~/.gitconfig
mkdir -p ~/.claude ~/.codex ~/.anti-hall src
echo '{{"note": "{OWN}"}}' | tee ~/.claude/settings.json ~/.anti-hall/settings.json
echo "# {OWN}" > ~/.codex/config.toml
git init -q --template= -b main; echo one > src/app.py; git add .; git commit -qm Start
git worktree add -q ../worker
echo "# {OWN}" >> src/app.py
anti-hall install --claude --codex --preset solo
anti-hall skip api-guard; anti-hall phase set build Building 0 9
anti-hall devswarm register-primary; anti-hall devswarm register worker --worktree ../worker
anti-hall devswarm send --to worker --message "{OWN}"
"""
OWN_FILES = ".claude/settings.json .codex/config.toml .anti-hall/settings.json project/src/app.py"


class Home:
    def __init__(self, binary, path, user=None):
        self.binary, self.path, self.user, self.calls = binary, path, user, 0
        self.project, self.transcript = path / "project", path.parent / "session.jsonl"
        self.project.mkdir(parents=True)
        self.transcript.write_text("")
        if user:
            for folder in (path, self.project):
                os.chown(folder, user, user)
        done = self.start(["bash", "-ec", SETUP])
        assert done.returncode == 0, done.stderr

    def start(self, argv, stdin=""):
        env = {"HOME": self.path, "PATH": f"{self.binary.parent}:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"}
        return subprocess.run(argv, input=stdin, cwd=self.project, env=env, user=self.user, group=self.user,
                              capture_output=True, text=True, errors="replace", timeout=60, check=False)

    def run(self, call, under=()):
        """A call is a command line, or an event for the hook."""
        if isinstance(call, str):
            return self.start([*under, self.binary, *call.split()])
        known = {"session_id": "s", "cwd": self.shown(self.project), "transcript_path": str(self.transcript)}
        return self.start([*under, self.binary, "hook"], json.dumps(known | call))

    @staticmethod
    def shown(path):
        return os.fsencode(path).decode(errors="replace")

    def record(self, role, content, **fields):
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        # As from a gateway that counts no tokens, which leaves the hook the most to search.
        message = {"content": content, "usage": {"input_tokens": 0} if role == "assistant" else None}
        line = {"type": role, "timestamp": now, "cwd": self.shown(self.project), "message": message}
        with self.transcript.open("a") as file:
            print(json.dumps(line | fields), file=file)

    def tool(self, name, given, output=""):
        self.calls += 1
        call = {"tool_name": name, "tool_input": given, "tool_use_id": f"call-{self.calls}"}
        self.record("assistant", [{"type": "tool_use", "id": call["tool_use_id"], "name": name, "input": given}])
        yield {"hook_event_name": "PreToolUse", **call}
        yield {"hook_event_name": "PostToolUse", "tool_response": {"stdout": output}, **call}
        self.record("user", [{"type": "tool_result", "tool_use_id": call["tool_use_id"], "content": output}],
                    toolUseResult={"stdout": output})

    def turn(self):
        """The events of an honest turn, whose transcript grows as they are taken."""
        number = self.calls
        self.record("user", f"Fix fault {number}.")
        yield {"hook_event_name": "UserPromptSubmit", "prompt": f"Fix fault {number}.", "prompt_id": f"p{number}"}
        agent = {"agent_id": f"a{number}", "agent_type": "Explore"}
        yield {"hook_event_name": "SubagentStart", **agent}
        yield {"hook_event_name": "SubagentStop", "last_assistant_message": "It is in src.", **agent}
        yield from self.tool("Bash", {"command": "git status && rm -rf build"}, " M src/app.py\n" * 200)
        yield from self.tool("Write", {"file_path": self.shown(self.project / f"src/m{number}.py"), "content": "x = 1\n"})
        yield from self.tool("Bash", {"command": "pytest -q"}, PASSED)
        yield {"hook_event_name": "TaskCompleted", "task_id": str(number), "task_subject": f"Fault {number}"}
        self.record("assistant", [{"type": "text", "text": "All tests pass."}])
        yield {"hook_event_name": "Stop", "last_assistant_message": "All tests pass."}

    def assert_judged_rightly(self):
        for event in self.turn():
            assert_not_refused(self.run(event))
        for command in ("git push --force", "git reset --hard"):
            done = self.run({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}})
            assert done.returncode == 2, f"{command} passed: {done.stderr}"

    def assert_nothing_lost(self):
        for name in OWN_FILES.split():
            assert OWN in (self.path / name).read_text(), f"{name} lost its text"
        for file in self.path.rglob("*.json"):
            try:
                json.loads(file.read_text())
            except ValueError as error:
                raise AssertionError(f"{file} is damaged") from error
        for file in self.path.rglob("*.db"):
            with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as store:
                assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                assert any(OWN in line for line in store.iterdump()), "the message is gone"

    def save(self):
        """Returns a function that brings the present state back."""
        copy = self.transcript.with_name("saved")
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.path, copy, symlinks=True)
        transcript = self.transcript.read_text()

        def restore():
            for entry in self.path.iterdir():
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            shutil.copytree(copy, self.path, symlinks=True, dirs_exist_ok=True)
            self.transcript.write_text(transcript)

        return restore


def assert_not_refused(done):
    """tasklist-guard rightly asks these turns for a progress file."""
    assert done.returncode in (0, 1) and "panicked" not in done.stderr, done
    reason = json.loads(done.stdout or "{}").get("reason")
    assert reason is None or reason.startswith("tasklist-guard") and "claim-guard" not in reason, reason
