"""From the owner's request to a run in the ledger."""

import json
import re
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
from remit.knowledge import filing, history
from remit.rules import plans
from remit.rules.facts import Planned, RunStarted
from remit.rules.modes import Build, PullRequests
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
    gates = tuple(dict.fromkeys(part.strip() for name in names for part in name.split(",")))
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


def start(project: Project, order: Order, say: Say) -> int:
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
    request = request_of(project, order, plan, issue)
    if order.budget_usd is not None and not 0 < order.budget_usd < float("inf"):
        raise Refusal("--budget must be more than 0.", "Give it in dollars, such as: --budget 20")
    without = gates_named(order.without, written)
    attachments.require_room(order.attached)

    if repo.commit_at("HEAD") is None and order.may_make_root_commit():
        detect.with_agents(written)
        landing.make_root_commit(repo)
    digest = fingerprint(project, written, standards)
    written = written.but(forge=written.forge.but(merge=written.forge.merge or order.merge))
    remote = None
    git = None
    if order.pull_requests:
        remote, git = forges.for_pull_requests(project, written, say)
    elif project.exchange:
        git = project.exchange.remote
    target, base = preflight.target(repo, order.onto, say, git, may_be_new=order.may_make_branch)
    if remote and git:
        planned_paths = [path for item in plan.items for path in item.paths] if plan else []
        about = " ".join([request, *planned_paths])
        forges.require_able(remote, git, written.forge, target, issue.name if issue else "", about, say)
    bemyagent_settings = tasks.settings(repo, base, say)
    if tier is None and bemyagent_settings.strict_verification:
        tier = "standard"
    settings = workers.for_a_run(project, written, say) if project.exchange else preflight.agents(written, without, say)
    if plan and (problem := plans.problem(plan.items, settings.agents)):
        raise Refusal(f"{order.plan} cannot be used: {problem}.", "Mend the plan.")
    if plan and order.plan:
        _require_examples_held_out(repo, base, plan, order.plan)
    spec = preflight.spec(project, settings.but(owner=settings.owner or repo.config("user.email")), base, say, target)
    attachments.require_named_files(spec, order.new_words or request, order.attached, say)
    _try_the_base(project, spec, base, order, say)
    preflight.budget(settings, order.budget_usd, say)
    for gate in without:
        say(Line("Override", f"the {gate} gate is off for this run; that is a caveat", "warning"))

    wants_quick = written.tiers.quick if order.quick is None else order.quick
    is_quick = wants_quick and tier in (None, "light")
    if is_quick:
        say(Line("Quick", "builder and quality alone, while the diff stays light"))

    if repo.tip(target) is None and not git:
        repo.git("branch", "--no-track", target, base)
    mode = Build(
        issue=issue,
        pull_requests=PullRequests(remote=remote, merges=order.merge) if remote else None,
        kind=kind,
        tier=tier,
        without=without,
        quick=is_quick,
        folder=_folder_of_the_owner(repo),
        interactive=order.interactive or bemyagent_settings.interactive_mode,
        steps_up=bemyagent_settings.auto_model_switching,
        base_untested=order.detach or project.exchange is not None,
        red_base=order.red_base,
        writes_docs=order.docs,
        ends_stretch=written.learning.retros and history.ends_a_stretch(project.journal, written.learning.clean_runs),
    )
    started = RunStarted(
        request=request,
        target=target,
        base=base,
        root=str(repo.root),
        installed_for=spec.installed_for,
        settings=spec.settings,
        config_file=config_name(repo.root, order.config),
        config_hash=digest,
        standards=standards,
        budget_usd=order.budget_usd,
        mode=mode,
        attachments=attachments.store(project.journal.ledger, order.attached),
    )
    planned = [Planned(reply=plan, by="owner")] if plan else []
    if not plan and (tier == "light" or is_quick):
        item = ItemPlan(
            title=title_of(issue.title if issue else request), delivers=request, kind=kind or "fix", tier="light"
        )
        planned = [Planned(reply=LeadReply(items=(item,)), by="owner", infer_kind=kind is None)]
    with project.journal.writing() as writer:
        earlier = followed_up(project, order)
        number = writer.start_run(started, *planned, at_least=first_free_number(repo))
        for fact in earlier:
            writer.append(project.item(fact.item or "").run.number, [fact.but(run=number)])
        return number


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
    probes = (example.probe for item in plan.items for example in item.examples)
    if any(json.dumps(probe, ensure_ascii=ascii_only) in history for probe in probes for ascii_only in (True, False)):
        raise Refusal(
            f"{path} has been committed, so the builder could read its examples.",
            "Give a plan with new examples, from a file that git does not track.",
        )


def _folder_of_the_owner(repo: Repo) -> str:
    here = Path.cwd()
    return here.relative_to(repo.root).as_posix() if repo.root in here.parents else ""
