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
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.S)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|^```.*?^```", re.S | re.M)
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
    status: CiState = "success" if pull.vouched else "failure" if step.stage in ("parked", "stopped") else "pending"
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
    if step.stage == "stopped":
        return "Remit is not following this pull request until its owner has decided something."
    if step.stage in ("parked", "waiting"):
        return "Remit will not act on comments or CI until its owner has decided something."
    if item.pull.seen and item.pull.seen.stale:
        return f"Nothing has happened here for {item.run.settings.forge.stale_days:g} days."
    return ""


def evidence(receipt: Receipt, commit: str) -> str:
    lines = [f"Evidence for {commit}: {receipt.verdict}.", "", "| Check | Result | Detail |", "|---|---|---|"]
    lines += [f"| {one.name} | {one.status} | {_cell(one.detail)} |" for one in receipt.checks]
    if differences := [row for check in receipt.checks for row in check.differences]:
        lines += ["", "What behaves differently:", "", markdown.fenced("\n".join(differences))]
    if seats := [seat for seat in (receipt.builder, *receipt.gates) if seat]:
        lines += ["", "| Role | Model |", "|---|---|", *(f"| {one.role} | {_cell(one.model)} |" for one in seats)]
    kept = [one for one in receipt.findings if one.standing != "ended"]
    notes = {
        "Waivers": [f"{gap}: {why}" for gap, why in receipt.waivers.items()],
        "Caveats": [caveat for caveat in receipt.caveats if caveat.partition(" waived: ")[0] not in receipt.waivers],
        "Findings that did not block": [f"{one.severity}, {one.path}: {one.title}" for one in kept],
    }
    for title, texts in notes.items():
        more = [f"- and {len(texts) - MOST_ROWS} more"] * (len(texts) > MOST_ROWS)
        lines += ["", f"{title}:", *(f"- {_cell(text)}" for text in texts[:MOST_ROWS]), *more] if texts else []
    return "\n".join(lines)


def description(item: Item, template: str = "") -> str:
    """In the repository's template, under the first heading that asks what the change is. Remit ticks no box."""
    note = "Coding agents wrote this change. Remit keeps its evidence in a comment below."
    own = "\n\n".join(filter(None, (markdown.prose(item.plan.delivers), reference(item), note)))
    template = markdown.closing_nothing(_FRONT_MATTER.sub("", template.replace("\r\n", "\n")))[:LONGEST_TEMPLATE]
    # A heading within a comment or a fence would hide what follows it.
    visible = _HIDDEN.sub(lambda hidden: re.sub(r"[^\n]", " ", hidden[0]), template)
    place = heading.end() if (heading := _ASKS_WHAT.search(visible)) else 0
    return "\n\n".join(filter(None, (template[:place].strip(), own, template[place:].strip())))


def reference(item: Item) -> str:
    """Only this line of Remit's own can close the issue, and only once the run's other items have landed."""
    issue, remote = item.run.options.issue, item.run.remote
    if not (issue and remote):
        return ""
    if issue.key:
        return f"Refs {issue.key}"
    last = all(other.landed for other in item.run.leaves if other.id != item.id)
    ours = issue.url.casefold().startswith(f"{remote.web}/".casefold())
    return f"{'Closes' if last and ours else 'Part of'} {f'#{issue.number}' if ours else issue.url}"


def _cell(text: str) -> str:
    return cell(markdown.defused(text))
