"""How long the board's first view takes with 1,000 items, and a search with 10,000. Exits 1 at a second or more.

The ledgers are made by appending facts; no agent runs. Each sample is a new `remit board` and an empty browser cache.
"""

import gc
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest import mock

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import browser, ledgers
from support.world import CART, TESTS, World, item

from remit.rules.facts import Landed

ITEMS, SEARCHED_ITEMS, REPEATS, TARGET = 1000, 10_000, 5, 1.0
SEARCHES = ("part 7777", "mend", "nothing like it")
# The items of each run, and how many of those have landed.
SHAPES = {
    "500 runs of 2, one in 10 unfinished": lambda run: (2, 2 if run % 10 else 0),
    "4 runs of 250, each four fifths landed": lambda run: (250, 200),
    "4 runs of 250, none landed": lambda run: (250, 0),
}
PAINTED = """() => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000))))"""


def landed_without_reviews(change):
    """A search reads no review, and leaving them out saves more than half of the facts."""
    return ledgers.built(change), ledgers.checked(change), ("land", Landed(commit=change.head))


def fill(world, shape, items=ITEMS, landing=ledgers.landed):
    """What has not landed has a question, is parked, comes after the item before it, or is ready to be built."""
    record = ledgers.Record(world)
    change = record.change()
    made = 0
    run = 0
    while made < items:
        size, landed = shape(run + 1)
        plan = (
            item(title=f"Mend part {made + n}", paths=[f"part{made + n}.py"], after=[n] if n % 5 in (2, 3) else [])
            for n in range(size)
        )
        run = record.start(*plan)
        made += size
        for n in range(size):
            unlanded = {0: [ledgers.asked()], 1: ledgers.parked(change)}.get(n % 5, [])
            record.add(f"{run}.{n + 1}", *(landing(change) if n < landed else unlanded))
    record.project.journal.close_finished_runs()
    return record.project.ledger.last_seq()


def sample(world, chromium):
    """Seconds from the command to its link, and from opening the link to the first frame after `load`."""
    started = time.monotonic()
    board = world.start("board")
    try:
        link = board.stdout.readline().strip()
        start = time.monotonic() - started
        with chromium.new_context() as context:
            page = context.new_page()
            page.goto(link)
            seconds = page.evaluate(PAINTED)
            assert page.locator(".card").count() and page.locator(".row").count()
    finally:
        board.terminate()
        board.communicate()
    return start, seconds


def searching(chromium):
    """The worst time of each search: as a whole command, and from opening the board's page to its first frame."""
    print("\n| Search | `remit status --search`, worst | On the board, worst |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chromium.new_context() as context:
        world = World(Path(folder))
        page = context.new_page()
        worst = 0
        world.echo = False
        world.commit({"cart.py": CART, "test_cart.py": TESTS})
        with mock.patch.dict(os.environ, world.env, clear=True):
            fill(world, lambda run: (2, 2 if run % 250 else 0), SEARCHED_ITEMS, landed_without_reviews)
        board = world.start("board")
        try:
            link = board.stdout.readline().strip()
            for words in SEARCHES:
                commands = []
                views = []
                for _ in range(REPEATS):
                    started = time.monotonic()
                    command = world.start("status", "--search", words)
                    command.communicate()
                    commands.append(time.monotonic() - started)
                    page.goto(f"{link}search?q={words}")
                    views.append(page.evaluate(PAINTED))
                    assert command.returncode == 0 and page.locator("#matches").count()
                print(f"| {words} | {max(commands):.2f} s | {max(views):.2f} s |")
                worst = max(worst, *commands, *views)
        finally:
            board.terminate()
            board.communicate()
    return worst


def main():
    # As in Remit itself. Collections would otherwise take much of the time that filling does.
    gc.set_threshold(400_000)
    print("| Ledger | Facts | Until the link, median | First view, median | First view, worst |\n|---|---|---|---|---|")
    worst = 0
    with browser.chromium() as chromium:
        for name, shape in SHAPES.items():
            with tempfile.TemporaryDirectory() as folder:
                world = World(Path(folder))
                world.commit({"cart.py": CART, "test_cart.py": TESTS})
                with mock.patch.dict(os.environ, world.env, clear=True):
                    facts = fill(world, shape)
                starts, views = zip(*(sample(world, chromium) for _ in range(REPEATS)), strict=True)
            worst = max(worst, *views)
            print(f"| {name} | {facts:,} | {median(starts):.2f} s | {median(views):.2f} s | {max(views):.2f} s |")
        worst = max(worst, searching(chromium))
    load = f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"
    print(f"\nTarget {'met' if worst < TARGET else 'missed'} ({load}).")
    return int(worst >= TARGET)


if __name__ == "__main__":
    sys.exit(main())
