from support.story import CLAUDE, CODEX, Story
from support.world import item

from remit.rules import roster
from remit.rules.settings import Settings
from remit.rules.values import TIERS


def row(settings, role):
    return [roster.agent_for(settings, role, tier) for tier in TIERS]


def test_with_only_claude_the_quality_gate_is_on_the_other_model_in_every_tier():
    settings = roster.complete(Settings(), CLAUDE)
    assert row(settings, "builder") == ["sonnet", "sonnet", "opus"]
    assert row(settings, "quality") == ["opus", "opus", "sonnet"]


def test_with_both_programs_quality_goes_to_the_other_maker():
    assert row(roster.complete(Settings(), CLAUDE | CODEX), "quality") == ["codex"] * 3
    assert row(roster.complete(Settings(roles={"builder": "codex"}), CLAUDE | CODEX), "quality") == ["opus"] * 3


def test_the_owners_table_wins_cell_by_cell():
    settings = roster.complete(Settings(roles={"default": "opus", "builder": {"light": "codex"}}), CLAUDE | CODEX)
    assert row(settings, "builder") == ["codex", "opus", "opus"]
    assert [roster.lacks_second_model(settings, ["quality"], tier) for tier in TIERS] == [False, True, True]


def test_a_departure_from_the_table_is_recorded_with_its_reason():
    seat = Story(item(agent="opus", agent_reason="subtle locking")).build("a").item.seats[0].seat
    assert (seat.agent, seat.why) == ("opus", "the plan: subtle locking")
