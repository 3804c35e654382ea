"""What is particular to GitHub, against the stand-in."""

import pytest
from support.clock import Clock
from support.github import serving
from support.github_server import FINE_GRAINED
from support.world import FIXED

from remit.errors import Refusal
from remit.forge import github, http
from remit.forge.base import Denied, Intent, LineComment, Unavailable
from remit.forge.github import GitHub


@pytest.fixture
def hub(world, monkeypatch):
    for module in (http, github):
        monkeypatch.setattr(module, "time", Clock())
    with serving(world.folder) as server:
        yield server.repository(world)


@pytest.fixture
def forge(hub):
    return GitHub(hub.remote, hub.token)


@pytest.fixture
def head(world, hub):
    """Of pull request 1."""
    world.git("switch", "--quiet", "--create", "remit/fix")
    world.commit({"cart.py": FIXED}, "Clamp")
    world.git("push", hub.url_for("owner"), "remit/fix")
    hub.open_pull("remit/fix", "Clamp", "owner")
    return world.tip("remit/fix")


def move_trunk(world, hub, files):
    world.git("switch", "--quiet", "trunk")
    commit = world.commit(files)
    world.git("push", hub.url_for("stranger"), "trunk")
    return commit


def asked(hub, operation):
    return [one.status for one in hub.server.seen if one.operation == operation]


def states(forge, commit):
    return {job.name: job.state for job in forge.ci(commit)}


def test_an_issue_is_read_without_a_token_over_several_pages_and_then_conditionally(hub):
    url = hub.open_issue("Totals", "", None)
    for n in range(6):
        hub.comment(1, f"Me too {n}", "stranger")
    forge = GitHub(hub.remote, None)
    assert (forge.issue(1).url, forge.issue(1).text, forge.issue(1).author) == (url, "", "ghost")
    hub.comment(1, "Me too 6", "stranger")
    assert [one.text for one in forge.issue(1).comments] == [f"Me too {n}" for n in range(7)]
    assert asked(hub, "issues/list-comments")[-3:] == [304, 304, 200]


def test_a_token_that_cannot_push_is_refused(hub, forge):
    forge.require_push()
    with pytest.raises(Denied, match="does not accept the token: Bad credentials\nRun `gh auth login`"):
        GitHub(hub.remote, "expired").require_push()
    with pytest.raises(Refusal, match="reader cannot push"):
        GitHub(hub.remote, hub.token_for("reader")).require_push()
    hub.repo.archived = True
    with pytest.raises(Refusal, match="is archived"):
        forge.require_push()


@pytest.mark.parametrize("login", ["github-actions[bot]", "app[bot]"])
def test_an_apps_token_has_no_user_and_learns_its_name_by_writing(hub, head, login):
    forge = GitHub(hub.remote, hub.token_for(login))
    forge.require_push()
    assert (forge.me(), asked(hub, "users/get-authenticated")) == ("github-actions[bot]", [403])
    forge.comment(1, "Evidence")
    assert forge.me() == forge.comments(1)[0].author == login


def test_a_pull_request_whose_answer_was_lost_is_found_and_a_forks_is_not(hub, forge, head):
    hub.close(1)
    hub.repo.add("A fork's", "", "stranger", branch="remit/fix", fork=True)
    hub.fail("pulls/create", 502, after=True)
    with pytest.raises(Unavailable):
        forge.open_pull("remit/fix", "trunk", "Clamp", "Why")
    assert [(one.number, one.state) for one in forge.pulls_from("remit/fix", "trunk")] == [(3, "open"), (1, "closed")]
    with pytest.raises(Denied, match="already exists"):
        forge.open_pull("remit/fix", "trunk", "Clamp", "Why")


def test_mergeable_is_unknown_at_first_and_the_trial_merge_is_no_merge(world, hub, forge, head):
    assert [forge.pull(1).mergeable for _ in range(2)] == [None, True]
    assert forge.api.get(f"/repos/{hub.remote.slug}/pulls/1")["merge_commit_sha"]
    assert forge.pull(1).merge_commit is None
    move_trunk(world, hub, {"cart.py": "def total(prices):\n    return 0\n"})
    assert [forge.pull(1).mergeable for _ in range(2)] == [None, False]
    assert forge.merge(1, head, "squash", "Clamp", "") == "It conflicts with the base."
    assert world.git("ls-remote", hub.url_for("owner"), "refs/pull/1/head").startswith(head)


def test_each_refused_reviewer_leaves_the_others_asked(hub, forge, head):
    names = ["owner", "gone", "other/core", "team/gone", "reviewer", "team/core"]
    assert forge.request_reviews(1, names) == ["reviewer", "team/core"]
    assert forge.pull(1).requested == ("reviewer", "team/core")
    assert asked(hub, "pulls/request-reviewers") == [422, 422, 422, 201, 201]


def test_recent_authors_are_people_with_accounts(world, hub, forge):
    for n, who in enumerate(["reviewer", "reviewer", "stranger", "app[bot]", "unknown"]):
        world.env["GIT_AUTHOR_EMAIL"] = f"{who}@example.org"
        commit = world.commit({f"a & b/{n // 3}.py": str(n)})
    world.git("push", hub.url_for("owner"), "trunk")
    assert forge.recent_authors(["a & b/1.py", "a & b/0.py", "new.py"], commit) == ["reviewer", "stranger"]


def test_a_reply_to_a_reply_goes_to_the_first_comment_of_the_thread(hub, forge, head):
    hub.comment(1, "Why?", "reviewer", "cart.py", 2)
    hub.comment(1, "Yes, why?", "stranger", "cart.py", 2)
    outdated = hub.repo.issues[1].lines[0]
    outdated["original_line"] = outdated.pop("line")
    first, second = forge.comments(1)
    forge.reply(1, second, "Because")
    found = [(one.text, one.thread, one.line) for one in forge.comments(1)]
    assert found == [(text, first.id, 2) for text in ("Why?", "Yes, why?", "Because")]


def test_an_unsubmitted_review_is_not_read_and_is_named_when_it_is_in_the_way(hub, forge, head):
    hub.repo.review(hub.repo.issues[1], "PENDING", "Draft", "owner", [{"text": "Hm", "path": "cart.py", "line": 2}])
    assert (forge.comments(1), forge.verdicts(1, [forge.pull(1).head])) == ([], {})
    with pytest.raises(Denied, match=r"owner has an unsubmitted review.*\nSubmit or discard"):
        forge.review(1, head, "Findings", [])


def test_a_review_is_submitted_whole_or_not_at_all(hub, forge, head):
    good, outside = (LineComment(path="cart.py", line=line, text="Here") for line in (2, 40))
    with pytest.raises(Denied, match="Line could not be resolved"):
        forge.review(1, head, "Findings", [good, outside])
    forge.review(1, head, "Findings", [good])
    assert [(one.text, one.line) for one in forge.comments(1)] == [("Findings", None), ("Here", 2)]
    assert forge.verdicts(1, [forge.pull(1).head]) == {}


def test_a_comment_keeps_a_verdict_and_a_dismissal_revives_none(hub, forge, head):
    for verdict, by in [("approved", "reviewer"), ("approved", "stranger"), ("changes", "stranger")]:
        hub.verdict(1, verdict, by)
    hub.comment(1, "Nit", "reviewer", "cart.py", 2)
    assert forge.verdicts(1, [forge.pull(1).head]) == {"reviewer": "approved", "stranger": "changes"}
    hub.repo.issues[1].reviews[2]["state"] = "DISMISSED"
    assert forge.verdicts(1, [forge.pull(1).head]) == {"reviewer": "approved"}


def test_a_status_is_made_to_fit_and_is_not_set_twice(hub, forge, head):
    for state in ("pending", "pending", "success", "success"):
        forge.set_status(head, state, "\U0001f680 " + "é\n" * 200)
    assert [one["state"] for one in hub.repo.statuses[head]] == ["pending", "success"]
    assert forge.ci(head) == []


def test_check_runs_and_statuses_are_read_together(hub, forge, head):
    good, bad = ("success", "neutral", "skipped"), ("failure", "timed_out")
    others = {"pending": "pending", "action_required": "pending", "cancelled": "cancelled"}
    for state in (*good, *bad, *others):
        hub.ci(head, state, state)
    hub.ci(head, "remit", "failure")
    hub.repo.statuses[head] = [{"context": "deploy", "state": one, "description": one} for one in ("pending", "error")]
    failed = dict.fromkeys((*bad, "deploy", "remit"), "failure")
    assert states(forge, head) == dict.fromkeys(good, "success") | failed | others
    assert forge.log(next(job for job in forge.ci(head) if job.name == "deploy")) == "error"


def test_a_later_run_replaces_its_own_workflows_but_hides_no_others(hub, forge, head):
    hub.ci(head, "test", "cancelled", suite=1, workflow=1)
    hub.ci(head, "test", "success", suite=2, workflow=1)
    assert states(forge, head) == {"test": "success"}
    hub.ci(head, "test", "failure", "the other one", suite=3, workflow=2)
    hub.ci(head, "test", "success", suite=4, workflow=1)
    [job] = forge.ci(head)
    assert (job.state, forge.log(job)) == ("failure", "the other one\n")


@pytest.mark.parametrize("token", [None, FINE_GRAINED])
@pytest.mark.parametrize(
    ("run", "state"),
    [
        ({"status": "completed", "conclusion": "action_required"}, "pending"),
        ({"status": "pending", "conclusion": None}, "pending"),
        ({"status": "completed", "conclusion": "startup_failure"}, "failure"),
        ({"status": "completed", "conclusion": "failure"}, "failure"),
    ],
)
def test_a_run_with_no_jobs_is_not_green(hub, head, token, run, state):
    hub.ci(head, "lint", "success", suite=2, workflow=2)
    hub.workflow_run(head, **run)
    assert states(GitHub(hub.remote, token or hub.token), head) == {"lint": "success", "CI": state}


def test_a_run_whose_later_jobs_have_not_appeared_is_pending(hub, forge, head):
    hub.ci(head, "build", "success", status="in_progress", conclusion=None)
    assert states(forge, head) == {"build": "success", "CI": "pending"}


def test_a_fine_grained_token_does_not_merge_past_a_check_that_it_cannot_read(hub, head):
    hub.ci(head, "coverage", "failure", app="another")
    assert "cannot read" in GitHub(hub.remote, FINE_GRAINED).merge(1, head, "squash", "Clamp", "")


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        ("required_linear_history", "does not allow the merge method merge"),
        ("update", "may bypass"),
        ("creation", "forbid a branch"),
        ({"type": "branch_name_pattern", "parameters": {"operator": "regex", "pattern": "^[A-Z]+-"}}, "Set branch"),
    ],
)
def test_a_rule_that_would_refuse_the_work_later_refuses_it_at_once(world, hub, forge, rule, why):
    hub.repo.rules.append(rule)
    with pytest.raises(Refusal, match=why):
        forge.require_able(Intent(target="trunk", tip=world.tip(), branch="remit/1.1", merge_method="merge"))


def test_a_permission_that_the_token_lacks_is_named(world, hub, forge):
    intent = Intent(target="trunk", tip=world.tip(), branch="remit/1.1", merge_method=None)
    lacking = {
        "pulls/create": "Pull requests",
        "repos/create-commit-status": "Commit statuses",
        "actions/list-workflow-runs-for-repo": "read Actions",
    }
    for operation, permission in lacking.items():
        hub.fail(operation, 403, message="Resource not accessible by personal access token")
        with pytest.raises(Refusal, match=permission):
            forge.require_able(intent)


def test_an_actions_log_is_its_end_without_timestamps_or_colours(hub, forge, head):
    hub.ci(head, "long", "failure", "start\n" + ("é" * 500 + "\n") * 400 + "end")
    hub.ci(head, "short", "failure", "\x1b[31;1mFAILED\x1b[0m\r\n  at 2024-01-01T00:00:00Z")
    long, short = forge.ci(head)
    assert forge.log(short) == "FAILED\n  at 2024-01-01T00:00:00Z\n"
    assert forge.log(long).endswith("é\nend\n")
    assert 190_000 < len(forge.log(long).encode()) <= 200_000


def test_without_a_log_there_is_what_the_check_reported(hub, forge, head):
    notes = [{"path": "cart.py", "start_line": 2, "message": "Unused"}]
    hub.ci(head, "expired", "failure", "gone", annotations=notes)
    hub.ci(head, "lint", "failure", "1 problem", app="linter", annotations=notes)
    hub.repo.logs.clear()
    assert [forge.log(job) for job in forge.ci(head)] == ["cart.py:2: Unused", "1 problem\ncart.py:2: Unused"]


@pytest.mark.parametrize(("method", "parents"), [("squash", 1), ("merge", 2), ("rebase", 1)])
def test_the_merge_commit_is_where_the_base_went(world, hub, forge, head, method, parents):
    base = move_trunk(world, hub, {"other.py": "x = 1\n"})
    assert forge.merge(1, head, method, "Clamp", "Why") is None
    assert (forge.pull(1).state, forge.pull(1).merge_commit) == ("merged", hub.tip("trunk"))
    assert hub.repo.git("log", "-1", "--format=%P", "trunk").split() == [base, head][:parents]
    assert hub.repo.git("diff", "--name-only", base, "trunk") == "cart.py"


@pytest.mark.parametrize(
    ("block", "why"),
    [
        (lambda hub: hub.protect("trunk", approvals=1), "protection blocks it"),
        (lambda hub: hub.protect("trunk", up_to_date=True), "brought up to date"),
        (lambda hub: hub.repo.rules.append("merge_queue"), "merge queue"),
        (lambda hub: hub.repo.rules.append("update"), "may bypass"),
    ],
)
def test_it_declines_a_merge_that_its_admin_token_could_force(world, hub, forge, head, block, why):
    base = move_trunk(world, hub, {"other.py": "x = 1\n"})
    block(hub)
    assert why in forge.merge(1, head, "squash", "Clamp", "")
    assert (hub.tip("trunk"), forge.pull(1).behind) == (base, "up to date" in why)
    assert forge.api.send("PUT", f"/repos/{hub.remote.slug}/pulls/1/merge", {})["merged"]


def test_it_merges_only_the_reviewed_commit_even_if_a_push_comes_between(world, hub, forge, head, monkeypatch):
    def push_first(*request, send=forge.api.send):
        world.commit({"more.py": ""})
        world.git("push", hub.url_for("stranger"), "remit/fix")
        return send(*request)

    monkeypatch.setattr(forge.api, "send", push_first)
    assert "Head branch was modified" in forge.merge(1, head, "squash", "Clamp", "")
    assert "has moved on" in forge.merge(1, head, "squash", "Clamp", "")
    assert hub.pulls()[0]["state"] == "open"


def test_other_reasons_not_to_merge_are_told(hub, forge, head):
    hub.repo.methods.remove("rebase")
    assert "Rebase merges are not allowed" in forge.merge(1, head, "rebase", "Clamp", "")
    hub.repo.issues[1].draft = True
    assert forge.merge(1, head, "squash", "Clamp", "") == "It is a draft."
    hub.close(1)
    assert forge.merge(1, head, "squash", "Clamp", "") == "It is closed."


def test_it_does_not_merge_while_the_rules_cannot_be_read_unless_there_can_be_none(hub, forge, head):
    hub.fail("repos/get-branch-rules", 403, message="Resource not accessible by personal access token")
    hub.fail("repos/get-branch-rules", 403, message="Upgrade to GitHub Pro or make this repository public")
    with pytest.raises(Denied, match="not accessible"):
        forge.merge(1, head, "squash", "Clamp", "")
    assert forge.merge(1, head, "squash", "Clamp", "") is None


@pytest.mark.parametrize("after", [False, True])
def test_a_merge_happens_once_whichever_side_of_it_the_server_fails(world, hub, forge, head, after):
    hub.fail("pulls/merge", 502, after=after)
    assert [forge.merge(1, head, "squash", "Clamp", "") for _ in range(2)] == [None, None]
    assert asked(hub, "pulls/merge") == [502, 405 if after else 200]
    assert hub.repo.git("rev-parse", "trunk^") == world.tip("trunk")


def test_a_rate_limited_comment_is_posted_once(hub, forge, head):
    hub.fail("issues/create-comment", 403, message="Secondary rate limit", headers={"Retry-After": 5})
    forge.comment(1, "Evidence")
    forge.edit(forge.comments(1)[0], "Newer evidence")
    assert ([one["text"] for one in hub.comments(1)], http.time.slept) == (["Newer evidence"], [5])


def test_a_skipped_job_does_not_hide_one_of_its_name_that_passed(hub, forge, head):
    hub.ci(head, "unit", "success", suite=1, event="push")
    hub.ci(head, "unit", "skipped", suite=2)
    assert [(job.state, job.was_skipped) for job in forge.ci(head)] == [("success", False)]
