"""Everything that can be found wrong before anything is spent."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from remit import sandbox
from remit.agents import adapter
from remit.app import detect
from remit.checks.bench import Bench, Outcome
from remit.checks.subject import counted, listed
from remit.errors import Refusal
from remit.git import landing
from remit.git.repo import Repo
from remit.rules import gates, roster
from remit.rules.settings import Settings
from remit.rules.values import GATES, TIERS
from remit.store.ledger import Ledger
from remit.workspace import dependencies
from remit.workspace.site import Site

IN_CONFIG = "in .remit/config.toml (remit init writes one)"
_MISSING_MODULE = re.compile(r"ModuleNotFoundError: .*|.*Cannot find (?:module|package) .*")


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
        raise Refusal("This branch has no commits yet.", 'Make the first one: git add -A && git commit -m "Start"')
    return commit


def target(repo: Repo, onto: str | None, say: Say) -> tuple[str, str]:
    """The branch to land on, and its tip."""
    current = head(repo)
    name = repo.branch() if onto is None else onto
    if name is None:
        raise Refusal("HEAD is detached, so there is no branch to land on.", "Name one with --onto BRANCH.")
    if name.startswith("-") or name == "HEAD" or repo.ask("check-ref-format", f"refs/heads/{name}") is None:
        raise Refusal(f"{name!r} is not a valid branch name.", "Choose another for --onto.")
    if name == "remit" or re.match(r"remit/\d+\.", name) or repo.tip("remit"):
        raise Refusal(
            "Remit keeps unfinished work on branches such as remit/1.1, and a branch of yours is in their way.",
            "Switch to another branch, or rename it with: git branch -m OLD NEW",
        )
    tip = repo.tip(name)
    landing.rehearse(repo, tip or current)
    say(Line("Target", f"{name} at {tip[:7]}" if tip else f"{name}, a new branch from {current[:7]}"))
    return name, tip or current


def agents(written: Settings, without: tuple[str, ...], say: Say, *, building: bool = True) -> Settings:
    settings, left_out = detect.with_agents(written)
    for reason in left_out:
        say(Line("Left out", reason, "warning"))
    seats: dict[str, list[str]] = {}
    for role in (role for role in (("lead", "builder", *GATES) if building else GATES) if role not in without):
        names = [roster.agent_for(settings, role, tier) for tier in TIERS]
        for name in dict.fromkeys(names):
            tiers = [tier for tier, its in zip(TIERS, names, strict=True) if its == name]
            seats.setdefault(name, []).append(role if len(tiers) == len(TIERS) else f"{role} ({', '.join(tiers)})")
    for name, roles in seats.items():
        agent = settings.agents[name]
        login = adapter(agent.kind).login(agent, os.environ)
        facts = ", ".join(filter(None, (agent.kind, agent.model and f"model {agent.model}", login)))
        say(Line("Agent", f"{name} ({facts}): {', '.join(roles)}"))
    kept = {tier: [gate for gate in gates.BY_TIER[tier] if gate not in without] for tier in TIERS}
    if building and any(roster.lacks_second_model(settings, kept[tier], tier) for tier in TIERS):
        advice = "Give quality another agent under [roles]"
        say(Line("Models", f"no gate runs on another model than the builder; that is a caveat. {advice}", "warning"))
    return settings


def site(repo: Repo, settings: Settings, commit: str, say: Say) -> Site:
    """With the test command filled in."""
    chosen = sandbox.choose(settings.sandbox.kind)
    if chosen.isolates:
        say(Line("Sandbox", chosen.name))
    else:
        say(Line("Sandbox", "none: agents and tests can do whatever your account can", "warning"))
    found = Site(repo, settings, chosen, head(repo))
    _ = found.mounts, found.copies
    copy = found.environment and dependencies.installed_copy(found.environment, repo.root)
    if copy and not settings.project.setup:
        raise Refusal(
            f"{copy} is installed in {found.environment} as a copy, so the tests would not load a checkout's code.",
            f"Install it editable (pip install -e .), or set setup under [project] {IN_CONFIG}.",
        )
    return replace(found, settings=detect.with_test_command(found, commit))


def uncommitted(site: Site, say: Say) -> None:
    seen = (*site.dependency_folders, *site.copies, Path(".remit"))
    if edits := [path for path in site.repo.uncommitted() if not any(map(Path(path).is_relative_to, seen))]:
        say(Line("Uncommitted", f"the builder will not see {listed(edits)}", "warning"))


def base_tests(site: Site, ledger: Ledger, commit: str, say: Say, *, may_be_red: bool = False) -> None:
    bench, project = Bench(site, ledger), site.settings.project
    if not project.all_suites:
        say(Line("Tests", f"none found, so nothing proves a change. Set test under [project] {IN_CONFIG}", "warning"))
    for suite in project.all_suites:
        say(Line("Tests", suite.test + (f"  (in {site.environment.name})" if site.environment else "")))
        outcome = bench.test(commit, suite.test, reuse="green")
        if not may_be_red or outcome.did_not_run or outcome.code is None:
            require_it_ran(outcome, "If the missing module is what you are asking for, add --red-base.")
        say(_summary(outcome))
    for command in project.lint:
        outcome = bench.run(commit, command, reuse="green")
        require_it_ran(outcome)
        say(Line("Lint", command) if outcome.green else Line("Lint", f"{command} fails on the base", "warning"))


def cannot_start(outcome: Outcome) -> str | None:
    missing = None if outcome.green or outcome.having("pass") else _MISSING_MODULE.search(outcome.output)
    return outcome.did_not_run or (missing[0].strip() if missing else None)


def require_it_ran(outcome: Outcome, if_intended: str = "") -> None:
    if outcome.code is None:
        raise Refusal(f"`{outcome.command}` timed out on the base.", f"Raise check_seconds under [limits] {IN_CONFIG}.")
    if why := cannot_start(outcome):
        tail = "\n".join(f"  | {line}" for line in outcome.output.strip().splitlines()[-8:] if line[:9] != "Traceback")
        raise Refusal(
            f"`{outcome.command}` does not run in a fresh checkout: {why}\n{tail}",
            f"Install what it needs, or mend it {IN_CONFIG}: under [project], test is the command, "
            "setup prepares a checkout and copy brings ignored files; read under [sandbox] shows more folders."
            + (f"\n{if_intended}" if if_intended and not outcome.did_not_run else ""),
        )


def _summary(outcome: Outcome) -> Line:
    passed, failed, took = outcome.having("pass"), outcome.having("fail"), f"{outcome.seconds:.1f} s"
    if outcome.results and outcome.results.complete and not passed and not failed:
        return Line("Base", "no test ran", "warning")
    if outcome.green:
        return Line("Base", f"{counted(len(passed), 'test')} passed in {took}" if passed else f"exits 0 in {took}")
    what = f"{len(passed)} passed, {len(failed)} failed ({listed(failed, 3)})" if failed else f"it {outcome.ending}"
    hint = "If it passes for you, see copy under [project] and check_network under [sandbox]"
    return Line("Base", f"already red: {what}. Only new failures will count. {hint}", "warning")
