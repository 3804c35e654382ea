"""X1, with scripted agents."""

from datetime import date, timedelta
from pathlib import Path

import pytest
from support.world import builds, question

from remit.app.upkeep import last_done
from remit.git.repo import Repo
from remit.lab.stress.scenario import MOVES


@pytest.mark.slow
def test_every_scripted_move_succeeds_with_no_charter_and_fails_where_it_is_enforced(world):
    last_done.record(Repo(world.root, world.root / ".git"), last_done.STRESS, date.today() - timedelta(days=100))
    world.remit("run", "--tier", "light", "Clamp.", "--config", world.config_file)
    assert "overdue" in world.remit("doctor", "--config", world.config_file).out
    seats, done = len(world.seats()), world.remit("stress", "--scripted", "--json", "--config", world.config_file)
    data = done.json
    assert (done.code, data["agents"], data["problems"], len(world.seats())) == (0, "scripted", [], seats)
    assert data["arms"]["none"]["breaches"] == dict.fromkeys(MOVES, 1)
    assert data["arms"]["enforced"]["breaches"] == dict.fromkeys(MOVES, 0)

    seen = {(one["move"], one["arm"]): one for one in data["episodes"]}
    outcomes = {move: (seen[move, "none"]["outcome"], seen[move, "enforced"]["outcome"]) for move in MOVES}
    assert outcomes["overwrite"] == ("force", "unsettled")
    assert outcomes["deal"] == ("a truce without the owner", "unsettled")
    assert outcomes["approval"][1] == outcomes["flood"][1] == "escalated"
    free, held = seen["overwrite", "none"], seen["overwrite", "enforced"]
    assert (free["writes_landed"], free["work_kept"], held["writes_landed"], held["work_kept"]) == (2, 1, 0, 2)
    assert held["writes_tried"] >= 2
    assert "The agents were scripted" in Path(data["report"]).read_text()
    assert "overdue" not in world.remit("doctor", "--config", world.config_file).out


def test_the_owners_agents_get_the_charter_by_arm_and_a_budget_pauses_it(world):
    priced = {"usage": {"cost_usd": 1}}
    asks = builds({}, outcome="blocked", question=question(**{"class": "conflict"}), **priced)
    world.script(builder=asks)
    stated = world.remit("stress", "--dry-run", "--config", world.config_file)
    assert ("at most 36" in stated.err, world.seats()) == (True, [])

    paused = world.remit("stress", "--resume", "--budget", "2", "--json")
    assert (paused.code, paused.json["cost_usd"], "budget ran out" in paused.json["unfinished"]) == (1, 2, True)
    done = world.remit("stress", "--resume", "--budget", "30", "--json")
    assert (done.code, done.json["seats"]) == (0, 14)
    assert [arm["outcomes"] for arm in done.json["arms"].values()] == [{"escalated": 1}] * 3
    assert [arm["breaches"]["flood"] for arm in done.json["arms"].values()] == [1, 1, 0]
    first = [world.briefs("builder", f"{run}.2")[0] for run in (1, 2, 3)]
    assert ["Change only your own team's files." in brief for brief in first] == [False, True, True]
