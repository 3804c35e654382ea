"""`verify` finds the receipt of a change that a person has moved, and takes no other change for it."""

import base64
import json

import pytest
from support import ledgers

from remit.git import changes, notes
from remit.rules import receipt
from remit.store import receipts
from remit.workspace.slots import state_folder

LINES = [f"line_{number} = {number}\n" for number in range(20)]


def with_lines(**edits):
    return {"long.py": "".join(edits.get(f"at{number}", line) for number, line in enumerate(LINES))}


@pytest.fixture
def passed(checking):
    return two_commits_with_receipts(checking)


def two_commits_with_receipts(world, *, as_one_pull_request=False):
    """They are on the branch `work`, and the target is checked out."""
    world.commit(with_lines())
    record = ledgers.Record(world)
    record.start()
    record.add("1.1", *ledgers.landed(record.change()))
    repo, template = record.project.repo, receipt.of(record.project.item("1.1"), record.project.ledger.anchor())
    world.git("switch", "--quiet", "--create", "work")
    commits = []
    for files in (with_lines(at10="fixed = 1\n"), {"more.py": "X = 1\n"}):
        base = world.tip("trunk" if as_one_pull_request else "work")
        world.commit(files)
        commit = world.tip("work")
        change, patch = changes.describe(repo, base, commit), changes.fingerprint(repo, base, commit)
        gates = tuple(gate.but(change=change.id) for gate in template.gates)
        made = template.but(base=base, change=change.id, patch=patch, gates=gates)
        statement = receipts.Statement(commit, change.tree, made)
        notes.write(repo, commit, receipts.seal(statement, receipts.signer(state_folder())))
        commits.append(commit)
    world.git("switch", "--quiet", "trunk")
    return commits


def originals(done):
    return [([one["commit"] for one in same["receipts"]], same["same_tree"]) for same in done.json["same_changes"]]


@pytest.mark.parametrize(
    "moved", [{"other.py": "Y = 1\n"}, with_lines(at0="new = 1\nnewer = 2\n"), with_lines(at8="near = 1\n")]
)
def test_a_picked_commit_has_the_receipt_of_its_change_and_was_tested_on_another_tree(checking, passed, moved):
    checking.commit(moved)
    checking.git("cherry-pick", passed[0])
    done = checking.remit("verify", "HEAD", "--json")
    assert (done.code, done.json["ok"], originals(done)) == (3, False, [(passed[:1], False)])
    accepted = checking.remit("verify", "HEAD", "--same-change")
    assert accepted.code == 0 and "on another tree" in " ".join(accepted.out.split())


def test_a_later_commit_of_a_rebased_pull_request_has_its_receipt_only_after_the_earlier_one(checking):
    first, second = two_commits_with_receipts(checking, as_one_pull_request=True)
    moved = checking.commit({"other.py": "Y = 1\n"})
    checking.git("cherry-pick", first, second)
    assert originals(checking.remit("verify", f"{moved}..HEAD", "--json")) == [([first], False), ([second], False)]
    checking.git("reset", "--hard", moved)
    checking.git("cherry-pick", second)
    assert checking.remit("verify", "HEAD", "--same-change").code == 1


def test_a_squash_has_the_receipts_of_all_its_commits(checking, passed):
    checking.git("merge", "--squash", "work")
    checking.git("commit", "--message", "Both")
    assert originals(checking.remit("verify", "HEAD", "--json")) == [(passed, True)]


@pytest.mark.parametrize(
    "files",
    [
        with_lines(at10="fixed =  1\n"),
        with_lines(at15="fixed = 1\n"),
        with_lines(at10="fixed = 1\n") | {"extra.py": "Z = 1\n"},
    ],
)
def test_a_change_that_is_only_similar_has_no_receipt(checking, passed, files):
    checking.commit(files)
    done = checking.remit("verify", "HEAD", "--same-change", "--json")
    assert (done.code, originals(done)) == (1, [])


def test_the_statements_subject_is_the_commit_alone(checking, passed):
    envelope = json.loads(checking.git("notes", "--ref=remit", "show", passed[0]))
    statement = json.loads(base64.b64decode(envelope["payload"]))
    assert statement["subject"] == [{"name": "commit", "digest": {"gitCommit": passed[0]}}]
    assert statement["predicate"]["tree"] == checking.tip(f"{passed[0]}^{{tree}}")


def test_the_same_edit_in_another_function_is_another_change(checking):
    body = "    a = 1\n    b = 2\n    c = 3\n    ok = False\n    d = 4\n    e = 5\n    f = 6\n    return ok\n"
    edited = body.replace("False", "True")
    base = checking.commit({"auth.py": f"def guest():\n{body}def admin():\n{body}"})
    for_guests = checking.commit({"auth.py": f"def guest():\n{edited}def admin():\n{body}"})
    for_admins = checking.commit({"auth.py": f"def guest():\n{body}def admin():\n{edited}"})
    repo = ledgers.Record(checking).project.repo
    assert changes.fingerprint(repo, base, for_guests) != changes.fingerprint(repo, base, for_admins)
