"""Everything that can be found wrong before anything is spent."""

import difflib
import os
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from remit import sandbox
from remit.agents import adapter
from remit.app.project import Project
from remit.app.starting import commands as detected_commands
from remit.app.starting import detect, versions
from remit.checks import baseline, hooks, planted
from remit.checks.baseline import IN_CONFIG
from remit.checks.command_runner import CommandResult, CommandRunner
from remit.errors import NoSuchBranch, Refusal
from remit.git import landing
from remit.git.remotes import GitRemote
from remit.git.repo import Repo
from remit.rules import gates, roster
from remit.rules.budget import in_words
from remit.rules.settings import Settings, Suite
from remit.rules.values import TIERS
from remit.rules.words import counted, listed, short
from remit.store.ledger import Ledger
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import workspace

_LONGEST_BRANCH_BYTES = 250
_ANOTHER = "Choose another branch to land on."


@dataclass(frozen=True)
class Line:
    topic: str
    text: str
    status: Literal["ok", "warning", "problem"] = "ok"


Say = Callable[[Line], None]


def head(repo: Repo) -> str:
    repo.require_recent_git()
    commit = repo.commit_at("HEAD")
    if commit is None:
        raise Refusal(
            "This branch has no commits yet.",
            'Make the first one (git add -A && git commit -m "Start"), '
            "or let remit run make an empty one with --root-commit.",
        )
    return commit


def target(
    repo: Repo, onto: str | None, say: Say, remote: GitRemote | None = None, *, may_be_new: bool = True
) -> tuple[str, str]:
    """The branch to land on, and its tip."""
    current = head(repo)
    name = repo.branch() if onto is None else onto
    if name is None:
        raise Refusal(
            "HEAD is detached, so there is no branch to land on.",
            "Name one with --onto BRANCH.",
            fix_in_a_form="Name the branch to land on.",
        )
    _require_usable_name(repo, name)
    tip = remote.tip(name) if remote else repo.tip(name)
    if tip is None and (name.startswith("refs/") or repo.commit_at(name)):
        raise Refusal(f"{name} is no branch of yours, and git already reads that name.", "Give a local branch's name.")
    if tip is None and (obstacle := _branch_in_the_way(repo, name)):
        raise Refusal(f"Git cannot make a branch {name} beside {obstacle}.", _ANOTHER)
    if tip is None and not may_be_new:
        near = difflib.get_close_matches(name, repo.branches(), n=1)
        raise NoSuchBranch(f"There is no branch {name}.", f"Did you mean {near[0]}?" if near else "")
    landing.rehearse(repo, tip or current)
    shown = f"{remote.name}/{name}" if remote else name
    say(Line("Target", f"{shown} at {tip[:7]}" if tip else f"{name}, a new branch from {current[:7]}"))
    local_tip = repo.tip(name) if remote and tip else None
    if tip and local_tip and not repo.contains(tip, local_tip):
        say(Line("Unpushed", f"the builder will not see your commits that {shown} lacks", "warning"))
    return name, tip or current


def _require_usable_name(repo: Repo, name: str) -> None:
    if not _is_a_branch_name(repo, name):
        raise Refusal(
            f"{short(name)!r} is not a valid branch name.", "Choose another for --onto.", fix_in_a_form=_ANOTHER
        )
    is_reserved = name == "remit" or re.match(r"remit/\d+\.", name)
    if is_reserved and not repo.tip(name):
        raise Refusal(
            f"The name {name} is reserved: Remit keeps unfinished work on branches such as remit/1.1.", _ANOTHER
        )
    if is_reserved or repo.tip("remit"):
        raise Refusal(
            "Remit keeps unfinished work on branches such as remit/1.1, and a branch of yours is in their way.",
            "Switch to another branch, or rename it with: git branch -m OLD NEW",
        )


def _is_a_branch_name(repo: Repo, name: str) -> bool:
    """Git keeps a branch in a file, and writes it through another whose name ends in `.lock`."""
    fits_a_file = "\0" not in name and len(os.fsencode(name)) <= _LONGEST_BRANCH_BYTES
    if not fits_a_file or name.startswith("-") or name == "HEAD":
        return False
    return repo.ask("check-ref-format", f"refs/heads/{name}") is not None


def _branch_in_the_way(repo: Repo, name: str) -> str | None:
    """To git, `fix` and `fix/totals` would be a file and a folder of one name."""
    for branch in repo.branches():
        if name.startswith(f"{branch}/") or branch.startswith(f"{name}/"):
            return branch
    return None


def agents(written: Settings, without: tuple[str, ...], say: Say, *, roles: Sequence[str] = ()) -> Settings:
    """Fill in the agents, and check their logins. `roles` are those to be seated, if that is not the whole team."""
    settings, left_out = detect.with_agents(written)
    for reason in left_out:
        say(Line("Left out", reason, "warning"))
    seated_roles = [role for role in roles or ("lead", "builder", *settings.all_gates) if role not in without]
    for name, seated in _roles_by_agent(settings, seated_roles).items():
        agent = settings.agents[name]
        login = adapter(agent.kind).login(agent, os.environ)
        model = f"model {agent.model}" if agent.model else ""
        facts = ", ".join(filter(None, (agent.kind, model, login)))
        say(Line("Agent", f"{name} ({facts}): {', '.join(seated)}"))
    kept = {tier: [gate for gate in gates.BY_TIER[tier] if gate not in without] for tier in TIERS}
    if not roles and any(roster.lacks_second_model(settings, kept[tier], tier) for tier in TIERS):
        advice = "Give quality another agent under [roles]"
        say(Line("Models", f"no gate runs on another model than the builder; that is a caveat. {advice}", "warning"))
    return settings


def _roles_by_agent(settings: Settings, roles: Sequence[str]) -> dict[str, list[str]]:
    """A role that an agent fills only at some tiers is named with them, as in `builder (light)`."""
    roles_by_agent: dict[str, list[str]] = {}
    for role in roles:
        tiers_by_agent: dict[str, list[str]] = {}
        for tier in TIERS:
            tiers_by_agent.setdefault(roster.agent_for(settings, role, tier), []).append(tier)
        for name, tiers in tiers_by_agent.items():
            label = role if len(tiers) == len(TIERS) else f"{role} ({', '.join(tiers)})"
            roles_by_agent.setdefault(name, []).append(label)
    return roles_by_agent


def spec(
    project: Project,
    settings: Settings,
    commit: str,
    say: Say,
    target: str | None = None,
    *,
    installed_for: str | None = None,
    change: str | None = None,
) -> WorkspaceSpec:
    """Check that a checkout can be made in the sandbox, and return its spec with the commands filled in."""
    repo = project.repo
    chosen = sandbox.choose(settings.sandbox.kind)
    if chosen.confines:
        say(Line("Sandbox", chosen.name))
    else:
        say(Line("Sandbox", "none: agents and tests can do whatever your account can", "warning"))
    workspace_spec = WorkspaceSpec(repo, settings, chosen, installed_for or head(repo), target)
    # Reading these refuses a mistake in the paths that the owner has configured.
    _ = workspace_spec.mounts, workspace_spec.copies
    # Submodules and LFS can make a checkout impossible, and a cached test result would not show that.
    if {".gitmodules", ".gitattributes"} & set(repo.files(commit)):
        with workspace(workspace_spec, commit):
            pass
    versions.require_the_owners(workspace_spec)
    workspace_spec = detected_commands.filled_in(workspace_spec, commit, project.ledger, change)
    for text in workspace_spec.left_out:
        say(Line("Left out", text, "warning"))
    return workspace_spec


def can_take_files() -> None:
    if not shutil.which("find"):
        raise Refusal("Remit takes a builder's files with find, which is not on PATH.", "Add /usr/bin to PATH.")


def budget(settings: Settings, given: float | None, say: Say) -> None:
    say(Line("Budget", in_words(given or settings.limits.budget_usd)))
    if given or settings.limits.budget_usd != "none":
        prices(settings, say)


def prices(settings: Settings, say: Say) -> None:
    unpriced = [name for name, agent in settings.agents.items() if agent.kind in ("codex", "acp") and not agent.prices]
    if unpriced:
        limit = "budget_tokens" if settings.limits.budget_tokens else "a million tokens for each dollar"
        say(Line("Budget", f"{listed(unpriced)}: no cost is reported and no prices are set, so {limit} holds"))


def uncommitted(spec: WorkspaceSpec, say: Say) -> None:
    seen = (*spec.dependency_folders, *spec.copies, Path(".remit"))
    if edits := [path for path in spec.repo.uncommitted() if not any(map(Path(path).is_relative_to, seen))]:
        say(Line("Uncommitted", f"the builder will not see {listed(edits)}", "warning"))


def commands(spec: WorkspaceSpec, say: Say) -> None:
    project = spec.settings.project
    if not project.all_suites:
        say(Line("Tests", f"none found. The lead may propose a command, or set test {IN_CONFIG}", "warning"))
    for suite in project.all_suites:
        say(describe(spec, "Tests", suite.test))
    for command in project.lint or ():
        say(describe(spec, "Lint", command))
    if hooks.of(spec):
        say(Line("Hooks", ", ".join(spec.hooks.events)))


def describe(spec: WorkspaceSpec, topic: str, command: str) -> Line:
    notes = []
    if command in spec.sources:
        notes.append(f"from {spec.sources[command]}")
    if spec.environment and "python" in command:
        notes.append(f"in {spec.environment.name}")
    return Line(topic, f"{command}  ({'; '.join(notes)})" if notes else command)


def base_tests(spec: WorkspaceSpec, ledger: Ledger, commit: str, say: Say, *, may_be_red: bool = False) -> None:
    commands(spec, say)
    for result in baseline.test_base(CommandRunner(spec, ledger), commit, may_be_red=may_be_red):
        say(_summary(result))
    own_code(CommandRunner(spec, ledger), spec.settings.project.all_suites, [commit], say)
    hooks.require_them_to_start(CommandRunner(spec, ledger), commit)


def own_code(runner: CommandRunner, suites: Sequence[Suite], commits: Sequence[str], say: Say) -> None:
    """Say whether the tests load the checkout's code, and not a copy that is installed elsewhere."""
    for proved, text in planted.prove(runner, suites, commits):
        if proved:
            say(Line("Checkout", text))
        else:
            say(Line("Checkout", f"no proof that tests load the checkout's code: {text}", "warning"))


def _summary(result: CommandResult) -> Line:
    passed = result.having("pass")
    failed = result.having("fail")
    took = f"{result.seconds:.1f} s"
    if result.results and result.results.complete and not passed and not failed:
        return Line("Base", "no test ran", "warning")
    skipped = f"; skipped: {listed(result.having('skip'), 3)}" if result.having("skip") else ""
    if result.green and passed:
        return Line("Base", f"{counted(len(passed), 'test')} passed in {took}{skipped}")
    if result.green:
        return Line("Base", f"exits 0 in {took}")
    if failed:
        what = f"{len(passed)} passed, {len(failed)} failed ({listed(failed, 3)})"
    else:
        what = f"`{result.command}` {result.ending}"
    hint = "If it passes for you, run: remit doctor --outside"
    return Line("Base", f"already red: {what}{skipped}. Only new failures will count. {hint}", "warning")
