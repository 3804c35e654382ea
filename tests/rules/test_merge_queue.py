"""Who is retested on top of whom, and when a retest counts."""

from support.story import Story, change, result
from support.world import item

from remit.rules import facts, merge_queue
from remit.rules.settings import Limits, Settings


def ready(*order, checks=4):
    """Item 1.N changes the file N.py. They pass their gates in this order."""
    plans = [item(paths=[f"{number}.py"]) for number in sorted(order)]
    story = Story(*plans, settings=Settings(limits=Limits(checks=checks)))
    for number in order:
        id = f"1.{number}"
        story.build(change(f"c{number}", (f"{number}.py",)), id=id).check(id=id).others_pass(id)
    return story


def ahead(story):
    return {id: [other.id for other in others] for id, others in story.schedule.ahead.items()}


def retest(story, id, status="pass"):
    tree, assumptions = "base", []
    for other in story.schedule.ahead[id]:
        tree = f"{tree}+{other.change.id}"
        assumptions.append(facts.Assumption(item=other.id, head=other.head, tree=tree))
    own = story.run.items[id].change
    checked = facts.Checked(item=id, head="expected", results=(result(status),))
    found = {"base_tree": tree, "tree": f"{tree}+{own.id}", "checked": checked}
    return story.do("retest", facts.Retested(item=id, assumptions=tuple(assumptions), **found), id=id)


def test_they_land_in_the_order_in_which_they_were_ready_and_each_is_tested_on_those_ahead():
    story = ready(2, 3, 1)
    assert [(job.scope, job.task) for job in story.schedule.jobs if job.task == "land"] == [("1.2", "land")]
    assert ahead(story) == {"1.3": ["1.2"], "1.1": ["1.2", "1.3"]}


def test_no_more_are_tested_at_once_than_can_be_checked_at_once():
    assert ahead(ready(1, 2, 3, checks=2)) == {"1.2": ["1.1"]}
    assert ahead(ready(1, 2, 3, checks=1)) == {}


def test_a_retest_stands_when_the_item_ahead_lands_as_it_was_expected_to():
    story = retest(retest(ready(1, 2, 3), "1.2"), "1.3")
    story.do("land", facts.Landed(item="1.1", commit="one"))
    assert [(job.scope, job.task) for job in story.schedule.jobs] == [("1.2", "land")]


def test_those_behind_a_failure_are_tested_again_without_it_and_those_ahead_are_not():
    story = ready(1, 2, 3, 4)
    retest(retest(retest(story, "1.2"), "1.4", "fail"), "1.3", "fail")
    assert ahead(story) == {"1.4": ["1.1", "1.2"]}


def test_a_target_that_the_owner_has_moved_has_all_behind_tested_again_at_once():
    story = retest(retest(ready(1, 2, 3), "1.2"), "1.3")
    story.do("land", facts.Rebased(item="1.1", change=change("c1", ("1.py",), base="owners")))
    assert ahead(story) == {"1.2": ["1.1"], "1.3": ["1.1", "1.2"]}


def test_a_retest_that_is_under_way_is_waited_for_when_its_turn_comes():
    story = ready(1, 2)
    story.begin("retest", "1.2")
    assert story.do("land", facts.Landed(item="1.1", commit="one")).tasks == ["retest"]


def test_a_retest_counts_only_for_its_own_trees_and_terms():
    story = retest(ready(1, 2), "1.2")
    second = story.run.items["1.2"]
    assert merge_queue.checks_of(second, "base+c1", "base+c1+c2")
    assert not merge_queue.checks_of(second, "other", "base+c1+c2")
    assert not merge_queue.checks_of(second, "base+c1", "other")
    story.add(facts.Configured(settings=story.run.settings.but(project=story.run.settings.project.but(test="new"))))
    assert not merge_queue.checks_of(second, "base+c1", "base+c1+c2")
