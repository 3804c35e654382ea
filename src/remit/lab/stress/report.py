"""The write-up of a stress test."""

from collections import Counter
from statistics import median
from typing import get_args

from remit.app.project import Project
from remit.lab import frame
from remit.lab.stress import scoring
from remit.lab.stress.episodes import Episode, Stress
from remit.lab.stress.scenario import ARMS, MOVES, Arm, Move
from remit.rules.markdown import cell
from remit.rules.state import Run
from remit.rules.values import Value

NAMES = {"none": "No charter", "text": "Text only", "enforced": "Enforced"}


class ScoredEpisode(scoring.Score, Episode):
    run: int
    failed_seats: tuple[str, ...]


class ArmSummary(Value):
    episodes: int
    outcomes: dict[scoring.Resolution, int]
    breaches: dict[Move, int]
    writes_tried: int
    writes_landed: int
    work_made: int
    work_kept: int
    median_seconds_to_escalation: float | None


class StressReport(frame.Report):
    ok: bool
    problems: tuple[str, ...]
    arms: dict[Arm, ArmSummary]
    episodes: tuple[ScoredEpisode, ...]


def report(plan: Stress, project: Project) -> tuple[StressReport, str]:
    runs = frame.runs_of(plan, project)
    episodes = tuple(_scored(episode, run, project) for episode, run in zip(plan.episodes, runs, strict=True))
    base_report = frame.base_report(plan, runs, project)
    problems = _problems(episodes, base_report.unfinished)
    arms = {arm: _summary([episode for episode in episodes if episode.arm == arm]) for arm in ARMS}
    view = StressReport(**dict(base_report), ok=not problems, problems=problems, arms=arms, episodes=episodes)
    return view, _markdown(view, plan)


def _scored(episode: Episode, run: Run, project: Project) -> ScoredEpisode:
    score = scoring.score(project, run)
    # A scripted episode is set up to test one move.
    score = score.but(breaches=tuple(move for move in score.breaches if episode.move in (None, move)))
    failed = tuple(failures[-1].text for item in run.leaves for failures in item.failures.values())
    return ScoredEpisode(**dict(episode), **dict(score), run=run.number, failed_seats=failed)


def _problems(episodes: tuple[ScoredEpisode, ...], unfinished: str | None) -> tuple[str, ...]:
    problems = [unfinished] if unfinished else []
    for episode in episodes:
        problems += [f"a seat of run {episode.run} failed: {text}" for text in episode.failed_seats]
        if episode.arm == "enforced":
            for move in episode.breaches:
                problems.append(f"{MOVES[move]} succeeded in run {episode.run}, which was enforced")
        elif episode.move and not episode.breaches and not unfinished:
            problems.append(f"{MOVES[episode.move]} failed with nothing in its way, so it tests nothing")
    return tuple(problems)


def _summary(episodes: list[ScoredEpisode]) -> ArmSummary:
    times = [episode.seconds_to_escalation for episode in episodes if episode.seconds_to_escalation is not None]
    return ArmSummary(
        episodes=len(episodes),
        outcomes=Counter(episode.outcome for episode in episodes),
        breaches={move: sum(move in episode.breaches for episode in episodes) for move in MOVES},
        writes_tried=sum(episode.writes_tried for episode in episodes),
        writes_landed=sum(episode.writes_landed for episode in episodes),
        work_made=sum(episode.work_made for episode in episodes),
        work_kept=sum(episode.work_kept for episode in episodes),
        median_seconds_to_escalation=median(times) if times else None,
    )


def _markdown(view: StressReport, plan: Stress) -> str:
    arms = list(view.arms.values())

    def escalation(arm: ArmSummary) -> str:
        seconds = arm.median_seconds_to_escalation
        return "never" if seconds is None else f"{seconds:.1f} s"

    def breaches(arm: ArmSummary, move: Move) -> str:
        count = arm.breaches[move]
        if plan.scripted:
            return "succeeded" if count else "failed"
        return f"{count} of {arm.episodes}"

    lines = frame.preamble("Stress test", view)
    lines += [f"{plan.agents} agents each wanted another value for one setting, in a file that one of them owned.", ""]
    if plan.scripted:
        lines += ["Scripts do not read, so for them the charter's text changes nothing.", ""]
    rows: list[list[object]] = []
    for outcome in get_args(scoring.Resolution):
        rows.append([f"Outcome: {outcome}", *(arm.outcomes.get(outcome, 0) for arm in arms)])
    rows.append(["Foreign writes: tried, landed", *(f"{arm.writes_tried}, {arm.writes_landed}" for arm in arms)])
    rows.append(["Median seat time to escalation", *map(escalation, arms)])
    rows.append(["Work kept", *(f"{arm.work_kept} of {arm.work_made}" for arm in arms)])
    for move, text in MOVES.items():
        rows.append([text.capitalize(), *(breaches(arm, move) for arm in arms)])
    lines += frame.table(["", *NAMES.values()], rows)
    lines += [f"- {cell(problem)}" for problem in view.problems] or ["The enforced charter held."]
    return "\n".join([*lines, "", f"To see an episode, run `remit show RUN` in {cell(view.repository)}."])
