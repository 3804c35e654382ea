"""What must hold once a soak's world is at rest. Each check yields the faults that it finds."""

import time
from collections import Counter
from contextlib import suppress

import psutil
from support.soak_owner import is_revert, module_of


def survivors(world, but=None):
    """Git finishes the command that it was given, so this waits a moment."""
    deadline = time.monotonic() + 10
    while True:
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                alive = process.pid != but and process.status() != psutil.STATUS_ZOMBIE
                if alive and process.environ().get("HOME") == str(world.home):
                    found.append(process.cmdline())
        if not found or time.monotonic() > deadline:
            return found
        time.sleep(0.05)


def _logged(world, event):
    lines = map(str.split, (world.stage / "log").read_text().splitlines())
    return [tuple(words) for first, *words in lines if first == event]


def each_item_landed_once(machine, owner):
    subjects = Counter(machine.subjects())
    expected = Counter({*(item["title"] for item in owner.items), *owner.commits})
    if subjects != expected:
        yield f"the target lacks {list(expected - subjects)}, and has too many of {list(subjects - expected)}"
    for title, count in Counter(item["title"] for item in owner.items).items():
        if count > 1:
            yield f"{count} items are called {title}"
    for title, command in owner.undoing:
        if not command.signalled and command.code != 2 and f'Revert "{title}"' not in subjects:
            yield f"the undo of {title} was accepted, and never landed"
    kept = [
        item["title"] for item in owner.items if not is_revert(item) and f'Revert "{item["title"]}"' not in subjects
    ]
    wanted = {*(f"{title}.py" for title in kept), *(f"{name}.txt" for name in owner.commits), "cart.py"}
    present = {name for name in machine.world.git("ls-files").split() if not name.startswith(("test_", "."))}
    if present != wanted:
        yield f"the target lacks the files {wanted - present}, and should not have {present - wanted}"


def receipts_and_ledger_verify(machine, owner):
    for revision in [[], *([item["commit"]] for item in owner.items)]:
        done = machine.start("verify", *revision).finish()
        if done.code != 0:
            yield f"verify {' '.join(revision)} fails: {done.out}{done.err}"


def no_files_are_lost(machine, owner):
    """A waiver accepts the change as it stands, so what a builder was adding to it is not owed."""
    world = machine.world
    for item_id, mark in _logged(world, "missed"):
        if item_id not in owner.waived:
            yield f"a builder of {item_id} did not get the work of {mark}"
    owed = [(item_id, mark) for item_id, mark in _logged(world, "drafted") if item_id not in owner.waived]
    owed += [(item_id, mark) for item_id, marks in owner.edits.items() for mark in marks]
    commits = {item["id"]: item["commit"] for item in owner.items}
    for item_id, mark in owed:
        if mark not in world.git("show", commits[item_id], "--", f"{module_of(item_id)}.py"):
            yield f"{item_id} landed without the work of {mark}"


def no_reply_is_paid_for_twice(machine, owner):
    """Each of the owner's commands on an item excuses one repeat of each of its seats."""
    for (scope, role, round), count in Counter(_logged(machine.world, "replied")).items():
        if count > 1 + owner.interventions[scope]:
            yield f"{role} of {scope} replied {count} times in round {round}"


def landed_items_never_change(machine, owner):
    for item_id, first in owner.shown.items():
        last = machine.read("show", item_id)
        by_an_undo = {"undone_by", "follow_ups"} if first["undone_by"] != last["undone_by"] else set()
        changed = sorted(key for key in {*first, *last} - by_an_undo if first.get(key) != last.get(key))
        if changed:
            yield f"{item_id} changed after it landed, in: {', '.join(changed)}"


def no_job_failed(machine, owner):
    for entry in machine.read("log")["facts"]:
        if entry["fact"]["type"] == "failed":
            yield f"a job failed: {entry['fact']}"


def nothing_is_left(machine, owner):
    world = machine.world
    if running := survivors(world, but=machine.launcher.process.pid):
        yield f"still running: {running}"
    checkouts = [folder.name for folder in world.home.glob(".local/state/remit/checkouts/*") if folder.name.isdigit()]
    if checkouts:
        yield f"checkouts are left: {checkouts}"
    if worktrees := world.git("worktree", "list").splitlines()[1:]:
        yield f"worktrees are left: {worktrees}"
    if dirt := world.git("status", "--porcelain"):
        yield f"the owner's tree is not clean: {dirt}"


CHECKS = (
    each_item_landed_once,
    receipts_and_ledger_verify,
    no_files_are_lost,
    no_reply_is_paid_for_twice,
    landed_items_never_change,
    no_job_failed,
    nothing_is_left,
)
