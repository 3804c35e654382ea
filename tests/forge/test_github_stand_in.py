"""The stand-in can fail a test, whichever side is wrong."""

import httpx
import pytest
from support.github import serving
from support.github_api import Operations


@pytest.mark.parametrize(
    ("method", "path", "body", "violation"),
    [
        ("GET", "pull/1", None, "none of the operations"),
        ("PUT", "pulls", {}, "none of the operations"),
        ("GET", "pulls/one", None, "'one' is not of type 'integer'"),
        ("GET", "pulls?limit=5", None, "has no parameter limit"),
        ("GET", "pulls?state=merged", None, "'merged' is not one of"),
        ("POST", "pulls", {"head": "fix"}, "'base' is a required property"),
        ("PUT", "pulls/1/merge", {"head_commit_id": "abc"}, "'head_commit_id' was unexpected"),
        ("POST", "pulls/1/reviews", {"comments": [{"path": "a", "body": "b", "new_position": 2}]}, "was unexpected"),
    ],
)
def test_a_wrong_request_fails(tmp_path, method, path, body, violation):
    with pytest.raises(AssertionError, match=violation), serving(tmp_path) as server:
        httpx.request(method, f"{server.url}/api/v3/repos/team/cart/{path}", json=body)


@pytest.mark.parametrize(
    ("reply", "violation"),
    [((200, {"installed_version": 3}), "3 is not of type 'string'"), ((201, {}), "never answers 201")],
)
def test_a_wrong_reply_fails(tmp_path, monkeypatch, reply, violation):
    monkeypatch.setattr(Operations, "meta_get", lambda _: reply)
    with pytest.raises(AssertionError, match=violation), serving(tmp_path) as server:
        httpx.get(f"{server.url}/api/v3/meta")


def test_it_looks_like_enterprise_and_guards_its_git(world):
    with serving(world.folder) as server:
        hub = server.repository(world)
        assert httpx.get(f"{server.url}/api/v1/version").status_code == 404
        assert "verifiable_password_authentication" in httpx.get(f"{server.url}/api/v3/meta").json()
        assert httpx.get(f"{hub.remote.web}.git/info/refs?service=git-upload-pack").status_code == 401
        hub.protect("remit/*")
        with pytest.raises(AssertionError, match="GH006"):
            world.git("push", hub.url_for("owner"), "trunk:remit/fix")
        world.git("push", hub.url_for("owner"), "trunk:free")
        assert (hub.tip("remit/fix"), hub.tip("free")) == (None, world.tip())
