"""Where things go in the graph, the timeline and the plots. The templates draw them."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import count

from remit.app.views.report import Data

NODE_WIDTH, NODE_HEIGHT, ACROSS, DOWN = 232, 58, 280, 72
IDLE_SHARE = 0.03


@dataclass(frozen=True)
class Graph:
    nodes: list[tuple[Data, int, int]]
    edges: list[str]
    width: int
    height: int


def graph(items: list[Data]) -> Graph:
    """Left to right. An edge that skips a column keeps its row free there, so it passes behind no item."""
    ids = {item["id"] for item in items}
    after = {item["id"]: [id for id in item["after"] if id in ids] for item in items}
    column: dict[str, int] = {}
    reach: dict[str, int] = defaultdict(int)
    for id in TopologicalSorter(after).static_order():
        column[id] = max((column[other] + 1 for other in after[id]), default=0)
        for other in after[id]:
            reach[other] = max(reach[other], column[id])
    row: dict[str, int] = {}
    taken: dict[int, set[int]] = defaultdict(set)
    for id in sorted(after, key=column.__getitem__):
        first = min((row[other] for other in after[id]), default=0)
        row[id] = next(free for free in count(first) if free not in taken[column[id]])
        for passed in range(column[id], max(reach[id], column[id] + 1)):
            taken[passed].add(row[id])

    def edge(source: str, target: str) -> str:
        start, end = column[source] * ACROSS + NODE_WIDTH, column[target] * ACROSS - 2
        high, low = (row[id] * DOWN + NODE_HEIGHT // 2 for id in (source, target))
        bend = end - (ACROSS - NODE_WIDTH) + 2
        return f"M{start} {high}H{bend}C{bend + 24} {high} {end - 28} {low} {end - 4} {low}H{end}m-5 -4l5 4l-5 4"

    return Graph(
        [(item, column[item["id"]] * ACROSS, row[item["id"]] * DOWN) for item in items],
        [edge(other, id) for id in after for other in after[id]],
        max(column.values()) * ACROSS + NODE_WIDTH,
        max(row.values()) * DOWN + NODE_HEIGHT,
    )


def timeline(spans: list[Data]) -> list[Data]:
    """Adds `left` and `width` in percent. Idle time is cut short, or one night's wait would flatten the rest."""
    ends = [one["until"] or (time.time() if one["running"] else one["since"]) for one in spans]
    seconds = [max(0, end - one["since"]) for one, end in zip(spans, ends, strict=True)]
    longest_pause, cut, reached, starts = sum(seconds) * IDLE_SHARE, 0.0, spans[0]["since"], []
    for one, end in zip(spans, ends, strict=True):
        cut += max(0, one["since"] - reached - longest_pause)
        starts.append(max(0, one["since"] - spans[0]["since"] - cut))
        reached = max(reached, end)
    scale = 99 / (max(map(sum, zip(starts, seconds, strict=True))) or 1)
    return [
        {**one, "seconds": length, "left": round(start * scale, 2), "width": round(max(length * scale, 1), 2)}
        for one, start, length in zip(spans, starts, seconds, strict=True)
    ]


@dataclass(frozen=True)
class Plot:
    top: float
    bars: list[Data]
    """Each point, with `left`, `width` and `height` in percent."""


def plot(points: list[Data]) -> Plot:
    """A point whose `value` is None keeps its place, and has no bar."""
    highest = max((one["value"] or 0 for one in points), default=0) or 1
    power = 10 ** math.floor(math.log10(highest))
    top = next(step * power for step in (1, 2, 4, 6, 8, 10) if step * power >= highest)
    slot = 100 / len(points)
    width = min(slot * 0.7, 7)
    return Plot(
        top,
        [
            {**one, "left": slot * (place + 0.5) - width / 2, "width": width, "height": (one["value"] or 0) / top * 100}
            for place, one in enumerate(points)
        ],
    )
