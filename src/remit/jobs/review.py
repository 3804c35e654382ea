"""One gate reviews one change."""

import re

from remit.charter import block, briefs, standards, texts
from remit.git import changes
from remit.git.repo import printable
from remit.jobs.context import Context
from remit.jobs.seat import asked, sit
from remit.rules import citations, paths
from remit.rules.facts import ItemFact, Reviewed, Source
from remit.rules.replies import GateReply


def review(context: Context) -> list[ItemFact]:
    item = context.item
    change = context.change
    gate = context.job.task
    space = context.seat_workspace(change.head)
    if not space.left and (earlier := item.rounds.last_reviews.get(gate)):
        space.show_objects([earlier.change.tree])
    space.set_up()
    images = {name: blob for check in item.checks or () for name, blob in check.images.items()}
    folder, inside = space.share("preview", writable=False)
    for name, blob in images.items():
        (folder / name).write_bytes(context.journal.ledger.data(blob))
    brief = briefs.for_gate(context.repo, item, gate, [str(inside / name) for name in images])
    reply = sit(context, space, brief, GateReply)

    def located(path: str) -> str:
        """The path as git names it, however the gate wrote it."""
        plain = paths.tidy(path.strip().removeprefix(f"{space.root}/"))
        forms = (plain, re.sub(r"(:\d+(-\d+)?)+$", "", plain), plain.removeprefix("b/"))
        return next((form for form in forms if form in change.files), plain)

    claims = []
    for claim in reply.findings:
        probe = (claim.probe or "").strip()
        claims.append(claim.but(path=located(claim.path), probe=probe or None))
    accepts = [accepted.but(path=located(accepted.path)) for accepted in reply.accepts]
    reply = reply.but(findings=tuple(claims), accepts=tuple(accepts))
    reviewed = Reviewed(
        item=item.id,
        gate=gate,
        change=change,
        reply=reply,
        cited=tuple(_source(context, claim.cites) if claim.cites else None for claim in claims),
        last_fix=_last_fix(context, gate),
    )
    return [reviewed, *asked(context, reply, about=f"gate:{gate}")]


def _source(context: Context, quotation: str) -> Source | None:
    """Whether the quotation is from the request or from the project's rules. None if it is from neither."""
    run = context.run
    plan = context.item.plan
    base = context.change.base
    inquiries = (*run.inquiries, *context.item.inquiries)
    answers = [inquiry.answer.text for inquiry in inquiries if inquiry.answer]
    asked_for = [run.started.request, *run.notes, *context.item.notes, *answers]
    if run.options.issue:
        asked_for += [run.options.issue.title, run.options.issue.text]
    if citations.quotes(quotation, [*asked_for, plan.title, plan.delivers, plan.notes, *plan.accept]):
        return "request"
    rules = [block.without(context.repo.read(base, path) or "") for path in texts.rule_files(context.repo, base)]
    rules.append(run.configured.standards)
    rules += [standard.text for standard in standards.parse(run.configured.standards, run.settings)]
    return "rules" if citations.quotes(quotation, rules) else None


def _last_fix(context: Context, gate: str) -> tuple[str, ...]:
    earlier = context.item.rounds.last_reviews.get(gate)
    change = context.change
    if earlier and earlier.change.id == change.id and context.item.rounds.is_open:
        return earlier.last_fix
    if earlier is None or not context.repo.has(earlier.change.head):
        return change.files
    return tuple(printable(edit.path) for edit in changes.edits(context.repo, earlier.change.head, change.head))
