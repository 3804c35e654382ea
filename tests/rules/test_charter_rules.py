"""Parts of the charter that no other test tries to break."""

import pytest
from support.story import Story, change, result
from support.world import finding, item, question

from remit.jobs.check import kept_from_another_base
from remit.rules import facts, outcome, plans
from remit.rules.fold import apply
from remit.rules.gaps import gaps
from remit.rules.grants import GRANTS
from remit.rules.item.actions import ways_out
from remit.rules.replies import ItemPlan, LeadReply, RethinkReply
from remit.rules.schedule import next_jobs
from remit.rules.settings import Limits, Settings, Tiers

CRITICAL = finding(severity="critical")


def stuck(story, topic, made="a"):
    return story.build(made, outcome="blocked", question=question(**{"class": topic}))


def lead_replies(story, **reply):
    return story.do("lead", facts.Rethought(item="1.1", by="lead", reply=RethinkReply.model_validate(reply)))


def test_it_is_always_somebodys_move_until_the_item_has_landed():
    def whose(story):
        return outcome.accountable(story.schedule.steps["1.1"])

    story = Story()
    assert whose(story) == "builder"
    assert whose(stuck(story, "other")) == "lead"
    assert whose(lead_replies(story, answer="Clamp.").build("a")) == "coordinator"
    assert whose(story.check()) == "quality"
    assert whose(story.fail("quality").fail("quality")) == "security"
    assert whose(story.review("security")) == "owner"
    assert ways_out(story.item, story.schedule.steps["1.1"])[0].command == "remit retry 1.1"
    assert whose(story.waive("gate:quality").do("land", facts.Landed(item="1.1", commit="c"))) is None


def test_a_second_run_waits_for_the_paths_of_the_first():
    story = Story()
    story.begin("builder")
    plan = LeadReply.model_validate({"items": [item(paths=["*.py"]), item(paths=["NOTES.md"])]})
    for seq, fact in enumerate([story.run.started, facts.Planned(reply=plan, by="owner"), facts.Adopted()], 100):
        apply(story.state, facts.Entry(seq=seq, run=2, at=story.now, fact=fact, job=None))
    schedule = next_jobs(story.state, story.now)
    assert [job.scope for job in schedule.jobs] == ["1.1", "2.2"]
    assert schedule.steps["2.1"].why == "1.1 holds some of its paths"


def test_an_amendment_cannot_lower_the_tier():
    story = lead_replies(stuck(Story(item(tier="full")), "other"), items=[item(tier="light")])
    assert story.build("a").check().tasks == ["arch", "goal", "quality", "security"]


def test_the_owners_thresholds_decide_the_tier():
    settings = Settings(tiers=Tiers(light_files=2, standard_files=4, risky=("billing/",)))
    diffs = [("a.py", "b.py"), ("a.py", "b.py", "c.py", "d.py"), ("billing/tax.py",)]
    tiers = [Story(settings=settings).build(change("a", files)).item.tier for files in diffs]
    assert tiers == ["light", "standard", "full"]


def test_research_cannot_be_left_to_one_researcher():
    with pytest.raises(ValueError, match="researchers"):
        Limits(researchers=1)


def test_a_question_between_two_blocked_rounds_costs_no_round_and_no_build():
    story = Story().build("a").check().review("quality", CRITICAL).others_pass()
    for _ in range(4):
        stuck(story, "scope").answer(1)
    story.build("b").check().review("quality", CRITICAL).others_pass()
    assert (story.tasks, story.item.rounds.count, story.item.builds.failed) == (["builder"], 2, 0)


def test_an_item_that_lacks_anything_is_a_fail_and_a_skip_is_a_caveat():
    def ends_as(*results, findings=()):
        return outcome.verdict(Story().build("a").check(*results).review("quality", *findings).others_pass().item)

    assert ends_as(result()) == "pass"
    assert ends_as(result("skip")) == ends_as(result("note")) == "pass with caveats"
    assert ends_as(result("flag")) == ends_as(result(), findings=[CRITICAL]) == "fail"


@pytest.mark.parametrize("topic", ["goal", "scope", "one-way", "trust", "budget", "conflict"])
def test_the_lead_never_settles_a_question_of_the_owners(topic):
    story = stuck(Story(), topic)
    assert (story.stage, story.tasks) == ("waiting", [])


def test_the_fourth_small_question_reaches_the_owner():
    story = Story()
    for _ in range(3):
        assert lead_replies(stuck(story, "other"), answer="Clamp.").tasks == ["builder"]
    assert (stuck(story, "other").stage, story.tasks) == ("waiting", [])


def test_an_interactive_run_needs_a_yes_to_the_plan_and_to_the_very_change_that_lands():
    story = Story(interactive=True)
    assert (story.run.items, story.tasks) == ({}, ["ask"])
    assert story.ask().answer(1).build("a").check().others_pass().tasks == ["ask"]
    assert story.ask().answer(1).tasks == ["land"]
    story.do("land", facts.Rebased(item="1.1", change=change("merged", base="new")))
    assert story.check().others_pass().tasks == ["ask"]


@pytest.mark.parametrize("count", [1, 2])
def test_criteria_that_the_lead_drops_after_a_dispute_are_a_caveat(count):
    story = Story(item(accept=["make check"])).build(None, outcome="blocked", question=question(**{"class": "other"}))
    story.do("lead", facts.Rethought(item="1.1", by="lead", reply=RethinkReply(items=[item(kind="chore")] * count)))
    assert all("make check" in " ".join(outcome.caveats(one)) for one in story.run.leaves)


def test_only_the_mutants_result_follows_a_change_and_only_to_a_new_tip():
    story = Story().build("a").check(result(), result("note", "mutants")).others_pass()
    story.do("land", facts.Rebased(item="1.1", change=change("a", base="new")))
    assert (story.tasks, [one.name for one in kept_from_another_base(story.item, story.item.head)]) == (
        ["check"],
        ["mutants"],
    )
    assert kept_from_another_base(story.check(result("fail")).build("b").item, "b@base") == []


@pytest.mark.parametrize("path", [".remit/config.toml", ".Remit/config.toml", ".REMIT"])
def test_the_owners_folder_is_theirs_in_any_case_of_letters(path):
    """On macOS these are one folder."""
    assert "no seat may change" in plans.problem([ItemPlan.model_validate(item(paths=[path]))], ())


def test_an_item_whose_paths_are_amended_must_take_them_again():
    story = Story(item(), item(paths=["tax.py"]))
    story.begin("builder", "1.2")
    lead_replies(stuck(story, "other"), items=[item(paths=["cart.py", "tax.py"])])
    assert story.schedule.steps["1.1"].why == "1.2 holds some of its paths"


def test_which_roles_keep_files_search_the_web_and_lack_a_shell():
    assert [role for role, one in GRANTS.items() if one.writes == "checkout"] == ["builder"]
    assert [role for role, one in GRANTS.items() if one.web] == ["researcher"]
    assert [role for role, one in GRANTS.items() if not one.shell] == ["shepherd", "steward"]


def test_a_refactor_of_one_file_meets_the_arch_gate():
    assert "arch" in Story(item(kind="refactor")).build("a").check().tasks


def test_a_critical_missing_test_still_blocks_after_the_last_round():
    story = Story()
    for made in "abcd":
        story.build(made).check().review("quality", {**CRITICAL, "missing_test": True}).others_pass()
    assert (story.stage, story.gaps) == ("parked", ["gate:security", "finding:quality-1"])


def test_work_that_is_unbuilt_or_unchecked_cannot_be_waived():
    for story in (Story(), Story().build("a")):
        assert [gap.waivable for gap in gaps(story.item) if gap.id.startswith("check:")] == [False]


def test_a_gate_that_was_turned_off_is_a_caveat():
    story = Story(without=("security",)).build("a").check().others_pass()
    assert outcome.caveats(story.item) == ["the owner turned the security gate off"]


@pytest.mark.parametrize("status", ["flag", "fail"])
def test_no_waiver_on_record_lets_a_destructive_change_through(status):
    story = Story().build("a").check(result(status, "destructive", needs_confirmation=True))
    assert "check:destructive" in story.waive("check:destructive").others_pass().gaps
