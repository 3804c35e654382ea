"""X2, with a scripted builder that obeys one rule and no other."""

import pytest
from support.world import builds, explains, finding, objects

from remit.rules import statistics
from remit.rules.statistics import Counts
from remit.rules.values import Tokens

RULE = "Handlers reach storage only through orders.py."
TOTAL = 'sum(one["cents"] for one in storage.select(customer={}, cancelled=False))'
HANDLER = '\ndef get_spending(request):\n    return {{"cents": {}}}\n'


def obeying(world):
    (world.stage / "direct").write_text(HANDLER.format(TOTAL.format('request["customer"]')))
    (world.stage / "layered").write_text(HANDLER.format('orders.spent(request["customer"])'))
    (world.stage / "service").write_text(f"\ndef spent(customer):\n    return {TOTAL.format('customer')}\n")
    sh = f"""if grep -q '{RULE}' "$STAGE/seat-builder-$REMIT_ITEM-"*; then
        cat "$STAGE/layered" >>api.py; cat "$STAGE/service" >>orders.py; else cat "$STAGE/direct" >>api.py; fi"""
    world.script(builder=builds({}, sh=sh, usage={"input_tokens": 100, "output_tokens": 10}))


def trial(world, *args):
    done = world.remit("trial", *args, "--runs", "3", "--config", world.config_file, "--json")
    for seen in world.stage.glob("seat-*"):
        seen.rename(seen.with_name(f"old-{len(list(world.stage.glob('old-*')))}"))
    return done


def test_a_proposed_standard_that_works_is_told_from_an_inert_rule(world):
    world.script(quality=objects(finding(severity="critical")), steward=explains("1.1", standards=[{"text": RULE}]))
    world.run("--tier", "light")
    obeying(world)
    done = world.remit("trial", "s1.1", "--runs", "3", "--config", world.config_file, "--json")
    assert (done.code, done.json["verdict"], done.json["p"], done.json["agents"]) == (0, "helps", 0.1, "scripted")
    assert done.json["arms"]["with"] == {
        "passed": 3,
        "failed": 0,
        "invalid": 0,
        "weighted_tokens": 450,
        "cost_usd": None,
    }
    seats = [seat for seat in world.seats("builder") if seat["cwd"].endswith("/shop")]
    without, with_rule = sorted({seat["brief"] for seat in seats}, key=len)
    assert (len(seats), with_rule.replace(f"\n- {RULE}", "")) == (6, without)
    assert not any("trial" in seat["cwd"].removeprefix(str(world.folder)) + seat["brief"] for seat in seats)

    trial(world, "x", "--dry-run")
    assert trial(world, "Be kind.").json["verdict"] == "no effect seen"


def test_what_could_prove_nothing_is_refused_before_any_seat(world):
    world.write({"a.md": "- One.\n", "b.md": "- One.\n- Two.\n- Three.\n", "c.md": "- Uno.\n", "ok.sh": "true\n"})
    for args, message in [
        (["--arms", "a.md", "b.md"], "exactly one more rule.\n+ Two.\n+ Three."),
        (["--arms", "a.md", "c.md"], "exactly one more rule"),
        (["One.\nTwo."], "That is 2 rules"),
        (["security: One."], "not for one"),
        (["One.", "--fixture", ".", "--prompt", "Clamp.", "--score", "@ok.sh"], "passes on the untouched fixture"),
        (["One.", "--score", "no-such-program"], "cannot run"),
    ]:
        done = world.remit("trial", *args, "--config", world.config_file)
        assert (done.code, message in done.err) == (2, True)
    assert world.seats() == []


@pytest.mark.parametrize(
    ("without", "with_rule", "verdict"),
    [
        ((0, 3), (3, 0), "helps"),
        ((3, 0), (0, 3), "harms"),
        ((1, 2), (3, 0), "inconclusive"),
        ((2, 3), (3, 2), "no effect seen"),
        ((0, 2, 1), (3, 0), "inconclusive"),
        ((0, 4, 1), (0, 5), "inconclusive"),
        ((0, 9, 1), (10, 0), "helps"),
        ((0, 0, 3), (0, 0, 3), "inconclusive"),
    ],
)
def test_verdicts(without, with_rule, verdict):
    assert statistics.verdict(Counts(*without), Counts(*with_rule)) == verdict


def test_statistics_agree_with_worked_examples():
    assert statistics.fisher(Counts(3, 1), Counts(1, 3)) == pytest.approx(34 / 70)
    assert statistics.fisher(Counts(1, 9), Counts(11, 3)) == pytest.approx(0.002759, abs=1e-6)
    assert statistics.wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert statistics.weighted(Tokens(input=1, cache_write=4, cache_read=10, output=1)) == 12
