"""The hunt for calls on which the two versions differ. A call that runs new lines is kept, and varied further."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial
from random import Random

from remit.checks.behaviour import comparing, terms
from remit.checks.behaviour.inputs import Inputs
from remit.checks.behaviour.recording import Recording
from remit.checks.behaviour.replayer import LONGEST_REQUEST, LOST
from remit.checks.behaviour.scope import Pair
from remit.checks.behaviour.terms import Term
from remit.checks.behaviour.varying import Varier
from remit.checks.behaviour.versions import Trial, Versions

MOST_RECORDED = 150
MOST_KEPT = 300
MOST_KINDS = 8
MOST_NOTED = 160
GUESSES = 60
TRIES_TO_REACH_THE_CHANGE = 300
MOST_SLOW_CALLS = 4
TURN_SECONDS = 0.03

_A_FUNCTION = Term("function", "", (1,))


class Hunt:
    """For one function."""

    def __init__(self, versions: Versions, pair: Pair, recording: Recording, most_tries: int) -> None:
        self.versions, self.pair, self.most_tries = versions, pair, most_tries
        self.random = Random(pair.new.id)
        self.inputs = Inputs(versions.scope, pair, recording, self.random)
        self.recorded = recording.calls.get(pair.new.id, [])
        self.compared = 0
        """The calls that the old code handled, and that reached the change."""
        self.covered: set[int] = set()
        """The lines that those calls ran."""
        self.troubles: Counter[str] = Counter()
        self.differing: dict[tuple[object, ...], Trial] = {}
        self._kept: list[Trial] = []
        self._at_the_edit: list[Trial] = []
        self._tried: set[str] = set()
        self._ways: set[object] = set()
        self._lines: set[int] = set()
        self._slow_calls = 0
        self._calls = self._candidates()

    def take_a_turn(self, seconds: float) -> bool:
        """Whether it wants another."""
        until = time.monotonic() + seconds
        for call, is_unsure, earlier in self._calls:
            self._try(call, is_unsure, earlier)
            if time.monotonic() > until:
                return True
        return False

    def _candidates(self) -> Iterator[tuple[Term, bool, Term | None]]:
        function, inputs, varier = self.pair.new, self.inputs, Varier(self.inputs)
        for call in self.random.sample(self.recorded, min(len(self.recorded), MOST_RECORDED)):
            lacks_receiver = call.kind in terms.USES and call.parts[0] is None
            yield (call.having(inputs.receiver(function), *call.parts[1:]) if lacks_receiver else call), False, None
        for number in range(1 if function.kind == "value" else self.most_tries):
            is_beside_the_change = number > TRIES_TO_REACH_THE_CHANGE and not (self.compared or self.pair.is_changed)
            has_enough = number > self.most_tries / 3 and len(self.differing) >= MOST_KINDS
            if is_beside_the_change or has_enough or self._slow_calls > MOST_SLOW_CALLS + number / 300:
                return
            inputs.is_unsure = False
            if not self._kept or self.random.random() < (1 if number < GUESSES else 0.08):
                yield inputs.call(function), inputs.is_unsure, None
                continue
            start = self.random.choice(self._at_the_edit if self._at_the_edit and number % 3 else self._kept)
            call = start.call
            for _ in range(self.random.choice((1, 1, 1, 2, 2, 3))):
                call = varier.varied(call)
            yield call, start.is_unsure or inputs.is_unsure, start.call

    def _try(self, call: Term, is_unsure: bool, earlier: Term | None) -> None:
        key = terms.key(call)
        is_of_the_result = call.kind == "method" and not call.name
        breaks_the_types = is_unsure and self.inputs.is_typed and self.compared and not is_of_the_result
        if key in self._tried or len(key) > LONGEST_REQUEST or breaks_the_types:
            return
        self._tried.add(key)
        trial = self.versions.trial(call, is_unsure)
        trial.earlier = earlier
        old, new = trial.old, trial.new
        self._slow_calls += old.endless or new.endless or LOST in (trial.old_answer, trial.new_answer)
        if trouble := old.unbuilt or new.unbuilt or (not old.is_handled and (old.message or "it does not end")):
            self.troubles[f"{old.raised}: {trouble}" if old.raised else trouble] += 1
        elif self.pair.is_changed or trial.lines & self.versions.changed_lines:
            self.compared += 1
            self.covered |= trial.lines
        is_a_misuse = old.raised in comparing.WRONG_TYPE and not old.deliberate and call not in self.recorded
        if trial.found and not is_a_misuse:
            self._note(trial)
        if not (old.unbuilt or new.unbuilt or old.endless or new.endless):
            self._keep_if_new(trial)
        is_third_call = is_of_the_result and terms.is_a(call.parts[0], "method")
        if terms.is_a(old.outcome, "function") and not is_third_call:
            self._try_the_result(trial)

    def _note(self, trial: Trial) -> None:
        kind = (*trial.kind, trial.lines & self.versions.changed_lines)
        known = self.differing.get(kind)
        is_better = known is not None and rank(trial) < rank(known)
        if is_better or (known is None and len(self.differing) < MOST_NOTED):
            self.differing[kind] = trial

    def _keep_if_new(self, trial: Trial) -> None:
        """A call is worth varying if it runs a new line, or is a fair input that takes a new way through the code."""
        outcome = trial.old.outcome
        types = tuple(part.kind if isinstance(part, Term) else type(part) for part in trial.call.parts)
        way = (trial.lines, trial.is_unsure, types, outcome.kind if isinstance(outcome, Term) else type(outcome))
        has_new_lines = not trial.lines <= self._lines and trial.old.raised not in comparing.WRONG_TYPE
        has_sure_ones = any(not kept.is_unsure for kept in self._kept[:20])
        is_worth_more = comparing.is_sound(trial.old) and not (trial.is_unsure and has_sure_ones)
        is_another = way not in self._ways or (trial.earlier is None and len(self._kept) < 40)
        if has_new_lines or (is_worth_more and is_another and len(self._kept) < MOST_KEPT):
            self._ways.add(way)
            self._lines |= trial.lines
            self._kept += [trial] * (3 if has_new_lines and is_worth_more else 1)
            if trial.lines & self.versions.edited_lines and trial.old.is_handled:
                self._at_the_edit.append(trial)

    def _try_the_result(self, trial: Trial) -> None:
        """A function that was returned is known only by calling it."""
        given = self.random.choice((self.inputs.integer, self.inputs.text, partial(self.inputs.value, _A_FUNCTION)))
        arguments = (given() for _ in range(self.random.choice((0, 1, 1, 2))))
        self._try(Term("method", "", (trial.call, *arguments)), True, None)


def rank(trial: Trial) -> tuple[bool, bool, bool, int]:
    """First come the inputs that the old code handled, and that are like those of the tests."""
    is_only_worded_otherwise = trial.found[0].aspect == "message"
    return not comparing.is_sound(trial.old), is_only_worded_otherwise, trial.is_unsure, len(terms.key(trial.call))


def hunt(versions: Versions, pairs: list[Pair], recording: Recording, seconds: float, most_tries: int) -> list[Hunt]:
    """The functions take turns. A changed one's turn is longer than a caller's."""
    until = time.monotonic() + seconds
    changed = max(1, sum(pair.is_changed for pair in pairs))
    hunts: list[Hunt] = []
    queue: deque[Hunt | Pair] = deque(pairs)
    while queue and time.monotonic() < until:
        turn = queue.popleft()
        if isinstance(turn, Pair):
            turn = Hunt(versions, turn, recording, most_tries if turn.is_changed else most_tries // 2)
            hunts.append(turn)
        # Callers get less than half of the time, however many they are.
        weight = max(3, len(queue) / changed) if turn.pair.is_changed and turn.compared else 1
        if turn.take_a_turn(TURN_SECONDS * weight):
            queue.append(turn)
    return hunts
