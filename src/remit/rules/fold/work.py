"""How builds, checks and reviews change an item."""

import re
from dataclasses import replace

from remit.rules import facts, findings, gates, questions, tiers
from remit.rules.fold import held_out
from remit.rules.gaps import failed_checks
from remit.rules.item.candidate import BySeat, Candidate, FromCommit, Origin
from remit.rules.item.evidence import Checks, ProbeRun, Verdict
from remit.rules.item.hold import Quarantined, Taken
from remit.rules.item.landing import Obstructed
from remit.rules.replies import BuilderReply, Claim
from remit.rules.state import Finding, Item
from remit.rules.text import one_line
from remit.rules.values import DEFECT_SHOWN, Change

AMENDED = "the owner has amended the request"
LONGEST_SUBJECT = 72


def move(item: Item, change: Change | None, origin: Origin) -> None:
    """The same diff keeps its candidate, on whatever base. Any other gets a new one."""
    if change and item.candidate and change.id == item.candidate.change.id:
        item.candidate.change = change
        item.candidate.origin = origin
    else:
        item.candidate = Candidate(change, origin) if change else None
        item.failures = {task: failures for task, failures in item.failures.items() if task == "builder"}
        for inquiry in item.open_inquiries:
            inquiry.moot = inquiry.asked.about is not None
    item.landing = None
    if change and item.infer_kind and item.run.lands:
        item.plan = item.plan.but(kind=tiers.kind_of(change.files))
    raise_tier(item)


def raise_tier(item: Item) -> None:
    if item.change and not item.is_sealed:
        item.tier = tiers.higher(item.tier, tiers.tier_of(item.change, item.plan.kind, item.run.settings.tiers))


def close_round(item: Item) -> None:
    rounds = item.rounds
    if rounds.is_open and gates.blocked(item):
        rounds.blocked += 1
        rounds.ever_blocked = True
        rounds.blockers = gates.blocking(item)
        if item.change:
            rounds.blocked_changes.add(item.change.id)
    rounds.is_open = False


def note_conflicts(item: Item, files: tuple[str, ...]) -> None:
    if files:
        item.builds.conflicts += files
        item.builds.owed = f"the target moved, and conflicts in {', '.join(files)}"


def treat_as_any_change(item: Item) -> None:
    """A revert that the owner amends, or that needs a builder, meets every check and gate."""
    if item.candidate and item.supplied:
        item.candidate.origin = replace(item.supplied, is_revert=False)


def seated(item: Item, task: str, seat: facts.Seat, seq: int) -> None:
    if task == "contrarian":
        item.rounds.has_contrarian = True
    if task == "builder":
        item.seat_tier = seat.tier
        item.holding_since = item.holding_since or seq
        held_out.shown_to_the_builder(item)


def built(item: Item, fact: facts.Built) -> None:
    builds = item.builds
    reply = fact.reply
    _note_rebuttals(item, reply)
    _note_message(item, reply)
    is_disputed = held_out.refer_dispute(item, reply)
    builds.stashes = ()
    builds.by_hand = None
    # An earlier release went from the owner's words straight to the builder.
    item.awaits_replanning = False
    close_round(item)
    builds.unchanged = fact.change is not None and fact.change == item.change
    builds.replies.append(reply)
    judged_before = fact.change and fact.change.id in item.rounds.blocked_changes and not builds.unchanged
    if judged_before and not item.rounds.rebuttals:
        fact = fact.but(change=None, refused="it went back to a change that the gates have already blocked")
    if fact.change or not fact.refused:
        origin = item.supplied if builds.unchanged and item.supplied else BySeat(item.last_seat("builder"))
        move(item, fact.change, origin)

    if reply.question or reply.outcome == "blocked":
        builds.owed = "the builder has not finished"
        builds.gave_up = reply.question is None and not is_disputed
        return
    if fact.refused:
        builds.owed = fact.refused
    else:
        builds.owed = None if fact.change else "the builder changed nothing"
    builds.awaits_checks = item.checks is None and not builds.owed
    already_judged = item.checks is not None and not gates.due(item)
    if (builds.owed or already_judged or failed_checks(item)) and not is_disputed:
        builds.failed += 1


def _note_message(item: Item, reply: BuilderReply) -> None:
    """In an open pull request, a builder describes only its fix, unless the whole has changed or was refused."""
    builds = item.builds
    was_refused = any(check.name == "hooks" for check in failed_checks(item))
    if item.pull and not (builds.message_is_stale or was_refused):
        return
    message = (reply.commit_message or "").strip()
    if not message and builds.message_is_stale and reply.outcome == "done":
        message = _as_a_message(reply.summary)
    if message:
        builds.message = message
        builds.message_is_stale = False


def _as_a_message(summary: str) -> str:
    sentence = re.split(r"(?<=[.!?])\s", one_line(summary))[0].removesuffix(".")
    return one_line(sentence, LONGEST_SUBJECT)


def _note_rebuttals(item: Item, reply: BuilderReply) -> None:
    open_gaps = {finding.gap for finding in findings.having(item, "blocks")}
    if "quality" in item.rounds.last_reviews:
        open_gaps |= {f"check:{flag.name}" for flag in gates.unaccepted_flags(item)}
    for rebuttal in reply.rebuttals:
        for gap in open_gaps & {rebuttal.finding, f"finding:{rebuttal.finding}", f"check:{rebuttal.finding}"}:
            for same in findings.gaps_like(item, gap):
                item.rounds.rebuttals[same] = rebuttal.reason


def saved(item: Item, fact: facts.Saved) -> None:
    close_round(item)
    move(item, fact.change, BySeat(item.last_seat("builder")))
    if item.builds.owed != AMENDED:
        item.builds.owed = "the builder was interrupted; its files are kept"


def left_out(item: Item, fact: facts.LeftOut) -> None:
    item.builds.stashes += fact.stashes
    item.builds.left_out += fact.paths


def tidied(item: Item, fact: facts.Tidied) -> None:
    if item.candidate:
        close_round(item)
        move(item, fact.change, item.candidate.origin)
    if item.candidate:
        item.candidate.is_tidied = True
    else:
        item.builds.owed = "the owner's hooks and formatters undid all of the change"
        item.builds.failed += 1


def supplied(item: Item, fact: facts.Supplied) -> None:
    close_round(item)
    if fact.by == "owner" and fact.edited and item.run.lands:
        if item.builds.by_hand:
            before, _ = item.builds.by_hand
        else:
            before = item.head or fact.change.base
        item.builds.by_hand = (before, fact.change.head)
    edited = (*(item.supplied.edited if item.supplied else ()), *fact.edited)
    move(item, fact.change, FromCommit(fact.commit, edited, is_revert=fact.by == "undo"))
    item.builds.owed = None
    note_conflicts(item, fact.conflicts)
    if isinstance(item.hold, Taken):
        item.hold = None


def acted(item: Item, fact: facts.Acted) -> None:
    item.run.acts.append(fact)
    item.builds.replies.append(fact.reply)
    item.builds.owed = None
    if fact.change:
        item.candidate = Candidate(fact.change, BySeat(item.last_seat("builder")))


def checked(item: Item, fact: facts.Checked) -> None:
    candidate = item.candidate
    builds = item.builds
    if candidate is None or fact.head != item.head:
        return
    candidate.checks = Checks(fact.head, item.check_terms, fact.results, fact.sandbox, fact.environment, fact.wording)
    if isinstance(item.landing, Obstructed):
        item.landing = None
    size = candidate.change.added + candidate.change.removed
    limit = item.plan.max_lines
    if limit and size > limit and not item.rethinks.size_was_seen and not item.supplied:
        item.rethinks.due = f"The diff has {size} lines, and the item's limit is {limit}."
        item.rethinks.size_was_seen = True
    elif not failed_checks(item):
        builds.failed = 0
    elif builds.awaits_checks:
        builds.failed += 1
    builds.awaits_checks = False
    builds.last_failed_checks = frozenset(check.name for check in failed_checks(item))
    if builds.last_failed_checks:
        withdraw_questions_about_landing(item)
    held_out.refer_broken(item)


def withdraw_questions_about_landing(item: Item) -> None:
    """These questions tell the owner that the item has passed. They are asked again once that is true."""
    for inquiry in item.open_inquiries:
        inquiry.moot = inquiry.asked.about in (questions.LANDING, questions.WIDER)


def probed(item: Item, fact: facts.Probed) -> None:
    """A fix that leaves the defect in has had its round, although no gate is seated."""
    item.findings[fact.finding].probes.append(ProbeRun(fact, item.surroundings))
    if findings.still_failing(item):
        _open_round(item)


def _open_round(item: Item) -> None:
    if not item.rounds.is_open:
        item.rounds.count += 1
    item.rounds.is_open = True


def reviewed(item: Item, fact: facts.Reviewed) -> None:
    gate = fact.gate
    candidate = item.candidate
    rounds = item.rounds
    if isinstance(item.hold, Quarantined):
        return
    if candidate and candidate.change.id == fact.change.id:
        if gates.verdict(item, gate) and any(finding.gate == gate for finding in findings.having(item, "broken-probe")):
            candidate.probes_returned.add(gate)
        candidate.verdicts[gate] = Verdict(fact, item.review_terms, gates.flagged(item), item.last_seat(gate))
        _open_round(item)
    if gate == "contrarian":
        rounds.has_contrarian = True
    rounds.last_reviews[gate] = fact
    seat = item.last_seat(gate)
    rounds.reviews[gate, seat.model if seat else ""] += 1
    rounds.rebuttals = {gap: why for gap, why in rounds.rebuttals.items() if gates.raised_by(item, gap) != gate}
    _update_findings(item, fact)


def _update_findings(item: Item, fact: facts.Reviewed) -> None:
    own = [finding for finding in item.findings.values() if finding.gate == fact.gate]
    for finding in own:
        finding.current = False
    for withdrawal in fact.reply.withdraws:
        for finding in own:
            if withdrawal.finding in (finding.id, finding.gap):
                finding.withdrawn = withdrawal.reason
    for claim, cited in zip(fact.reply.findings, fact.cited, strict=True):
        earlier = next((finding for finding in own if not finding.current and _same(finding, claim)), None)
        if earlier:
            _raise_again(earlier, claim, cited, fact.change)
            continue
        seat = item.last_seat(fact.gate)
        finding = Finding(
            id=f"{fact.gate}-{len(own) + 1}",
            gate=fact.gate,
            claim=claim,
            raised_on=fact.change,
            cited=cited,
            late=item.rounds.blocked >= findings.LAST_ROUND - 1 and claim.path not in fact.last_fix,
            model=seat.model if seat else "",
        )
        own.append(finding)
        item.findings[finding.id] = finding


def _raise_again(finding: Finding, claim: Claim, cited: facts.Source | None, change: Change) -> None:
    """A probe that has blocked the item cannot be replaced while it still shows the defect."""
    still_failing = finding.proven and finding.probes and finding.probes[-1].probed.code == DEFECT_SHOWN
    if still_failing or not claim.probe:
        claim = claim.but(probe=finding.claim.probe)
    finding.claim = claim
    finding.cited = cited
    finding.current = True
    finding.withdrawn = None
    finding.raised_on = change


def _same(finding: Finding, claim: Claim) -> bool:
    earlier = finding.claim
    return (
        claim.repeats in (finding.id, finding.gap)
        or (claim.path, claim.title.casefold()) == (earlier.path, earlier.title.casefold())
        or (claim.probe is not None and claim.probe == earlier.probe)
    )


def remember_what_blocked(item: Item) -> None:
    for finding in findings.having(item, "blocks"):
        probed = findings.probe_result(item, finding)
        item.rounds.ever_blocked = True
        finding.has_blocked = True
        if not finding.blocked_change and item.change:
            finding.blocked_change = item.change.id
        if probed and probed.code == DEFECT_SHOWN:
            finding.proven = True
