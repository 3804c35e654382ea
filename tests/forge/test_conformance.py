"""What every forge's client must do. Gitea is real, and GitHub and GitLab are stand-ins."""

import os
from unittest import mock

import pytest
from support.gitea import eventually
from support.world import CART, FIXED

from remit.errors import Refusal
from remit.forge.base import Denied, Intent, LineComment
from remit.forge.locate import connect, git_env, remote_of
from remit.git.repo import GitError, Repo
from remit.rules import settings

BRANCH = "remit/1.1"


@pytest.fixture
def site(hosted, world):
    with mock.patch.dict(os.environ, world.env, clear=True):
        yield hosted


@pytest.fixture
def forge(site):
    return connect(site.remote)


def push(world, site, files, branch=BRANCH):
    is_new = not world.git("branch", "--list", branch)
    world.git("switch", "--quiet", *(["--create", branch, "trunk"] if is_new else [branch]))
    world.commit(files)
    world.git("push", "--quiet", site.url_for("owner"), branch)
    return world.tip(branch)


def opened(world, site, forge):
    push(world, site, {"cart.py": FIXED})
    return forge.open_pull(BRANCH, "trunk", "Clamp totals", "Never below 0.")


def settled(forge, number, mergeable=True):
    return eventually(lambda: (pull := forge.pull(number)).mergeable is mergeable and pull)


def test_the_remote_leads_to_the_forge_and_git_gets_the_token(world, site, forge):
    repo = Repo.find(world.root)
    assert remote_of(repo, settings.Forge(**world.config.get("forge", {}))) == site.remote
    assert forge.me() == "owner"
    forge.require_push()

    world.git("config", "credential.helper", "store")
    os.environ.update(
        GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="remote.origin.push", GIT_CONFIG_VALUE_0="trunk:refs/heads/a"
    )
    repo.git("push", "origin", env=git_env(site.remote))
    assert site.tip("a") == world.tip()
    assert not [file for file in world.home.rglob("*") if file.is_file() and site.token.encode() in file.read_bytes()]

    os.environ[site.token_name] = "wrong"
    with pytest.raises(GitError, match="Authentication failed"):
        repo.git("push", "origin", "trunk:b", env=git_env(site.remote))
    with pytest.raises(Refusal, match=f"(?s)does not accept the token.*{site.token_name}"):
        connect(site.remote).require_push()


def test_an_issue_is_read_whole(site, forge):
    url = site.open_issue("Négatif", "Totals go\nbelow 0.", "stranger")
    number = int(url.rpartition("/")[2])
    for count in range(7):
        site.comment(number, f"Note {count}", "reviewer")
    issue = forge.issue(number)
    assert (issue.url, issue.title, issue.text, issue.author) == (url, "Négatif", "Totals go\nbelow 0.", "stranger")
    assert [(one.author, one.text) for one in issue.comments] == [("reviewer", f"Note {count}") for count in range(7)]
    with pytest.raises(Denied) as denied:
        forge.issue(999)
    assert denied.value.status == 404


def test_a_pull_request_is_found_again_in_any_state(world, site, forge):
    assert forge.pulls_from(BRANCH, "trunk") == []
    first = opened(world, site, forge)
    assert (first.state, first.author, first.head, first.base_branch) == ("open", "owner", world.tip(BRANCH), "trunk")
    assert (first.draft, first.merge_commit, first.title) == (False, None, "Clamp totals")
    assert site.pulls()[0]["text"] == "Never below 0."
    with pytest.raises(Denied):
        forge.open_pull(BRANCH, "trunk", "Again", "")

    site.close(first.number)
    assert forge.merge(first.number, first.head, "squash", "Title", "Text")
    second = forge.open_pull(BRANCH, "trunk", "Again", "")
    world.git("push", "--quiet", site.url_for("stranger"), f"{BRANCH}:{BRANCH}0")
    site.open_pull(f"{BRANCH}0", "Another branch", "stranger")
    found = forge.pulls_from(BRANCH, "trunk")
    assert [(one.number, one.state) for one in found] == [(second.number, "open"), (first.number, "closed")]
    assert forge.pulls_from(BRANCH, "release") == []


def test_reviewers_are_found_asked_and_heard(world, site, forge):
    world.git("config", "user.email", "reviewer@example.org")
    for text in ("1", "2"):
        world.commit({"notes.txt": text})
    world.git("config", "user.email", "nobody@example.org")
    base = world.commit({"notes.txt": "3"})
    world.git("push", "--quiet", site.url_for("owner"), "trunk")
    assert forge.recent_authors(["cart.py", "new.py", "notes.txt"], base) == ["reviewer", "owner"]

    number = opened(world, site, forge).number
    assert forge.request_reviews(number, ["nobody", "owner", "reviewer", "team/none"]) == ["reviewer"]
    site.verdict(number, "changes", "stranger")
    assert forge.pull(number).requested == ("reviewer",)
    site.verdict(number, "changes", "reviewer")
    site.verdict(number, "approved", "reviewer")
    site.comment(number, "One more thought", "reviewer", "cart.py", 2)
    assert forge.verdicts(number, [forge.pull(number).head]) == {"reviewer": "approved", "stranger": "changes"}
    assert forge.verdicts(number, ["another"]) == {"stranger": "changes"}
    assert forge.pull(number).requested == ()


def test_comments_form_threads_that_outlive_their_line(world, site, forge):
    pull = opened(world, site, forge)
    forge.comment(pull.number, "Evidence")
    site.comment(pull.number, "Why max?", "reviewer", "cart.py", 2)
    site.comment(pull.number, "Nice", "stranger")
    forge.review(pull.number, pull.head, "One finding", [LineComment(path="cart.py", line=1, text="No types")])
    by_text = {one.text: one for one in forge.comments(pull.number)}
    assert len({one.id for one in by_text.values()}) == len({one.thread for one in by_text.values()}) == 5
    assert [(one.author, one.path, one.line) for one in map(by_text.get, ("Why max?", "No types", "One finding"))] == [
        ("reviewer", "cart.py", 2),
        ("owner", "cart.py", 1),
        ("owner", "", None),
    ]

    push(world, site, {"cart.py": "total = sum\n"})
    forge.edit(by_text["Evidence"], "New evidence")
    forge.reply(pull.number, by_text["Why max?"], "It is gone")
    forge.reply(pull.number, by_text["Nice"], "Thanks")
    after = {one.text: one for one in forge.comments(pull.number)}
    assert after["New evidence"].id == by_text["Evidence"].id and len(after) == 7
    assert after["It is gone"].thread == after["Why max?"].thread == by_text["Why max?"].id
    assert after["Thanks"].path == ""
    assert list(after).index("Why max?") < list(after).index("It is gone")
    assert sorted(one["text"] for one in site.comments(pull.number)) == sorted(after)
    assert forge.verdicts(pull.number, [pull.head]) == {}


def test_ci_gives_each_jobs_latest_result_and_its_log(world, site, forge):
    commit = world.tip()
    assert forge.ci(commit) == []
    for count in range(6):
        site.ci(commit, f"job {count}", "success")
    site.ci(commit, "slow", "pending")
    site.ci(commit, "unit", "pending")
    site.ci(commit, "unit", "failure", "AssertionError: -1 != 0")
    forge.set_status(commit, "pending", "Checking")
    forge.set_status(commit, "success", "long " * 200)
    jobs = forge.ci(commit)
    expected = [*((f"job {count}", "success") for count in range(6)), ("slow", "pending"), ("unit", "failure")]
    assert sorted((job.name, job.state) for job in jobs) == expected
    assert "AssertionError: -1 != 0" in forge.log(next(job for job in jobs if job.name == "unit"))
    assert site.status(commit) == "success"


def test_even_an_admin_merges_only_the_named_commit_and_only_as_protection_allows(world, site, forge):
    old = opened(world, site, forge)
    base = push(world, site, {"notes.txt": "Moved on"}, "trunk")
    assert not settled(forge, old.number).behind
    site.protect("trunk", approvals=1, up_to_date=True)
    eventually(lambda: forge.pull(old.number).behind)

    world.git("switch", "--quiet", BRANCH)
    world.git("merge", "--quiet", "--no-edit", "trunk")
    head = push(world, site, {"more.txt": "More"})
    eventually(lambda: (pull := forge.pull(old.number)).head == head and not pull.behind)
    settled(forge, old.number)
    assert forge.merge(old.number, head, "squash", "Clamp", "Because.")
    site.verdict(old.number, "approved", "reviewer")
    assert forge.merge(old.number, old.head, "squash", "Clamp", "Because.")
    assert site.tip("trunk") == base

    eventually(lambda: forge.merge(old.number, head, "squash", "Clamp", "Because.") is None)
    merged = forge.pull(old.number)
    assert (merged.state, merged.merge_commit) == ("merged", site.tip("trunk"))
    world.git("fetch", "--quiet", site.url_for("owner"), "trunk")
    tree = world.tip(head + "^{tree}")
    # GitLab puts a merge commit on top of the squashed one.
    assert world.git("log", "--first-parent", "--format=%T %s", f"{base}..FETCH_HEAD") == f"{tree} Clamp"
    assert world.tip("FETCH_HEAD^") == base and head not in world.git("rev-list", "FETCH_HEAD")
    assert "Because." in world.git("log", "-1", "--format=%b", "FETCH_HEAD")


def test_a_conflict_shows_until_it_is_merged_in_and_a_persons_merge_is_seen(world, site, forge):
    pull = opened(world, site, forge)
    base = push(world, site, {"cart.py": CART.replace("sum(prices)", "sum(prices, 0)")}, "trunk")
    with mock.patch("remit.forge.gitea.SETTLING", (0.1,)):
        settled(forge, pull.number, mergeable=False)
    assert forge.merge(pull.number, pull.head, "merge", "Title", "Text")
    assert site.tip("trunk") == base

    world.git("switch", "--quiet", BRANCH)
    world.git("merge", "--quiet", "--no-edit", "--strategy=ours", "trunk")
    push(world, site, {"more.txt": "More"})
    settled(forge, pull.number)
    site.merge(pull.number, "merge")
    [merged] = forge.pulls_from(BRANCH, "trunk")
    assert (merged.state, merged.merge_commit) == ("merged", site.tip("trunk"))


def test_a_draft_is_opened_and_labelled(world, site, forge):
    push(world, site, {"cart.py": FIXED})
    site.add_label("agents")
    pull = forge.open_pull(BRANCH, "trunk", "Clamp totals", "Never below 0.", draft=True)
    for _ in range(2):
        forge.label(pull.number, ["agents"])
    assert (forge.pull(pull.number).draft, site.labels(pull.number), forge.queue(pull.number)) == (
        True,
        ["agents"],
        None,
    )


def test_what_the_settings_would_refuse_later_is_refused_at_once(world, site, forge):
    intent = Intent(target="trunk", tip=world.tip(), branch=BRANCH, merge_method="squash")
    assert (forge.require_able(intent), forge.repository().can_push, site.pulls()) == ([], True, [])
    with pytest.raises(Refusal, match="has no label nowhere"):
        forge.require_able(intent.but(labels=("nowhere",)))
    site.allow_only("merge")
    with pytest.raises(Refusal, match="merge_method"):
        forge.require_able(intent)


def test_a_protected_pattern_refuses_a_push(world, site):
    site.protect("remit/*")
    with pytest.raises(GitError, match=r"(?i)protected"):
        Repo.find(world.root).git("push", "origin", f"trunk:refs/heads/{BRANCH}", env=git_env(site.remote))
    assert site.tip(BRANCH) is None
