"""The old and the new code side by side, and one call put to both."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from remit.checks.behaviour import comparing, terms
from remit.checks.behaviour.comparing import Mismatch, Seen
from remit.checks.behaviour.recording import Recording
from remit.checks.behaviour.replayer import LINES_OF_A_FILE, Answer, Comparison, Replayer
from remit.checks.behaviour.scope import Scope, Side, statement_at
from remit.checks.behaviour.terms import Term, Value
from remit.checks.subject import Subject
from remit.toolchains.functions import Function
from remit.workspace.workspace import Workspace, workspace

CALL_SECONDS = 0.25
PATIENT_SECONDS = 2
"""How long a call may take before it is reported as endless."""


class CannotRun(Exception):
    pass


@dataclass
class Trial:
    call: Term
    is_unsure: bool
    """Nothing suggests the type of one of its values."""
    old_answer: Answer
    new_answer: Answer
    mismatches: list[Mismatch] = field(default_factory=list)
    earlier: Term | None = None
    """The call that this one was made from, or must follow to differ."""
    dismissed: list[Mismatch] = field(default_factory=list)
    """The mismatches that were left out because the old code answered a repeat of the call differently."""
    noise: list[Mismatch] = field(default_factory=list)
    """What differed between runs of the old code that began alike."""

    @cached_property
    def old(self) -> Seen:
        return Seen.of(self.old_answer)

    @cached_property
    def new(self) -> Seen:
        return self.old if self.new_answer.seen == self.old_answer.seen else Seen.of(self.new_answer)

    @cached_property
    def lines(self) -> frozenset[int]:
        """The lines that ran. Those of the old code are negative."""
        return self.new_answer.lines | {-line for line in self.old_answer.lines}

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """The comparisons that ran. Those of the old code are on negative lines."""
        return [
            *self.new_answer.comparisons,
            *(comparison._replace(line=-comparison.line) for comparison in self.old_answer.comparisons),
        ]

    @property
    def kind(self) -> tuple[object, ...]:
        """What a smaller example of the same difference must share."""
        return (
            self.mismatches[0].aspect,
            self.old.raised,
            self.new.raised,
            self.new.endless,
            comparing.is_sound(self.old),
        )


class Versions:
    def __init__(self, scope: Scope, old: Replayer, new: Replayer) -> None:
        self.scope = scope
        self.old = old
        self.new = new
        self.changed_lines = {line for pair in scope.changed for line in self.lines_of(pair.new, pair.new.lines)}
        self.changed_lines |= {-line for pair in scope.changed for line in self.lines_of(pair.old, pair.old.lines)}
        new_edits = self._edited(scope.new, [pair.new for pair in scope.changed])
        old_edits = self._edited(scope.old, [pair.old for pair in scope.changed])
        self.edited_lines = new_edits | {-line for line in old_edits}

    @property
    def seconds_left(self) -> float:
        return self.new.deadline - time.monotonic()

    def lines_of(self, function: Function, numbers: range | list[int]) -> set[int]:
        offset = self.scope.files.index(function.path) * LINES_OF_A_FILE
        return {offset + number for number in numbers}

    def _edited(self, side: Side, functions: list[Function]) -> set[int]:
        numbers: set[int] = set()
        for function in functions:
            edited = [line for line in side.edited_lines.get(function.path, ()) if line in function.lines]
            numbers |= self.lines_of(function, [*edited, *(statement_at(function, line) for line in edited)])
        return numbers

    def begin(self) -> dict[str, str]:
        """Starts both versions afresh. Returns the files that either cannot load, each with the reason."""
        for replayer in (self.old, self.new):
            replayer.begin()
        old_failures = self.old.loaded()
        new_failures = self.new.loaded()
        unloaded = {
            path: f"it does not load: {why}" for path, why in new_failures.items() if path in self.scope.new.sources
        }
        new_paths = {old: new for new, old in self.scope.old_paths.items()}
        for old_path, why in old_failures.items():
            path = new_paths.get(old_path, old_path)
            if path in self.scope.old.sources:
                unloaded.setdefault(path, f"the old code does not load: {why}")
        return unloaded

    def _ask_both(self, call: Term, seed: int, seconds: float) -> tuple[Answer, Answer]:
        self.old.ask(self._as_of_old(call), seed, seconds)
        self.new.ask(call, seed, seconds)
        return self.old.answer(seconds), self.new.answer(seconds)

    def ask_the_old(self, call: Term, seed: int) -> Seen:
        self.old.ask(self._as_of_old(call), seed, PATIENT_SECONDS)
        return Seen.of(self.old.answer(PATIENT_SECONDS))

    def trial(self, call: Term, is_unsure: bool, seconds: float = CALL_SECONDS, *, twice: bool = True) -> Trial:
        """Both draw the same random numbers. A second run draws others, and so shows what depends on them."""
        trial = Trial(call, is_unsure, *self._ask_both(call, 0, seconds))
        if trial.old_answer.seen == trial.new_answer.seen:
            return trial
        mismatches = comparing.between(trial.old, trial.new)
        if not self.changed_lines & (trial.new_answer.own_lines | {-line for line in trial.old_answer.own_lines}):
            # Then the object and the arguments differed before the call.
            mismatches = [
                mismatch
                for mismatch in mismatches
                if mismatch.aspect not in ("state", "arguments") or call.kind == "new"
            ]
        has_stored_fields = any(terms.is_a(value, "state") for _, value in terms.places(call))
        if is_unsure and comparing.is_for_a_wrong_type(trial.old, trial.new):
            mismatches = []
        if has_stored_fields and not trial.old.is_handled:
            mismatches = []
        if mismatches and twice and not trial.new.endless:
            steady = comparing.without_noise(mismatches, trial.old, Seen.of(self._ask_both(call, 1, seconds)[0]))
            trial.dismissed = [mismatch for mismatch in mismatches if mismatch not in steady]
            mismatches = steady
        trial.mismatches = mismatches
        return trial

    def _as_of_old(self, call: Term) -> Term:
        """Returns the call with the names that files, functions and parameters had before the change."""
        has_moves = self.scope.old_addresses or self.scope.old_paths or self.scope.old_keywords
        moved = self._moved(call) if has_moves else call
        assert isinstance(moved, Term)
        return moved

    def _moved(self, value: Value) -> Value:
        if not isinstance(value, Term):
            return value
        name = self.scope.old_addresses.get(value.name, value.name)
        if value.kind in terms.USES:
            renamed = (old for new, old in self.scope.old_addresses.items() if new.endswith(f".{name}"))
            name = next(renamed, name).rpartition(".")[2]
        elif value.kind in ("call", "new", "value", "named", "state"):
            path, colon, own = name.rpartition(":")
            name = self.scope.old_paths.get(path, path) + colon + own
        keywords = self.scope.old_keywords.get(value.name, {})
        parts = (
            part._replace(name=keywords.get(part.name, part.name)) if terms.is_a(part, "keyword") else part
            for part in value.parts
        )
        return Term(value.kind, name, tuple(map(self._moved, parts)))


@contextmanager
def side_by_side(subject: Subject, scope: Scope, recording: Recording, seconds: float) -> Iterator[Versions]:
    """Checks out and sets up both versions. The seconds count from when that is done."""
    spec = subject.runner.spec
    change = subject.change
    with subject.runner.turn, ExitStack() as held:
        old = held.enter_context(workspace(spec, change.base))
        new = held.enter_context(workspace(spec, change.head))
        _prepare(old, scope, scope.old, scope.old_paths)
        _prepare(new, scope, scope.new, {})
        deadline = time.monotonic() + seconds
        sources = (*scope.old.sources.values(), *scope.new.sources.values())
        private = {name for source in sources for name in source.private_fields}
        replayers = []
        for space, paths, changed in (
            (old, scope.old_paths, [pair.old for pair in scope.changed]),
            (new, {}, [pair.new for pair in scope.changed]),
        ):
            files = [paths.get(path, path) for path in scope.files]
            settings = {
                **recording.python,
                "files": files,
                "private_fields": sorted(private)[:300],
                "watched": _spans(scope, changed),
            }
            replayers.append(Replayer(space, scope.language, settings, deadline))
            held.callback(replayers[-1].end)
        yield Versions(scope, *replayers)


def _spans(scope: Scope, functions: list[Function]) -> list[tuple[int, int]]:
    """Returns, for each function, its first line and the line after its last."""
    offsets = {path: number * LINES_OF_A_FILE for number, path in enumerate(scope.files)}
    return [
        (offsets[function.path] + function.lines.start, offsets[function.path] + function.lines.stop)
        for function in functions[:200]
    ]


def _prepare(space: Workspace, scope: Scope, side: Side, paths: dict[str, str]) -> None:
    """The files are written before the setup runs, which could put a link in their place."""
    for path, text in side.texts.items():
        own_path = paths.get(path, path)
        marked = scope.language.for_replay(own_path, text)
        if marked != text:
            (space.checkout / own_path).write_text(marked, newline="")
    if failed := space.set_up():
        raise CannotRun(failed.why)
