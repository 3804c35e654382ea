"""Items, found by their words and their state."""

from remit.app.project import Project
from remit.charter import files
from remit.errors import Refusal
from remit.rules import search
from remit.rules.search import Listing
from remit.rules.stages import AT_REST
from remit.rules.values import Value
from remit.store import listings

STATES = (
    "waiting", "parked", "interrupted", "landing", "watching", "reviewing", "checking", "building", "planning",
    "queued", "stopped", "landed", "undone", "reviewed",
)  # fmt: skip
MOST_MATCHES = 50
MOST_WORDS = 20
_BEFORE = 40
_EXCERPT = 140


class Match(Value):
    id: str
    run: int
    title: str
    state: str
    commit: str | None
    started_at: float
    found_in: dict[str, str]
    """Excerpts, by where they stand. Words that are in the title need none."""


class Matches(Value):
    matches: tuple[Match, ...]
    """The newest first."""
    total: int


def find(project: Project, text: str, state: str | None, most: int | None = MOST_MATCHES) -> Matches:
    """An item matches if it holds every word, in any case."""
    words = search.folded(text.replace("\0", " ")).split()
    if len(words) > MOST_WORDS or len(text) > 1000:
        raise Refusal(f"A search takes {MOST_WORDS} words, of 1,000 characters in all.", "Give fewer.")
    if state and state not in STATES:
        raise Refusal(f"{state!r} is not a state.", files.suggest(state, STATES))
    _list_finished_runs(project)
    with project.journal.reading(), project.ledger.database.reading() as connection:
        unlisted = _unlisted(project, listings.unlisted(connection))
        stored, total = listings.matching(connection, words, state, {row.run for row in unlisted}, most)
    fresh = [row for row in unlisted if state in (None, row.state) and all(word in row.folded for word in words)]
    newest = sorted([*fresh, *stored], key=lambda row: (-row.run, row.place))[:most]
    return Matches(matches=tuple(_match(row, words) for row in newest), total=total + len(fresh))


def _list_finished_runs(project: Project) -> None:
    """A ledger of an earlier release has finished runs that are not in the index."""
    with project.ledger.database.reading() as connection:
        missing = set(listings.unlisted(connection)) - set(project.ledger.runs(unfinished=True))
    if missing:
        with project.journal.reading():
            for number in sorted(missing):
                project.journal.load(number)
        project.journal.close_finished_runs()


def _unlisted(project: Project, numbers: list[int]) -> list[Listing]:
    """Listings of the runs that the index lacks, and of the runs whose items they undo, as they stand now."""
    runs = {run.number: run for run in map(project.journal.load, numbers) if run}
    for run in list(runs.values()):
        while run.undoes:
            run = run.undoes.run
            runs[run.number] = run
    all_rows = []
    for run in runs.values():
        rows = search.listings(run, project.journal.schedule())
        under_way = [row for row in rows if row.state not in (*AT_REST, "undone")]
        if under_way and not project.journal.schedule().at_rest(run) and not project.ledger.is_followed(run.number):
            rows = [row._replace(state="interrupted") if row in under_way else row for row in rows]
        all_rows += rows
    return all_rows


def _match(row: Listing, words: list[str]) -> Match:
    found_in: dict[str, str] = {}
    lines = [line.partition("\t")[::2] for line in row.lines.split("\n")]
    for word in words:
        if word not in search.folded(row.title):
            label, text = next((line for line in lines if word in search.folded(line[1])), lines[0])
            found_in.setdefault(label, _excerpt(text, search.folded(text).find(word)))
    return Match(
        id=row.id,
        run=row.run,
        title=row.title,
        state=row.state,
        commit=row.commit,
        started_at=row.at,
        found_in=found_in,
    )


def _excerpt(text: str, place: int) -> str:
    start = max(0, place - _BEFORE)
    end = start + _EXCERPT
    before = "..." if start else ""
    after = "..." if end < len(text) else ""
    return f"{before}{text[start:end]}{after}"
