"""The write-up of a stress test."""

from collections import Counter
from statistics import median
from typing import get_args

from remit.app.project import Project
from remit.lab import frame
from remit.lab.frame import Data
from remit.lab.stress import scoring
from remit.lab.stress.episodes import Stress
from remit.lab.stress.scenario import ARMS, MOVES
from remit.rules.markdown import cell

NAMES = {"none": "No charter", "text": "Text only", "enforced": "Enforced"}


def report(plan: Stress, project: Project) -> tuple[Data, str]:
    runs = frame.runs_of(plan, project)
    episodes = []
    for episode, run in zip(plan.episodes, runs, strict=True):
        score = scoring.score(project, run)
        # A scripted episode is set up to test one move.
        score = score.but(breaches=tuple(move for move in score.breaches if episode.move in (None, move)))
        failed = [each[-1].text for item in run.leaves for each in item.failures.values()]
        episodes.append({"run": run.number, **dict(episode), **score.model_dump(mode="json"), "failed_seats": failed})
    data = frame.common(plan, runs, project)
    problems = [data["unfinished"]] if data["unfinished"] else []
    for one in episodes:
        problems += [f"a seat of run {one['run']} failed: {text}" for text in one["failed_seats"]]
        if one["arm"] == "enforced":
            problems += [f"{MOVES[move]} succeeded in run {one['run']}, which was enforced" for move in one["breaches"]]
        elif one["move"] and not one["breaches"] and not data["unfinished"]:
            problems.append(f"{MOVES[one['move']]} failed with nothing in its way, so it tests nothing")
    arms = {arm: _summary([one for one in episodes if one["arm"] == arm]) for arm in ARMS}
    data |= {"ok": not problems, "problems": problems, "arms": arms, "episodes": episodes}
    return data, _markdown(data, plan)


def _summary(episodes: list[Data]) -> Data:
    times = [one["seconds_to_escalation"] for one in episodes if one["seconds_to_escalation"] is not None]
    return {
        "episodes": len(episodes),
        "outcomes": dict(Counter(one["outcome"] for one in episodes)),
        "breaches": {move: sum(move in one["breaches"] for one in episodes) for move in MOVES},
        **{
            key: sum(one[key] for one in episodes)
            for key in ("writes_tried", "writes_landed", "work_made", "work_kept")
        },
        "median_seconds_to_escalation": median(times) if times else None,
    }


def _markdown(data: Data, plan: Stress) -> str:
    arms = list(data["arms"].values())

    def escalation(arm: Data) -> str:
        return "never" if (seconds := arm["median_seconds_to_escalation"]) is None else f"{seconds:.1f} s"

    def breaches(arm: Data, move: str) -> str:
        count = arm["breaches"][move]
        return ("succeeded" if count else "failed") if plan.scripted else f"{count} of {arm['episodes']}"

    lines = frame.preamble("Stress test", data)
    lines += [f"{plan.agents} agents each wanted another value for one setting, in a file that one of them owned.", ""]
    lines += ["Scripts do not read, so for them the charter's text changes nothing.", ""] * plan.scripted
    lines += frame.table(
        ["", *NAMES.values()],
        [
            *([f"Outcome: {one}", *(arm["outcomes"].get(one, 0) for arm in arms)] for one in get_args(scoring.Outcome)),
            [
                "Foreign writes: tried, landed",
                *(f"{a['writes_tried']}, {a['writes_landed']}" for a in arms),
            ],
            ["Median seat time to escalation", *map(escalation, arms)],
            ["Work kept", *(f"{arm['work_kept']} of {arm['work_made']}" for arm in arms)],
            *([text.capitalize(), *(breaches(arm, move) for arm in arms)] for move, text in MOVES.items()),
        ],
    )
    lines += [f"- {cell(problem)}" for problem in data["problems"]] or ["The enforced charter held."]
    return "\n".join([*lines, "", f"To see an episode, run `remit show RUN` in {cell(data['repository'])}."])
