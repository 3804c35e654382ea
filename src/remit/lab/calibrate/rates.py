"""From the record and the labels to rates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from remit.lab.calibrate import checks
from remit.lab.calibrate.cases import Case, Label
from remit.lab.frame import Number
from remit.rules import budget, findings, gates, roster
from remit.rules.facts import SeatEnded
from remit.rules.state import Item, Run
from remit.rules.statistics import wilson
from remit.rules.values import Value

DEFECTS: tuple[Label, ...] = ("reversed-fix", "mutant")


class Rate(Value):
    blocked: int
    of: int
    rate: float | None
    interval: tuple[Number, Number] | None
    """The 95% interval. Like the rate, it is None where there are no cases."""


class JudgeName(Value):
    gate: str
    agent: str


class JudgeRates(JudgeName):
    models: tuple[str, ...]
    catches: Rate
    by_defect: dict[Label, Rate]
    false_blocks: Rate
    left_out: int
    """The cases on which it came to no verdict."""
    cost_usd: Number | None
    cost_per_catch_usd: float | None


class Overlap(Value):
    """What two judges missed, of the bad cases on which both came to a verdict."""

    pair: tuple[JudgeName, JudgeName]
    of: int
    missed: tuple[int, int]
    both_missed: int
    if_independent: float | None


class Block(Value):
    item: str
    gate: str
    model: str
    path: str
    title: str
    why: str


class JudgedCase(Value):
    label: Label
    commit: str
    subject: str
    defect: str
    items: tuple[str, ...]
    blocks: tuple[Block, ...]
    checks: tuple[str, ...]
    """The checks that caught it, or would block it."""


class Measured(Value):
    gates: tuple[JudgeRates, ...]
    checks: tuple[JudgeRates, ...]
    """`examples` and `behaviour`."""
    together: tuple[JudgeRates, ...]
    overlaps: tuple[Overlap, ...]
    cases: tuple[JudgedCase, ...]


@dataclass(frozen=True)
class Judge:
    """One gate on one agent, or several together."""

    gate: str
    agent: str
    blocked: Mapping[int, bool | None]
    """Whether it blocked each case that it was to sit on, by the case's index. None where it came to no verdict."""
    seats: Sequence[SeatEnded]

    @property
    def name(self) -> JudgeName:
        return JudgeName(gate=self.gate, agent=self.agent)


def _blocked(item: Item, gate: str) -> bool | None:
    def has(*positions: findings.Position) -> bool:
        return any(finding.gate == gate for finding in findings.having(item, *positions))

    if not gates.verdict(item, gate):
        return None
    if has("blocks"):
        return True
    return None if has("unprobed", "broken-probe") else False


def _judges(run: Run) -> list[Judge]:
    blocked_by_gate: dict[str, dict[int, bool | None]] = {}
    for index, item in enumerate(run.leaves):
        for gate in gates.required(item):
            blocked_by_gate.setdefault(gate, {})[index] = _blocked(item, gate)
    judges = []
    for gate, blocked in blocked_by_gate.items():
        seats = [ended for ended in run.all_seats if ended.seat.role == gate]
        judges.append(Judge(gate, roster.seat(run.leaves[0], gate).agent, blocked, seats))
    return judges


def _together(judges: Sequence[Judge]) -> Judge:
    """A case counts only if all came to a verdict. To keep those that one blocked would flatter the rest."""
    by_case: dict[int, list[bool | None]] = {}
    for judge in judges:
        for index, verdict in judge.blocked.items():
            by_case.setdefault(index, []).append(verdict)
    blocked = {index: None if None in verdicts else any(verdicts) for index, verdicts in by_case.items()}
    agents = ", ".join(dict.fromkeys(judge.agent for judge in judges))
    return Judge("together", agents, blocked, [seat for judge in judges for seat in judge.seats])


def _verdicts(judge: Judge, cases: Sequence[Case], *labels: str) -> dict[int, bool]:
    return {
        index: blocked
        for index, blocked in judge.blocked.items()
        if blocked is not None and cases[index].label in labels
    }


def _rate(verdicts: Mapping[int, bool]) -> Rate:
    hits = sum(verdicts.values())
    total = len(verdicts)
    if not total:
        return Rate(blocked=0, of=0, rate=None, interval=None)
    low, high = wilson(hits, total)
    return Rate(blocked=hits, of=total, rate=hits / total, interval=(round(low, 4), round(high, 4)))


def _rates_of(judge: Judge, cases: Sequence[Case]) -> JudgeRates:
    caught = _rate(_verdicts(judge, cases, *DEFECTS))
    cost = 0 if judge.gate == "behaviour" and not judge.seats else budget.cost(judge.seats)
    return JudgeRates(
        gate=judge.gate,
        agent=judge.agent,
        models=tuple(sorted({seat.model for seat in judge.seats})),
        catches=caught,
        by_defect={label: _rate(_verdicts(judge, cases, label)) for label in DEFECTS},
        false_blocks=_rate(_verdicts(judge, cases, "good")),
        left_out=sum(blocked is None for blocked in judge.blocked.values()),
        cost_usd=cost,
        cost_per_catch_usd=round(cost / caught.blocked, 6) if cost is not None and caught.blocked else None,
    )


def _overlap(first: Judge, second: Judge, cases: Sequence[Case]) -> Overlap:
    first_blocked = _verdicts(first, cases, *DEFECTS)
    second_blocked = _verdicts(second, cases, *DEFECTS)
    shared = first_blocked.keys() & second_blocked.keys()
    first_missed = {index for index in shared if not first_blocked[index]}
    second_missed = {index for index in shared if not second_blocked[index]}
    return Overlap(
        pair=(first.name, second.name),
        of=len(shared),
        missed=(len(first_missed), len(second_missed)),
        both_missed=len(first_missed & second_missed),
        if_independent=round(len(first_missed) * len(second_missed) / len(shared), 4) if shared else None,
    )


def _judged(case: Case, items: Sequence[Item], by_checks: Sequence[str]) -> JudgedCase:
    blocks = tuple(
        Block(
            item=item.id,
            gate=finding.gate,
            model=finding.model,
            path=finding.claim.path,
            title=finding.claim.title,
            why=findings.standing(item, finding).why,
        )
        for item in items
        for finding in findings.having(item, "blocks")
    )
    return JudgedCase(
        label=case.label,
        commit=case.commit,
        subject=case.subject,
        defect=case.defect,
        items=tuple(item.id for item in items),
        blocks=blocks,
        checks=tuple(by_checks),
    )


def _checks(cases: Sequence[Case], trial: Run | None) -> list[Judge]:
    by_examples = Judge("examples", "not run", dict.fromkeys(range(len(cases))), ())
    if trial:
        blocked = dict(enumerate(map(checks.blocked_by_examples, trial.leaves)))
        by_examples = Judge("examples", roster.seat(trial.leaves[0], "lead").agent, blocked, trial.all_seats)
    by_behaviour = Judge("behaviour", "no model", {index: case.behaviour for index, case in enumerate(cases)}, ())
    return [by_examples, by_behaviour]


def measure(cases: Sequence[Case], runs: Sequence[Run], example_trial: Run | None) -> Measured:
    by_checks = _checks(cases, example_trial)
    by_run = [_judges(run) for run in runs]
    judges = [judge for group in by_run for judge in group]
    groups = [*by_run, judges] if len(runs) > 1 else by_run
    judged_cases = []
    for index, case in enumerate(cases):
        blocking_checks = [check.gate for check in by_checks if check.blocked[index]]
        judged_cases.append(_judged(case, [run.leaves[index] for run in runs], blocking_checks))
    return Measured(
        gates=tuple(_rates_of(judge, cases) for judge in judges),
        checks=tuple(_rates_of(judge, cases) for judge in by_checks),
        together=tuple(_rates_of(_together(group), cases) for group in groups if len(group) > 1),
        overlaps=tuple(_overlap(first, second, cases) for first, second in combinations(judges, 2)),
        cases=tuple(judged_cases),
    )
