"""The forges, in one table. Each has a module with its client, and a row here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from remit.forge.base import Forge
from remit.rules.pull_values import ForgeKind, Remote

OwnerSyntax = Literal["gitignore", "regex", "sections"]


@dataclass(frozen=True)
class Token:
    """An environment variable that may hold a token, and the server that such a token belongs to."""

    variable: str
    host_variables: tuple[str, ...] = ()
    """The first of these that is set names the server."""
    default_host: str = "*"
    """The server while none of them is set. `*` is any, and the empty text is none."""
    only_on: Literal["cloud", "self-managed"] | None = None


@dataclass(frozen=True)
class Kind:
    name: str
    client: Callable[[Remote, str | None], Forge]
    api_path: str
    """What follows the address of a self-managed server."""
    probe: str
    """A path in the API that is asked without a token, to find out what a server is."""
    probe_answer: str
    """A regular expression for this forge's answer, which is written out as status, headers, an empty line and body."""
    tokens: tuple[Token, ...]
    git_user: str
    """The name that goes with a token in git's credentials."""
    owner_files: tuple[str, ...]
    """Where CODEOWNERS may be. The first that exists counts."""
    owner_syntax: OwnerSyntax
    pull_ref: str
    """Where git finds the head of a pull request, with `{number}` for its number."""
    pull_sign: str
    """What stands before a pull request's number in text."""
    templates: tuple[str, ...]
    """Where the template for a pull request's description may be, in any case. The first that exists counts."""
    names_a_jobs_file: bool = True
    """Otherwise only its name tells which workflow made a job."""
    cloud_hosts: tuple[str, ...] = ()
    """Patterns for the hosts that its maker runs. Anyone may name an issue on the first."""
    cloud_api: str = ""
    """The API of such a host, with `{host}` for it."""
    has_nested_groups: bool = False
    """A slug may have more than two parts."""
    login_program: str = ""
    """A program that keeps tokens, and takes `auth login` and `auth token` with `--hostname`."""
    token_hint: str = ""
    """What else to tell an owner who has set no token."""
    closes_tickets: bool = False
    """Words such as "Fixes PAY-1" in a commit close that ticket in another tracker."""


# The clients are imported late, since they bring in httpx, which most commands do not need.
def _github(remote: Remote, token: str | None) -> Forge:
    from remit.forge.github import GitHub

    return GitHub(remote, token)


def _gitea(remote: Remote, token: str | None) -> Forge:
    from remit.forge.gitea import Gitea

    return Gitea(remote, token)


def _gitlab(remote: Remote, token: str | None) -> Forge:
    from remit.forge.gitlab import GitLab

    return GitLab(remote, token)


_GLAB_HOSTS = ("GITLAB_HOST", "GITLAB_URI", "GL_HOST")

KINDS: dict[ForgeKind, Kind] = {
    "gitea": Kind(
        name="Gitea or Forgejo",
        client=_gitea,
        api_path="/api/v1",
        probe="/version",
        probe_answer=r'^200\n.*\n\n\{\s*"version": ?"[^"]|\n\n\{.*signed in user',
        tokens=(Token("GITEA_TOKEN", ("GITEA_INSTANCE_URL",)), Token("FORGEJO_TOKEN")),
        git_user="x-access-token",
        owner_files=("CODEOWNERS", "docs/CODEOWNERS", ".gitea/CODEOWNERS", ".forgejo/CODEOWNERS"),
        owner_syntax="regex",
        pull_ref="refs/pull/{number}/head",
        pull_sign="#",
        templates=tuple(f"{folder}pull_request_template.md" for folder in ("", ".forgejo/", ".gitea/", ".github/")),
        names_a_jobs_file=False,
    ),
    "github": Kind(
        name="GitHub",
        client=_github,
        api_path="/api/v3",
        probe="/meta",
        probe_answer=r"\nx-github-|verifiable_password",
        tokens=(
            Token("GH_TOKEN", ("GH_HOST",), "github.com", only_on="cloud"),
            Token("GITHUB_TOKEN", ("GH_HOST",), "github.com", only_on="cloud"),
            Token("GH_ENTERPRISE_TOKEN", only_on="self-managed"),
            Token("GITHUB_ENTERPRISE_TOKEN", only_on="self-managed"),
        ),
        git_user="x-access-token",
        owner_files=(".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"),
        owner_syntax="gitignore",
        pull_ref="refs/pull/{number}/head",
        pull_sign="#",
        templates=tuple(
            f"{folder}pull_request_template{ending}"
            for folder in (".github/", "", "docs/")
            for ending in (".md", ".txt", "")
        ),
        cloud_hosts=("github.com", "*.ghe.com"),
        cloud_api="https://api.{host}",
        login_program="gh",
    ),
    "gitlab": Kind(
        name="GitLab",
        closes_tickets=True,
        client=_gitlab,
        api_path="/api/v4",
        probe="/version",
        probe_answer=r'^401\n.*\n\n\{"message": ?"401 Unauthorized"\}',
        tokens=(
            Token("GITLAB_TOKEN", _GLAB_HOSTS, "gitlab.com"),
            Token("GITLAB_ACCESS_TOKEN", _GLAB_HOSTS, "gitlab.com"),
            # Nothing in this name says that the token is GitLab's.
            Token("OAUTH_TOKEN", _GLAB_HOSTS, default_host=""),
        ),
        git_user="oauth2",
        owner_files=("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"),
        owner_syntax="sections",
        pull_ref="refs/merge-requests/{number}/head",
        pull_sign="!",
        templates=(".gitlab/merge_request_templates/default.md",),
        cloud_hosts=("gitlab.com",),
        cloud_api="https://{host}/api/v4",
        has_nested_groups=True,
        token_hint="It needs the scope api. CI_JOB_TOKEN cannot open merge requests or comment.",
    ),
}
