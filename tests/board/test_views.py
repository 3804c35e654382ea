"""The terminal, the board, MCP and the planner draw from the same views, and say the same."""

import re

import pytest
from support import ledgers
from support.world import finding, item

from remit.app import talk
from remit.app.views import items
from remit.app.views.runs import run_view
from remit.app.views.waivers import waiver_view
from remit.board import pages
from remit.cli import story, views
from remit.errors import Refusal
from remit.mcp import reading
from remit.rules import facts


def plain(lines):
    return "\n".join(line.plain for line in lines)


def page(record, name):
    return pages.named(record.project, name, {}, "")


def buttons(record, name):
    return re.findall(r'<details class="drawer" id="([^"]+?)(?:-[0-9a-f]{8})?"', page(record, name))


@pytest.fixture
def with_a_follow_up(record):
    change = record.change()
    record.start()
    *before, landing = ledgers.landed(change)
    record.add("1.1", *before, ledgers.reviewed(change, "quality", finding(severity="low")), landing)
    return record


def test_a_landed_item_offers_undo_and_its_follow_ups(with_a_follow_up):
    ending = plain(views.endings([run_view(with_a_follow_up.project, 1)]))
    assert "1 of 1 landed on trunk;" in ending and "remit run --follow-up 1.1" in ending
    assert buttons(with_a_follow_up, "1.1") == ["tell-1.1", "undo-1.1"]


def test_an_undone_item_says_so_everywhere_and_offers_nothing(with_a_follow_up, capsys):
    record, project = with_a_follow_up, with_a_follow_up.project
    record.undo("1.1")
    run = run_view(project, 1)
    [data] = run.model_dump()["items"]
    assert (data["state"], data["undone_by"], run.items[0].actions) == ("landed", "2.1", ())

    story.show(project, "1.1", as_json=False)
    at_a_terminal = [plain(views.status([run])), plain(views.endings([run])), capsys.readouterr().out]
    for text in at_a_terminal:
        assert "1.1   undone" in text and "review round" not in text and "--follow-up" not in text
    assert "0 of 1 landed on trunk, 1 undone;" in at_a_terminal[1]

    on_the_board = [page(record, name) for name in ("", "runs", "1", "1.1")]
    for text in on_the_board:
        own = re.sub(r'<li class="row" id="row-2.*?</li>|<h3.*?</h3>', "", text, flags=re.S)
        assert "state landed" not in own and "verdict pass" not in own and "do/undo" not in own

    over_mcp = [reading.status(project, 0), reading.standing(project, run), reading.evidence(project, "1.1", "diff", 0)]
    for text in (*at_a_terminal, *on_the_board, *over_mcp, talk._status(project)):
        assert "undone by 2.1" in re.sub("<[^>]*>", "", text).lower()


def test_a_waived_objection_is_not_shown_as_a_pass(record, capsys):
    change = record.change()
    record.start()
    record.add("1.1", *ledgers.parked(change))
    record.add("1.1", (None, facts.Waived(change=change.id, gap="finding:security-1", why="Known.")))
    gates = re.findall(
        r'<li><span class="state (\w+)">(\w+)</span>\s*<span class="quiet">(.*?), on', page(record, "1.1")
    )
    assert gates == [("pass", "quality", "passes"), ("flag", "security", "objects, waived by the owner")]
    story.show(record.project, "1.1", as_json=False)
    assert re.search(r"quality +passes\n +security +objects, waived by the owner\n", capsys.readouterr().out)


def test_a_gate_that_has_not_had_its_turn_can_be_waived_but_has_no_button(record):
    change = record.change()
    record.start()
    record.add("1.1", ledgers.built(change), ledgers.checked(change))
    assert buttons(record, "1.1") == ["tell-1.1", "edit-1.1", "take-1.1", "stop-1.1"]
    assert waiver_view(record.project, "1.1", "gate:quality").change == change
    with pytest.raises(Refusal, match="It has: gate:quality, gate:security"):
        waiver_view(record.project, "1.1", "gate:arch")
    assert "lacks gate:quality, gate:security" in plain(views.status([run_view(record.project, 1)]))


def test_buttons_come_from_the_rules_alone(record, monkeypatch):
    record.start(item(), item(paths=["other.py"], after=[1]))
    record.add("1.1", *ledgers.parked(record.change()))
    assert buttons(record, "1.1")[:3] == ["retry-1.1", "waive-1.1-finding:security-1", "tell-1.1"]
    assert buttons(record, "1.2") == ["tell-1.2", "edit-1.2", "take-1.2", "stop-1.2"]
    monkeypatch.setattr(items, "allowed", lambda *_: [])
    monkeypatch.setattr(items, "ways_out", lambda *_: [])
    assert buttons(record, "1.1") == []
