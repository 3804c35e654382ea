"""Between the intent to land and the landing, every command tells the same truth."""

import shlex

import pytest
from support.owner import LIGHT, decide, listed, words
from support.pauses import pause, wrapped_git
from support.world import FIXED

pytestmark = pytest.mark.usefixtures("short_story")

CONTROLS = [("take", "1.1"), ("tell", "1.1", "Mind the refunds.")]


def kill_while_landing(world, moved):
    """The receipt is written after the intent is recorded, and before the target moves."""
    base, hold = world.tip(), f"{pause(world, 'landing')}; exit 1"
    sealed = shlex.quote(str(world.folder / "sealed"))
    trunk = f'"$("$GIT" -C {shlex.quote(str(world.root))} rev-parse trunk)"'
    before = f'case "$*" in *" notes "*" add "*) {hold};; esac; exec "$GIT" "$@"'
    after = f"""
        case "$*" in *" notes "*" add "*) touch {sealed};; esac
        "$GIT" "$@"; code=$?
        if [ -e {sealed} ] && [ {trunk} != {base} ]; then {hold}; fi
        exit $code
    """
    with wrapped_git(world, after if moved else before):
        process = world.start_run(*LIGHT)
        world.reached("landing")
        process.kill()
        world.release("landing")
        world.finish(process)
    assert (world.tip() != base) == moved


@pytest.mark.parametrize("moved", [False, True], ids=["before the target moved", "after"])
def test_stop_after_a_kill_holds_or_says_that_it_came_too_late(world, moved):
    base = world.tip()
    kill_while_landing(world, moved)
    if world.remit("stop", "1.1").code == 0:
        assert (world.remit("resume", "--json").item["state"], world.tip()) == ("stopped", base)
        decide(world, "retry", "1.1")
    else:
        entry = listed(world)
        assert (entry["state"], entry["commit"]) == ("landed", world.tip())
    assert world.remit("resume").code == world.remit("verify", "HEAD").code == 0
    assert (world.tip("trunk^"), (world.root / "cart.py").read_text()) == (base, FIXED)


@pytest.mark.parametrize("command", CONTROLS, ids=["take", "tell"])
def test_after_a_kill_nothing_is_called_landed_while_the_target_has_not_moved(world, command):
    base = world.tip()
    kill_while_landing(world, moved=False)
    said = words(world.remit(*command))
    assert ("has landed" in said) == (world.tip() != base), said


def test_after_a_kill_an_item_that_reached_the_target_cannot_be_taken(world):
    kill_while_landing(world, moved=True)
    tip, done = world.tip(), world.remit("take", "1.1")
    assert (done.code, "landed" in done.err) == (2, True)
    assert (world.remit("resume", "--json").item["commit"], len(world.seats("builder"))) == (tip, 1)


def test_after_a_kill_words_for_an_item_that_reached_the_target_start_a_new_run(world):
    kill_while_landing(world, moved=True)
    tip, done = world.tip(), world.remit("tell", "1.1", "Round the total too.")
    assert (done.code, "run 2 follows it up" in words(done)) == (0, True)
    assert world.remit("show", "1.1", "--json").json["commit"] == tip


def fail_on_a_stale_lock(world):
    base, lock = world.tip(), world.root / ".git/refs/notes/remit.lock"
    lock.parent.mkdir(exist_ok=True)
    lock.touch()
    assert (world.run(*LIGHT).code, world.tip()) == (1, base)
    return lock


def test_a_stale_lock_on_the_receipts_is_named_and_the_way_out_works(world):
    lock = fail_on_a_stale_lock(world)
    entry = listed(world)
    assert (entry["state"], entry["commit"]) == ("parked", None)
    assert "refs/notes/remit.lock" in entry["why"]
    refused = world.remit("undo", "1.1")
    assert (refused.code, "not landed" in words(refused)) == (2, True)
    seats = len(world.seats())
    lock.unlink()
    _, command, *args = shlex.split(entry["next"][0])
    decide(world, command, *args)
    if command != "resume":
        # Without a terminal, a decision is only recorded.
        decide(world, "resume")
    assert (listed(world)["commit"], len(world.seats())) == (world.tip(), seats)
    assert world.remit("verify", "HEAD").code == 0


@pytest.mark.parametrize("command", CONTROLS, ids=["take", "tell"])
def test_an_item_that_a_stale_lock_kept_from_landing_is_still_the_owners_to_change(world, command):
    fail_on_a_stale_lock(world)
    done = world.remit(*command)
    assert (done.code, "has landed" in words(done)) == (0, False)
    assert listed(world)["commit"] is None
