"""A stand-in for DevSwarm's `hivecontrol`, over a fixture of the app's database and real git worktrees.

Beside it are `version`, `calls.ndjson` (its log) and `faults/<verb>`, whose first line says how the next call of that
verb goes wrong.
"""

import json
import os
import sqlite3
import subprocess
import sys
import time

HERE = os.path.dirname(os.path.realpath(__file__))
HOME = os.path.dirname(HERE)
ARGS = sys.argv[1:]
VERSION = open(f"{HERE}/version").read().strip()
NUMBERS = tuple(map(int, VERSION.split(".")))
KEEPS_HISTORY = NUMBERS >= (2, 5, 7)
VERBS = """list children info create update-title check-merge merge-into-source merge-from-source update-base
    search message-child message-parent message-count read-messages monitor""".split()
VERBS += ["archive", "delete"] if NUMBERS >= (2, 5, 3) else []


def fail(error, code="ERROR", status=1):
    print(json.dumps({"success": False, "error": error, "code": code, "hint": "see the app"}))
    sys.exit(status)


def next_fault(verb):
    path = f"{HERE}/faults/{verb}"
    lines = open(path).read().splitlines() if os.path.exists(path) else []
    if lines:
        with open(path, "w") as rest:
            rest.writelines(line + "\n" for line in lines[1:])
    return lines[0] if lines else None


def hang():
    """Outlasts every timeout, but not the test."""
    sys.stdout.flush()
    while os.path.exists(HERE):
        time.sleep(0.1)
    sys.exit(1)


def git(where, *args):
    done = subprocess.run(["git", "-C", where, *args], capture_output=True, text=True)
    return done.stdout.strip() if done.returncode == 0 else None


def rows(sql, *values):
    return DB.execute(sql, values).fetchall()


def current():
    cwd = os.getcwd() + "/"
    around = [it for it in rows("SELECT * FROM builders") if cwd.startswith(os.path.realpath(it["worktreePath"]) + "/")]
    if not around:
        fail("Repository not found")
    return max(around, key=lambda it: (len(it["worktreePath"]), it["isActive"]))


def named(words):
    if not words:
        return current()
    found = rows("SELECT * FROM builders WHERE id = ? OR branchName = ? ORDER BY isActive DESC", words[0], words[0])
    return found[0] if found else fail("Workspace not found", "NOT_FOUND")


def shown(it):
    row = {key: it[key] for key in ("id", "sourceBranch", "repositoryId", "label", "worktreePath", "createdAt")}
    row.update(branch=it["branchName"], aiAgent="claude")
    if KEEPS_HISTORY:
        row.update(isArchived=bool(it["isHidden"]), archivedAt=it["archivedAt"], agent="claude", terminals=[])
    return row


def split(words):
    """The options, by their letter, and the other words."""
    options, plain, words = {}, [], iter(words)
    for word in words:
        if word == "--":
            plain.extend(words)
        elif word.startswith("-"):
            name, equals, value = word.lstrip("-").partition("=")
            options[name[0]] = True if name[0] == "r" else value if equals else next(words, None)
        else:
            plain.append(word)
    return options, plain


def do_list(options, words):
    if words == ["children"]:
        parent = rows("SELECT * FROM builders WHERE id = ?", os.environ.get("DEVSWARM_BUILDER_ID"))
        if not parent:
            fail("Not inside a workspace")
        sql = "SELECT * FROM builders WHERE repositoryId = ? AND sourceBranch = ?"
        return [shown(it) for it in rows(sql, os.environ.get("DEVSWARM_REPO_ID"), parent[0]["branchName"])]
    repository = os.environ.get("DEVSWARM_REPO_ID") or current()["repositoryId"]
    return [shown(it) for it in rows("SELECT * FROM builders WHERE repositoryId = ?", repository)]


def do_info(options, words):
    it = named(words)
    return {**shown(it), "startup": None, "terminalId": it["terminalId"]}


def do_create(options, words):
    parent, branch, digits = current(), words[0], os.urandom(16).hex()
    uuid = "-".join([digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]])
    source = options.get("s") or parent["branchName"]
    path = f"{HOME}/.devswarm/repos/0/{digits[:8]}/{branch.replace('/', '-')}"
    if git(parent["worktreePath"], "worktree", "add", "-b", branch, path, source) is None:
        fail(f"Could not create {branch}")
    label = options.get("t") if options.get("t") and FAULT != "ignore-title" else branch
    rows(
        """INSERT INTO builders (id, repositoryId, sourceBranch, branchName, worktreePath, label, rank)
        VALUES (?, ?, ?, ?, ?, ?, (SELECT count(*) FROM builders))""",
        uuid, parent["repositoryId"], source, branch, path, label,
    )
    sql = "INSERT INTO builder_terminals (id, builderId, terminalId, aiAgent, initialPrompt) VALUES (?, ?, '0.ta', ?, ?)"
    rows(sql, uuid, uuid, options.get("a") or "claude", options.get("p"))
    if FAULT == "submodule":
        print("fatal: could not create the worktree of submodule 'vendor/lib'", file=sys.stderr)
    return {"success": True, "workspace": shown(named([uuid]))}


def do_update_title(options, words):
    rows("UPDATE builders SET label = ? WHERE id = ?", words[0], named([options["b"]])["id"])
    return {"success": True}


def source_of(it):
    found = rows("SELECT worktreePath FROM builders WHERE branchName = ? AND isActive", it["sourceBranch"])
    return found[0][0] if found else None


def do_check_merge(options, words):
    it, source = current(), source_of(current())
    merges = git(it["worktreePath"], "merge-tree", "--write-tree", it["sourceBranch"], "HEAD") is not None
    is_clean = not source or not git(source, "status", "--porcelain")
    answer = {"isMergeable": merges, "hasConflicts": not merges, "targetDirectoryClean": is_clean}
    return {**answer, "sourceBranchCheckedOut": bool(source), "sourceBranchPath": source} if KEEPS_HISTORY else answer


def do_merge_into_source(options, words):
    it = current()
    source = source_of(it) or fail("The source branch is not checked out")
    if git(it["worktreePath"], "status", "--porcelain") or git(source, "status", "--porcelain"):
        fail("The working directory is not clean", "WORKING_DIRECTORY_NOT_CLEAN")
    if git(source, "merge", "--no-edit", it["branchName"]) is None:
        git(source, "merge", "--abort")
        fail("The merge has conflicts", "MERGE_CONFLICT")
    return {"success": True}


def do_archive(options, words):
    it = named(words)
    if it["builderType"] == "primary":
        fail("The primary workspace cannot be archived")
    rows("UPDATE builders SET isActive = 0, isHidden = 1 WHERE id = ?", it["id"])
    return {"archived": True, "alreadyArchived": bool(it["isHidden"])}


def do_delete(options, words):
    it = named(words)
    if not it["isHidden"] or git(it["worktreePath"], "status", "--porcelain"):
        fail("Only an archived, clean workspace can be deleted")
    git(it["worktreePath"], "worktree", "remove", it["worktreePath"])
    rows("DELETE FROM builders WHERE id = ?", it["id"])
    rows("DELETE FROM builder_terminals WHERE builderId = ?", it["id"])
    return {"deleted": True}


def mail(condition, consumes):
    it = current()
    sql = f"SELECT * FROM workspace_messages WHERE repositoryId = ? AND toBranch = ? AND {condition} ORDER BY id"
    found = rows(sql, it["repositoryId"], it["branchName"])
    for message in found if consumes else []:
        rows("UPDATE workspace_messages SET status = 'read' WHERE id = ?", message["id"])
    return [{key: it[key] for key in ("fromBranch", "toBranch", "message", "status", "createdAt")} for it in found]


def do_message_count(options, words):
    return {"count": len(mail("status = 'unread'", False))}


def do_read_messages(options, words):
    return {"messages": mail("1" if KEEPS_HISTORY else "status = 'unread'", not KEEPS_HISTORY)}


def do_monitor(options, words):
    end = time.time() + float(options.get("t") or "inf")
    last = rows("SELECT coalesce(max(id), 0) FROM workspace_messages")[0][0]
    while time.time() < end and os.path.exists(HERE):
        batch = mail(f"id > {last}" if KEEPS_HISTORY else "status = 'unread'", not KEEPS_HISTORY)
        if batch:
            return batch
        time.sleep(0.05)
    sys.exit(0)


with open(f"{HERE}/calls.ndjson", "a") as log:
    variables = {name: value for name, value in os.environ.items() if name.startswith(("DEVSWARM_", "ANTIHALL_"))}
    log.write(json.dumps({"argv": ARGS, "cwd": os.getcwd(), "env": variables}) + "\n")

if ARGS == ["--version"]:
    print(VERSION + (f"\nDevSwarm app {VERSION}" if KEEPS_HISTORY else ""))
    sys.exit(0)
if "--help" in ARGS:
    print("Usage: hivecontrol workspace [command]\n\nCommands:")
    print("".join(f"  {verb} [options]  Does what it says\n" for verb in VERBS) + "\nSee the app for more.")
    sys.exit(0)
if len(ARGS) < 2 or ARGS[0] != "workspace" or ARGS[1] not in VERBS:
    sys.exit("\x1b[31merror: unknown command\x1b[0m")

FAULT = next_fault(ARGS[1])
if FAULT == "hang":
    hang()
if FAULT == "no-node":
    print("hivecontrol: node: command not found", file=sys.stderr)
    sys.exit(127)
if FAULT == "coloured":
    sys.exit("\x1b[31mError: the app is not running\x1b[0m")
if FAULT in ("nothing", "garbage"):
    print("{}" if FAULT == "nothing" else "Welcome to DevSwarm!")
    sys.exit(0)
FAILURES = {
    "fail": ("Something went wrong",),
    "not-found": ("Repository not found",),
    "signed-out": ("Sign in first", "SIGN_IN_REQUIRED", 4),
    "too-old": ("The app is too old", "APP_TOO_OLD", 5),
    "unconfirmed": ("Could not confirm terminal shutdown",),
}
if FAULT in FAILURES:
    fail(*FAILURES[FAULT])

DB = sqlite3.connect(f"{HERE}/devswarm.db", timeout=30, isolation_level=None)
DB.row_factory = sqlite3.Row
DB.execute("PRAGMA synchronous = OFF")
action = globals().get("do_" + ARGS[1].replace("-", "_")) or fail("anti-hall must never call this verb")
text = json.dumps(action(*split(ARGS[2:])))
print(text[: len(text) * 3 // 4] if FAULT == "half-batch" else text)
if FAULT == "hang-after":
    hang()
sys.exit(1 if FAULT in ("half-batch", "fail-after") else 0)
