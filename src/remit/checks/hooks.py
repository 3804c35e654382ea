"""E1: the owner's commit hooks accept the change and its message. They run as the base has them."""

import os
import re

from remit.checks.baseline import IN_CONFIG
from remit.checks.command_runner import SHOWN_OUTPUT, CommandRunner
from remit.checks.subject import Subject
from remit.errors import Refusal
from remit.git import changes
from remit.git.hooks import ON_THE_MESSAGE, PRE_COMMIT, Hooks
from remit.git.repo import printable
from remit.rules.values import CheckResult, Status
from remit.rules.words import listed, short
from remit.toolchains import runners
from remit.workspace import committing
from remit.workspace.committing import Attempt
from remit.workspace.spec import WorkspaceSpec

NAME = "hooks"

_CANNOT_START = re.compile(
    r".*(?:command not found|: not found|Executable .* not found|`pre-commit` not found|Can't find lefthook"
    r"|cannot (?:run|exec) .*|bad interpreter|npm (?:ERR!|error) .*(?:EAI_AGAIN|ENOTFOUND|missing packages)).*"
)
_NO_SUCH_FILE = re.compile(r"([\w./@+-]+)['\"]?: No such file")
_NEEDS_ITS_CACHE = re.compile(r"(?:Initializing|Installing) environment for(?s:.*)An unexpected error has occurred")


def of(spec: WorkspaceSpec) -> Hooks | None:
    """Returns the hooks to run, if any. There are none inside a hook, which may itself run `remit check`."""
    if not spec.settings.project.hooks or committing.INSIDE_A_HOOK in os.environ:
        return None
    return spec.hooks if spec.hooks.events else None


def wanted(subject: Subject) -> bool:
    hooks = of(subject.runner.spec)
    return hooks is not None and (subject.message is not None or PRE_COMMIT in hooks.events)


def check(subject: Subject) -> CheckResult:
    attempt = attempt_to_commit(subject)
    change = subject.change
    if attempt.failed:
        return _refusal(subject, attempt)
    rewritten = listed([printable(edit.path) for edit in changes.edits(subject.runner.repo, change.tree, attempt.tree)])
    if attempt.unstaged:
        named = listed(list(map(printable, attempt.unstaged)))
        return _result("fail", f"{PRE_COMMIT} takes {named} out of the commit; undo those edits")
    if not attempt.passed_at_once:
        return _result("fail", f"{PRE_COMMIT} refuses the change until it has rewritten {rewritten}")
    if rewritten and not subject.lands:
        return _result("note", f"{PRE_COMMIT} passes, and rewrites {rewritten}")
    if attempt.lacked:
        fix = f"List it in copy under [project], or in read under [sandbox], {IN_CONFIG}"
        return _result("note", f"{PRE_COMMIT} passes without {attempt.lacked}, which a checkout lacks. {fix}")
    if subject.hidden_files and PRE_COMMIT in subject.runner.spec.hooks.events:
        named = listed(sorted(map(printable, subject.hidden_files)))
        return _result("note", f"{PRE_COMMIT} passes, but did not see {named}, which a git filter hides")
    ran = (event for event in subject.runner.spec.hooks.events if subject.message or event == PRE_COMMIT)
    return _result("pass", f"{', '.join(ran)} passed")


def message(subject: Subject) -> str | None:
    """Returns the commit message as the hooks leave it, or None if they do not look at it."""
    if not subject.message or not wanted(subject) or not set(ON_THE_MESSAGE) & set(subject.runner.spec.hooks.events):
        return None
    return attempt_to_commit(subject).message


def _result(status: Status, detail: str) -> CheckResult:
    return CheckResult(name=NAME, status=status, detail=detail)


def _refusal(subject: Subject, attempt: Attempt) -> CheckResult:
    """Returns the failure, bound to this tree and message. A hook may hide further ones, so no waiver carries over."""
    ending = "timed out" if attempt.code is None else f"exits {attempt.code}"
    detail = f"{attempt.failed} {ending}"
    if attempt.failed in ON_THE_MESSAGE:
        detail += f" for the message {short(subject.message or '', 100)!r}. Only commit_message has to change"
    trouble = _why_it_cannot_start(attempt)
    is_the_owners = bool(trouble) and attempt.failed != "setup"
    if is_the_owners and attempt.failed == PRE_COMMIT and not _NEEDS_ITS_CACHE.search(attempt.output):
        is_the_owners = _misses_a_program_of_the_owners(subject, attempt)
    failures = (f"{detail} at {subject.change.tree}",)
    result = _result("fail", f"{detail}: {trouble}" if is_the_owners else detail)
    return result.but(output=attempt.output, failures=failures, needs_owner=is_the_owners)


def _misses_a_program_of_the_owners(subject: Subject, attempt: Attempt) -> bool:
    """Whether a program was not found, and it is none that the change has edited or removed."""
    missing = _CANNOT_START.search(attempt.output)
    return missing is not None and not any(path.rpartition("/")[2] in missing[0] for path in subject.change.files)


def _why_it_cannot_start(attempt: Attempt) -> str | None:
    off = f"or set hooks = false under [project] {IN_CONFIG}"
    if _NEEDS_ITS_CACHE.search(attempt.output):
        return f"its environments are not installed, and it has no network here. Run: pre-commit install-hooks, {off}"
    if missing := _CANNOT_START.search(attempt.output):
        return f"{short(missing[0])}. Install that, list its folder in read under [sandbox], {off}"
    return None


def require_them_to_start(runner: CommandRunner, commit: str) -> None:
    """Refuses hooks that cannot start in a checkout. Other failures do not count, since nothing is staged."""
    hooks = of(runner.spec)
    if hooks is None:
        return
    cache_key = ("the hooks start", hooks.fingerprint, _blobs_of_the_hooks(runner, hooks, commit))
    if runner.knows(cache_key):
        return
    attempt = committing.attempt(runner.spec, hooks, commit, commit, message="Try the hooks")
    trouble = _why_it_cannot_start(attempt)
    if attempt.failed and trouble:
        raise Refusal(f"Your {attempt.failed} hook does not run in a checkout: {runner.ledger.redactor.text(trouble)}.")
    runner.learn(cache_key)


def _blobs_of_the_hooks(runner: CommandRunner, hooks: Hooks, commit: str) -> list[str]:
    tracked = changes.entries(runner.repo, commit)
    return sorted(tracked[path].blob for path in hooks.own_files(tracked))


def attempt_to_commit(subject: Subject) -> Attempt:
    runner = subject.runner
    change = subject.change
    hooks = subject.runner.spec.hooks

    def cache_key(tree: str) -> object:
        return "a commit", change.base, tree, subject.message, hooks.fingerprint, runner.spec.target

    if known := runner.recall(cache_key(change.tree)):
        return Attempt.model_validate_json(known)
    with runner.turn:
        attempt = _with_the_bases_hooks(subject, hooks)
    output = runners.excerpt(runner.ledger.redactor.text(attempt.output), SHOWN_OUTPUT) if attempt.failed else ""
    attempt = attempt.but(
        output=output,
        also_staged=(),
        lacked=_lacked_file(runner, attempt),
        message=attempt.message and runner.ledger.redactor.text(attempt.message),
    )
    runner.keep(
        cache_key(change.tree), attempt.model_dump_json().encode(), lasting=not (attempt.failed or attempt.lacked)
    )
    # The hooks have just passed the tree that they rewrote, so its result is known too.
    if not attempt.failed and not attempt.passed_at_once and attempt.tree != change.tree:
        runner.keep(cache_key(attempt.tree), attempt.but(passed_at_once=True).model_dump_json().encode())
    return attempt


def _lacked_file(runner: CommandRunner, attempt: Attempt) -> str | None:
    """Returns an untracked file that the owner has, and that a hook could not open."""
    named = _NO_SUCH_FILE.findall(attempt.output)
    if not named:
        return None
    tracked = runner.repo.files(attempt.tree)
    for path in named:
        if path not in tracked and os.path.isfile(runner.repo.root / path):  # noqa: PTH113
            return printable(path)
    return None


def _with_the_bases_hooks(subject: Subject, hooks: Hooks) -> Attempt:
    spec = subject.runner.spec
    change = subject.change
    edited = {edit.path for edit in subject.edits}
    own = hooks.own_files(edited) | subject.hidden_files
    called = ((hooks.called_files(change.base) & edited) | hooks.beside_the_hooks(edited)) - own
    if called:
        # The change edits scripts that the hooks call. Run the base's versions first, and only then the changed ones.
        attempt = committing.attempt(spec, hooks, change.base, change.head, own | called, subject.message)
        if attempt.failed:
            return attempt
    attempt = committing.attempt(spec, hooks, change.base, change.head, own, subject.message)
    if not attempt.also_staged:
        return attempt
    unrelated = committing.attempt(spec, hooks, change.base, change.base).also_staged
    return committing.attempt(spec, hooks, change.base, change.head, own, subject.message, unrelated)
