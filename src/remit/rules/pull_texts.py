"""What Remit says on a pull request. It follows from the facts, so saying it again after a crash changes nothing."""

import hashlib
import re
from dataclasses import dataclass

from remit.rules import markdown
from remit.rules.markdown import cell
from remit.rules.pull_values import CiState, Comment
from remit.rules.receipt import Receipt
from remit.rules.stages import Step
from remit.rules.state import Item

MARK = "<!-- remit:"
MOST_ROWS = 25
LONGEST_TEMPLATE = 20_000
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n.*?\n---[ \t]*(?:\n|\Z)", re.S)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)", re.S | re.M)
_ASKS_WHAT = re.compile(r"^#{1,6} .*\b(?:summary|description|describe|overview|what|changes)\b.*$", re.I | re.M)


@dataclass(frozen=True)
class PullTexts:
    head: str
    status: CiState
    headline: str
    evidence: str
    """The one comment that is kept current. Its first line is its mark, as a reply's is."""
    replies: tuple[tuple[Comment, str], ...]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


def of(item: Item, step: Step) -> PullTexts:
    pull = item.pull
    assert pull
    status: CiState = "pending"
    if pull.vouched:
        status = "success"
    elif step.stage in ("parked", "stopped"):
        status = "failure"
    headline = {
        "success": f"{pull.head[:7]} has passed Remit's checks and gates.",
        "pending": f"{pull.head[:7]} is going through Remit's checks and gates.",
        "failure": f"{pull.head[:7]} has not passed Remit's checks and gates.",
    }[status]
    parts = [f"{MARK}evidence -->", f"**{headline}**", _news(item, step), pull.evidence]
    replies = tuple((to, f"{MARK}reply {number} -->\n\n{text}") for number, (to, text) in enumerate(pull.replies, 1))
    return PullTexts(pull.head, status, headline, "\n\n".join(filter(None, parts)), replies)


def _news(item: Item, step: Step) -> str:
    assert item.pull
    if item.landed and item.landed.receipt == "by-hand":
        return "The target already holds this change, so this pull request can be closed."
    if item.landed:
        refused = item.landed.receipt == "refused"
        sealed = "did not pass, and has no receipt" if refused else "has passed too, and has a signed receipt"
        return f"It was merged as {item.landed.commit[:7]}, which {sealed}."
    if step.stage in ("parked", "waiting", "stopped"):
        return "Remit will not act on comments or CI until its owner has decided something."
    if item.pull.seen and item.pull.seen.stale:
        return f"Nothing has happened here for {item.run.settings.forge.stale_days:g} days."
    return ""


def evidence(receipt: Receipt, commit: str) -> str:
    lines = [f"Evidence for {commit}: {receipt.verdict}.", "", "| Check | Result | Detail |", "|---|---|---|"]
    lines += [f"| {check.name} | {check.status} | {_cell(check.detail)} |" for check in receipt.checks]
    if differences := [row for check in receipt.checks for row in check.differences]:
        lines += ["", "What behaves differently:", "", markdown.fenced("\n".join(differences))]
    if seats := [seat for seat in (receipt.builder, *receipt.gates) if seat]:
        lines += ["", "| Role | Model |", "|---|---|"]
        lines += [f"| {seat.role} | {_cell(seat.model)} |" for seat in seats]
    caveats = [caveat for caveat in receipt.caveats if caveat.partition(" waived: ")[0] not in receipt.waivers]
    kept = [finding for finding in receipt.findings if finding.standing != "ended"]
    lines += _bullets("Waivers", [f"{gap}: {why}" for gap, why in receipt.waivers.items()])
    lines += _bullets("Caveats", caveats)
    lines += _bullets(
        "Findings that did not block", [f"{finding.severity}, {finding.path}: {finding.title}" for finding in kept]
    )
    return "\n".join(lines)


def _bullets(title: str, texts: list[str]) -> list[str]:
    if not texts:
        return []
    lines = ["", f"{title}:", *(f"- {_cell(text)}" for text in texts[:MOST_ROWS])]
    if len(texts) > MOST_ROWS:
        lines.append(f"- and {len(texts) - MOST_ROWS} more")
    return lines


def description(item: Item, template: str = "") -> str:
    """Remit's text goes under the template's first heading that asks what the change is. It ticks no box."""
    note = "Coding agents wrote this change. Remit keeps its evidence in a comment below."
    issue = item.run.options.issue
    # With no lead, an item delivers the request itself, and `reference` already names the issue.
    delivers = item.plan.delivers.removeprefix(issue.request if issue else "").strip()
    own = "\n\n".join(filter(None, (delivers and markdown.prose(delivers), reference(item), note)))
    template = re.sub(r"\r\n?", "\n", template[:LONGEST_TEMPLATE])
    template = markdown.closing_nothing(_FRONT_MATTER.sub("", template))
    # A heading within a comment or a fence would hide what follows it.
    visible = _HIDDEN.sub(lambda hidden: re.sub(r"[^\n]", " ", hidden[0]), template)
    heading = _ASKS_WHAT.search(visible)
    place = heading.end() if heading else 0
    return "\n\n".join(filter(None, (template[:place].strip(), own, template[place:].strip())))


def reference(item: Item) -> str:
    """Only this line of Remit's own can close the issue, and only once the run's other items have landed."""
    issue = item.run.options.issue
    remote = item.run.remote
    if not (issue and remote):
        return ""
    if issue.key:
        return f"Refs {issue.key}"
    if not issue.url.casefold().startswith(f"{remote.web}/".casefold()):
        return f"Part of {issue.url}"
    is_last = all(sibling.landed for sibling in item.run.leaves if sibling.id != item.id)
    return f"Closes #{issue.number}" if is_last else f"Part of #{issue.number}"


def _cell(text: str) -> str:
    return cell(markdown.defused(text))
