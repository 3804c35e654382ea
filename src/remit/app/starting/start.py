"""From the owner's request to a run in the ledger."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from remit.app.project import Project
from remit.app.serving import workers
from remit.app.starting import attachments, detect, forges, mcp_servers, preflight, tasks
from remit.app.starting.order import Order, docs_plan, followed_up, request_of, title_of
from remit.app.starting.preflight import Line, Say
from remit.charter import files
from remit.errors import Refusal
from remit.git import landing
from remit.git.repo import Repo
from remit.knowledge import bemyagent, filing, history
from remit.rules import plans
from remit.rules.facts import Planned, RunStarted
from remit.rules.modes import Build, PullRequests
from remit.rules.pull_values import Issue
from remit.rules.replies import ItemPlan, LeadReply
from remit.rules.settings import Settings
from remit.rules.values import KINDS, TIERS, Kind, Tier
from remit.workspace.spec import WorkspaceSpec


def kind_named(name: str | None) -> Kind | None:
    kind = next((kind for kind in KINDS if kind == name), None)
    if name is not None and kind is None:
        raise Refusal(f"{name!r} is not a kind.", files.suggest(name, KINDS))
    return kind


def tier_named(name: str | None) -> Tier | None:
    tier = next((tier for tier in TIERS if tier == name), None)
    if name is not None and tier is None:
        raise Refusal(f"{name!r} is not a tier.", files.suggest(name, TIERS))
    return tier


def gates_named(names: tuple[str, ...], settings: Settings) -> tuple[str, ...]:
    typed = ",".join(names).split(",") if names else []
    gates = tuple(dict.fromkeys(name.strip() for name in typed))
    if unknown := [gate for gate in gates if gate not in settings.all_gates]:
        raise Refusal(f"{unknown[0]!r} is not a gate.", files.suggest(unknown[0], settings.all_gates))
    return gates


def fingerprint(project: Project, written: Settings, standards: str) -> str:
    return project.ledger.redactor.vault.digest(written.model_dump_json(exclude_defaults=True) + standards)


def config_name(root: Path, file: Path | None) -> str | None:
    """The name to record for a configuration file. One in the repository is relative, so it survives a move."""
    if file is None:
        return None
    file = file.resolve()
    return str(file.relative_to(root) if file.is_relative_to(root) else file)


@dataclass(frozen=True)
class _Request:
    """An order once it has been read and found valid."""

    text: str
    issue: Issue | None
    plan: LeadReply | None
    kind: Kind | None
    tier: Tier | None
    without: tuple[str, ...]
    written: Settings
    """The owner's configuration, with nothing detected filled in."""
    standards: str


@dataclass(frozen=True)
class _Destination:
    target: str
    base: str
    pull_requests: PullRequests | None
    is_remote: bool


def start(project: Project, order: Order, say: Say) -> int:
    """Checks all that can be checked before any money is spent, and records the run. Returns its number."""
    request = _read(project, order, say)
    _make_root_commit(project.repo, order, request)
    destination = _destination(project, order, request, say)
    workspace = tasks.settings(project.repo, destination.base, say)
    settings = _settings_with_agents(project, order, request, say)
    _require_usable_plan(project.repo, order, request.plan, settings, destination.base)
    spec = preflight.spec(project, settings, destination.base, say, destination.target)
    attachments.require_named_files(spec, order.new_words or request.text, order.attached, say)
    _try_the_base(project, spec, destination.base, order, say)
    preflight.budget(settings, order.budget_usd, say)
    mode = _mode(project, order, request, destination, workspace)
    _announce(mode, say)
    _make_target(project.repo, destination)
    return _record(project, order, request, destination, spec, mode)


def _read(project: Project, order: Order, say: Say) -> _Request:
    repo = project.repo
    kind = kind_named(order.kind)
    tier = tier_named(order.tier)
    plan = _given_plan(repo, order)
    written = files.read_settings(repo.root, order.config)
    standards = files.read_standards(repo.root)
    workers.join(project, written)
    if sum(map(bool, (order.task, order.follow_up, order.issue))) > 1:
        raise Refusal("--issue, --task and --follow-up each make the request.", "Give one of them.")
    if order.merge and not order.pull_requests:
        raise Refusal("--merge is about pull requests.", "Add --pr, or leave it out to land on your own branch.")
    issue = forges.issue(project, written, order.issue, say) if order.issue else None
    text = request_of(project, order, plan, issue)
    if order.budget_usd is not None and not 0 < order.budget_usd < float("inf"):
        raise Refusal("--budget must be more than 0.", "Give it in dollars, such as: --budget 20")
    without = gates_named(order.without, written)
    attachments.require_room(order.attached)
    return _Request(text, issue, plan, kind, tier, without, written, standards)


def _make_root_commit(repo: Repo, order: Order, request: _Request) -> None:
    """An empty repository gets its first commit, but only if there are agents to go on with."""
    if repo.commit_at("HEAD") is None and order.may_make_root_commit():
        detect.with_agents(request.written)
        landing.make_root_commit(repo)


def _with_merge_flag(written: Settings, order: Order) -> Settings:
    return written.but(forge=written.forge.but(merge=written.forge.merge or order.merge))


def _destination(project: Project, order: Order, request: _Request, say: Say) -> _Destination:
    written = _with_merge_flag(request.written, order)
    remote = None
    git = None
    if order.pull_requests:
        remote, git = forges.for_pull_requests(project, written, say)
    elif project.exchange:
        git = project.exchange.remote
    target, base = preflight.target(project.repo, order.onto, say, git, may_be_new=order.may_make_branch)
    if not (remote and git):
        return _Destination(target, base, pull_requests=None, is_remote=git is not None)
    about = [request.text]
    for item in request.plan.items if request.plan else ():
        about += item.paths
    issue_name = request.issue.name if request.issue else ""
    forges.require_able(remote, git, written.forge, target, issue_name, " ".join(about), say)
    return _Destination(target, base, PullRequests(remote=remote, merges=order.merge), is_remote=True)


def _settings_with_agents(project: Project, order: Order, request: _Request, say: Say) -> Settings:
    written = _with_merge_flag(request.written, order)
    if project.exchange:
        settings = workers.for_a_run(project, written, say)
    else:
        settings = preflight.agents(written, request.without, say)
    return settings.but(owner=settings.owner or project.repo.config("user.email"))


def _require_usable_plan(repo: Repo, order: Order, plan: LeadReply | None, settings: Settings, base: str) -> None:
    if plan and (problem := plans.problem(plan.items, settings.agents)):
        raise Refusal(f"{order.plan} cannot be used: {problem}.", "Mend the plan.")
    if plan and order.plan:
        _require_examples_held_out(repo, base, plan, order.plan)


def _mode(
    project: Project, order: Order, request: _Request, destination: _Destination, workspace: bemyagent.Settings
) -> Build:
    written = request.written
    tier = request.tier
    if tier is None and workspace.strict_verification:
        tier = "standard"
    wants_quick = written.tiers.quick if order.quick is None else order.quick
    return Build(
        issue=request.issue,
        pull_requests=destination.pull_requests,
        kind=request.kind,
        tier=tier,
        without=request.without,
        quick=wants_quick and tier in (None, "light"),
        folder=_folder_of_the_owner(project.repo),
        interactive=order.interactive or workspace.interactive_mode,
        steps_up=workspace.auto_model_switching,
        base_untested=order.detach or project.exchange is not None,
        red_base=order.red_base,
        writes_docs=order.docs,
        ends_stretch=written.learning.retros and history.ends_a_stretch(project.journal, written.learning.clean_runs),
    )


def _announce(mode: Build, say: Say) -> None:
    for gate in mode.without:
        say(Line("Override", f"the {gate} gate is off for this run; that is a caveat", "warning"))
    if mode.quick:
        say(Line("Quick", "builder and quality alone, while the diff stays light"))


def _make_target(repo: Repo, destination: _Destination) -> None:
    """A new branch is made last, so that a refusal leaves none behind."""
    if repo.tip(destination.target) is None and not destination.is_remote:
        repo.git("branch", "--no-track", destination.target, destination.base)


def _record(
    project: Project, order: Order, request: _Request, destination: _Destination, spec: WorkspaceSpec, mode: Build
) -> int:
    repo = project.repo
    started = RunStarted(
        request=request.text,
        target=destination.target,
        base=destination.base,
        root=str(repo.root),
        installed_for=spec.installed_for,
        settings=spec.settings,
        config_file=config_name(repo.root, order.config),
        config_hash=fingerprint(project, request.written, request.standards),
        standards=request.standards,
        budget_usd=order.budget_usd,
        mode=mode,
        attachments=attachments.store(project.journal.ledger, order.attached),
    )
    with project.journal.writing() as writer:
        earlier = followed_up(project, order)
        number = writer.start_run(started, *_planned(request, mode), at_least=first_free_number(repo))
        for fact in earlier:
            writer.append(project.item(fact.item or "").run.number, [fact.but(run=number)])
        return number


def _planned(request: _Request, mode: Build) -> list[Planned]:
    """The plan of a run that needs no lead: the owner's own, or the whole request as one light item."""
    if request.plan:
        return [Planned(reply=request.plan, by="owner")]
    if mode.tier != "light" and not mode.quick:
        return []
    title = title_of(request.issue.title if request.issue else request.text)
    item = ItemPlan(title=title, delivers=request.text, kind=request.kind or "fix", tier="light")
    return [Planned(reply=LeadReply(items=(item,)), by="owner", infer_kind=request.kind is None)]


def _given_plan(repo: Repo, order: Order) -> LeadReply | None:
    """The plan that takes the place of the lead's, if the order has one."""
    if order.plan:
        return files.read_plan(order.plan)
    if order.docs:
        return docs_plan(repo)
    return None


def _try_the_base(project: Project, spec: WorkspaceSpec, base: str, order: Order, say: Say) -> None:
    """Check what seats will need: a way to take their files, role memory, the tests and the MCP servers."""
    preflight.can_take_files()
    preflight.uncommitted(spec, say)
    filing.catch_up(project.repo, project.journal).check()
    if project.exchange or order.detach:
        preflight.commands(spec, say)
    else:
        preflight.base_tests(spec, project.journal.ledger, base, say, may_be_red=order.red_base)
    if not project.exchange:
        mcp_servers.greet(spec, base, project.ledger.redactor, say)


def first_free_number(repo: Repo) -> int:
    """A run number above all that branches use. They outlive a ledger that was moved away, and must be kept."""
    refs = repo.git("for-each-ref", "--format=%(refname)", "refs/heads/remit/", "refs/remit/work/")
    return 1 + max(map(int, re.findall(r"/(\d{1,9})(?:\.\d+)+$", refs, re.M)), default=0)


def _require_examples_held_out(repo: Repo, base: str, plan: LeadReply, file: Path) -> None:
    """Refuse a plan whose examples were ever committed: a builder's checkout has every commit of the target."""
    place = file.resolve()
    if not (any(item.examples for item in plan.items) and place.is_relative_to(repo.root)):
        return
    path = place.relative_to(repo.root).as_posix()
    history = repo.git("log", "--patch", "--no-ext-diff", "--no-textconv", "--no-color", "--format=", base, "--", path)
    probes = [example.probe for item in plan.items for example in item.examples]
    if any(json.dumps(probe) in history or json.dumps(probe, ensure_ascii=False) in history for probe in probes):
        raise Refusal(
            f"{path} has been committed, so the builder could read its examples.",
            "Give a plan with new examples, from a file that git does not track.",
        )


def _folder_of_the_owner(repo: Repo) -> str:
    here = Path.cwd()
    return here.relative_to(repo.root).as_posix() if repo.root in here.parents else ""
