import pytest
from support.story import Story, change
from support.world import item, question

from remit.rules import facts, paths, plans
from remit.rules.modes import Undo
from remit.rules.replies import ItemPlan
from remit.rules.schedule import next_jobs
from remit.rules.settings import Limits, Settings


def stages(story):
    return [step.stage for step in story.schedule.steps.values()]


@pytest.mark.parametrize(
    ("ours", "theirs", "meet"),
    [
        ("a.py", "./a.py", True),
        ("src/", "src/a.py", True),
        ("src", "src2/a.py", False),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/a.js", False),
        ("src/*.py", "src", True),
        ("**/*.py", "docs", True),
        ("packages/*/package.json", "packages/a", True),
        ("packages/*/package.json", "packages/a/src", False),
        ("*/tests", "api", True),
        ("**/*.yml", ".github", True),
        ("src/**/*.py", "src/my.pkg", True),
        ("**/*.py", "README.md", False),
        ("src/**", "lib/**", False),
        ("app/[id].tsx", "app/i.tsx", False),
        (".", "anything", True),
    ],
)
def test_overlap(ours, theirs, meet):
    assert paths.overlap([ours], [theirs]) is paths.overlap([theirs], [ours]) is meet


def test_an_item_that_waits_gives_up_its_paths_and_must_take_them_again():
    story = Story(item(), item(), item(paths=["other.py"]))
    assert stages(story) == ["building", "queued", "building"]
    story.build("a", outcome="blocked", question=question()).begin("builder", "1.2")
    assert stages(story.answer(1)) == ["queued", "building", "building"]


def test_a_candidate_keeps_its_turn_while_it_is_tested_again():
    story = Story(item(), item(paths=["other.py"]))
    story.build(change("b", ("other.py",)), id="1.2").check(id="1.2").others_pass("1.2")
    story.do("land", facts.Rebased(item="1.2", change=change("b", ("other.py",), base="new")), id="1.2")
    assert stages(story.build("a").check().others_pass()) == ["checking", "checking"]
    assert [(job.scope, job.task) for job in story.schedule.jobs] == [("1.1", "retest"), ("1.2", "check")]


def test_dependants_park_with_their_item():
    story = Story(item(), item(after=[1]), item(after=[2])).build(None, outcome="blocked")
    assert stages(story.look_back()) == ["parked"] * 3


def test_a_spent_budget_is_a_question_and_not_another_seat():
    story = Story(budget_usd=1).build("a", cost=1.5).check()
    assert story.tasks == ["ask"]
    assert story.ask().answer(1).tasks == ["quality", "security"]
    assert story.run.budget_usd == 1.5 + 4 * 1.5
    assert Story(budget_usd=1).build("a", cost=1.5).check().ask().answer(2).stage == "stopped"


@pytest.mark.parametrize(
    ("items", "problem"),
    [
        ([item(after=[2]), item(after=[1])], "cycle"),
        ([item(after=[1])], "cycle"),
        ([item(after=[0])], "numbered 1 to 1"),
        ([item(paths=["../up"])], "relative"),
        ([item(paths=["/etc/passwd"])], "relative"),
        ([item(paths=["./.remit/config.toml"])], "no seat may change"),
        ([item(agent="opus")], "agent_reason"),
    ],
)
def test_unusable_plans(items, problem):
    assert problem in plans.problem([ItemPlan.model_validate(one) for one in items], ["opus"])


def test_an_item_that_lay_dormant_yields_to_the_one_that_took_its_paths():
    story = Story(item(), item())
    story.begin("builder")
    story.add(facts.Started(item="1.2", task="builder", seat=story.item.running["builder"].fact.seat))
    assert stages(story) == ["queued", "building"]


def test_a_run_keeps_to_its_own_limit_beside_a_larger_one():
    small = Story(item(), item(paths=["other.py"]), settings=Settings(limits=Limits(seats=1)))
    large = Story(planned=False).run
    large.id = "2"
    assert [job.scope for job in next_jobs({1: small.run, 2: large}, 0, one_machine=False).jobs] == ["2", "1.1"]


def test_runs_on_one_machine_share_the_seats_of_the_first():
    first = Story(item(), item(paths=["other.py"]), settings=Settings(limits=Limits(seats=2)))
    second = Story(planned=False).run
    second.id = "2"
    assert [job.scope for job in next_jobs({1: first.run, 2: second}, 0).jobs] == ["2", "1.1"]
    first.begin("builder", "1.1")
    first.begin("builder", "1.2")
    assert [job.scope for job in next_jobs({1: first.run, 2: second}, 0).jobs] == ["1.1", "1.2"]


def test_a_budget_question_goes_when_nothing_needs_its_answer():
    story = Story(budget_usd=1).build("a", cost=1.5).check().ask().add(facts.Stopped(item="1.1", why="Enough."))
    assert story.run.open_inquiries == []


def test_stop_outlasts_resume_and_tell_reaches_researchers():
    story = Story().build("a").check().others_pass().do("land", facts.Obstructed(item="1.1", text="In the way."))
    assert story.add(facts.Stopped(item="1.1", why="Enough.")).item.landing is None
    story = Story(item(kind="research"))
    story.do("researcher:1", facts.Researched(item="1.1", task="researcher:1", reply={"recommendation": "A."}))
    assert story.add(facts.Told(item="1.1", text="And B?")).tasks == ["lead"]
    assert story.do("lead", facts.Replanned(by="lead"), id="1").tasks == ["researcher:1", "researcher:2"]


def test_only_the_untouched_revert_goes_without_gates():
    story = (
        Story(mode=Undo(item="0.1")).add(facts.Supplied(item="1.1", change=change("a"), commit="c", by="undo")).check()
    )
    assert story.tasks == ["land"]
    assert story.add(facts.Supplied(item="1.1", change=change("b"), commit="c")).check().tasks == [
        "quality",
        "security",
    ]


def test_words_for_the_run_reach_the_gates_of_an_item_whose_plan_stays_and_outlast_an_edit():
    story = Story().build("a").check().others_pass().add(facts.Told(text="No max(), and add a guide."))
    edited = facts.Replanned(item="1.1", by="owner", amended={"1.1": story.item.plan.but(title="Clamp")})
    assert story.add(edited).tasks == ["lead"]
    guide = story.item.plan.but(kind="docs", paths=("GUIDE.md",))
    assert story.do("lead", facts.Replanned(by="lead", added=(guide,)), id="1").tasks[:1] == ["builder"]
    assert {"gate:quality", "gate:security"} <= set(story.gaps)
