"""M5: every failure is owed a retrospective, which costs one seat and never changes the result."""

import pytest
from support.story import Story, change
from support.world import finding, item, question

from remit.app.views.spending import spending_of
from remit.cli import views
from remit.rules import facts, figures, retro
from remit.rules.modes import Undo
from remit.rules.settings import Learning, Limits, Settings
from remit.rules.values import Failure, Tokens


def land(story, id="1.1"):
    return story.others_pass(id).do("land", facts.Landed(item=id, commit="c"), id=id)


def rejected_once(**started):
    story = Story(**started).build("a", cost=1).check().review("quality", finding(severity="critical")).others_pass()
    return land(story.build("b").check())


def parked(**started):
    return Story(**started).build(None, outcome="blocked", cost=1)


def steward_fails(story, kind="crash"):
    failed = facts.Failed(task="steward", failure=Failure(kind=kind, text=kind), agent="opus")
    return story.do("steward", failed, id="1")


def test_a_change_of_mind_calls_no_steward():
    story = Story().add(facts.Told(item="1.1", text="Raise.")).do("lead", facts.Replanned(by="lead"), id="1")
    assert land(story.build("a").check()).tasks == []


def test_a_clean_run_calls_no_steward_unless_it_ends_a_stretch():
    assert land(Story().build("a").check()).tasks == []
    story = land(Story(ends_stretch=True).build("a").check())
    assert story.tasks == ["steward"]
    assert story.look_back().schedule.finished(story.run)


@pytest.mark.parametrize(
    ("story", "said"),
    [
        (rejected_once(), "Round 1 was blocked by: quality-1, None crashes"),
        (parked(), "It was parked: the builder gave up."),
        (
            land(
                Story(mode=Undo(item="0.1"))
                .add(facts.Supplied(item="1.1", change=change("a"), commit="c", by="undo"))
                .check()
            ),
            "The owner undid 0.1, which had landed.",
        ),
    ],
)
def test_each_kind_of_failure_calls_the_steward_once(story, said):
    assert list(retro.missing(story.run)["1.1"].values()) == [said]
    assert story.tasks == ["steward"]
    assert story.schedule.settled(story.run)
    assert story.look_back().tasks == []
    assert story.schedule.finished(story.run)


def test_one_seat_covers_the_run_and_waits_for_its_end():
    story = Story(item(paths=["a"]), item(paths=["b"]), item(paths=["c"], after=[1]))
    story.build(None, outcome="blocked").build(None, id="1.2", outcome="blocked", question=question())
    assert story.tasks == []
    story.answer(1).build(None, id="1.2", outcome="blocked")
    assert (story.tasks, list(retro.missing(story.run))) == (["steward"], ["1.1", "1.2"])


def test_a_parking_that_the_owner_has_mended_is_still_explained_but_only_once():
    story = Story().fail("builder", "login")
    assert (story.tasks, retro.hindrance(story.run, 0)) == ([], "an agent or the forge is not available")
    land(story.retry().build("a").check())
    assert story.tasks == ["steward"]

    story = Story().fail("builder").fail("builder").look_back().retry()
    assert land(story.build("a").check()).tasks == []


@pytest.mark.parametrize("kinds", [["crash", "invalid"], ["limit"], ["login"]])
def test_a_failed_steward_leaves_it_missing_until_the_owner_asks(kinds):
    story = rejected_once()
    for kind in kinds:
        steward_fails(story, kind)
    assert (story.stage, story.tasks) == ("landed", [])
    assert story.schedule.over(story.run)
    assert not story.schedule.finished(story.run)
    story.now += 3600
    assert story.add(facts.RetroAsked()).tasks == ["steward"]


def test_nothing_is_spent_on_it_after_a_stop_or_past_the_budget():
    stopped = parked().add(facts.Stopped(why="Enough.", retro=True))
    spent = parked(settings=Settings(limits=Limits(budget_usd=1)))
    for story in (stopped, spent):
        assert (story.stage, story.tasks, list(retro.missing(story.run))) == ("parked", [], ["1.1"])
    assert stopped.add(facts.RetroAsked()).tasks == ["steward"]
    assert spent.add(facts.RetroAsked()).tasks == []


def test_it_can_be_turned_off():
    story = parked(settings=Settings(learning=Learning(retros=False)))
    assert story.schedule.finished(story.run)


def test_figures_share_all_seats_among_the_landed_items_and_never_take_unknown_for_zero():
    story = rejected_once()
    seats, used = story.item.seats, Tokens(input=100, cache_read=600, cache_write=100, output=200)

    def found():
        one = figures.of([story.run])
        return one.seats_per_landed, one.tokens_per_landed, one.known_tokens, one.cache_share

    assert found() == (6, None, 0, None)
    seats[0] = seats[0].but(tokens=used, tool_calls=1)
    assert found() == (6, None, 1000, 0.75)
    assert views.cost(spending_of(seats[:2])).startswith("2 seats, at least 1,000 tokens, ")
    seats[1:] = [seat.but(tokens=Tokens(input=10)) for seat in seats[1:]]
    assert found() == (6, 1050, 1050, 0.75)
    assert figures.of([parked().run]).seats_per_landed is None


def test_figures_count_what_each_gate_caught_and_what_escaped():
    story = rejected_once().add(facts.RetroAsked(item="1.1", correction="It rounds wrongly."))
    found = figures.of([story.run])
    assert (found.items, found.landed, found.rounds, found.landed_first_round) == (1, 1, 2, 0)
    assert (found.seats, found.cost_usd, found.known_cost_usd) == (6, None, 1)
    assert [(one.gate, one.reviews, one.caught) for one in found.gates] == [("quality", 2, 1), ("security", 2, 0)]
    assert [(one.item, one.how, one.passed_by) for one in found.escaped] == [
        ("1.1", "corrected", ("quality", "security"))
    ]
