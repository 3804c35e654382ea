"""What the owner asks for, in all the ways that it can be given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from remit.app.project import Project
from remit.app.starting import preflight, tasks
from remit.charter import files
from remit.errors import Refusal
from remit.git.repo import Repo
from remit.knowledge import docs
from remit.rules import outcome
from remit.rules.facts import FollowedUp
from remit.rules.pull_values import Issue
from remit.rules.replies import ItemPlan, LeadReply
from remit.rules.state import Finding, Item

LONGEST_TITLE = 72


@dataclass(frozen=True)
class Order:
    request: str | None = None
    file: Path | None = None
    plan: Path | None = None
    config: Path | None = None
    onto: str | None = None
    may_make_branch: bool = True
    kind: str | None = None
    tier: str | None = None
    quick: bool | None = None
    """None leaves it to the configuration."""
    attached: tuple[tuple[str, bytes], ...] = ()
    """The name and the content of each file."""
    new_words: str | None = None
    """The part of the request that repeats no earlier one."""
    without: tuple[str, ...] = ()
    budget_usd: float | None = None
    red_base: bool = False
    follow_up: str | None = None
    follows: tuple[str, ...] = ()
    """The items that are over, and that `new_words` are about."""
    interactive: bool = False
    detach: bool = False
    docs: bool = False
    task: str | None = None
    issue: str | None = None
    pull_requests: bool = False
    merge: bool = False
    may_make_root_commit: Callable[[], bool] = lambda: False


def docs_plan(repo: Repo) -> LeadReply:
    """A plan to write the pages that are missing or empty, so that nothing which the owner wrote is replaced."""
    existing = docs.read(repo, preflight.head(repo))
    all_pages = dict.fromkeys(map(existing.layout.page, existing.layout.names))
    wanted = [page for page in all_pages if page not in existing.pages]
    if not wanted:
        raise Refusal(f"The project docs are already in {existing.layout.folder}.", "Test them with: remit audit")
    if uncommitted := [path for path in repo.uncommitted("all") if path in wanted]:
        raise Refusal(f"You have uncommitted work in {', '.join(uncommitted)}.", "Commit it first.")
    delivers = f"Each of these describes the repository truly: {', '.join(wanted)}."
    item = ItemPlan(
        title="Write the project docs", delivers=delivers, kind="docs", tier="standard", paths=tuple(wanted)
    )
    return LeadReply(items=(item,))


def request_of(project: Project, order: Order, plan: LeadReply | None, issue: Issue | None) -> str:
    if order.request is not None and order.file:
        raise Refusal("The request was given both as text and with --file.", "Give one of them.")
    repo = project.repo
    request = files.read_text(order.file) if order.file else order.request
    if order.task:
        return tasks.request(repo, repo.tip(order.onto or "") or preflight.head(repo), order.task, request)
    if order.follow_up:
        return _follow_up(project, order.follow_up, request)
    if issue:
        return f"{issue.request}\n\n{request or ''}".strip()
    if request is None and plan:
        request = "\n".join(f"- {item.title}: {item.delivers}" for item in plan.items)
    if not request or not request.strip():
        raise Refusal(
            "The request is empty.",
            'Say what you want, such as: remit run "fix the rounding in total()"',
            fix_in_a_form="Say what you want.",
        )
    return request.strip()


def followed_up(project: Project, order: Order) -> list[FollowedUp]:
    """The facts that earlier items record of this order. The caller fills in the new run's number."""
    if order.follow_up:
        item, chosen = _findings_to_follow_up(project, order.follow_up)
        return [FollowedUp(item=item.id, words=order.request or "", findings=tuple(finding.id for finding in chosen))]
    return [FollowedUp(item=id, words=(order.new_words or "").strip()) for id in order.follows]


def _findings_to_follow_up(project: Project, typed: str) -> tuple[Item, list[Finding]]:
    """`7.1` stands for all of that item's follow-ups that have not been started, and `7.1/quality-2` for one."""
    id, _, name = typed.partition("/")
    item = project.item(id)
    kept = outcome.follow_ups(item)
    named = [finding for finding in kept if name in ("", finding.id)]
    if not named:
        fix = files.suggest(name, [finding.id for finding in kept]) if kept else f"See its story with: remit show {id}"
        raise Refusal(f"{id} has no follow-up {name}".strip() + ".", fix)
    chosen = [finding for finding in named if outcome.run_following_up(item, finding) is None]
    if not chosen:
        run = outcome.run_following_up(item, named[-1])
        fix = f'See it with: remit show {run}. To ask for more: remit tell {run} "..."'
        raise Refusal(f"Run {run} already follows up on {typed}.", fix, fix_in_a_form=f"Open run {run}.")
    return item, chosen


def _follow_up(project: Project, typed: str, more: str | None) -> str:
    item, chosen = _findings_to_follow_up(project, typed)
    parts = [f"Follow up on the review of {item.id}: {chosen[0].claim.title}", more or ""]
    parts.append("A gate reported the following. Check that each point holds, and mend those that do.")
    for finding in chosen:
        claim = finding.claim
        probe = f"\nIts probe, which exits 42 on the defect:\n{claim.probe}" if claim.probe else ""
        parts.append(f"{claim.path}:{claim.line or 1}: {claim.title}\n{claim.harm}{probe}")
    return "\n\n".join(filter(None, parts))


def title_of(request: str) -> str:
    line = " ".join(request.splitlines()[0].lstrip("# ").split()) or "The owner's request"
    return line if len(line) <= LONGEST_TITLE else line[: LONGEST_TITLE - 3].rsplit(" ", 1)[0] + "..."
