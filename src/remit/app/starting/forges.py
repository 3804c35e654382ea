"""What a run needs of the forge before it starts: an issue to read, or somewhere to open pull requests."""

import os
import re
from dataclasses import replace

from remit.app.project import Project
from remit.app.starting import forks, tickets
from remit.app.starting.preflight import Line, Say
from remit.errors import Refusal
from remit.forge import locate
from remit.forge.base import Intent
from remit.git.remotes import GitRemote
from remit.rules import branch_names, missing_ci, pull_services
from remit.rules.pull_values import ExpectedCi, Issue, Remote
from remit.rules.settings import Forge, Settings
from remit.rules.state import Run
from remit.rules.words import listed

LONGEST_ISSUE = 20_000
LONGEST_COMMENT = 2000
MOST_COMMENTS = 20


def issue(project: Project, settings: Settings, typed: str, say: Say) -> Issue:
    """Its text is cut to a size that a brief can hold: the first comments and the last."""
    if (command := settings.forge.issue_command) and tickets.is_a_key(typed):
        ticket = tickets.read(command, typed.strip(), project.repo.root)
        say(Line("Issue", f"{ticket.key}: {ticket.title}; read as untrusted"))
        return ticket.but(text=_cut(ticket.text, LONGEST_ISSUE))
    if re.fullmatch(r"[A-Za-z]\w*-\d+", typed.strip()):
        fix = """Say how to read it under [forge], such as: issue_command = 'jira issue view "$1" --plain'"""
        raise Refusal(f"{typed.strip()} looks like a ticket of another tracker.", fix)
    remote, number = locate.issue_at(project.repo, settings.forge, typed)
    _guard_the_token(project, settings, remote)
    found = locate.connect(remote, need_token=False).issue(number)
    comments = found.comments
    half = MOST_COMMENTS // 2
    kept = comments if len(comments) <= MOST_COMMENTS else (*comments[:half], *comments[-half:])
    say(Line("Issue", f"{found.title}, by {found.author}; {len(kept)} of {len(comments)} comments, read as untrusted"))
    shortened = tuple(comment.but(text=_cut(comment.text, LONGEST_COMMENT)) for comment in kept)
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
    if run.options.issue and run.options.issue.url:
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
    wishes = settings.forge
    remote = forks.with_its_fork(project.repo, remote, wishes, say)
    forge = locate.connect(remote)
    if wishes.merge and not remote.is_writable:
        raise Refusal(f"{forge.me()} cannot merge into {remote.web}.", "Leave merging to its maintainers.")
    merges = f"Remit merges ({wishes.merge_method})" if wishes.merge else "a person merges"
    say(Line("Forge", f"{remote.web} ({remote.kind}), as {forge.me()}; {merges}"))
    if wishes.trusted:
        say(Line("Reviewers", f"comments cause work if they are yours, or by {', '.join(wishes.trusted)}"))
    else:
        say(Line("Reviewers", "only your own comments cause work; name others with trusted under [forge]"))
    return remote, git


def require_able(remote: Remote, git: GitRemote, wishes: Forge, target: str, issue: str, about: str, say: Say) -> None:
    """What the forge would refuse once the work is paid for. `about` is all that is known of the work so far."""
    branch = branch_names.named(wishes.branch, "1.1", "a title", issue) if wishes.branch else "remit/1.1-a1b2c3"
    tip = git.tip(target)
    pushing = replace(git, name=remote.for_branches)
    _require_room_for(branch, pushing)
    pushing.rehearse_push(tip, f"refs/heads/{branch}-{tip[:12]}")
    if wishes.labels and not remote.is_writable:
        say(Line("Forge", f"only those who may write to {remote.web} can add labels, so there are none", "warning"))
    intent = Intent(
        target=target,
        tip=tip,
        branch=branch,
        merge_method=wishes.merge_method if wishes.merge else None,
        labels=wishes.labels if remote.is_writable else (),
        pushes_with_the_token=pushing.is_reached_by_http(),
        changes_workflows=".github/workflows" in about,
    )
    forge = locate.connect(remote)
    for warning in forge.require_able(intent):
        say(Line("Forge", warning, "warning"))
    if wishes.merge and wishes.needs_ci is not False:
        files = tuple(filter(pull_services.set_up_by, git.repo.files(tip)))
        expected = ExpectedCi(outside_files=files, on_the_base=tuple(forge.ci(tip)))
        if services := list(missing_ci.outside_services(expected, wishes).values()):
            fix = "name any that skips pull requests in optional_ci under [forge]"
            say(Line("CI", f"a merge will wait for {listed(services)}; {fix}"))


def _require_room_for(branch: str, git: GitRemote) -> None:
    """Git cannot keep both `feature` and `feature/cart`, and a rehearsed push does not find that out."""
    for ref in git.refs("refs/heads"):
        if f"refs/heads/{branch}".startswith(f"{ref}/"):
            cause = f"{git.name} has a branch {ref.removeprefix('refs/heads/')}, so git refuses one such as {branch}."
            raise Refusal(cause, "Set branch under [forge] to a name that starts otherwise.")
