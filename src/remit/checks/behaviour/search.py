"""The search for calls on which the two versions differ. It begins with those of the tests, and varies them."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from random import Random

from remit.checks.behaviour import comparing, shapes, steering, terms
from remit.checks.behaviour.inputs import Inputs
from remit.checks.behaviour.recording import Recording
from remit.checks.behaviour.replayer import LONGEST_REQUEST, LOST
from remit.checks.behaviour.scope import Pair
from remit.checks.behaviour.seeds import Seeds
from remit.checks.behaviour.terms import Term
from remit.checks.behaviour.varying import Varier
from remit.checks.behaviour.versions import Trial, Versions

RECORDED_FIRST = 150
MOST_KINDS = 8
MOST_NOTED = 160
GUESSES = 60
REPEATED_FIRST = 3
TRIES_TO_REACH_THE_CHANGE = 300
MOST_SLOW_CALLS = 4
TURN_SECONDS = 0.03

_A_FUNCTION = Term("function", "", (1,))


class Search:
    """The search for one function."""

    def __init__(self, versions: Versions, pair: Pair, recording: Recording, most_tries: int) -> None:
        self.versions = versions
        self.pair = pair
        self.most_tries = most_tries
        self.random = Random(pair.new.id)
        self.inputs = Inputs(versions.scope, pair, recording, self.random)
        self.recorded = recording.all_of(pair.new)
        self.waiting = self.random.sample(self.recorded, len(self.recorded))
        """The recorded calls that have not been tried."""
        self.compared = 0
        """The calls that the old code handled, and that reached the change."""
        self.covered: set[int] = set()
        """The lines that those calls ran, and those of any call that shows a difference."""
        self.troubles: Counter[str] = Counter()
        self.differing: dict[tuple[object, ...], Trial] = {}
        self.suspects: list[Trial] = []
        """The first calls that differed at all, including those where it looked like noise."""
        self.seeds = Seeds(versions, self.random)
        self._tried: set[str] = set()
        self._latest: Trial | None = None
        self._slow_calls = 0
        self._calls = self._candidates()

    def take_a_turn(self, seconds: float) -> bool:
        """Tries calls for that long. Returns whether any are left to try."""
        until = time.monotonic() + seconds
        for call, is_unsure, earlier in self._calls:
            self._try(call, is_unsure, earlier)
            if time.monotonic() > until:
                return True
        return False

    def _candidates(self) -> Iterator[tuple[Term, bool, Term | None]]:
        function = self.pair.new
        inputs = self.inputs
        varier = Varier(self.inputs)
        for _ in range(min(len(self.waiting), RECORDED_FIRST)):
            yield self._with_a_receiver(self.waiting.pop()), False, None
        for number in range(1 if function.kind == "value" else self.most_tries):
            is_beside_the_change = number > TRIES_TO_REACH_THE_CHANGE and not (self.compared or self.pair.is_changed)
            has_enough = number > self.most_tries / 8 and len(self.differing) >= MOST_KINDS
            if is_beside_the_change or has_enough or self._slow_calls > MOST_SLOW_CALLS + number / 300:
                return
            if self.waiting and (number % 4 == 0 or not self.seeds.reach_an_edit):
                yield self._with_a_receiver(self.waiting.pop()), False, None
            if number == GUESSES:
                yield from self._with_lost_keywords()
                for trial, line in self.seeds.at_the_edits():
                    yield from self._ties(trial, line)
            inputs.is_unsure = False
            if not self.seeds.kept or self.random.random() < (1 if number < GUESSES else 0.08):
                yield inputs.call(function), inputs.is_unsure, None
                continue
            yield from self._variations(varier)

    def _variations(self, varier: Varier) -> Iterator[tuple[Term, bool, Term]]:
        start, line = self.seeds.pick()
        chance = self.random.random()
        steered = joined = None
        if chance < 0.25:
            steered = steering.steered(start.call, start.comparisons, line, self.random)
        elif chance < 0.35:
            second = self.random.choice(self.seeds.kept)
            self.inputs.is_unsure |= second.is_unsure
            joined = varier.joined(start.call, second.call)
        call = steered or joined or start.call
        for _ in range(self.random.choice((0, 0, 1) if steered or joined else (1, 1, 1, 2, 2, 3))):
            call = varier.varied(call)
        yield call, start.is_unsure or self.inputs.is_unsure, start.call
        # To meet one condition may break an earlier one, which is then mended.
        tried = self._latest
        if tried and tried.call is steered and line in start.lines - tried.lines:
            yield from self._ties(tried, line)

    def _ties(self, trial: Trial, line: int) -> Iterator[tuple[Term, bool, Term]]:
        for call in steering.ties(trial.call, trial.comparisons, line, self.random):
            yield call, trial.is_unsure, trial.call

    def _with_lost_keywords(self) -> Iterator[tuple[Term, bool, None]]:
        """Yields calls that pass a parameter by a name that it has lost, as outside callers may still do."""
        old = self.pair.old
        new = self.pair.new
        names = {parameter.name for parameter in new.parameters}
        if new.is_private:
            return
        for parameter in old.parameters:
            if parameter.passing != "keyword" or parameter.name in names or parameter.name[0] == "_":
                continue
            for kept in self.seeds.kept[:5]:
                given = Term("keyword", parameter.name, (shapes.default_of(parameter),))
                yield kept.call.having(*kept.call.parts, given), kept.is_unsure, None

    def _with_a_receiver(self, call: Term) -> Term:
        if call.kind in terms.USES and call.parts[0] is None:
            return call.having(self.inputs.receiver(self.pair.new), *call.parts[1:])
        return call

    def _try(self, call: Term, is_unsure: bool, earlier: Term | None) -> None:
        key = terms.key(call)
        is_of_the_result = call.kind == "method" and not call.name
        breaks_the_types = is_unsure and self.inputs.is_typed and self.compared and not is_of_the_result
        if key in self._tried or len(key) > LONGEST_REQUEST or breaks_the_types:
            return
        self._tried.add(key)
        trial = self._latest = self.versions.trial(call, is_unsure)
        trial.earlier = earlier
        old = trial.old
        new = trial.new
        if old.endless or new.endless or LOST in (trial.old_answer, trial.new_answer):
            self._slow_calls += 1
        trouble = _why_not_comparable(trial)
        if trouble:
            self.troubles[f"{old.raised}: {trouble}" if old.raised else trouble] += 1
        elif self.pair.is_changed or trial.lines & self.versions.changed_lines:
            self.compared += 1
            self.covered |= trial.lines
        is_a_misuse = old.raised in comparing.WRONG_TYPE and not old.deliberate and call not in self.recorded
        if trial.mismatches and not is_a_misuse:
            self._note(trial)
            self.covered |= trial.lines
        self._suspect(trial)
        if self.pair.is_changed and self.compared <= REPEATED_FIRST and not (trouble or new.endless):
            # A counter may begin alike, and a function without parameters has only this one call.
            self._suspect(replace(self.versions.trial(call, is_unsure), earlier=call))
        if not (old.unbuilt or new.unbuilt or old.endless or new.endless):
            self.seeds.offer(trial)
        is_of_the_function = call.name in (self.pair.new.id, self.pair.new.last_name)
        is_third_call = is_of_the_result and terms.is_a(call.parts[0], "method")
        if terms.is_a(old.outcome, "function") and not is_third_call:
            # A name that holds a function, such as a lambda, is read only once.
            for _ in range(GUESSES if call.kind == "value" else 1):
                self._try_the_result(trial)
        elif terms.is_a(old.outcome, "object") and is_of_the_function and self.random.random() < 0.3:
            self._use_the_result(trial, old.outcome.name)

    def _suspect(self, trial: Trial) -> None:
        mismatches = trial.mismatches or trial.dismissed
        if mismatches and comparing.is_sound(trial.old) and not trial.new.endless and len(self.suspects) < MOST_NOTED:
            self.suspects.append(replace(trial, mismatches=mismatches))

    def _note(self, trial: Trial) -> None:
        kind = (*trial.kind, trial.lines & self.versions.changed_lines)
        known = self.differing.get(kind)
        is_better = known is not None and rank(trial) < rank(known)
        if is_better or (known is None and len(self.differing) < MOST_NOTED):
            self.differing[kind] = trial

    def _use_the_result(self, trial: Trial, class_name: str) -> None:
        """Calls a method of the object that was returned, since the difference may be in its private fields."""
        self.inputs.is_unsure = trial.is_unsure
        if use := self.inputs.use_of(trial.call, class_name):
            self._try(use, self.inputs.is_unsure, None)

    def _try_the_result(self, trial: Trial) -> None:
        """Calls the function that was returned, which is the only way to compare it."""
        given = self.random.choice((self.inputs.integer, self.inputs.text, partial(self.inputs.value, _A_FUNCTION)))
        arguments = (given() for _ in range(self.random.choice((0, 1, 1, 2))))
        self._try(Term("method", "", (trial.call, *arguments)), True, None)


def _why_not_comparable(trial: Trial) -> str | None:
    unbuilt = trial.old.unbuilt or trial.new.unbuilt
    if unbuilt:
        return unbuilt
    if trial.old.is_handled:
        return None
    return trial.old.message or "it does not end"


def rank(trial: Trial) -> tuple[bool, bool, bool, int]:
    """First come the inputs that the old code handled, and that are like those of the tests."""
    is_only_worded_otherwise = trial.mismatches[0].aspect == "message"
    return not comparing.is_sound(trial.old), is_only_worded_otherwise, trial.is_unsure, len(terms.key(trial.call))


def run(versions: Versions, pairs: list[Pair], recording: Recording, seconds: float, most_tries: int) -> list[Search]:
    """The functions take turns. Half of the time is enough if each changed one has differed by then."""
    until = time.monotonic() + seconds
    halfway = until - seconds / 2
    changed = max(1, sum(pair.is_changed for pair in pairs))
    searches: list[Search] = []
    queue: deque[Search | Pair] = deque(pairs)
    while queue and time.monotonic() < until:
        turn = queue.popleft()
        if isinstance(turn, Pair):
            turn = Search(versions, turn, recording, most_tries if turn.is_changed else most_tries // 2)
            searches.append(turn)
        if turn.take_a_turn(TURN_SECONDS * _weight(turn, len(queue) / changed)):
            queue.append(turn)
        differed = sum(1 for search in searches if search.pair.is_changed and search.differing)
        if time.monotonic() > halfway and differed == changed:
            break
    return searches


def _weight(search: Search, others_for_each_changed: float) -> float:
    """The time goes to where an edit is reached and no difference is known yet, and most of all to what changed."""
    if search.differing:
        return 1
    if search.pair.is_changed:
        return max(4, others_for_each_changed / 2) if search.compared else 1
    if search.seeds.reach_an_edit:
        return 3
    return 2 if search.waiting and search.compared else 0.5
