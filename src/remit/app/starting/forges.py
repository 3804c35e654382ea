"""What a run needs of the forge before it starts: an issue to read, or somewhere to open pull requests."""

import os

from remit.app.project import Project
from remit.app.starting.preflight import Line, Say
from remit.errors import Refusal
from remit.forge import locate
from remit.git.remotes import GitRemote
from remit.rules.pull_values import Issue, Remote
from remit.rules.settings import Settings
from remit.rules.state import Run

LONGEST_ISSUE, LONGEST_COMMENT, MOST_COMMENTS = 20_000, 2000, 20


def issue(project: Project, settings: Settings, typed: str, say: Say) -> Issue:
    """Its text is cut to a size that a brief can hold: the first comments and the last."""
    remote, number = locate.issue_at(project.repo, settings.forge, typed)
    _guard_the_token(project, settings, remote)
    found = locate.connect(remote, need_token=False).issue(number)
    comments, half = found.comments, MOST_COMMENTS // 2
    kept = comments if len(comments) <= MOST_COMMENTS else (*comments[:half], *comments[-half:])
    say(Line("Issue", f"{found.title}, by {found.author}; {len(kept)} of {len(comments)} comments, read as untrusted"))
    shortened = tuple(one.but(text=_cut(one.text, LONGEST_COMMENT)) for one in kept)
    return found.but(text=_cut(found.text, LONGEST_ISSUE), comments=shortened)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n[The rest is left out.]"


def connect(project: Project, settings: Settings) -> tuple[Remote, GitRemote]:
    remote = locate.remote_of(project.repo, settings.forge)
    locate.connect(remote)
    _guard_the_token(project, settings, remote)
    return remote, GitRemote(project.repo, remote.name, locate.git_env(remote))


def keep_the_token_from_seats(project: Project, settings: Settings, run: Run) -> None:
    """For a run whose configuration is read again."""
    if run.remote:
        _guard_the_token(project, settings, run.remote)
    if run.options.issue:
        _guard_the_token(project, settings, locate.issue_at(project.repo, settings.forge, run.options.issue.url)[0])


def _guard_the_token(project: Project, settings: Settings, remote: Remote) -> None:
    token = locate.token_for(remote)
    project.ledger.redactor.learn([token or ""])
    passed = {name: os.environ.get(name, "") for agent in settings.agents.values() for name in agent.pass_env}
    for name, value in {**passed, **settings.project.env}.items():
        if token and token in value:
            raise Refusal(f"{name} would hand the forge's token to a seat.", "Take it out, or give it another token.")


def for_pull_requests(project: Project, settings: Settings, say: Say) -> tuple[Remote, GitRemote]:
    remote, git = connect(project, settings)
    forge, wishes = locate.connect(remote), settings.forge
    forge.require_push()
    merges = f"Remit merges ({wishes.merge_method})" if wishes.merge else "a person merges"
    say(Line("Forge", f"{remote.web} ({remote.kind}), as {forge.me()}; {merges}"))
    named = ", ".join(wishes.trusted) or "nobody else; name people with trusted under [forge]"
    say(Line("Reviewers", f"comments cause work if they are yours, or by {named}"))
    return remote, git
