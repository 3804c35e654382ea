"""What is peculiar to Gitea, on a real one."""

import pytest
from support.gitea import eventually
from support.world import FIXED

from remit.app.starting import forges
from remit.errors import Refusal
from remit.forge.base import Intent
from remit.forge.gitea import Gitea
from remit.forge.owners import code_owners
from remit.git.remotes import GitRemote
from remit.git.repo import Repo
from remit.rules.settings import Forge

WORKFLOW = "name: CI\non: push\njobs:\n" + "".join(
    f"  {name}:\n    runs-on: {name}\n    steps:\n      - run: exit 1\n" for name in ("lint", "unit")
)


@pytest.fixture
def site(on_gitea):
    return on_gitea


def pull_request(world, site, title="Clamp", files=None):
    world.git("switch", "--quiet", "--create", "work")
    world.commit(files or {"cart.py": FIXED})
    world.git("push", "--quiet", site.url_for("owner"), "trunk", "work")
    return site.open_pull("work", title, "owner")


def test_drafts_are_neither_read_nor_published_and_hide_no_later_page(world, site):
    forge, number = Gitea(site.remote, site.token), pull_request(world, site, "WIP: Clamp")
    assert (forge.pull(number).draft, forge.pull(number).mergeable) == (True, None)
    assert "progress" in forge.merge(number, world.tip("work"), "squash", "Title", "Text")

    def draft(by):
        lines = [{"path": "cart.py", "new_position": 2, "body": "Unsent"}]
        site.call("POST", f"/pulls/{number}/reviews", by, body="Unsent", comments=lines)

    draft("stranger")
    removed = [{"path": "cart.py", "old_position": 2, "body": "Why remove it?"}]
    site.call("POST", f"/pulls/{number}/reviews", "reviewer", event="COMMENT", comments=removed)
    for count in range(5):
        site.comment(number, f"Note {count}", "reviewer", "cart.py", 2)
    first, *notes = forge.comments(number)
    assert [one.text for one in notes] == [f"Note {count}" for count in range(5)]
    assert {one.thread for one in notes} == {notes[0].id} and first.line is None
    forge.reply(number, first, "It was wrong")
    assert forge.comments(number)[-1].thread == first.id

    draft("owner")
    forge.reply(number, notes[0], "Noted")
    with pytest.raises(Refusal, match="unsubmitted review"):
        forge.review(number, world.tip("work"), "Fine", [])
    texts = [one.text for one in forge.comments(number)]
    assert texts[-1] == "Noted" and "Unsent" not in texts


def test_a_token_or_an_account_that_cannot_write_is_refused_at_once(site):
    for scopes in (("read:repository", "write:issue"), ("write:repository", "read:issue")):
        with pytest.raises(Refusal, match=r"(?s)token cannot write.*GITEA_TOKEN"):
            Gitea(site.remote, site.server.new_token("owner", "read:user", *scopes)).require_push()
    Gitea(site.remote, site.server.new_token("owner", "read:user", "write:issue", "write:repository")).require_push()
    site.call("PUT", "/collaborators/stranger", permission="read")
    with pytest.raises(Refusal, match="stranger cannot push"):
        Gitea(site.remote, site.server.tokens["stranger"]).require_push()

    site.call("PATCH", "", private=False)
    site.open_issue("Public", "", "stranger")
    assert Gitea(site.remote, None).issue(1).title == "Public"


def test_one_who_may_not_read_the_protection_learns_from_a_refused_merge_that_it_is_behind(world, site):
    forge, number = Gitea(site.remote, site.server.tokens["reviewer"]), pull_request(world, site)
    world.git("switch", "--quiet", "trunk")
    tip = world.commit({"notes.txt": "Moved on"})
    site.protect("trunk", up_to_date=True)
    site.call("PATCH", "/branch_protections/trunk", enable_push=True)
    world.git("push", "--quiet", site.url_for("owner"), "trunk")
    assert not forge.pull(number).behind
    # Until Gitea has taken in the push, it would let the merge through.
    eventually(
        lambda: (
            "behind"
            in site.server.request(
                "POST", f"/repos/{site.remote.slug}/pulls/{number}/merge", Do="squash", head_commit_id=tip
            ).text
        )
    )
    eventually(lambda: "behind" in forge.merge(number, world.tip("work"), "squash", "Title", "Text"))
    assert forge.pull(number).behind


def test_code_owners_are_those_whom_gitea_itself_asks(world, site):
    site.server.call("POST", "/orgs/team/teams", name="docs", permission="write", units=["repo.code", "repo.pulls"])
    site.call("PUT", "/teams/docs")
    rules = "*.py @reviewer\ncart @stranger\n.*\\\\.go @stranger # code\n!.*\\\\.py @team/docs\n"
    base = world.commit({".gitea/CODEOWNERS": rules})
    files = {"cart.py": FIXED, "notes.txt": "Notes"}
    forge, number = Gitea(site.remote, site.token), pull_request(world, site, files=files)
    owners = code_owners(Repo(world.root, world.root / ".git"), base, "gitea", list(files))
    assert owners == sorted(eventually(lambda: forge.pull(number).requested)) == ["reviewer", "team/docs"]
    assert forge.request_reviews(number, [*owners, "other/docs"]) == owners


def test_an_actions_job_gives_the_end_of_its_own_log_and_a_cancelled_one_has_not_failed(world, site):
    forge, commit = Gitea(site.remote, site.token), world.commit({".gitea/workflows/ci.yml": WORKFLOW})
    world.git("push", "--quiet", site.url_for("owner"), "trunk")
    site.end_a_job("unit", "RESULT_FAILURE", ["First line", *["x" * 1000] * 250, "AssertionError: -1 != 0"])
    eventually(lambda: sorted(job.state for job in forge.ci(commit)) == ["failure", "pending"])
    lint, unit = sorted(forge.ci(commit), key=lambda job: job.name)
    assert (unit.name, unit.state) == ("CI / unit (push)", "failure")
    log = forge.log(unit)
    assert log.rstrip().endswith("AssertionError: -1 != 0") and len(log) == 200_000
    assert forge.log(lint) == "Waiting to run"
    site.end_a_job("lint", "RESULT_CANCELLED", ["Stopping"])
    eventually(lambda: "pending" not in [job.state for job in forge.ci(commit)])
    assert sorted(job.state for job in forge.ci(commit)) == ["cancelled", "failure"]


def test_a_token_that_cannot_read_the_logs_of_actions_is_told_so_beforehand(world, site):
    commit = world.commit({".gitea/workflows/ci.yml": WORKFLOW})
    world.git("push", "--quiet", site.url_for("owner"), "trunk")
    admin, writer = (Gitea(site.remote, site.server.tokens[user]) for user in ("owner", "stranger"))
    eventually(lambda: admin.ci(commit))
    intent = Intent(target="trunk", tip=commit, branch="", merge_method=None)
    assert (admin.require_able(intent), "logs of Actions" in writer.require_able(intent)[0]) == ([], True)


def test_the_words_of_other_releases_for_cancelled_and_skipped_jobs_are_understood(world, site):
    """They are from `services/actions/commit_status.go` in Gitea's source."""
    site.ci(world.tip(), "a", "failure", "Cancelled after 3s")
    site.ci(world.tip(), "b", "failure", "Canceled after 1m2s")
    site.ci(world.tip(), "c", "success", "Has been skipped")
    jobs = sorted(Gitea(site.remote, site.token).ci(world.tip()), key=lambda job: job.name)
    assert [(job.state, job.was_skipped) for job in jobs] == [("cancelled", False)] * 2 + [("success", True)]


def test_a_warning_is_no_pass(world, site):
    site.ci(world.tip(), "jenkins", "warning", "This commit is unstable")
    assert [job.state for job in Gitea(site.remote, site.token).ci(world.tip())] == ["failure"]


def test_protection_that_would_refuse_the_push_or_the_merge_is_found_beforehand(world, site):
    forge = Gitea(site.remote, site.token)
    intent = Intent(target="trunk", tip=world.tip(), branch="release/next/cart", merge_method="squash")
    site.protect("trunk")
    site.protect("release/*")
    assert forge.require_able(intent) == []
    with pytest.raises(Refusal, match="lets nobody push"):
        forge.require_able(intent.but(branch="release/cart"))
    only_the_reviewer = {"enable_merge_whitelist": True, "merge_whitelist_usernames": ["reviewer"]}
    site.call("PATCH", "/branch_protections/trunk", **only_the_reviewer)
    with pytest.raises(Refusal, match="owner may not merge into trunk"):
        forge.require_able(intent)
    assert Gitea(site.remote, site.server.tokens["reviewer"]).require_able(intent) == []


def test_a_branch_that_is_in_the_way_of_the_template_is_found_beforehand(world, site):
    world.git("push", "--quiet", site.url_for("owner"), "trunk:refs/heads/feature")
    world.git("remote", "set-url", "origin", site.url_for("owner"))
    git = GitRemote(Repo.find(world.root), "origin", {})
    with pytest.raises(Refusal, match="has a branch feature, so git refuses"):
        forges.require_able(site.remote, git, Forge(branch="feature/{slug}"), "trunk", "", "", print)
