"""G5, G6 and G9: where a finding stands."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from remit.rules import questions
from remit.rules.facts import Probed
from remit.rules.replies import Question
from remit.rules.state import Finding, Item
from remit.rules.values import DEFECT_SHOWN

LAST_ROUND = 3
FIX_IT = 1
LET_IT_LAND = 2

Position = Literal["blocks", "unprobed", "broken-probe", "for-owner", "follow-up", "waived", "ended"]
HOLDS_THE_ITEM = ("blocks", "unprobed", "broken-probe", "for-owner")


class Standing(NamedTuple):
    position: Position
    why: str


def probe_result(item: Item, finding: Finding) -> Probed | None:
    """What the finding's present probe did on the item's present tree, in its present surroundings."""
    tree = item.change.tree if item.change else None
    for run in reversed(finding.probes):
        is_this_one = (run.probed.tree, run.probed.script) == (tree, finding.claim.probe)
        # Format 1 ran a probe with this mark in the place of a secret, so its passing showed nothing.
        was_mangled = run.probed.code == 0 and "[redacted]" in run.probed.script
        if is_this_one and (item.is_sealed or (run.surroundings == item.surroundings and not was_mangled)):
            return run.probed
    return None


def shown(item: Item, finding: Finding) -> bool:
    probed = probe_result(item, finding)
    return finding.cited is not None or (probed is not None and probed.code == DEFECT_SHOWN)


def standing(item: Item, finding: Finding) -> Standing:
    if finding.withdrawn is not None:
        return Standing("ended", f"withdrawn: {finding.withdrawn}")
    ruling = _ruling(item, finding)
    if item.waived(finding.gap, finding.named_failures) or ruling == LET_IT_LAND:
        return Standing("waived", "the owner let it land")
    on_merit = _on_merit(item, finding)
    if on_merit.position in ("follow-up", "ended", "unprobed"):
        return on_merit
    if ruling is not None:
        return Standing("blocks", "the owner sent it to the builder")
    severity = finding.claim.severity
    if finding.claim.missing_test and severity != "critical" and item.rounds.blocked >= LAST_ROUND:
        return Standing("follow-up", "a test that was still missing after the last round")
    if finding.late and not finding.has_blocked and on_merit.position == "blocks":
        late = "raised in the last round, outside what the fix changed"
        return Standing("for-owner" if severity in ("high", "critical") else "follow-up", late)
    return on_merit


def _on_merit(item: Item, finding: Finding) -> Standing:
    claim = finding.claim
    probed = probe_result(item, finding)
    if not finding.current and not finding.proven:
        if finding.has_blocked:
            return Standing("ended", "its gate no longer raises it")
        return Standing("follow-up", "raised in an earlier review")
    if claim.severity == "low" and not finding.proven:
        return Standing("follow-up", "low severity")
    if claim.probe and probed is None:
        return Standing("unprobed", "its probe has not run on this tree")
    failing = probed is not None and probed.code == DEFECT_SHOWN
    if failing and finding.proven:
        return Standing("blocks", "its probe shows the defect")
    if finding.current and claim.severity == "critical":
        return Standing("blocks", "critical")
    if failing or (finding.current and finding.cited and claim.severity != "low"):
        in_diff = item.change is not None and claim.path in item.change.files
        newly_failing = failing and probed is not None and probed.clean_on_base
        if in_diff or newly_failing or finding.proven or finding.cited == "request":
            return Standing("blocks", "its probe shows the defect" if failing else "it cites a requirement")
        return Standing("follow-up", "not caused by this change")
    if probed is not None and probed.code != 0:
        broken = "its probe timed out" if probed.code is None else f"its probe is broken (exit {probed.code})"
        returned = item.candidate is not None and finding.gate in item.candidate.probes_returned
        return Standing("for-owner" if returned else "broken-probe", broken)
    if finding.proven:
        return Standing("ended", "its probe now passes")
    return Standing("follow-up", "its probe shows no defect" if probed else "not shown by a probe or a requirement")


def _ruling(item: Item, finding: Finding) -> int | None:
    """The owner's answer about this finding, on this change. Free text goes to the builder with the finding."""
    answers = questions.answers_about(item, finding.gap, finding.named_failures)
    return (answers[-1].option or FIX_IT) if answers else None


def is_fixed(item: Item, finding: Finding) -> bool:
    """Whether the finding's probe once showed the defect, and passes on the present tree."""
    return finding.proven and finding.withdrawn is None and standing(item, finding).position == "ended"


def having(item: Item, *positions: Position) -> list[Finding]:
    return [finding for finding in item.findings.values() if standing(item, finding).position in positions]


def question_about(item: Item, finding: Finding) -> Question:
    claim = finding.claim
    if item.run.lands:
        options = ("Send it to the builder", "Let the change land, and keep the finding as a follow-up")
    else:
        options = ("Count it as blocking", "Count it as a follow-up")
    return Question(
        topic="scope",
        text=f"The {finding.gate} gate reports a {claim.severity} finding in {claim.path or 'the change'}: "
        f"{claim.title} ({standing(item, finding).why}). {claim.harm}".strip(),
        options=options,
        recommended=LET_IT_LAND if claim.severity == "medium" else FIX_IT,
    )


def still_failing(item: Item) -> list[Finding]:
    """The undisputed findings that blocked an earlier change, and whose probe shows the defect in this one too."""
    change = item.change.id if item.change else None
    failing = []
    for finding in having(item, "blocks"):
        blocked_earlier = finding.proven and finding.blocked_change not in (None, change)
        if blocked_earlier and finding.gap not in item.rounds.rebuttals:
            probed = probe_result(item, finding)
            if probed and probed.code == DEFECT_SHOWN:
                failing.append(finding)
    return failing


def _are_alike(first: Finding, second: Finding) -> bool:
    """Two gates' accounts of one defect: the same probe, or nearly the same words about the same place."""
    ours = first.claim
    theirs = second.claim
    if first.gate == second.gate:
        return first is second
    if ours.probe and ours.probe == theirs.probe:
        return True
    likeness = SequenceMatcher(None, ours.title.casefold().split(), theirs.title.casefold().split()).ratio()
    return ours.path == theirs.path and likeness >= (0.8 if ours.line == theirs.line else 0.9)


def grouped(chosen: Iterable[Finding]) -> list[list[Finding]]:
    groups: list[list[Finding]] = []
    for finding in chosen:
        if group := next((group for group in groups if _are_alike(group[0], finding)), None):
            group.append(finding)
        else:
            groups.append([finding])
    return groups


def gaps_like(item: Item, gap: str) -> list[str]:
    """A builder is shown findings that are alike as one, so a rebuttal is for them all."""
    groups = ([finding.gap for finding in group] for group in grouped(having(item, "blocks")))
    return next((group for group in groups if gap in group), [gap])
