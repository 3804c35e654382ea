"""Everything that is known about one item or run, for the owner to judge it by."""

from collections.abc import Iterator

from remit.app.examining import verify
from remit.app.project import Project
from remit.app.views import overview
from remit.app.views.full import ItemInFull, item_in_full
from remit.app.views.questions import QuestionView
from remit.app.views.runs import RunView
from remit.app.views.seats import LiveSeat, SeatView, live_seats, seat_view
from remit.rules import facts
from remit.rules.state import Item, Run, run_of
from remit.rules.values import Value

MOST_TOOL_CALLS = 200


class OwnersWords(Value):
    asked: str | None
    """None for words that answer no question."""
    said: str


class Span(Value):
    """A seat, check or probe, from its start to its end."""

    id: int
    task: str
    model: str | None
    since: float
    until: float | None = None
    running: bool = False
    failure: str | None = None
    seat: SeatView | None = None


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
    receipt: verify.VerifiedCommits | None
    decisions: tuple[OwnersWords, ...]
    spans: tuple[Span, ...]


Dossier = RunDossier | ItemDossier


def of(project: Project, id: str, *, with_items: bool = False) -> list[Dossier]:
    """The dossier of `id`. For a run, `with_items` adds those of its items."""
    scope = project.find(id)
    number = run_of(scope).number
    with project.journal.reading():
        # The marks come first. If a fact arrives in between, they are older than the evidence, and are refused.
        [run] = overview.marked_runs(project, [number])
        entries = list(project.ledger.entries(run=number))
        if isinstance(scope, Item):
            return [_item(project, scope, run, entries)]
        whole = RunDossier(
            **dict(run),
            live=live_seats(project, scope),
            decisions=tuple(_decisions(scope)),
            spans=_spans(project, scope, entries),
        )
        return [whole, *(_item(project, item, run, entries) for item in scope.leaves if with_items)]


def preview(project: Project, id: str, name: str) -> bytes | None:
    """An image that one of the item's checks made."""
    for check in project.item(id).checks or ():
        if name in check.images:
            return project.ledger.data(check.images[name])
    return None


def _item(project: Project, item: Item, run: RunView, entries: list[facts.Entry]) -> ItemDossier:
    full = item_in_full(project, item)
    seen = next((listed.seen for listed in run.items if listed.id == item.id), "")
    change = item.change
    return ItemDossier(
        **dict(full.but(seen=seen, diff=project.ledger.redactor.text(full.diff))),
        of_run=run,
        questions=tuple(question for question in run.questions if question.item in (item.id, None)),
        parts=item.parts,
        size=Size(files=len(change.counted_files), added=change.added, removed=change.removed) if change else None,
        receipt=_receipt(project, item),
        decisions=tuple(_decisions(item)),
        spans=_spans(project, item, entries),
    )


def _receipt(project: Project, item: Item) -> verify.VerifiedCommits | None:
    landed = item.landed
    if not landed or landed.receipt in ("by-hand", "refused") or not project.repo.commit_at(landed.commit):
        return None
    return verify.commits(project, landed.commit, ())


def _decisions(scope: Run | Item) -> Iterator[OwnersWords]:
    """What the owner has said since the request. A run's answers hold for each of its items."""
    for source in [scope] if isinstance(scope, Run) else [scope.run, scope]:
        for inquiry in source.inquiries:
            if inquiry.answer:
                yield OwnersWords(asked=inquiry.asked.question.text, said=inquiry.answer.text)
        for note in source.notes:
            yield OwnersWords(asked=None, said=note)


def _spans(project: Project, scope: Run | Item, entries: list[facts.Entry]) -> tuple[Span, ...]:
    spans: list[Span] = []
    open_at: dict[str, int] = {}
    for entry in entries:
        fact = entry.fact
        if not isinstance(fact, facts.Fact) or (fact.item or str(entry.run)) != scope.id:
            continue
        if isinstance(fact, facts.Started) and (fact.seat or fact.task.startswith(("check", "probe", "baseline"))):
            model = (fact.seat.model or fact.seat.agent) if fact.seat else None
            open_at[fact.task] = len(spans)
            spans.append(Span(id=entry.seq, task=fact.task, model=model, since=entry.at))
        if isinstance(fact, facts.SeatEnded) and (index := open_at.get(fact.task)) is not None:
            seat = seat_view(project, fact)
            seat = seat.but(tools=seat.tools[-MOST_TOOL_CALLS:])
            spans[index] = spans[index].but(until=entry.at, model=fact.model, seat=seat)
        if entry.job and (index := open_at.pop(entry.job.split("/")[1], None)) is not None:
            failure = fact.failure.text if isinstance(fact, facts.Failed) else None
            spans[index] = spans[index].but(until=spans[index].until or entry.at, failure=failure)
    running = {entry.seq for entry in scope.running.values()} if project.ledger.is_served() else set()
    return tuple(span.but(running=span.id in running and not span.until) for span in spans)
