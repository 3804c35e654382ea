"""From a git remote to its forge, and to the token that may be sent there."""

import ipaddress
import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from urllib.parse import urlsplit

from remit.errors import Refusal
from remit.forge.base import Forge, Unavailable
from remit.forge.kinds import KINDS, Kind, Token
from remit.git.repo import Repo
from remit.rules import settings
from remit.rules.pull_values import ForgeKind, Remote

_SET_KIND_AND_API = f"Set kind (one of {', '.join(KINDS)}) and api under [forge]."


@dataclass(frozen=True)
class _Address:
    """A repository's URL, before it is known where the site ends and the slug begins."""

    origin: str
    """With no credentials."""
    parts: tuple[str, ...]
    over_ssh: bool

    def sites(self, kind: Kind) -> list[str]:
        """Where such a forge could be, the likeliest first. An ssh address lacks the site's own path."""
        deepest = 0 if self.over_ssh else len(self.parts) - 2
        depths = range(deepest + 1) if kind.has_nested_groups else [deepest]
        return ["/".join((self.origin, *self.parts[:depth])) for depth in depths]

    def slug(self, kind: Kind, site: str) -> str:
        if not kind.has_nested_groups:
            return "/".join(self.parts[-2:])
        path = "/" + "/".join(self.parts)
        return (path if self.over_ssh else path.removeprefix(urlsplit(site).path + "/")).lstrip("/")


def remote_of(repo: Repo, chosen: settings.Forge) -> Remote:
    name = _remote_name(repo, chosen.remote)
    # The first has `insteadOf` applied. The second serves when that leads to a mirror on disk.
    urls = (repo.git("remote", "get-url", "--", name), repo.config(f"remote.{name}.url") or "")
    if not (address := next(filter(None, map(_address, urls)), None)):
        raise Refusal(
            f"The remote {name} is not a repository on a forge.", "Name one that is, as remote under [forge]."
        )
    if in_cloud := _in_cloud(name, address):
        return in_cloud
    if chosen.api:
        api = _configured(chosen.api)
        kind, site = _behind_api(api, address, chosen.kind)
    elif _is_safe_for_a_token(address.origin):
        kind, site = (chosen.kind, address.sites(KINDS[chosen.kind])[0]) if chosen.kind else _probe(address)
        api = site + KINDS[kind].api_path
    else:
        example = address.origin + KINDS[chosen.kind or "gitea"].api_path
        raise Refusal(
            f"The remote {name} uses plain http, where anyone on the way could read the token.",
            f"Use https or, if you trust the network, set api under [forge], such as {example}",
        )
    slug = address.slug(KINDS[kind], site)
    return Remote(name=name, kind=kind, api=api, web=f"{site}/{slug}", slug=slug)


def _in_cloud(name: str, address: _Address) -> Remote | None:
    host = re.sub(r"^(?:www|ssh|altssh)\.", "", _host(address.origin))
    for kind, row in KINDS.items():
        if _is_cloud(row, host):
            slug = address.slug(row, address.origin)
            api = row.cloud_api.format(host=host)
            return Remote(name=name, kind=kind, api=api, web=f"https://{host}/{slug}", slug=slug)
    return None


def _behind_api(api: str, address: _Address, chosen: ForgeKind | None) -> tuple[ForgeKind, str]:
    """The forge and its site, where the owner has said where the API is."""
    by_path = next((kind for kind, row in KINDS.items() if api.endswith(row.api_path)), None)
    by_host = next((kind for kind, row in KINDS.items() if _is_cloud(row, _host(api).removeprefix("api."))), None)
    kind = chosen or by_path or by_host or _probe(address)[0]
    site = api.removesuffix(KINDS[by_path].api_path) if by_path else re.sub(r"(?<=://)api\.", "", api)
    if address.over_ssh:
        # An ssh address may be an alias, and has neither the site's port nor its path.
        return kind, site
    sites = address.sites(KINDS[kind])
    likeliest = address.origin + urlsplit(site).path
    return kind, likeliest if likeliest in sites else sites[0]


def _remote_name(repo: Repo, configured: str | None) -> str:
    names = repo.git("remote").splitlines()
    branch = repo.branch()
    likely = (configured,) if configured else (branch and repo.config(f"branch.{branch}.remote"), "origin")
    for name in likely:
        if name and name in names:
            return name
    if not names:
        raise Refusal("This repository has no remote.", "Add one with: git remote add origin URL")
    if configured or len(names) > 1:
        cause = f"There is no remote {configured}." if configured else "It is not clear which remote is the forge."
        raise Refusal(cause, f"Set remote under [forge] to one of: {', '.join(names)}")
    return names[0]


def _address(url: str) -> _Address | None:
    if "://" not in url and (scp := re.fullmatch(r"((?:[^/@]*@)?(?:\[[^/\]]+\]|[^/:]+)):(?!:)(.+)", url)):
        url = f"ssh://{scp[1]}/{scp[2]}"
    with suppress(ValueError):
        split = urlsplit(url)
        parts = tuple(split.path.strip("/").removesuffix(".git").split("/"))
        if not split.hostname or len(parts) < 2 or {"", ".", ".."} & set(parts):
            return None
        if not all(re.fullmatch(r"[\w.-]+", part, re.ASCII) for part in parts[-2:]):
            return None
        if split.scheme in ("http", "https"):
            return _Address(_origin(url), parts, over_ssh=False)
        if split.scheme in ("ssh", "git+ssh", "ssh+git", "git"):
            return _Address(f"https://{_bracketed(split.hostname)}", parts, over_ssh=True)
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


def _is_cloud(kind: Kind, host: str) -> bool:
    return any(fnmatchcase(host, pattern) for pattern in kind.cloud_hosts)


def _is_safe_for_a_token(url: str) -> bool:
    with suppress(ValueError):
        if ipaddress.ip_address(_host(url)).is_loopback:
            return True
    return url.startswith("https://") or _host(url) == "localhost"


@cache
def _probe(address: _Address) -> tuple[ForgeKind, str]:
    """Asks which forge a server is, and at which site. One that wants a login still answers in its own way."""
    import httpx

    from remit.forge import network

    origin = address.origin
    server_error = None
    places = [(kind, row, site) for kind, row in KINDS.items() for site in address.sites(row)]
    try:
        with network.client(timeout=15, headers={"User-Agent": "remit"}) as client:
            for kind, row, site in places:
                response = client.get(site + row.api_path + row.probe)
                headers = "\n".join(f"{name}: {value}" for name, value in response.headers.items())
                if re.search(row.probe_answer, f"{response.status_code}\n{headers}\n\n{response.text}", re.DOTALL):
                    return kind, site
                if response.is_server_error:
                    server_error = response.status_code
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = f"{origin} cannot be reached: {error}. If that is not its address: {_SET_KIND_AND_API}"
        raise Unavailable(cause, fix=network.advice(error)) from None
    if server_error:
        raise Unavailable(f"{origin} answers {server_error}.")
    known = ", ".join(row.name for row in KINDS.values())
    raise Refusal(f"{origin} does not answer as a forge that Remit knows: {known}.", _SET_KIND_AND_API)


def _is_in_cloud(remote: Remote) -> bool:
    kind = KINDS[remote.kind]
    host = _host(remote.web)
    return _is_cloud(kind, host) and remote.api == kind.cloud_api.format(host=host)


def _tokens(remote: Remote) -> list[Token]:
    where = "cloud" if _is_in_cloud(remote) else "self-managed"
    return [token for token in KINDS[remote.kind].tokens if token.only_on in (None, where)]


def _is_for(token: Token, remote: Remote) -> bool:
    named = next(filter(None, (os.environ.get(variable, "").strip() for variable in token.host_variables)), "")
    try:
        host = _host(named if "://" in named else f"//{named}")
    except ValueError:
        return False
    # GH_HOST may name a self-managed server, which has other variables for its tokens.
    if not named or (token.only_on == "cloud" and not _is_cloud(KINDS[remote.kind], host)):
        host = token.default_host
    return host in ("*", _host(remote.web if _is_in_cloud(remote) else remote.api))


def token_for(remote: Remote) -> str | None:
    """`remote_of` gives a plain http `api` only on loopback or where the owner configured it."""
    kind = KINDS[remote.kind]
    for token in _tokens(remote):
        if (value := os.environ.get(token.variable, "").strip()) and _is_for(token, remote):
            return value
    if not kind.login_program:
        return None
    host = _host(remote.web) if _is_in_cloud(remote) else urlsplit(remote.api).netloc
    # Otherwise the program would hand back a variable that was passed over above.
    passed_over = {token.variable for token in kind.tokens}
    env = {name: value for name, value in os.environ.items() if name not in passed_over}
    with suppress(OSError, subprocess.SubprocessError):
        argv = [kind.login_program, "auth", "token", "--hostname", host]
        done = subprocess.run(argv, env=env, input="", capture_output=True, text=True, timeout=30, check=True)
        return done.stdout.strip() or None
    return None


def connect(remote: Remote, need_token: bool = True) -> Forge:
    token = token_for(remote)
    if need_token and not token:
        raise _no_token(remote)
    return _client(remote, token)


def _no_token(remote: Remote) -> Refusal:
    kind = KINDS[remote.kind]
    token = _tokens(remote)[0]
    host = urlsplit(remote.web).netloc
    fix = f"Set {token.variable}"
    if not _is_for(token, remote):
        fix += f", and {token.host_variables[0]} to this server"
    fix += f", or run: {kind.login_program} auth login --hostname {host}" if kind.login_program else "."
    return Refusal(f"There is no token for {host}.", f"{fix} {kind.token_hint}".strip())


@cache
def _client(remote: Remote, token: str | None) -> Forge:
    return KINDS[remote.kind].client(remote, token)


def git_env(remote: Remote) -> dict[str, str]:
    """The variables that give git the token. Over ssh the owner's own keys serve, and the token is not used."""
    env = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
    site = _origin(remote.web)
    if (_is_safe_for_a_token(site) or site == _origin(remote.api)) and (token := token_for(remote)):
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        # Unlike a header, a credential helper is not asked when a redirect leads to another host.
        answer = f'echo username={KINDS[remote.kind].git_user}; printf "password=%s\\n" "$REMIT_FORGE_TOKEN"'
        # The empty one turns off the owner's helpers for this site, which would store the token.
        for number, helper in enumerate(("", f"!f() {{ {answer}; }}; f"), first):
            env |= {f"GIT_CONFIG_KEY_{number}": f"credential.{site}.helper", f"GIT_CONFIG_VALUE_{number}": helper}
        env |= {"GIT_CONFIG_COUNT": str(first + 2), "REMIT_FORGE_TOKEN": token}
    return env


def issue_at(repo: Repo, chosen: settings.Forge, typed: str) -> tuple[Remote, int]:
    if number := re.fullmatch(r"#?([1-9][0-9]{0,17})", typed.strip()):
        return remote_of(repo, chosen), int(number[1])
    form = r"(https?://[^?#]+?)/(?:issues|-/issues|-/work_items)/([1-9][0-9]{0,17})/?(?:[?#].*)?"
    url = re.fullmatch(form, typed.strip())
    if not url or not (address := _address(url[1])):
        raise Refusal("That is not an issue.", "Give its URL, which ends in /issues/NUMBER, or its number.")
    public = [row.cloud_hosts[0] for row in KINDS.values() if row.cloud_hosts]
    if (in_cloud := _in_cloud("", address)) and _host(in_cloud.web) in public:
        return in_cloud, int(url[2])
    home = remote_of(repo, chosen)
    kind = KINDS[home.kind]
    home_site = home.web.removesuffix(f"/{home.slug}")
    if home_site.partition("://")[2] not in [site.partition("://")[2] for site in address.sites(kind)]:
        raise Refusal(
            f"That issue is on {address.sites(kind)[0]}."
            f" Remit reads issues only from the remote's forge and from {' and '.join(public)}.",
            "Save its text in a file, and give that with --file.",
        )
    slug = address.slug(kind, home_site)
    return home.but(web=f"{home_site}/{slug}", slug=slug), int(url[2])
