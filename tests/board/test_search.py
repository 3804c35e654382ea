"""Search, through the index of finished runs and past it."""

import pytest
from support import ledgers
from support.world import finding, item

from remit.app.project import Project
from remit.app.views.search import find
from remit.errors import Refusal


def found(record, text, state=None):
    """As a new process finds them."""
    return [(match.id, match.state) for match in find(Project(record.project.repo), text, state).matches]


@pytest.fixture
def two_runs(record):
    change = record.change({"billing/vat_rates.py": "RATE = 19\n"})
    record.start(item(title="Round the Straße's 100% rate"), request="Invoices are a cent off.")
    *before, landing = ledgers.landed(change)
    record.add(
        "1.1", *before, ledgers.reviewed(change, "quality", finding(severity="low", title="A slow loop")), landing
    )
    record.project.journal.close_finished_runs()
    record.start(item(title="Export orders"), request="Invoices need an export.")
    record.add("2.1", ledgers.asked())
    return change


def test_an_item_is_found_by_each_of_its_texts_in_any_case(record, two_runs):
    for text in ("STRASSE", "100%", "cent off", "billing/vat_", two_runs.head[:7], "slow LOOP", "loop round"):
        assert found(record, text) == [("1.1", "landed")], text
    for text in ("1_0", "r%e", "loop export", "title", "' OR 1=1 --", "\0x\0y\0z\0qq"):
        assert found(record, text) == [], text
    assert found(record, "invoices") == [("2.1", "waiting"), ("1.1", "landed")]
    assert found(record, "", "waiting") == [("2.1", "waiting")]
    with pytest.raises(Refusal, match="Did you mean landed"):
        found(record, "", "landd")


def test_a_finished_run_is_searched_without_reading_it(record, two_runs):
    project = Project(record.project.repo)
    assert find(project, "loop", None).matches[0].found_in == {"finding": "A slow loop (cart.py) A crash."}
    assert 1 not in project.journal.state


def test_an_undo_changes_the_state_of_an_item_in_the_index(record, two_runs):
    record.undo("1.1")
    assert found(record, "loop") == [("1.1", "undone")]
    record.project.journal.close_finished_runs()
    assert (found(record, "loop"), found(record, "loop", "landed")) == ([("1.1", "undone")], [])


def test_runs_that_an_earlier_release_finished_are_found(checking, record, two_runs):
    with record.project.ledger.database.writing() as connection:
        connection.run("DELETE FROM remit_listings")
        connection.run("UPDATE remit_runs SET listed = NULL")
    assert "1.1   landed    Round the" in checking.remit("status", "--search", "slow loop").out
    assert checking.remit("status", "--search", "invoices", "--state", "waiting", "--json").json["total"] == 1
