"""Hosts other than loopback are only parsed: where one would be asked, the settings say what it is."""

import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

from remit.errors import Refusal
from remit.forge.locate import connect, git_env, issue_at, remote_of, token_for
from remit.git.repo import GitError, Repo
from remit.rules.settings import Forge

GITHUB = ("github", "https://api.github.com", "https://github.com/team/cart")
GITEA = {"kind": "gitea"}


@pytest.fixture
def locate(checking):
    def remote(url, **settings):
        checking.git("config", "remote.origin.url", url)
        return remote_of(Repo.find(checking.root), Forge(**settings))

    return remote


@contextmanager
def answering(answer):
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers.get("Authorization"))
            status, headers, body = answer(self.path)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def test_every_form_of_address(locate):
    def own(site, kind="gitea"):
        return kind, f"{site}/api/v{1 if kind == 'gitea' else 3}", f"{site}/team/cart"

    for url, settings, expected in [
        ("https://github.com/team/cart.git", {}, GITHUB),
        ("https://me:secret@GitHub.com:443/team/cart/", {}, GITHUB),
        ("http://www.github.com/team/cart", {}, GITHUB),
        ("git@github.com:team/cart.git", {}, GITHUB),
        ("github.com:/team/cart", {}, GITHUB),
        ("ssh://git@ssh.github.com:443/team/cart.git", {}, GITHUB),
        ("work:team/cart.git", {"api": "https://api.github.com/"}, GITHUB),
        ("a@a.ghe.com:team/cart.git", {}, ("github", "https://api.a.ghe.com", "https://a.ghe.com/team/cart")),
        ("https://me:secret@git.test:8443/sub/path/team/cart.git", GITEA, own("https://git.test:8443/sub/path")),
        ("ssh://git@git.test:2222/team/cart.git", {"kind": "github"}, own("https://git.test", "github")),
        ("git@alias:team/cart", {"api": "http://me:secret@git.test:3000/g/api/v1"}, own("http://git.test:3000/g")),
        ("http://[::1]:3000/team/cart", GITEA, own("http://[::1]:3000")),
        ("https://github.com.test/team/cart", GITEA, own("https://github.com.test")),
    ]:
        remote = locate(url, **settings)
        assert (remote.kind, remote.api, remote.web, remote.slug) == (*expected, "team/cart"), url


def test_gitlab_has_nested_groups_and_may_be_under_a_path(checking, locate):
    under_a_path = {"api": "https://git.test/lab/api/v4"}
    for url, settings, site in [
        ("git@gitlab.com:team/shop/cart.git", {}, "https://gitlab.com"),
        ("ssh://git@altssh.gitlab.com:443/team/shop/cart.git", {}, "https://gitlab.com"),
        ("https://gitlab-ci-token:secret@git.test/team/shop/cart.git", {"kind": "gitlab"}, "https://git.test"),
        ("https://git.test/lab/team/shop/cart.git", under_a_path, "https://git.test/lab"),
        ("git@git.test:team/shop/cart.git", under_a_path, "https://git.test/lab"),
    ]:
        remote = locate(url, **settings)
        expected = ("gitlab", f"{site}/api/v4", f"{site}/team/shop/cart", "team/shop/cart")
        assert (remote.kind, remote.api, remote.web, remote.slug) == expected, url
    for typed, api in [
        ("https://git.test/lab/team/deep/plans/-/issues/4#note_1", "https://git.test/lab/api/v4"),
        ("https://gitlab.com/team/deep/plans/-/work_items/4", "https://gitlab.com/api/v4"),
    ]:
        remote, number = issue_at(Repo.find(checking.root), Forge(**under_a_path), typed)
        assert (remote.api, remote.slug, number) == (api, "team/deep/plans", 4)


def test_gitlabs_token_goes_to_a_self_managed_server_only_if_that_is_named(locate):
    cloud, own = locate("git@gitlab.com:team/cart"), locate("git@git.test:team/cart", kind="gitlab")
    os.environ["OAUTH_TOKEN"] = "anyone's"
    assert token_for(cloud) is None
    os.environ["GITLAB_TOKEN"] = "lab"
    assert (token_for(cloud), token_for(own)) == ("lab", None)
    with pytest.raises(Refusal, match="GITLAB_TOKEN, and GITLAB_HOST to this server"):
        connect(own)
    os.environ["GITLAB_HOST"] = "https://git.test/lab"
    assert (token_for(cloud), token_for(own)) == (None, "lab")


def test_an_unknown_host_is_asked_through_the_owners_proxy(locate, monkeypatch):
    asked = []

    def proxy(path):
        asked.append(path)
        return (401, {}, '{"message":"401 Unauthorized"}') if path.endswith("/api/v4/version") else (404, {}, "")

    with answering(lambda _: (404, {}, "")) as (site, directly), answering(proxy) as (through, _):
        # Loopback is never sent to a proxy, so that choice is made here.
        monkeypatch.setattr("remit.sandbox.upstream.owners_proxy", lambda *_: urlsplit(through))
        assert locate(f"{site}/team/cart").kind == "gitlab"
    assert (asked[-1], directly) == (f"{site}/api/v4/version", [])


def test_what_is_no_forge_is_refused_without_showing_a_password(locate):
    for url, settings, said in [
        ("/srv/team/cart.git", {}, "not a repository on a forge"),
        ("file:///srv/team/cart.git", {}, "not a repository on a forge"),
        ("https://me:secret@git.test/cart", {}, "not a repository on a forge"),
        ("https://me:secret@git.test:port/team/cart", {}, "not a repository on a forge"),
        ("http://me:secret@git.test/team/cart", GITEA, "plain http"),
        ("https://git.test/team/cart", {"api": "git.test"}, "not a URL"),
        ("https://github.com/team/cart", {"remote": "upstream"}, "no remote upstream"),
    ]:
        with pytest.raises(Refusal, match=said) as refusal:
            locate(url, **settings)
        assert "secret" not in str(refusal.value)


def test_which_remote_is_taken(checking):
    def taken(**settings):
        return remote_of(Repo.find(checking.root), Forge(**settings)).slug

    with pytest.raises(Refusal, match="has no remote"):
        taken()
    checking.git("config", "url.git@github.com:.insteadOf", "gh:")
    checking.git("remote", "add", "one", "gh:one/cart")
    assert taken() == "one/cart"
    checking.git("remote", "add", "two", "gh:two/cart")
    with pytest.raises(Refusal, match="one, two"):
        taken()
    checking.git("remote", "add", "origin", "gh:origin/cart")
    checking.git("config", "branch.trunk.remote", ".")
    assert taken() == "origin/cart"
    checking.git("config", "branch.trunk.remote", "two")
    assert (taken(), taken(remote="one")) == ("two/cart", "one/cart")


def test_an_unknown_host_is_asked_without_a_token(locate):
    os.environ.update(GITEA_TOKEN="t", GH_ENTERPRISE_TOKEN="t")
    answers = {
        "/closed/api/v1/version": (403, {}, '{"message": "Only signed in user is allowed to call APIs."}'),
        "/private/api/v3/meta": (401, {"X-GitHub-Request-Id": "1"}, "{}"),
    }
    with answering(lambda path: answers.get(path, (200, {}, "<html>"))) as (site, seen):
        site = site.replace("://", "://me:secret@")
        assert [locate(f"{site}/{path}/team/cart").kind for path in ("closed", "private")] == ["gitea", "github"]
        with pytest.raises(Refusal, match=r"(?s)does not answer as.*\[forge\]"):
            locate(f"{site}/team/cart")
    assert set(seen) == {None}


def test_each_token_goes_only_to_its_own_kind_of_host(locate):
    cloud, tenant = locate("git@github.com:team/cart"), locate("git@a.ghe.com:team/cart")
    enterprise, gitea = (locate("git@git.test:team/cart", kind=kind) for kind in ("github", "gitea"))
    os.environ.update(GITHUB_TOKEN="second", GH_TOKEN="")
    assert list(map(token_for, (cloud, tenant, enterprise, gitea))) == ["second", None, None, None]
    for remote, variable in [(tenant, "GH_HOST"), (enterprise, "GH_ENTERPRISE_TOKEN"), (gitea, "GITEA_TOKEN")]:
        with pytest.raises(Refusal, match=variable):
            connect(remote)
    assert connect(gitea, need_token=False) is connect(gitea, need_token=False)

    os.environ.update(GH_TOKEN="first", GH_HOST="a.ghe.com", GH_ENTERPRISE_TOKEN="own", GITEA_TOKEN="tea\r\n")
    assert list(map(token_for, (cloud, tenant, enterprise, gitea))) == [None, "first", "own", "tea"]
    os.environ["GITEA_INSTANCE_URL"] = "https://other.test"
    assert token_for(gitea) is None
    os.environ["GH_ENTERPRISE_TOKEN"] = "two secret\nlines"
    with pytest.raises(Refusal, match="GH_ENTERPRISE_TOKEN") as refusal:
        connect(enterprise)
    assert "secret" not in str(refusal.value)


def test_a_scripted_gh_is_asked_for_that_host_alone(checking, locate):
    (checking.bin / "gh").write_text('#!/bin/sh\n[ "$4" != out.test ] && echo "$GH_TOKEN$1-$2$3=$4"\n')
    (checking.bin / "gh").chmod(0o755)
    assert token_for(locate("git@github.com:team/cart")) == "auth-token--hostname=github.com"
    os.environ["GH_TOKEN"] = "cloud"
    assert token_for(locate("git@a.ghe.com:team/cart")) == "auth-token--hostname=a.ghe.com"
    assert token_for(locate("git@out.test:team/cart", kind="github")) is None
    assert token_for(locate("git@git.test:team/cart", **GITEA)) is None


def test_git_takes_the_token_neither_along_a_redirect_nor_over_plain_http_and_never_prompts(checking, locate):
    os.environ.update(GITEA_TOKEN="secret", GIT_ASKPASS=str(checking.bin / "id"))
    with (
        answering(lambda _: (401, {"WWW-Authenticate": 'Basic realm="x"'}, "")) as (other, seen),
        answering(lambda path: (302, {"Location": other + path}, "")) as (site, _),
        pytest.raises(GitError, match="terminal prompts disabled") as error,
    ):
        Repo.find(checking.root).git("fetch", "origin", env=git_env(locate(f"{site}/team/cart", **GITEA)))
    assert seen == [None] and "askpass" not in str(error.value)
    assert "secret" not in git_env(locate("http://git.test/team/cart", api="https://git.test/api/v1")).values()
    assert "secret" in git_env(locate("http://git.test/team/cart", api="http://git.test/api/v1")).values()


def test_an_issue_is_on_the_remotes_forge_or_on_github(checking, locate):
    def at(typed):
        remote, number = issue_at(Repo.find(checking.root), Forge(**GITEA), typed)
        return remote.api, remote.slug, number

    assert at("https://github.com/a/b/issues/3#issuecomment-1") == ("https://api.github.com", "a/b", 3)
    api = locate("https://git.test/g/team/cart.git", **GITEA).api
    assert at("12") == at(" #12") == at("http://GIT.test/g/team/cart/issues/12/") == (api, "team/cart", 12)
    assert at("https://git.test/g/team/plans/issues/4?x=1") == (api, "team/plans", 4)
    for host in ("other.test/g", "git.test:8443/g", "git.test@other.test/g", "github.com.test"):
        with pytest.raises(Refusal, match="reads issues only from"):
            at(f"https://{host}/team/cart/issues/1")
    for typed in ("", "0", "-1", "twelve", "https://git.test/g/team/cart", "https://git.test/g/../x/issues/1"):
        with pytest.raises(Refusal, match="not an issue"):
            at(typed)
