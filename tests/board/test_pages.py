"""What pages say, and where things are drawn."""

import re
from types import SimpleNamespace

import pytest
from support import ledgers
from support.world import FIX, finding, item

from remit.app.views import dossier, overview
from remit.board import diff, drawing, pages
from remit.git import changes
from remit.rules import facts
from remit.rules.replies import RethinkReply
from remit.rules.values import CheckResult


def test_findings_sit_on_their_lines_whatever_the_files_hold_or_are_called(world, record):
    before = world.commit({"old name.py": "a\nb\nc\nd\n", "gone.py": "x\n", "notes.sql": "-- one\nkept\n"})
    names = ['sp ace "é".txt', "a/b c.txt", "x b/y.txt"]
    tricky = "diff --git a/x b/x\r\n@@ -1 +1 @@\r\nlast"
    files = {"old name.py": None, "né w.py": "a\nb\nc\nd\n", "gone.py": None, "notes.sql": "kept\n++ two\n"}
    after = world.commit({**files, "blob.bin": "\0", **dict.fromkeys(names, tricky)})
    found = [
        SimpleNamespace(path_now=path, line_now=line)
        for path, line in (("notes.sql", 2), (names[0], 3), ("notes.sql", 99))
    ]
    shown = {file.path: file for file in diff.files(changes.patch(record.project.repo, before, after), found)}

    assert shown.keys() == {*names, "né w.py", "gone.py", "notes.sql", "blob.bin"}
    assert shown["né w.py"].notes == ("renamed from old name.py",)
    assert (shown["gone.py"].notes, shown["blob.bin"].notes) == (("deleted file",), ("new file", "binary"))
    rows = [(row.old, row.new, row.text, list(row.findings)) for row in shown["notes.sql"].rows[1:]]
    assert rows == [(1, None, "-- one", []), (2, 1, "kept", []), (None, 2, "++ two", found[:1])]
    assert shown["notes.sql"].findings == (found[2],)
    assert [(row.text, list(row.findings)) for row in shown[names[0]].rows if row.new][1:] == [
        ("@@ -1 +1 @@<CR>", []),
        ("last", found[1:2]),
    ]


def test_a_huge_file_is_cut_and_hides_no_other(record):
    change = record.change({"a.lock": "x\n" * 6000, **FIX})
    lock, *others = diff.files(changes.patch(record.project.repo, change.base, change.head), [])
    assert (lock.added, len(lock.rows) + lock.left_out) == (6000, 6001)
    assert lock.left_out > 1000 and [one.left_out for one in others] == [0, 0]


@pytest.mark.parametrize(
    ("code", "when"), [(0, "Before the fix,After the fix"), (42, "On an earlier version,On this change")]
)
def test_a_probe_is_before_and_after_only_if_there_was_a_fix(record, code, when):
    first, second = record.change({"cart.py": "def total(prices):\n    wrong\n"}), record.change()
    record.start()
    review = ledgers.reviewed(first, "quality", finding(probe="try"))
    record.add("1.1", ledgers.built(first), ledgers.checked(first), review, ledgers.probed(first, "try", 42, "was"))
    record.add("1.1", ledgers.built(second), ledgers.checked(second), ledgers.probed(second, "try", code, "is"))
    [story] = dossier.of(record.project, "1.1")
    [runs] = [found.probe_runs for found in story.findings]
    assert [(run.when, run.output) for run in runs] == list(zip(when.split(","), ["was", "is"], strict=True))
    assert "cart.py:2 of an earlier version" in pages.shared(record.project, "1.1")


def test_a_commit_without_a_receipt_is_not_called_verified(record):
    record.start()
    record.add("1.1", *ledgers.landed(record.change()))
    assert re.findall(r">((?:not )?verified)<", pages.shared(record.project, "1.1")) == ["not verified"]


def test_a_key_in_the_diff_is_not_shared(record):
    key = "ghp_" + "q8Zr2LmX7vKd4TnB9sWy3HcF6jPa1EuG5oRi"
    record.start()
    record.add("1.1", ledgers.built(record.change({"cart.py": f"TOKEN = {key}\n"})))
    assert "TOKEN = ghp_[redacted secret" in pages.shared(record.project, "1.1")


def test_an_unknown_cost_is_not_plotted_as_nothing(record):
    for cost in (None, 1.5):
        record.add(f"{record.start()}.1", ledgers.built(record.change(), {"cost_usd": cost}))
    page = pages.named(record.project, "figures", {}, "")
    assert re.findall(r"<title>Run (\d).*: (.*)</title>", page) == [("2", "$1.50")]
    assert "At least $1.50" in page and "1 seat of unknown cost is left out" in page


def test_older_runs_are_a_page_away(record, monkeypatch):
    monkeypatch.setattr(overview, "RUNS_IN_A_PAGE", 2)
    for _ in range(3):
        record.start()
    listed = [pages.named(record.project, "runs", {"until": until}, "") for until in ("", "1")]
    assert [re.findall(r'id="row-(\d)"|until=(\d)', page) for page in listed] == [
        [("3", ""), ("2", ""), ("", "1")],
        [("1", "")],
    ]


def test_a_seat_that_never_ended_is_not_shown_as_running(record):
    record.start()
    record.add("1.1", (None, facts.Started(task="builder", seat=ledgers.seat("builder"))))
    page = pages.named(record.project, "1.1", {}, "")
    assert ">Interrupted</span></span>" in page and ">running<" not in page


def test_no_edge_passes_behind_an_item():
    after = {"a": [], "b": ["a"], "c": ["a", "b"], "d": []}
    graph = drawing.graph([SimpleNamespace(id=id, after=own) for id, own in after.items()])
    places = {item.id: (x // drawing.ACROSS, y // drawing.DOWN) for item, x, y in graph.nodes}
    assert (places, len(graph.edges)) == ({"a": (0, 0), "b": (1, 1), "c": (2, 0), "d": (0, 1)}, 3)


def test_a_nights_wait_does_not_flatten_the_timeline():
    one, two = drawing.timeline([SimpleNamespace(since=1, until=61), SimpleNamespace(since=40000, until=40060)])
    assert one.width == two.width > 45
    assert one.left + one.width < two.left <= 100 - two.width


def test_items_that_are_split_taken_pushed_or_undone_say_so(record):
    change = record.change()
    record.start(*(item(paths=[f"{n}.py"]) for n in range(4)))
    split = facts.Rethought(by="lead", reply=RethinkReply.model_validate({"items": [item(), item()]}))
    record.add("1.1", ledgers.seated("lead", split))
    record.add("1.2", (None, facts.Taken(folder="elsewhere")))
    pushed = facts.Published(number=7, url="javascript:alert(1)", commit=change.head, change=change, evidence="")
    record.add("1.3", ledgers.built(change), ("publish", pushed))
    record.add("1.4", *ledgers.landed(change))
    record.undo("1.4")
    said = {
        "1.1": 'Split into <a href="1.1.1">',
        "": "remit return 1.2",
        "1.3": "<a >Pull request 7</a> is open",
        "figures": "passed by quality, security, contrarian",
    }
    for name, text in said.items():
        assert text in pages.named(record.project, name, {}, "")
    assert pages.shared(record.project, "1").count('class="story"') == 6


def test_the_proof_splits_a_note_and_lists_each_shortfall_once(record):
    change = record.change()
    record.start()
    partly = CheckResult(
        name="tests", status="note", detail="2 tests passed; 1 skipped", proved="2 tests passed", is_caveat=False
    )
    survivors = CheckResult(name="mutants", status="note", detail="1 of 3 mutants survived")
    clean = [CheckResult(name=name, status="pass", detail="nothing") for name in ("gaming", "secrets")]
    record.add("1.1", ledgers.built(change), ledgers.checked(change, partly, survivors, *clean))
    [story] = dossier.of(record.project, "1.1")
    assert [(point.name, point.text) for point in story.proof.proved] == [
        ("tests", "2 tests passed"),
        ("other checks", "passed: gaming, secrets"),
    ]
    assert [(point.name, point.text) for point in story.proof.not_proved if not point.name.startswith("gate:")] == [
        ("caveat", "mutants (note): 1 of 3 mutants survived"),
        ("tests", "1 skipped"),
    ]


@pytest.mark.parametrize("id", ["1", "1.1"])
def test_a_page_names_the_attachments(record, id):
    record.start(item(), item(title="Another"), attached=[("receipt.txt", b"Total: -3")])
    assert "Attached:</span> receipt.txt" in pages.named(record.project, id, {}, "")
