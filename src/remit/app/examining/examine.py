"""`check` and `review`: evidence about a change that anyone may have written."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from remit.app.examining import base_config
from remit.app.examining.results import CheckReport
from remit.app.project import Project
from remit.app.starting import preflight
from remit.app.starting.preflight import Line, Say
from remit.app.starting.start import first_free_number, gates_named, kind_named
from remit.app.views.checks import JudgedCheck, check_view
from remit.charter import files
from remit.checks import baseline
from remit.checks.all import CHECKS, WHERE_THEY_APPLY, run_checks, skipped
from remit.checks.command_runner import CommandRunner
from remit.checks.subject import Subject
from remit.errors import Refusal
from remit.git import changes, ranges
from remit.git.ranges import Range
from remit.git.repo import Repo
from remit.rules import tiers
from remit.rules.facts import Adopted, Planned, RunStarted, Supplied
from remit.rules.modes import Review
from remit.rules.replies import ItemPlan, LeadReply, Rename
from remit.rules.settings import Settings
from remit.rules.values import Change, CheckResult, Kind
from remit.rules.words import counted, listed
from remit.workspace import dependencies
from remit.workspace.snapshots import LITTER
from remit.workspace.spec import WorkspaceSpec

NO_GOAL = "No goal was given. Judge the change by what its diff sets out to do."
MOST_COMMITS = 50

_PREFIXES: dict[str, Kind] = {
    "feat": "feature", "fix": "fix", "refactor": "refactor", "perf": "performance", "chore": "chore",
    "build": "chore", "ci": "chore", "style": "chore",
}  # fmt: skip


@dataclass(frozen=True)
class Ask:
    range: str | None = None
    kind: str | None = None
    config: Path | None = None
    renames: tuple[str, ...] = ()
    copy: bool = False
    sandboxed: bool = True
    examples: Path | None = None
    fresh: bool = False


@dataclass(frozen=True)
class _Prepared:
    span: Range
    change: Change | None
    settings: Settings
    standards: str
    renames: tuple[Rename, ...]


def _prepare(repo: Repo, ask: Ask, say: Say) -> _Prepared:
    preflight.head(repo)
    kind_named(ask.kind)
    renames = tuple(map(_rename, ask.renames))
    span = ranges.resolve(repo, ask.range, (*LITTER, "/.remit/"))
    change = _change(repo, span.base, span.head)
    size = f"{counted(len(change.counted_files), 'file')}, +{change.added} -{change.removed}" if change else "no change"
    say(Line("Change", f"{span.name}: {size}"))
    if change and base_config.is_touched(repo, change, ask.config):
        standards = repo.read(span.base, files.STANDARDS) or ""
        settings = base_config.settings(repo, span, ask.config, say)
    else:
        settings = files.read_settings(repo.root, ask.config)
        standards = files.read_standards(repo.root)
    private = (*settings.project.copied, *settings.project.decrypt)
    if private and not ask.copy and not ranges.is_own(repo, span):
        withheld = listed(private)
        say(Line("Copies", f"this is not only your work, so it does not get {withheld}; --copy allows it", "warning"))
        settings = settings.but(project=settings.project.but(copied=(), decrypt=()))
    if not ask.sandboxed:
        settings = settings.but(sandbox=settings.sandbox.but(kind="none"))
    return _Prepared(span, change, settings, standards, renames)


def _rename(typed: str) -> Rename:
    old, _, new = typed.partition("=")
    if not old.strip() or not new.strip():
        raise Refusal(f"{typed!r} is not a rename.", "Write it as: --rename OLD=NEW")
    return Rename(old=old, new=new)


def _change(repo: Repo, base: str, head: str) -> Change | None:
    """Describe the change on a commit of Remit's own, so that no gate reads the author's messages."""
    change = changes.describe(repo, base, changes.work_commit(repo, repo.tree_of(head), base, "The change"))
    if change is None:
        return None
    return change.but(new_dependencies=dependencies.added(repo, base, head))


def _spec(project: Project, prepared: _Prepared, settings: Settings, say: Say) -> WorkspaceSpec:
    span = prepared.span
    spec = preflight.spec(
        project, settings, span.base, say, span.base_branch, installed_for=span.base, change=span.head
    )
    if spec.settings.project.all_suites and (stale := spec.preparation(span.head).unknown):
        raise Refusal(
            f"{listed(stale)} changed, so the tests need freshly installed dependencies.",
            f"Set setup under [project] {baseline.IN_CONFIG} to the command that installs them.",
        )
    return spec


def _require_tests_to_run(runner: CommandRunner, change: Change, say: Say) -> None:
    """Refuse a test command that starts on neither side. That is a fault of the set-up, and not of the change."""
    suites = Subject(runner, change, "chore").suites
    for suite in suites:
        say(preflight.describe(runner.spec, "Tests", suite.test))
        base = runner.test(change.base, suite.test, reuse="green")
        head_cannot_start = baseline.cannot_start(runner.test(change.head, suite.test, reuse="green"))
        if head_cannot_start or not baseline.cannot_start(base):
            baseline.require_what_the_owner_has(runner, suite, change.base)
        if head_cannot_start:
            baseline.require_it_ran(base)
    for command in runner.spec.settings.project.lint or ():
        say(preflight.describe(runner.spec, "Lint", command))
    preflight.own_code(runner, suites, [change.head, change.base], say)


def _kind(repo: Repo, ask: Ask, change: Change, tip: str, say: Say) -> Kind:
    if given := kind_named(ask.kind):
        return given
    kind = tiers.kind_of(change.files)
    source = "the files"
    subjects = repo.git("log", "--no-show-signature", "--format=%s", f"{change.base}..{tip}")
    used_prefixes = set(re.findall(r"^(\w+)(?:\(.*?\))?!?:", subjects, re.M))
    named_kinds = [_PREFIXES[prefix] for prefix in _PREFIXES if prefix in used_prefixes]
    if kind == "fix" and named_kinds:
        kind = named_kinds[0]
        source = "the commit messages"
    say(Line("Kind", f"{kind}, inferred from {source}; set it with --kind"))
    return kind


def check(
    project: Project, ask: Ask, accepts: Sequence[str], say: Say, tell: Callable[[JudgedCheck], None]
) -> CheckReport:
    names = [known.NAME for known in (*CHECKS, *WHERE_THEY_APPLY)]
    if unknown := sorted({accept.partition(":")[0] for accept in accepts} - set(names)):
        what = "is not a check" if len(unknown) == 1 else "are not checks"
        raise Refusal(
            f"--accept names {', '.join(map(repr, unknown))}, which {what}.", files.suggest(unknown[0], names)
        )

    def judged(result: CheckResult) -> JudgedCheck:
        has_every_path = bool(result.paths) and all(f"{result.name}:{path}" in accepts for path in result.paths)
        accepted = (result.status == "flag" or result.lacks_evidence) and (has_every_path or result.name in accepts)
        return JudgedCheck(**dict(check_view(project, result)), accepted=accepted)

    if ask.fresh:
        project.ledger.forget_results()
    examples = files.read_examples(ask.examples) if ask.examples else ()
    prepared = _prepare(project.repo, ask, say)
    span = prepared.span
    change = prepared.change
    kind = None
    if change is None:
        results = tuple(skipped(known, "there is no change") for known in CHECKS)
    else:
        kind = _kind(project.repo, ask, change, span.tip, say)
        runner = CommandRunner(_spec(project, prepared, prepared.settings, say), project.ledger)
        subject = Subject(
            runner, change, kind, inferred=ask.kind is None, examples=examples, renames=prepared.renames, tip=span.tip
        )
        require_tests_to_run = partial(_require_tests_to_run, runner, change, say)
        results = run_checks(subject, lambda result: tell(judged(result)), first=require_tests_to_run)
        if (lost := runner.spec.lost_paths) and any(result.status in ("fail", "flag") for result in results):
            raise Refusal(
                f"{lost[0]} was removed while the checks ran, so their results do not count.",
                "Check again once it is back.",
            )
    checks = tuple(map(judged, results))
    return CheckReport(base=span.base, head=span.tip, kind=kind, inferred=ask.kind is None, checks=checks)


def start_review(project: Project, ask: Ask, goal: str | None, each: bool, without: tuple[str, ...], say: Say) -> int:
    repo = project.repo
    prepared = _prepare(repo, ask, say)
    span = prepared.span
    without = gates_named(without, prepared.settings)
    if project.exchange and span.head != span.tip:
        raise Refusal(
            "Workers get a change through the remote, and this one holds uncommitted work.", "Commit it first."
        )
    pairs = ranges.commits(repo, span) if each else [(span.base, span.head)]
    if len(pairs) > MOST_COMMITS:
        raise Refusal(f"{len(pairs)} commits are too many to review one by one.", f"The limit is {MOST_COMMITS}.")
    parts = []
    for base, head in pairs:
        if change := _change(repo, base, head):
            parts.append((head, change))
    if not parts:
        raise Refusal(f"There is no change to review in {span.name}.", "Name a range, such as: main..HEAD")
    settings = preflight.agents(prepared.settings, without, say, roles=prepared.settings.all_gates)
    spec = _spec(project, prepared, settings, say)
    _require_tests_to_run(CommandRunner(spec, project.ledger), prepared.change or parts[-1][1], say)

    request = (goal or "").strip() or NO_GOAL
    items = tuple(
        ItemPlan(
            title=f"The change from {change.base[:7]} to {head[:7]}",
            delivers=request if len(parts) == 1 else "One step of a series. Later steps may complete the request.",
            kind=_kind(repo, ask, change, head, say),
            tier="light",
            renames=prepared.renames,
        )
        for head, change in parts
    )
    started = RunStarted(
        request=request,
        target="",
        base=span.base,
        root=str(repo.root),
        installed_for=span.base,
        settings=spec.settings,
        standards=prepared.standards,
        mode=Review(without=without),
    )
    with project.journal.writing() as writer:
        planned = Planned(reply=LeadReply(items=items), by="owner", infer_kind=ask.kind is None)
        run = writer.start_run(started, planned, Adopted(), at_least=first_free_number(repo))
        for number, (head, change) in enumerate(parts, 1):
            repo.git("update-ref", f"refs/remit/work/{run}.{number}", change.head)
            writer.append(run, [Supplied(item=f"{run}.{number}", change=change, commit=head)])
    return run
