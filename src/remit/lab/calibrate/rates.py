"""From the record and the labels to rates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from remit.lab.calibrate.cases import Case
from remit.lab.frame import Data
from remit.rules import budget, findings, gates, roster
from remit.rules.facts import SeatEnded
from remit.rules.state import Item, Run
from remit.rules.statistics import wilson

DEFECTS = ("reversed-fix", "mutant")


@dataclass(frozen=True)
class Judge:
    """One gate on one agent, or several together."""

    gate: str
    agent: str
    blocked: Mapping[int, bool | None]
    """By the index of each case that it was to sit on. None where it came to no verdict."""
    seats: Sequence[SeatEnded]

    @property
    def name(self) -> Data:
        return {"gate": self.gate, "agent": self.agent}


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


def _rate(verdicts: Mapping[int, bool]) -> Data:
    hits, total = sum(verdicts.values()), len(verdicts)
    interval = [round(end, 4) for end in wilson(hits, total)] if total else None
    return {"blocked": hits, "of": total, "rate": hits / total if total else None, "interval": interval}


def _row(judge: Judge, cases: Sequence[Case]) -> Data:
    caught, cost = _rate(_verdicts(judge, cases, *DEFECTS)), budget.cost(judge.seats)
    return {
        **judge.name,
        "models": sorted({seat.model for seat in judge.seats}),
        "catches": caught,
        "by_defect": {label: _rate(_verdicts(judge, cases, label)) for label in DEFECTS},
        "false_blocks": _rate(_verdicts(judge, cases, "good")),
        "left_out": sum(said is None for said in judge.blocked.values()),
        "cost_usd": cost,
        "cost_per_catch_usd": round(cost / caught["blocked"], 6) if cost is not None and caught["blocked"] else None,
    }


def _overlap(a: Judge, b: Judge, cases: Sequence[Case]) -> Data:
    first, second = (_verdicts(judge, cases, *DEFECTS) for judge in (a, b))
    shared = first.keys() & second.keys()
    ours, theirs = ({at for at in shared if not verdicts[at]} for verdicts in (first, second))
    return {
        "pair": [a.name, b.name],
        "of": len(shared),
        "missed": [len(ours), len(theirs)],
        "both_missed": len(ours & theirs),
        "if_independent": round(len(ours) * len(theirs) / len(shared), 4) if shared else None,
    }


def _case(case: Case, items: Sequence[Item]) -> Data:
    blocks = [
        {
            "item": item.id,
            "gate": one.gate,
            "model": one.model,
            "path": one.claim.path,
            "title": one.claim.title,
            "why": findings.standing(item, one).why,
        }
        for item in items
        for one in findings.having(item, "blocks")
    ]
    return {**case.model_dump(exclude={"change"}), "items": [item.id for item in items], "blocks": blocks}


def measure(cases: Sequence[Case], runs: Sequence[Run]) -> Data:
    by_run = [_judges(run) for run in runs]
    judges = [judge for some in by_run for judge in some]
    groups = [some for some in (*by_run, *[judges] * (len(runs) > 1)) if len(some) > 1]
    return {
        "gates": [_row(judge, cases) for judge in judges],
        "together": [_row(_together(some), cases) for some in groups],
        "overlaps": [_overlap(a, b, cases) for a, b in combinations(judges, 2)],
        "cases": [_case(case, [run.leaves[at] for run in runs]) for at, case in enumerate(cases)],
    }
