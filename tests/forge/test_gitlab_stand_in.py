"""python-gitlab, a client that others wrote against the real thing, works with the stand-in."""

import gitlab
import httpx
import pytest
from support import gitlab_schema
from support.gitlab import serving
from support.gitlab_api import ROUTES
from support.world import FIXED

ALL = {"get_all": True}


def test_python_gitlab_reaches_every_operation(world, on_gitlab, checking):
    site, base = on_gitlab, world.tip()
    head = world.commit({"cart.py": FIXED})
    world.git("push", "--quiet", site.url_for("owner"), "HEAD:refs/heads/fix")
    site.open_issue("Totals", "Negative.", "stranger")
    for number in range(7):
        site.comment(1, f"Note {number}", "reviewer")
    site.add_label("agents")
    site.protect("trunk")
    site.turn_on_the_queue()
    site.project.push_rule = {"branch_name_regex": "fix"}

    client = gitlab.Gitlab(site.server.url, private_token=site.token)
    client.auth()
    [reviewer] = client.users.list(username="reviewer")
    assert (client.version()[0], client.personal_access_tokens.get("self").scopes) == ("18.0.0", ["api"])
    project = client.projects.get(site.remote.slug)
    assert project.members_all.get(client.user.id).access_level == gitlab.const.AccessLevel.MAINTAINER
    assert [member.id for member in project.members_all.list(query="reviewer@example.org")] == [reviewer.id]
    assert [label.name for label in project.labels.list()] == ["agents"]
    assert [branch.name for branch in project.protectedbranches.list()] == ["trunk"]
    assert project.pushrules.get().branch_name_regex == "fix"
    assert len(project.issues.get(1).discussions.list(**ALL)) == 7
    history = project.commits.list(query_parameters={"ref_name": "fix", "path": "cart.py"})
    assert [commit.id for commit in history] == [head, base]

    branches = {"source_branch": "fix", "target_branch": "trunk"}
    request = project.mergerequests.create({**branches, "title": "Clamp", "description": "Fixes #1\n/label ~a"})
    project.mergerequests.update(request.iid, {"reviewer_ids": [reviewer.id], "add_labels": ["agents"]})
    assert [found.labels for found in project.mergerequests.list(state="all", **branches)] == [["agents"]]
    assert [detail.state for detail in request.reviewer_details.list()] == ["unreviewed"]
    site.verdict(1, "approved", "reviewer")
    assert [approval["user"]["id"] for approval in request.approvals.get().approved_by] == [reviewer.id]

    version = request.diffs.get(request.diffs.list()[0].id)
    position = {f"{name}_sha": getattr(version, f"{name}_commit_sha") for name in ("base", "start", "head")}
    position |= {"position_type": "text", "old_path": "cart.py", "new_path": "cart.py"}
    with pytest.raises(gitlab.GitlabCreateError, match="line_code"):
        request.discussions.create({"body": "It did not change", "position": position | {"new_line": 1}})
    thread = request.discussions.create({"body": "Why?", "position": position | {"new_line": 2}})
    thread.notes.create({"body": "Because.\n/approve"})
    request.notes.update(request.notes.create({"body": "First"}).id, {"body": "Second\n/merge"})
    threads = [[note["body"] for note in found.attributes["notes"]] for found in request.discussions.list()]
    assert threads == [["approved this merge request"], ["Why?", "Because."], ["Second"]]
    assert site.project.quick_actions == ["label", "approve", "merge"]

    site.ci(head, "unit", "success", "3 passed")
    site.ci(head, "web", "success", kind="bridge", downstream=site.pipeline(head, source="parent_pipeline"))
    commit = project.commits.get(head)
    commit.statuses.create({"state": "success", "name": "remit"})
    assert [status.name for status in commit.statuses.list()] == ["unit", "web", "remit"]
    assert [found["iid"] for found in commit.merge_requests()] == [1]
    [pipeline] = project.pipelines.list(sha=head)
    assert [found.id for found in request.pipelines.list()] == [project.pipelines.get(pipeline.id).id]
    assert b"3 passed" in project.jobs.get(pipeline.jobs.list()[0].id, lazy=True).trace()
    assert pipeline.bridges.list()[0].downstream_pipeline["source"] == "parent_pipeline"

    # python-gitlab has no methods for these two.
    car = f"/projects/{project.id}/merge_trains/merge_requests/1"
    client.http_post(car, post_data={"sha": head})
    assert [found.id for found in project.merge_trains.list(scope="active")] == [client.http_get(car)["id"]]
    request.cancel_merge_when_pipeline_succeeds()
    with pytest.raises(gitlab.GitlabMRClosedError, match="409"):
        request.merge(sha=base)
    request.merge(sha=head)
    assert (project.mergerequests.get(1).state, project.issues.get(1).state) == ("merged", "closed")
    assert set(site.server.seen) == {operation.__name__ for _, _, operation, _ in ROUTES}


@pytest.mark.parametrize(
    ("path", "violation"),
    [("pulls", "none of the operations"), ("pipelines?commit=1", "unexpected keyword argument 'commit'")],
)
def test_a_wrong_request_fails(tmp_path, path, violation):
    with pytest.raises(AssertionError, match=violation), serving(tmp_path) as server:
        url = f"{server.url}/api/v4/projects/{server.add_project('team').id}/{path}"
        httpx.get(url, headers={"Private-Token": "made-up-token-0"})


@pytest.mark.skipif(not gitlab_schema.FILE, reason="GITLAB_OPENAPI names no copy of GitLab's description")
@pytest.mark.parametrize(
    ("method", "path", "query", "body", "status", "reply", "disagreement"),
    [
        ("GET", "pulls", {}, {}, 200, [], "is not described"),
        ("DELETE", "merge_requests", {}, {}, 200, [], "is not described"),
        ("GET", "pipelines/one", {}, {}, 200, {}, "pipeline_id is str, not integer"),
        ("GET", "pipelines", {"commit": "abc"}, {}, 200, [], "has no commit"),
        ("GET", "merge_requests", {"state": "open"}, {}, 200, [], "open, which is none of"),
        ("POST", "statuses/abc", {}, {"state": "failure"}, 201, {}, "failure, which is none of"),
        ("POST", "merge_requests/1/notes", {}, {}, 201, {}, "lacks body"),
        ("PUT", "merge_requests/1/merge", {}, {"squash": "yes"}, 200, {}, "squash is str, not boolean"),
        ("GET", "merge_requests/1", {}, {}, 200, {"author": {"login": "owner"}}, "has no login"),
        ("GET", "pipelines", {}, {}, 200, [{"sha": 1}], "sha is int, not string"),
        ("GET", "pipelines", {}, {}, 409, {}, "never answers 409"),
    ],
)
def test_the_published_description_can_fail_either_side(method, path, query, body, status, reply, disagreement):
    exchange = (method, f"/api/v4/projects/1/{path}", query, body, status, reply)
    [found] = gitlab_schema.published().disagreements(*exchange)
    assert disagreement in found
