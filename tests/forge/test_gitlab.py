"""What is GitLab's own: pipelines, quick actions, merge settings and trains. The server is a stand-in."""

import pytest
from support.gitlab_project import BOT, DEVELOPER, REPORTER
from support.gitlab_server import OAUTH, READ_ONLY
from support.world import CART, FIXED

from remit.errors import Refusal
from remit.forge import workflow_files
from remit.forge.base import Denied, Ejection, Intent, LineComment, Queue, Unavailable
from remit.forge.gitlab import GitLab
from remit.forge.workflow_files import Proposal
from remit.rules import missing_ci, pulls, settings
from remit.rules.pull_values import ExpectedCi

BRANCH = "remit/1.1"


@pytest.fixture
def site(on_gitlab, checking, monkeypatch):
    monkeypatch.setattr("remit.forge.gitlab.SETTLING", (0, 0))
    monkeypatch.setattr("remit.forge.http.PAUSES", (0,))
    return on_gitlab


@pytest.fixture
def forge(site):
    return GitLab(site.remote, site.token)


def push(world, site, files):
    commit = world.commit(files)
    world.git("push", "--quiet", site.url_for("owner"), f"HEAD:refs/heads/{BRANCH}")
    return commit


@pytest.fixture
def head(world, site, forge):
    """Of merge request 1."""
    commit = push(world, site, {"cart.py": FIXED})
    forge.open_pull(BRANCH, "trunk", "Clamp totals", "")
    return commit


def states(forge, commit):
    return {job.name: job.state for job in forge.ci(commit)}


def test_a_pipeline_in_which_nothing_ran_is_never_green(world, site, forge):
    commit = world.tip()
    for status, state in [("created", "pending"), ("failed", "failure"), ("skipped", "cancelled")]:
        site.pipeline(commit, status_without_jobs=status)
        forge.set_status(commit, "success", "Passed")
        assert (states(forge, commit), site.status(commit)) == ({"pipeline": state}, None)

    site.pipeline(commit, yaml_errors="jobs:unit config contains unknown keys: scrip")
    [job] = forge.ci(commit)
    assert (job.state, forge.log(job)) == ("failure", "jobs:unit config contains unknown keys: scrip")

    site.ci(commit, "deploy", "manual", pipeline=site.pipeline(commit), allow_failure=True)
    forge.set_status(commit, "success", "Passed")
    assert states(forge, commit) == {"pipeline": "cancelled"}


def expected_of(forge):
    [path] = forge.workflows_among([".github/workflows/ci.yml", ".gitlab-ci.yml"])
    return ExpectedCi(workflows=[workflow_files.read(path, "", Proposal("trunk", "work", [], []))])


def test_no_other_status_stands_in_for_a_pipeline_that_never_started(world, site, forge):
    commit = push(world, site, {".gitlab-ci.yml": "unit:\n  script: make\n"})
    expected = expected_of(forge)
    forge.set_status(commit, "success", "Passed")
    assert (site.status(commit), forge.ci(commit)) == ("success", [])
    site.outside_status(commit, "licence", "success")
    assert "has not run: .gitlab-ci.yml" in missing_ci.why_to_wait(forge.ci(commit), expected, settings.Forge())
    site.ci(commit, "unit", "success")
    assert states(forge, commit) == {"licence": "success", "unit": "success"}
    assert missing_ci.why_to_wait(forge.ci(commit), expected, settings.Forge()) is None


def test_remits_status_does_not_turn_skipped_jobs_into_ci_that_ran(world, site, forge):
    commit = push(world, site, {".gitlab-ci.yml": "unit:\n  script: make\n"})
    site.ci(commit, "unit", "skipped")
    forge.set_status(commit, "success", "Passed")
    expected = expected_of(forge)
    assert "has not run" in str(missing_ci.why_to_wait(forge.ci(commit), expected, settings.Forge()))


def test_remits_status_makes_no_green_pipeline_for_a_project_that_wants_one(site, forge, head):
    site.project.settings["only_allow_merge_if_pipeline_succeeds"] = True
    forge.set_status(head, "success", "Passed")
    assert "wants a pipeline that has succeeded" in forge.merge(1, head, "squash", "Clamp", "")
    site.ci(head, "unit", "success")
    for _ in range(2):
        forge.set_status(head, "pending", "Checking")
    assert (site.status(head), states(forge, head)) == ("pending", {"unit": "success"})
    forge.set_status(head, "success", "Passed")
    assert forge.merge(1, head, "squash", "Clamp", "") is None


def test_jobs_that_may_fail_wait_for_a_person_or_were_cancelled(world, site, forge):
    commit = world.tip()
    for name, status in [("flaky", "failed"), ("preview", "manual"), ("slow", "canceled")]:
        site.ci(commit, name, status, allow_failure=True)
    site.ci(commit, "unit", "canceled")
    site.ci(commit, "release", "manual")
    site.ci(commit, "nightly", "failed", pipeline=site.pipeline(commit, source="schedule"))
    assert states(forge, commit) == {"flaky": "success", "release": "pending", "unit": "cancelled"}
    waits_for = pulls.waits_for(None, forge.ci(commit), {}, (), settings.Forge(), 0)
    assert waits_for == "waits for CI: release (it waits for a person to start it)"


def test_a_childs_jobs_count_though_its_trigger_passed_and_its_log_is_plain(world, site, forge):
    commit = world.tip()
    child, broken, optional = (site.pipeline(commit, source="parent_pipeline") for _ in range(3))
    log = "2026-01-02T03:04:05.678901Z 01O 1%\r100%\n2026-01-02T03:04:05.678901Z 01E \x1b[31massert 1\x1b[0;m\n"
    site.ci(commit, "unit", "failed", "\n" + log + "2026-01-02T03:04:05.678901Z 01E+ == 2", child)
    site.ci(commit, "unit", "failed", pipeline=optional)
    broken.yaml_errors = "Invalid configuration format"
    parent = site.pipeline(commit)
    for name, more in [
        ("web", {"downstream": child}),
        ("api", {"downstream": broken}),
        ("extra", {"downstream": optional, "allow_failure": True}),
    ]:
        site.ci(commit, name, "success", pipeline=parent, kind="bridge", **more)
    site.ci(commit, "elsewhere", "failed", pipeline=parent, kind="bridge")
    expected = {"api/pipeline": "failure", "elsewhere": "failure", "extra": "success", "web/unit": "failure"}
    assert states(forge, commit) == expected
    assert forge.log(forge.ci(commit)[-1]) == "100%\nassert 1 == 2"


def test_a_merged_result_counts_only_for_the_head_that_it_holds(world, site, forge, head):
    trial = site.project.trial(site.tip("trunk"), head)
    site.ci(
        trial, "unit", "failed", pipeline=site.pipeline(trial, "refs/merge-requests/1/merge", "merge_request_event")
    )
    site.ci(head, "unit", "success")
    assert states(forge, head) == {"unit": "failure"}
    assert states(forge, push(world, site, {"more.txt": "More"})) == states(forge, site.tip("trunk")) == {}


def test_a_forks_pipeline_counts_and_gives_its_log(world, site):
    fork = site.fork(world)
    commit = world.commit({"cart.py": FIXED})
    world.git("push", "--quiet", site.url_for("owner").replace(site.project.slug, fork.slug), f"HEAD:{BRANCH}")
    site.project.open(fork, BRANCH, "trunk", "Clamp totals", "", "owner")
    site.ci(commit, "unit", "failed", "assert 1 == 2", fork.add_pipeline(commit, BRANCH))
    forge = GitLab(site.remote, site.token)
    assert [(job.state, forge.log(job)) for job in forge.ci(commit)] == [("failure", "assert 1 == 2")]
    assert forge.pulls_from(BRANCH, "trunk") == []


def test_other_services_are_heard_where_gitlab_ci_is_turned_off(world, site, forge):
    site.project.settings["builds_access_level"] = "disabled"
    site.outside_status(world.tip(), "build", "failure", "2 tests failed")
    forge.set_status(world.tip(), "success", "Passed")
    assert [(job.name, job.state, forge.log(job)) for job in forge.ci(world.tip())] == [
        ("build", "failure", "2 tests failed")
    ]


def test_no_text_that_is_posted_runs_a_quick_action(world, site, forge):
    text = "/merge\nFirst\r\n/APPROVE\r\n\r/cl\rose\n/label ~a\n/usr/bin/env stays"
    head = push(world, site, {"cart.py": FIXED})
    forge.open_pull(BRANCH, "trunk", "Clamp totals", text)
    site.comment(1, "Why?", "reviewer", "cart.py", 2)
    forge.comment(1, "Evidence")
    question, evidence = forge.comments(1)
    forge.edit(evidence, text)
    forge.reply(1, question, text)
    forge.review(1, head, text, [LineComment(path="cart.py", line=1, text=text)])
    posted = [site.pulls()[0]["text"], *(comment["text"] for comment in site.comments(1)[1:])]
    assert posted == ["\u200b/merge\nFirst\n\u200b/APPROVE\n\u200b/close\n\u200b/label ~a\n/usr/bin/env stays"] * 5
    assert site.project.quick_actions == []


def test_a_review_finds_the_lines_of_a_renamed_file_and_repeats_none(world, site, forge):
    world.commit({"old.py": CART * 4})
    world.git("push", "--quiet", site.url_for("owner"), "trunk")
    head = push(world, site, {"old.py": None, "new.py": "import math\n" + CART * 4})
    forge.open_pull(BRANCH, "trunk", "Move it", "")
    lines = [LineComment(path="new.py", line=line, text=f"On {line}") for line in (1, 3, 99)]
    site.server.answers_after["start_thread"] = 502
    with pytest.raises(Refusal, match="502"):
        forge.review(1, head, "Summary", lines)
    forge.review(1, head, "Summary", lines)
    assert [(comment["line"], comment["text"]) for comment in site.comments(1)] == [
        (1, "On 1"),
        (3, "On 3"),
        (None, "On 99\n\nThis is about line 99 of `new.py`."),
        (None, "Summary"),
    ]


def test_what_is_confidential_reaches_no_seat_and_comments_need_a_token(site, forge):
    site.open_issue("Totals", None, BOT)
    anonymous = GitLab(site.remote, None)
    assert (anonymous.issue(1).text, anonymous.issue(1).author) == ("", f"{BOT}[bot]")
    site.comment(1, "The customer's name", "reviewer", internal=True)
    site.comment(1, "changed the title", "reviewer", system=True)
    site.comment(1, "Me too", "stranger")
    assert [comment.text for comment in forge.issue(1).comments] == ["Me too"]
    with pytest.raises(Refusal, match="only with a token"):
        anonymous.issue(1)
    site.project.issues[1].confidential = True
    with pytest.raises(Refusal, match="is confidential"):
        forge.issue(1)


def test_an_approval_that_outlasts_a_push_is_of_the_earlier_commit(world, site, forge, head):
    site.verdict(1, "approved", "reviewer")
    newer = push(world, site, {"more.txt": "More"})
    for is_older in (False, True):
        site.project.is_on_an_older_server = is_older
        assert (forge.verdicts(1, [newer]), forge.verdicts(1, [head])) == ({}, {"reviewer": "approved"})


@pytest.mark.parametrize(
    ("merge_method", "squash_option", "method", "refused", "new_commits"),
    [
        ("merge", "default_on", "merge", "rebase", 3),
        ("merge", "always", "squash", "merge", 2),
        ("ff", "default_off", "squash", "merge", 1),
        ("ff", "never", "rebase", "squash", 2),
    ],
)
def test_the_projects_way_of_merging_holds(
    world, site, forge, merge_method, squash_option, method, refused, new_commits
):
    site.project.settings |= {"merge_method": merge_method, "squash_option": squash_option}
    base = world.tip()
    world.commit({"more.txt": "More"})
    head = push(world, site, {"cart.py": FIXED})
    forge.open_pull(BRANCH, "trunk", "Clamp totals", "")
    assert f"and not {refused}" in forge.merge(1, head, refused, "Clamp", "")
    site.server.answers_after["merge"] = 502
    assert forge.merge(1, head, method, "Clamp", "") is None
    assert (forge.pull(1).merge_commit, site.server.answers_after) == (site.tip("trunk"), {})
    assert site.project.git("rev-list", "--count", f"{base}..trunk") == str(new_commits)
    assert site.project.contains("trunk", head) == (method != "squash")


def test_a_push_just_before_the_merge_is_not_merged(world, site, forge, head, monkeypatch):
    settled = forge._settled

    def then_pushed(number):
        data = settled(number)
        push(world, site, {"more.txt": "More"})
        return data

    monkeypatch.setattr(forge, "_settled", then_pushed)
    assert "SHA does not match" in forge.merge(1, head, "squash", "Clamp", "")
    assert site.pulls()[0]["state"] == "open"


def test_a_merge_train_is_joined_and_left_and_never_passed(world, site, forge, head):
    site.turn_on_the_queue()
    assert forge.queue(1) == Queue(position=None)
    assert "has to join one" in forge.merge(1, head, "squash", "Clamp", "")
    assert "moved on" in forge.join_queue(1, site.tip("trunk"))
    world.git("push", "--quiet", site.url_for("stranger"), "HEAD:refs/heads/ahead")
    site.project.join_train(site.request(site.open_pull("ahead", "Ahead", "stranger")), "stranger")
    assert (forge.join_queue(1, head), forge.join_queue(1, head), forge.queue(1).position) == (None, None, 2)
    for _ in range(2):
        forge.leave_queue(1)
    assert forge.queue(1) == Queue(position=None, ejection=Ejection(reason="owner took it off the train", commit=None))

    site.project.train.clear()
    forge.join_queue(1, head)
    site.run_queue("failure", "It clashes")
    ejection = forge.queue(1).ejection
    assert ejection.reason == "the pipeline did not succeed"
    assert ([forge.log(job) for job in forge.ci(ejection.commit)], forge.ci(head)) == (["It clashes"], [])
    forge.join_queue(1, head)
    site.run_queue("success")
    assert (forge.queue(1).ejection, forge.pull(1).merge_commit) == (None, site.tip("trunk"))


def test_what_the_token_or_the_settings_would_refuse_is_found_without_a_write(world, site, forge):
    intent = Intent(target="trunk", tip=world.tip(), branch=BRANCH, merge_method="squash")
    project = site.project

    def refusal(token=site.token):
        with pytest.raises(Refusal) as refused:
            GitLab(site.remote, token).require_able(intent)
        return str(refused.value)

    assert "lacks the scope api" in refusal(READ_ONLY)
    assert "does not say what this token may do" in GitLab(site.remote, OAUTH).require_able(intent)[0]
    project.push_rule = {"branch_name_regex": "^remit/", "commit_message_regex": "PAY", "reject_unsigned_commits": True}
    project.settings["only_allow_merge_if_all_discussions_are_resolved"] = True
    site.turn_on_the_queue()
    warnings = zip(forge.require_able(intent), ("match PAY", "unsigned", "merge trains", "thread"), strict=True)
    assert all(part in warning for warning, part in warnings)
    project.push_rule = {"branch_name_regex": "^feature/"}
    assert "wants branch names that match ^feature/" in refusal()
    assert forge.require_able(intent.but(branch="", merge_method=None)) == []

    for branch in ("a", "b", "c", "trunk"):
        site.protect(branch)
    project.roles["owner"] = DEVELOPER
    assert "may not merge into trunk" in refusal()
    site.protect("remit/*")
    assert "is protected" in refusal()
    project.settings["merge_requests_enabled"] = False
    assert "cannot open merge requests" in refusal()
    project.roles["owner"] = REPORTER
    with pytest.raises(Refusal, match="cannot push"):
        forge.require_push()
    project.settings["archived"] = True
    assert "is archived" in refusal()
    assert not {"open_request", "set_status", "merge"} & set(site.server.seen)


def test_a_refusal_gives_gitlabs_reason_and_a_busy_commit_is_tried_later(site, forge, head):
    site.server.answers_after["set_status"] = 409
    with pytest.raises(Unavailable):
        forge.set_status(head, "success", "Passed")
    with pytest.raises(Denied, match="insufficient_scope"):
        GitLab(site.remote, READ_ONLY).comment(1, "Evidence")


def test_a_skipped_job_does_not_hide_one_of_its_name_that_was_cancelled(site, forge, head):
    site.ci(head, "lint", "success")
    site.ci(head, "unit", "skipped")
    site.ci(head, "unit", "canceled", pipeline=site.pipeline(head, "refs/merge-requests/1/head", "merge_request_event"))
    assert states(forge, head) == {"lint": "success", "unit": "cancelled"}
