"""From a git remote to its forge, and to the token that may be sent there."""

import ipaddress
import os
import re
import subprocess
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit

from remit.errors import Refusal
from remit.forge.base import Forge, Unavailable
from remit.git.repo import Repo
from remit.rules import settings
from remit.rules.pull_values import ForgeKind, Remote

_API_PATHS: dict[ForgeKind, str] = {"gitea": "/api/v1", "github": "/api/v3"}
_SLUG = r"(?!\.\.?/)[\w.-]+/(?!\.\.?(?:/|$))[\w.-]+"
_HELPER = '!f() { echo username=x-access-token; printf "password=%s\\n" "$REMIT_FORGE_TOKEN"; }; f'
"""Unlike a header, a credential helper is not asked when a redirect leads to another host."""
_SETTINGS = 'Set kind ("github" or "gitea") and api under [forge].'


def remote_of(repo: Repo, chosen: settings.Forge) -> Remote:
    name = _name(repo, chosen.remote)
    # The first has `insteadOf` applied. The second serves when that leads to a mirror on disk.
    urls = (repo.git("remote", "get-url", "--", name), repo.config(f"remote.{name}.url") or "")
    if not (found := next(filter(None, map(_split, urls)), None)):
        raise Refusal(
            f"The remote {name} is not a repository on a forge.", "Name one that is, as remote under [forge]."
        )
    site, slug, over_ssh = found
    host = _host(site).removeprefix("www.").removeprefix("ssh.")
    if _is_cloud(host):
        return _in_cloud(name, host, slug)
    if chosen.api:
        api = _configured(chosen.api)
        named = next((kind for kind, path in _API_PATHS.items() if api.endswith(path)), None)
        kind = chosen.kind or named or ("github" if _is_cloud(_host(api).removeprefix("api.")) else _ask(site))
        if over_ssh:
            # An ssh address may be an alias, and has neither the site's port nor its path.
            site = re.sub(r"(?<=://)api\.", "", api) if named is None else api.removesuffix(_API_PATHS[named])
    else:
        if not _is_private(site):
            raise Refusal(
                f"The remote {name} uses plain http, where anyone on the way could read the token.",
                f"Use https or, if you trust the network, set api under [forge], such as {site}/api/v1",
            )
        kind = chosen.kind or _ask(site)
        api = site + _API_PATHS[kind]
    return Remote(name=name, kind=kind, api=api, web=f"{site}/{slug}", slug=slug)


def _in_cloud(name: str, host: str, slug: str) -> Remote:
    return Remote(name=name, kind="github", api=f"https://api.{host}", web=f"https://{host}/{slug}", slug=slug)


def _name(repo: Repo, configured: str | None) -> str:
    names, branch = repo.git("remote").splitlines(), repo.branch()
    likely = (configured,) if configured else (branch and repo.config(f"branch.{branch}.remote"), "origin")
    if name := next((one for one in likely if one in names), None):
        return name
    if not names:
        raise Refusal("This repository has no remote.", "Add one with: git remote add origin URL")
    if configured or len(names) > 1:
        cause = f"There is no remote {configured}." if configured else "It is not clear which remote is the forge."
        raise Refusal(cause, f"Set remote under [forge] to one of: {', '.join(names)}")
    return names[0]


def _split(url: str) -> tuple[str, str, bool] | None:
    """The site with no credentials, the slug, and whether git gets there by ssh."""
    if "://" not in url and (scp := re.fullmatch(r"((?:[^/@]*@)?(?:\[[^/\]]+\]|[^/:]+)):(?!:)(.+)", url)):
        url = f"ssh://{scp[1]}/{scp[2]}"
    with suppress(ValueError):
        parts = urlsplit(url)
        path = re.fullmatch(rf"(.*)/({_SLUG})", parts.path.rstrip("/").removesuffix(".git"), re.ASCII)
        if path and parts.hostname and parts.scheme in ("http", "https"):
            return _origin(url) + path[1], path[2], False
        if path and parts.hostname and parts.scheme in ("ssh", "git+ssh", "ssh+git", "git"):
            return f"https://{_bracketed(parts.hostname)}", path[2], True
    return None


def _host(url: str) -> str:
    return urlsplit(url).hostname or ""


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _origin(url: str) -> str:
    parts = urlsplit(url)
    port = "" if parts.port in (None, 443 if parts.scheme == "https" else 80) else f":{parts.port}"
    return f"{parts.scheme}://{_bracketed(_host(url))}{port}"


def _configured(api: str) -> str:
    with suppress(ValueError):
        if urlsplit(api).scheme in ("http", "https") and _host(api):
            return _origin(api) + urlsplit(api).path.rstrip("/")
    raise Refusal("api under [forge] is not a URL.", 'Write it like this: api = "https://git.example.org/api/v1"')


def _is_cloud(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def _is_private(url: str) -> bool:
    with suppress(ValueError):
        if ipaddress.ip_address(_host(url)).is_loopback:
            return True
    return url.startswith("https://") or _host(url) == "localhost"


@cache
def _ask(site: str) -> ForgeKind:
    """A server that wants a login first still answers in its own way."""
    import httpx

    try:
        with httpx.Client(timeout=15, headers={"User-Agent": "remit"}) as client:
            gitea = client.get(f"{site}/api/v1/version")
            with suppress(ValueError, TypeError, KeyError):
                if gitea.json()["version"] if gitea.is_success else "signed in user" in gitea.json()["message"]:
                    return "gitea"
            github = client.get(f"{site}/api/v3/meta")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(f"{site} cannot be reached: {error}. If that is not its address: {_SETTINGS}") from None
    if any(name.startswith("x-github-") for name in github.headers) or "verifiable_password" in github.text:
        return "github"
    if gitea.is_server_error:
        raise Unavailable(f"{site} answers {gitea.status_code}.")
    raise Refusal(f"{site} does not answer as GitHub, Gitea or Forgejo does.", _SETTINGS)


def _variables(remote: Remote) -> tuple[str, ...]:
    if remote.kind == "gitea":
        return "GITEA_TOKEN", "FORGEJO_TOKEN"
    if _is_cloud(_host(remote.web)) and remote.api == f"https://api.{_host(remote.web)}":
        return "GH_TOKEN", "GITHUB_TOKEN"
    return "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"


def _is_for(variable: str, remote: Remote) -> bool:
    """`tea` and `gh` each have a variable that says which server a token belongs to."""
    if variable in ("GH_TOKEN", "GITHUB_TOKEN"):
        named = os.environ.get("GH_HOST", "").lower()
        return _host(remote.web) == (named if _is_cloud(named) else "github.com")
    instance = os.environ.get("GITEA_INSTANCE_URL") if variable == "GITEA_TOKEN" else None
    return not instance or _host(instance if "://" in instance else f"//{instance}") == _host(remote.api)


def token_for(remote: Remote) -> str | None:
    """`remote_of` gives a plain http `api` only on loopback or where the owner configured it."""
    for variable in _variables(remote):
        if (token := os.environ.get(variable, "").strip()) and _is_for(variable, remote):
            return token
    if remote.kind != "github":
        return None
    host = _host(remote.web) if "GH_TOKEN" in _variables(remote) else urlsplit(remote.api).netloc
    # Otherwise gh would hand back a variable that was passed over above.
    env = {name: value for name, value in os.environ.items() if name not in ("GH_TOKEN", "GITHUB_TOKEN")}
    with suppress(OSError, subprocess.SubprocessError):
        argv = ["gh", "auth", "token", "--hostname", host]
        done = subprocess.run(argv, env=env, input="", capture_output=True, text=True, timeout=30, check=True)
        return done.stdout.strip() or None
    return None


def connect(remote: Remote, need_token: bool = True) -> Forge:
    token = token_for(remote)
    if need_token and not token:
        variable, host = _variables(remote)[0], urlsplit(remote.web).netloc
        fix = f"Set {variable}"
        if not _is_for(variable, remote):
            fix += f", and {'GH_HOST' if remote.kind == 'github' else 'GITEA_INSTANCE_URL'} to this server"
        login = f", or run: gh auth login --hostname {host}" if remote.kind == "github" else "."
        raise Refusal(f"There is no token for {host}.", fix + login)
    return _client(remote, token)


@cache
def _client(remote: Remote, token: str | None) -> Forge:
    if remote.kind == "gitea":
        from remit.forge.gitea import Gitea

        return Gitea(remote, token)
    from remit.forge.github import GitHub

    return GitHub(remote, token)


def git_env(remote: Remote) -> dict[str, str]:
    """For fetching and pushing. Over ssh the owner's own keys serve, and the token is not used."""
    env = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
    site = _origin(remote.web)
    if (_is_private(site) or site == _origin(remote.api)) and (token := token_for(remote)):
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        # The empty one turns off the owner's helpers for this site, which would store the token.
        for number, helper in enumerate(("", _HELPER), first):
            env |= {f"GIT_CONFIG_KEY_{number}": f"credential.{site}.helper", f"GIT_CONFIG_VALUE_{number}": helper}
        env |= {"GIT_CONFIG_COUNT": str(first + 2), "REMIT_FORGE_TOKEN": token}
    return env


def issue_at(repo: Repo, chosen: settings.Forge, typed: str) -> tuple[Remote, int]:
    if number := re.fullmatch(r"#?([1-9][0-9]{0,17})", typed.strip()):
        return remote_of(repo, chosen), int(number[1])
    url = re.fullmatch(r"(https?://[^?#]+)/issues/([1-9][0-9]{0,17})/?(?:[?#].*)?", typed.strip())
    if not url or not (found := _split(url[1])):
        raise Refusal("That is not an issue.", "Give its URL, which ends in /issues/NUMBER, or its number.")
    site, slug, _ = found
    if _host(site).removeprefix("www.") == "github.com":
        return _in_cloud("", "github.com", slug), int(url[2])
    home = remote_of(repo, chosen)
    ours = home.web.removesuffix(f"/{home.slug}")
    if site.partition("://")[2] != ours.partition("://")[2]:
        raise Refusal(
            f"That issue is on {site}. Remit reads issues only from the remote's forge and from github.com.",
            "Save its text in a file, and give that with --file.",
        )
    return home.but(web=f"{ours}/{slug}", slug=slug), int(url[2])
