"""Where things go in the graph, the timeline and the plots. The templates draw them."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import count

from remit.app.views.items import ItemView
from remit.app.views.timeline import Span

NODE_WIDTH, NODE_HEIGHT, ACROSS, DOWN = 232, 58, 280, 72
IDLE_SHARE = 0.03


@dataclass(frozen=True)
class Graph:
    nodes: list[tuple[ItemView, int, int]]
    edges: list[str]
    width: int
    height: int


def graph(items: Sequence[ItemView]) -> Graph:
    """Left to right. An edge that skips a column keeps its row free there, so it passes behind no item."""
    ids = {item.id for item in items}
    after = {item.id: [id for id in item.after if id in ids] for item in items}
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
        [(item, column[item.id] * ACROSS, row[item.id] * DOWN) for item in items],
        [edge(other, id) for id in after for other in after[id]],
        max(column.values()) * ACROSS + NODE_WIDTH,
        max(row.values()) * DOWN + NODE_HEIGHT,
    )


@dataclass(frozen=True)
class Stretch:
    """`left` and `width` are in percent."""

    span: Span
    seconds: float
    left: float
    width: float


def timeline(spans: Sequence[Span]) -> list[Stretch]:
    """Idle time is cut short, or one night's wait would flatten the rest."""
    ends = [span.until or (time.time() if span.running else span.since) for span in spans]
    seconds = [max(0, end - span.since) for span, end in zip(spans, ends, strict=True)]
    longest_pause = sum(seconds) * IDLE_SHARE
    cut = 0.0
    reached = spans[0].since
    starts = []
    for span, end in zip(spans, ends, strict=True):
        cut += max(0, span.since - reached - longest_pause)
        starts.append(max(0, span.since - spans[0].since - cut))
        reached = max(reached, end)
    scale = 99 / (max(map(sum, zip(starts, seconds, strict=True))) or 1)
    return [
        Stretch(span, length, round(start * scale, 2), round(max(length * scale, 1), 2))
        for span, start, length in zip(spans, starts, seconds, strict=True)
    ]


@dataclass(frozen=True)
class Point:
    run: int
    at: float
    value: float | None
    """With None, the point keeps its place and has no bar."""
    label: str


@dataclass(frozen=True)
class Bar:
    """The measures are in percent."""

    point: Point
    left: float
    width: float
    height: float


@dataclass(frozen=True)
class Plot:
    top: float
    bars: list[Bar]


def plot(points: Sequence[Point]) -> Plot:
    highest = max((point.value or 0 for point in points), default=0) or 1
    power = 10 ** math.floor(math.log10(highest))
    top = next(step * power for step in (1, 2, 4, 6, 8, 10) if step * power >= highest)
    slot = 100 / len(points)
    width = min(slot * 0.7, 7)
    bars = [
        Bar(point, slot * (place + 0.5) - width / 2, width, point.value / top * 100)
        for place, point in enumerate(points)
        if point.value is not None
    ]
    return Plot(top, bars)
