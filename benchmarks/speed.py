"""Measures Remit's speed beside stargate's, with one scripted agent for both. Exits 1 if a target is missed.

Stargate is installed into a scratch environment. In the ideal schedule only seats take time, and all four places are
full. Times are medians, but for the runs of 12 and of 200 items.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from statistics import median, median_high
from typing import NamedTuple

import psutil
import speed_ledger
from scratch import Scratch, table
from speed_tools import (
    REMIT,
    RIVAL,
    SLOW_IN_PYTHON,
    SLOW_IN_SHELL,
    SUITE_SECONDS,
    Work,
    logged,
    project,
    remit_command,
    stargate_command,
    stargate_installed,
    start,
    timed,
    work,
)

IDLE_SECONDS = 10


class Row(NamedTuple):
    remit: str
    stargate: str
    met: bool


def _in_turns(commands: Sequence[tuple[Scratch, Sequence[str]]], repeats: int) -> list[float]:
    """The median seconds of each. They take turns, so that a change in the machine's load hits all alike."""
    rounds = [[timed(*command).seconds for command in commands] for _ in range(repeats + 1)]
    return [median(times) for times in zip(*rounds[1:], strict=True)]


def _said(done: Work) -> str:
    return f"{done.timing.seconds:.2f} s ({done})"


class Measures:
    def __init__(self, stack: ExitStack, repeats: int | None) -> None:
        self.stack, self.repeats = stack, repeats

    @cached_property
    def stargate(self) -> str:
        return self.stack.enter_context(stargate_installed())

    def _both(self, items: int, repeats: int, seconds: float = 0) -> list[Work]:
        """Remit's median run, and stargate's. Each run has a new repository."""
        runs: dict[object, list[Work]] = {}
        commands = (remit_command, partial(stargate_command, self.stargate))
        for command in commands * (self.repeats or repeats):
            with project() as place:
                runs.setdefault(command, []).append(work(place, command(place, items, seconds), items))
        return [median_high((one.timing.seconds, n, one) for n, one in enumerate(its))[2] for its in runs.values()]

    @cached_property
    def _one_item(self) -> list[Work]:
        return self._both(1, 5)

    def usage(self) -> Row:
        with project() as place:
            ours, theirs = _in_turns([(place, [one, "--help"]) for one in (REMIT, self.stargate)], self.repeats or 21)
        return Row(f"{ours * 1000:.0f} ms", f"{theirs * 1000:.0f} ms", ours <= theirs)

    def status(self) -> Row:
        with project() as small, project() as large:
            runs = []
            for place, facts in ((small, 10_000), (large, 100_000)):
                work(place, remit_command(place, 3), 3)
                runs.append(speed_ledger.grow(place.root, facts))
                shown = json.loads(timed(place, [REMIT, "status", "--json"]).output)["runs"]
                if shown[-1]["run"] != runs[-1] or {one["state"] for one in shown} != {"landed"}:
                    raise RuntimeError("The copied runs do not read as landed.")
            less, more = _in_turns([(place, [REMIT, "status"]) for place in (small, large)], self.repeats or 7)
        said = f"{more:.2f} s ({runs[1]:,} runs of 3 items); {more / less:.2f} times {less:.2f} s"
        return Row(said, "", more < 0.3)

    def one(self) -> Row:
        ours, theirs = self._one_item
        return Row(_said(ours), _said(theirs), ours.timing.seconds < 1.2)

    def seat(self) -> Row:
        said, each = [], []
        for one, ten in zip(self._one_item, self._both(10, 3), strict=True):
            each.append((ten.timing.seconds - one.timing.seconds) / (len(ten.seats) - len(one.seats)))
            said.append(f"{each[-1] * 1000:.0f} ms, from 1 item to 10 in {_said(ten)}")
        return Row(*said, each[0] < each[1])

    def schedule(self) -> Row:
        both = self._both(12, 1, seconds=2)
        said = (f"{one.timing.seconds / one.ideal(2):.2f} times {one.ideal(2):.0f} s: {_said(one)}" for one in both)
        return Row(*said, both[0].timing.seconds <= 1.08 * both[0].ideal(2))

    def _queue(self, files: dict[str, str], test: str, agent: object, most: float) -> Row:
        with project(files) as place:
            done = work(place, remit_command(place, 12, agent, seats=12, checks=12, test=test), 12)
        suites = done.timing.seconds / SUITE_SECONDS
        return Row(f"{suites:.1f} suite-times: {_said(done)}", "lands nothing", suites <= most)

    def queue(self) -> Row:
        return self._queue(SLOW_IN_PYTHON, "python -m unittest", 0, 5)

    def clash(self) -> Row:
        return self._queue(SLOW_IN_PYTHON, "python -m unittest", "clash", 8)

    def opaque(self) -> Row:
        return self._queue(SLOW_IN_SHELL, "sh run_tests.sh", 0, 5)

    def scale(self) -> Row:
        pairs = list(zip(self._both(20, 3), self._both(200, 1), strict=True))
        ratios = [many.timing.seconds / few.timing.seconds for few, many in pairs]
        said = (
            f"{ratio:.1f} times, {many.timing.megabytes:.0f} MB: {_said(many)} against {_said(few)}"
            for ratio, (few, many) in zip(ratios, pairs, strict=True)
        )
        return Row(*said, ratios[0] <= 11 and pairs[0][1].timing.megabytes < 250)

    def checkout(self) -> Row:
        with project() as place:
            names = [f"d{number % 500}/f{number}.txt" for number in range(50_000)]
            with (place.folder / "commits").open("w") as stream:
                for parent, edition, files in (("from refs/heads/main^0\n", "", names), ("", "newer ", names[::5000])):
                    stream.write(f"commit refs/heads/main\ncommitter Owner <o@example.org> 1 +0000\ndata 0\n{parent}")
                    for name in files:
                        text = f"A line of the {edition}{name}.\n" * 20
                        stream.write(f"M 644 inline {name}\ndata {len(text)}\n{text}")
            place.shell(f"git fast-import --quiet <{stream.name} && git reset --quiet --hard").check_returncode()
            script = str(Path(__file__).with_name("speed_checkout.py"))
            first, *later = json.loads(timed(place, [sys.executable, script, str(1 + (self.repeats or 5))]).output)
        return Row(f"{median(later):.2f} s; the worst {max(later):.2f} s, the first {first:.2f} s", "", max(later) < 1)

    def idle(self) -> Row:
        with project() as place, start(place, remit_command(place, 101, "asleep", seats=1)) as process:
            try:
                deadline = time.monotonic() + 120
                while len(logged(place, "seats")) < 2:
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"No builder started:\n{(place.folder / 'err').read_text()}")
                    time.sleep(0.1)
                time.sleep(3)
                before = _family_cpu(process.pid)
                time.sleep(IDLE_SECONDS)
                share = (_family_cpu(process.pid) - before) / IDLE_SECONDS
                if process.poll() is not None or len(logged(place, "seats")) != 2:
                    raise RuntimeError("Remit was not idle.")
            finally:
                process.terminate()
        return Row(f"{share:.1%} over {IDLE_SECONDS} s, with one seat asleep", "", share < 0.02)


def _family_cpu(pid: int) -> float:
    head = psutil.Process(pid)
    return sum(sum(one.cpu_times()[:4]) for one in (head, *head.children(recursive=True)))


TARGETS = {
    "usage": ("`remit --help`", "no slower than stargate's"),
    "status": ("`remit status` with 100,000 facts", "under 0.3 s"),
    "one": ("one item, agents that answer at once", "under 1.2 s"),
    "seat": ("overhead per further seat", "below stargate's"),
    "schedule": ("12 independent items, 4 seats, 2 s per seat", "within 1.08 times the ideal schedule"),
    "queue": ("12 items, a 10 s suite that sleeps, 12 seats, `checks = 12`", "all landed within 5 suite-times"),
    "clash": ("the same, and one item breaks another", "within 8 suite-times"),
    "opaque": ("the same, with a shell script that gives only an exit code", "within 5 suite-times"),
    "scale": ("200 items against 20", "no more than 11 times the time; Remit's own memory under 250 MB"),
    "checkout": ("a seat's checkout of 50,000 files, after the first", "under 1 s"),
    "idle": ("idle, with 100 items waiting", "under 2% of a core"),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="With no measure named, all are taken.")
    for name, (measure, _) in TARGETS.items():
        parser.add_argument(f"--{name}", action="store_true", help=measure)
    parser.add_argument("--repeats", type=int, metavar="N", help="take each median from this many runs")
    options = parser.parse_args()
    busy, rows = psutil.cpu_percent(1), []
    with ExitStack() as stack:
        measures = Measures(stack, options.repeats)
        for name in [name for name in TARGETS if getattr(options, name)] or TARGETS:
            began = time.monotonic()
            try:
                row = getattr(measures, name)()
            except RuntimeError as error:
                print(error, file=sys.stderr)
                row = Row("not measured: a run failed", "", False)
            print(f"{name}, in {time.monotonic() - began:.0f} s: {row.remit}", file=sys.stderr)
            rows.append([*TARGETS[name], row.remit, row.stargate, "yes" if row.met else "no"])
    print(*table(["Measure", "Target", "Remit", RIVAL.replace("==", " "), "Met"], rows), sep="\n")
    single = f" of {options.repeats}" if options.repeats else ", but for single runs of 12 and of 200 items"
    print(
        f"\nThe agents were a shell script. Times are medians{single}. "
        f"{os.cpu_count()} cores, {busy:.0f}% busy before the start and "
        f"{psutil.cpu_percent(1):.0f}% after the end; load average {os.getloadavg()[1]:.1f} over the last 5 minutes."
    )
    return 0 if all(row[-1] == "yes" for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
