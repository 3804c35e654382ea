"""Memory, standards, and the retrospectives that the owner asked for."""

from pydantic import field_serializer

from remit.app.views.retros import ProposalView, RetroView
from remit.rules.figures import Figures
from remit.rules.values import Value


class NoteView(Value):
    role: str
    kind: str | None
    source: str
    text: str
    line: int
    file: str


class MemoryView(Value):
    folder: str
    unused: str | None
    """A tracked folder of notes that this clone does not read."""
    roles: dict[str, int]
    """How many notes each has."""
    notes: tuple[NoteView, ...]
    overfull: tuple[str, ...]


class StandardView(Value):
    line: str
    text: str
    roles: tuple[str, ...]
    runs: int
    cited: int


class Standards(Value):
    standards: tuple[StandardView, ...]
    proposals: tuple[ProposalView, ...]


class Retrospectives(Value):
    retros: tuple[RetroView, ...]
    figures: Figures
    proposals: tuple[ProposalView, ...]

    @field_serializer("retros")
    def _each_with_its_run(self, retros: tuple[RetroView, ...]) -> list[dict[str, object]]:
        return [{"run": retro.run, **retro.model_dump()} for retro in retros]
