"""The shepherd's rules."""

import pytest
from support.story import Story, change
from support.world import item

from remit.rules import facts, pull_texts, pulls
from remit.rules.item.pull_request import PullRequest
from remit.rules.modes import PullRequests
from remit.rules.pull_values import CiJob, FailedJob, Remote
from remit.rules.settings import Forge

REMOTE = Remote(name="origin", kind="gitea", api="api", web="web", slug="team/cart")


def jobs(**states):
    return [CiJob(name=name, state=state) for name, state in states.items()]


def publish(story, id="1.1"):
    made = story.others_pass(id).run.items[id].change
    return story.do(
        "publish", facts.Published(item=id, number=1, url="u", commit=made.id, change=made, evidence=""), id=id
    )


@pytest.mark.parametrize(
    ("head", "base", "own"),
    [
        (jobs(a="failure", b="failure"), jobs(a="failure", b="success"), ["b"]),
        (jobs(a="failure", b="pending"), [], []),
        (jobs(a="failure"), jobs(a="pending"), []),
        (jobs(a="failure"), [], ["a"]),
    ],
)
def test_the_builder_gets_only_failures_that_are_known_to_be_its_own(head, base, own):
    assert [job.name for job in pulls.own_failures(head, base)] == own


@pytest.mark.parametrize(
    ("changes", "waits"),
    [
        ({}, None),
        ({"ci": jobs(a="pending")}, "waits for CI: a"),
        ({"ci": jobs(a="failure")}, "CI is red"),
        ({"verdicts": {"named": "approved", "other": "changes"}}, "other, who asked for changes"),
        ({"verdicts": {"other": "approved"}}, "1 more approval"),
        ({"settings": Forge()}, "a person"),
        ({"now": 119}, "CI to start"),
    ],
)
def test_when_remit_may_merge(changes, waits):
    ready = {"ci": jobs(a="success"), "verdicts": {"named": "approved"}, "trusted": ["named"], "now": 120}
    ready["settings"] = Forge(merge=True, approvals=1)
    found = pulls.waits_for(PullRequest(1, "u", "head", 0, 0, 1), **ready | changes)
    assert waits in found if waits else found is None


def test_a_large_matrix_leaves_room_for_the_advice():
    matrix = jobs(**{f"test{number:02}": "cancelled" for number in range(30)})
    found = pulls.waits_for(PullRequest(1, "u", "head", 0, 0, 1), matrix, {}, (), Forge(), 0)
    assert found == "CI was cancelled (test00, test01, test02 and 27 more); run it again on the forge"


def test_a_bots_token_makes_nobody_trusted():
    assert pulls.is_trusted("Owner", "owner", Forge())
    assert pulls.is_trusted("named", "app[bot]", Forge(trusted=["@Named"]))
    assert not pulls.is_trusted("app[bot]", "app[bot]", Forge())


def test_an_open_pull_request_holds_no_paths_and_a_moved_base_alone_is_not_pushed():
    story = publish(Story(item(), item(), pull_requests=PullRequests(remote=REMOTE)).build("a").check())
    assert story.tasks == ["builder", "post", "watch"]
    story.do("watch", facts.Rebased(item="1.1", change=change("a", base="new"))).check()
    assert story.stage == "watching"
    story.do("watch", facts.Rebased(item="1.1", change=change("a", base="newer"), must_update=True)).check()
    assert "publish" in story.tasks


def test_ci_that_stays_red_parks_the_item_after_three_fixes():
    story, red = (
        Story(pull_requests=PullRequests(remote=REMOTE)),
        facts.CiFailed(item="1.1", jobs=(FailedJob(name="lint", log=""),)),
    )
    for name in "abcd":
        publish(story.build(name).check()).do("watch", red)
    assert story.schedule.steps["1.1"].why == "CI still fails after 3 fixes"


@pytest.mark.parametrize(
    ("on_the_base", "on_the_head"),
    [("CI / unit (push)", "CI / unit (pull_request)"), ("ci/woodpecker/push/unit", "ci/woodpecker/pr/unit")],
)
def test_a_job_that_is_red_on_the_base_is_known_under_another_events_name(on_the_base, on_the_head):
    head = [CiJob(name=on_the_head, state="failure"), CiJob(name="lint", state="failure")]
    assert pulls.own_failures(head, [CiJob(name=on_the_base, state="failure")]) == head[1:]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n"])
@pytest.mark.parametrize("fence", ["```", "~~~"])
def test_the_description_goes_under_a_templates_first_visible_heading_however_it_was_saved(line_end, fence):
    lines = ["---", "name: Fix", "---", fence, "# What to run", fence, "## Summary", "## Checklist"]
    text = pull_texts.description(Story().run.items["1.1"], line_end.join(lines))
    assert text.startswith(fence)
    assert text.index("## Summary") < text.index("Coding agents wrote") < text.index("## Checklist")
