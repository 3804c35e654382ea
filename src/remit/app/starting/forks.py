"""Where a run pushes its branches: to the repository that gets its pull requests, or to the owner's fork."""

from contextlib import suppress

from remit.app.starting.preflight import Line, Say
from remit.errors import Refusal
from remit.forge import locate
from remit.git.repo import Repo
from remit.rules.pull_values import Fork, Remote
from remit.rules.settings import Forge


def with_its_fork(repo: Repo, upstream: Remote, wishes: Forge, say: Say) -> Remote:
    """The fork is the one that is configured for Remit or for `git push`, or else the only way to push at all."""
    forge = locate.connect(upstream)
    forge.me()
    standing = forge.repository()
    pushes_to = repo.config(f"branch.{repo.branch()}.pushRemote") or repo.config("remote.pushDefault")
    if wishes.fork and wishes.fork != upstream.name:
        fork: Remote | None = _configured(repo, upstream, wishes, wishes.fork)
    else:
        likely = [pushes_to or ""] if standing.can_push else [pushes_to or "", *repo.git("remote").splitlines()]
        forks = (_if_a_fork(repo, upstream, wishes, name) for name in likely if not wishes.fork)
        fork = next(filter(None, forks), None)
    if fork is None and not standing.can_push:
        fix = "Ask for write access. Or fork it, and add your fork with: git remote add fork URL"
        raise Refusal(f"{forge.me()} cannot push to {upstream.web}.", fix)
    if fork is None:
        forge.require_push()
        if standing.parent:
            how = "name that remote with remote under [forge]"
            say(Line("Fork", f"pull requests stay in this fork. To open them in {standing.parent}, {how}", "warning"))
        return upstream
    locate.connect(fork).require_push()
    say(Line("Fork", f"branches go to {fork.web}"))
    return upstream.but(fork=Fork(name=fork.name, slug=fork.slug, may_write_upstream=standing.can_push))


def _configured(repo: Repo, upstream: Remote, wishes: Forge, name: str) -> Remote:
    if name not in repo.git("remote").splitlines():
        raise Refusal(f"There is no remote {name}.", "Add it, or mend fork under [forge].")
    if fork := _if_a_fork(repo, upstream, wishes, name):
        return fork
    raise Refusal(
        f"The remote {name} is not a fork of {upstream.web} that you can push to.", "Mend fork under [forge]."
    )


def _if_a_fork(repo: Repo, upstream: Remote, wishes: Forge, name: str) -> Remote | None:
    """Only the upstream's own server is asked."""
    if not name or name == upstream.name:
        return None
    with suppress(Refusal):
        remote = locate.remote_of(repo, wishes.but(remote=name, kind=upstream.kind, api=upstream.api))
        is_on_the_same_site = remote.web.removesuffix(remote.slug) == upstream.web.removesuffix(upstream.slug)
        if is_on_the_same_site and remote.slug != upstream.slug:
            standing = locate.connect(remote).repository()
            if standing.can_push and (standing.parent or "").casefold() == upstream.slug.casefold():
                return remote
    return None
