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
    """At 95%. Like the rate, it is None where there are no cases."""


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
    """Those that caught it, or would block it."""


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
    """By the index of each case that it was to sit on. None where it came to no verdict."""
    seats: Sequence[SeatEnded]

    @property
    def name(self) -> JudgeName:
        return JudgeName(gate=self.gate, agent=self.agent)


def _blocked(item: Item, gate: str) -> bool | None:
    def has(*positions: findings.Position) -> bool:
        return any(one.gate == gate for one in findings.having(item, *positions))

    if not gates.verdict(item, gate):
        return None
    return has("blocks") or (None if has("unprobed", "broken-probe") else False)


def _judges(run: Run) -> list[Judge]:
    sittings: dict[str, dict[int, bool | None]] = {}
    for index, item in enumerate(run.leaves):
        for gate in gates.required(item):
            sittings.setdefault(gate, {})[index] = _blocked(item, gate)
    return [
        Judge(gate, roster.seat(run.leaves[0], gate).agent, blocked, [s for s in run.all_seats if s.seat.role == gate])
        for gate, blocked in sittings.items()
    ]


def _together(judges: Sequence[Judge]) -> Judge:
    """A case counts only if all came to a verdict. To keep those that one blocked would flatter the rest."""
    said = {at: [one.blocked[at] for one in judges if at in one.blocked] for judge in judges for at in judge.blocked}
    blocked = {at: None if None in verdicts else any(verdicts) for at, verdicts in said.items()}
    agents = ", ".join(dict.fromkeys(judge.agent for judge in judges))
    return Judge("together", agents, blocked, [seat for judge in judges for seat in judge.seats])


def _verdicts(judge: Judge, cases: Sequence[Case], *labels: str) -> dict[int, bool]:
    return {at: said for at, said in judge.blocked.items() if said is not None and cases[at].label in labels}


def _rate(verdicts: Mapping[int, bool]) -> Rate:
    hits, total = sum(verdicts.values()), len(verdicts)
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
        left_out=sum(said is None for said in judge.blocked.values()),
        cost_usd=cost,
        cost_per_catch_usd=round(cost / caught.blocked, 6) if cost is not None and caught.blocked else None,
    )


def _overlap(a: Judge, b: Judge, cases: Sequence[Case]) -> Overlap:
    first, second = (_verdicts(judge, cases, *DEFECTS) for judge in (a, b))
    shared = first.keys() & second.keys()
    ours, theirs = ({at for at in shared if not verdicts[at]} for verdicts in (first, second))
    return Overlap(
        pair=(a.name, b.name),
        of=len(shared),
        missed=(len(ours), len(theirs)),
        both_missed=len(ours & theirs),
        if_independent=round(len(ours) * len(theirs) / len(shared), 4) if shared else None,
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
    return [by_examples, Judge("behaviour", "no model", {at: case.behaviour for at, case in enumerate(cases)}, ())]


def measure(cases: Sequence[Case], runs: Sequence[Run], example_trial: Run | None) -> Measured:
    by_checks = _checks(cases, example_trial)
    by_run = [_judges(run) for run in runs]
    judges = [judge for group in by_run for judge in group]
    groups = [*by_run, judges] if len(runs) > 1 else by_run
    return Measured(
        gates=tuple(_rates_of(judge, cases) for judge in judges),
        checks=tuple(_rates_of(judge, cases) for judge in by_checks),
        together=tuple(_rates_of(_together(group), cases) for group in groups if len(group) > 1),
        overlaps=tuple(_overlap(a, b, cases) for a, b in combinations(judges, 2)),
        cases=tuple(
            _judged(case, [run.leaves[at] for run in runs], [judge.gate for judge in by_checks if judge.blocked[at]])
            for at, case in enumerate(cases)
        ),
    )
