"""The calls that are worth varying, and which of them to vary next."""

from collections import defaultdict
from random import Random

from remit.checks.behaviour import comparing, terms
from remit.checks.behaviour.replayer import Comparison
from remit.checks.behaviour.terms import Term
from remit.checks.behaviour.versions import Trial, Versions

MOST_KEPT = 300
MOST_SIMILAR = 40
"""How many calls are kept only for their variety, though they show nothing new."""


class Seeds:
    """Most tries go to the calls that ran an edit, or came nearest to one."""

    def __init__(self, versions: Versions, random: Random) -> None:
        self.versions = versions
        self.random = random
        self.kept: list[Trial] = []
        self._by_line: dict[int, list[Trial]] = defaultdict(list)
        self._by_outcome: dict[int, dict[object, list[Trial]]] = defaultdict(lambda: defaultdict(list))
        """The calls that ran each line, by how a condition on it came out."""
        self._diverging: list[Trial] = []
        """The calls in which the two versions took different ways, whether or not that showed in the end."""
        self._edits = sorted(versions.edited_lines)
        self._ways: set[object] = set()
        self._ways_at_an_edit = 0
        self._lines: set[int] = set()
        self._has_sure_ones = False

    @property
    def reach_an_edit(self) -> bool:
        return self._ways_at_an_edit > 0

    def offer(self, trial: Trial) -> None:
        """A call is kept if it runs a new line, or is a fair input that takes a new way through the code."""
        if trial.old.raised in comparing.WRONG_TYPE and not trial.old.deliberate:
            return
        is_fair = comparing.is_sound(trial.old) and not (trial.is_unsure and self._has_sure_ones)
        is_at_an_edit = trial.old.is_handled and not trial.lines.isdisjoint(self.versions.edited_lines)
        outcomes = [
            (comparison.line, self._outcome(comparison, trial))
            for comparison in trial.comparisons
            if trial.old.is_handled
        ]
        way = (trial.lines, trial.is_unsure, _types(trial), frozenset(outcomes) if is_at_an_edit else None)
        is_new = not trial.lines <= self._lines or any(key not in self._by_outcome[line] for line, key in outcomes)
        is_another = way not in self._ways or (trial.earlier is None and len(self.kept) < MOST_SIMILAR)
        has_room = (self._ways_at_an_edit if is_at_an_edit else len(self.kept)) < MOST_KEPT
        diverges = trial.old.is_handled and trial.old_answer.steps != trial.new_answer.steps
        if diverges and (is_fair or not self._diverging):
            self._keep_diverging(trial)
        if not (is_new or (is_fair and is_another and has_room)):
            return
        self._ways.add(way)
        if is_at_an_edit:
            self._ways_at_an_edit += 1
        self._lines |= trial.lines
        self._has_sure_ones |= not trial.is_unsure
        weight = 3 if is_new and is_fair else 1
        self.kept += [trial] * weight
        if trial.old.is_handled:
            for line in trial.lines & self.versions.changed_lines:
                self._by_line[line].append(trial)
        for line, key in outcomes:
            self._by_outcome[line][key].append(trial)

    def _keep_diverging(self, trial: Trial) -> None:
        if len(self._diverging) < MOST_SIMILAR:
            self._diverging.append(trial)
        elif self.random.random() < 0.1:
            self._diverging[self.random.randrange(MOST_SIMILAR // 2, MOST_SIMILAR)] = trial

    def _outcome(self, comparison: Comparison, trial: Trial) -> object:
        """At an edit, two numbers that are nearer to each other make another outcome."""
        _, site, order, left, right = comparison
        if (
            comparison.line in self.versions.edited_lines
            and isinstance(left, int | float)
            and isinstance(right, int | float)
        ):
            return site, order, trial.is_unsure, min(int(abs(left - right)).bit_length(), 8)
        return site, order, trial.is_unsure

    def at_the_edits(self) -> list[tuple[Trial, int]]:
        """The smallest calls that ran an edited line, each with that line."""
        reached = [(trial, line) for line in self._edits for trial in self._by_line.get(line, ())]
        return sorted(reached, key=lambda entry: _cost(entry[0]))[:MOST_SIMILAR]

    def pick(self) -> tuple[Trial, int]:
        """A call, and the line to steer it at: an edited one, or the last before it that any call has run."""
        random = self.random
        line = self._nearest(random.choice(self._edits)) if self._edits else 0
        chance = random.random()
        if chance < 0.25 and self._diverging:
            among = self._diverging
        elif chance < 0.5 and self._by_outcome[line]:
            among = random.choice(list(self._by_outcome[line].values()))
        elif chance < 0.8 and line:
            among = self._by_line[line]
        else:
            among = self.kept
        # In a small call, a variation is likelier to hit the part that matters.
        return min(random.choices(among, k=random.choice((1, 2))), key=_cost), line

    def _nearest(self, edited: int) -> int:
        """Returns the last line up to the edited one that a call has run, or 0 if none has entered its function."""
        line = edited
        while line in self.versions.changed_lines and line not in self._by_line:
            line += -1 if edited > 0 else 1
        return line if line in self._by_line else 0


def _cost(trial: Trial) -> tuple[bool, int]:
    return trial.is_unsure, len(terms.key(trial.call))


def _types(trial: Trial) -> tuple[object, ...]:
    values = (*trial.call.parts, trial.old.outcome)
    return tuple(value.kind if isinstance(value, Term) else type(value) for value in values)
