"""Everything that is known about one item or run, for the owner to judge it by."""

from collections.abc import Iterator

from remit.app.examining import verify
from remit.app.project import Project
from remit.app.views import overview, timeline, versions
from remit.app.views.findings import FindingView, followed_to
from remit.app.views.full import ItemInFull, item_in_full
from remit.app.views.proof import Proof, proof
from remit.app.views.questions import QuestionView
from remit.app.views.runs import RunView
from remit.app.views.seats import LiveSeat, live_seats
from remit.app.views.timeline import Span
from remit.app.views.versions import Version, Wanted
from remit.rules import facts
from remit.rules.state import Item, Run, run_of
from remit.rules.values import Value


class OwnersWords(Value):
    asked: str | None
    """None for words that answer no question."""
    said: str
    taken_on_by: int | None = None
    """The run that words about a landed item have started."""


class Size(Value):
    files: int
    added: int
    removed: int


class RunDossier(RunView):
    live: tuple[LiveSeat, ...]
    decisions: tuple[OwnersWords, ...]
    spans: tuple[Span, ...]


class ItemDossier(ItemInFull):
    of_run: RunView
    questions: tuple[QuestionView, ...]
    parts: tuple[str, ...]
    size: Size | None
    proof: Proof
    versions: tuple[Version, ...]
    wanted: Wanted | None
    """The version that `diff` is of, unless that is the whole of the present one."""
    findings_in_diff: tuple[FindingView, ...]
    receipt: verify.VerifiedCommits | None
    decisions: tuple[OwnersWords, ...]
    spans: tuple[Span, ...]


Dossier = RunDossier | ItemDossier


def of(project: Project, id: str, *, with_items: bool = False, wanted: Wanted | None = None) -> list[Dossier]:
    """The dossier of `id`. For a run, `with_items` adds those of its items."""
    scope = project.find(id)
    number = run_of(scope).number
    with project.journal.reading():
        # The marks come first. If a fact arrives in between, they are older than the evidence, and are refused.
        [run] = overview.marked_runs(project, [number])
        entries = list(project.ledger.entries(run=number))
        if isinstance(scope, Item):
            return [_item(project, scope, run, entries, wanted)]
        whole = RunDossier(
            **dict(run),
            live=live_seats(project, scope),
            decisions=tuple(_decisions(scope)),
            spans=timeline.spans(project, scope, entries),
        )
        if not with_items:
            return [whole]
        return [whole, *(_item(project, item, run, entries) for item in scope.leaves)]


def preview(project: Project, id: str, name: str) -> bytes | None:
    """An image that one of the item's checks made."""
    for check in project.item(id).checks or ():
        if name in check.images:
            return project.ledger.data(check.images[name])
    return None


def _item(
    project: Project, item: Item, run: RunView, entries: list[facts.Entry], wanted: Wanted | None = None
) -> ItemDossier:
    full = item_in_full(project, item)
    seen = next((listed.seen for listed in run.items if listed.id == item.id), "")
    change = item.change
    all_versions = versions.versions(item, entries)
    diff = full.diff
    in_diff = full.findings
    if wanted:
        diff = versions.patch(project, all_versions, wanted)
        so_far = [version.change for version in all_versions[: wanted.number]]
        ids_so_far = {earlier.id for earlier in so_far}
        raised = [finding for finding in item.findings.values() if finding.raised_on.id in ids_so_far]
        in_diff = tuple(followed_to(project.repo, item, finding, so_far[-1]) for finding in raised)
    return ItemDossier(
        **dict(full.but(seen=seen, diff=project.ledger.redactor.text(diff))),
        of_run=run,
        questions=tuple(question for question in run.questions if question.item in (item.id, None)),
        parts=item.parts,
        size=Size(files=len(change.counted_files), added=change.added, removed=change.removed) if change else None,
        receipt=_receipt(project, item),
        decisions=tuple(_decisions(item)),
        spans=timeline.spans(project, item, entries),
        proof=proof(full),
        versions=all_versions,
        wanted=wanted,
        findings_in_diff=in_diff,
    )


def _receipt(project: Project, item: Item) -> verify.VerifiedCommits | None:
    landed = item.landed
    if not landed or landed.receipt in ("by-hand", "refused") or not project.repo.commit_at(landed.commit):
        return None
    return verify.commits(project, landed.commit, ())


def _decisions(scope: Run | Item) -> Iterator[OwnersWords]:
    """What the owner has said since the request. A run's answers hold for each of its items."""
    sources: list[Run | Item] = [scope] if isinstance(scope, Run) else [scope.run, scope]
    for source in sources:
        for inquiry in source.inquiries:
            if inquiry.answer:
                yield OwnersWords(asked=inquiry.asked.question.text, said=inquiry.answer.text)
        for note in source.notes:
            yield OwnersWords(asked=None, said=note)
    if isinstance(scope, Run):
        return
    for follow_up in scope.followed_up:
        if follow_up.words:
            yield OwnersWords(asked=None, said=follow_up.words, taken_on_by=follow_up.run)
