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

NODE_WIDTH = 232
NODE_HEIGHT = 58
ACROSS = 280
DOWN = 72
IDLE_SHARE = 0.03


@dataclass(frozen=True)
class Graph:
    nodes: list[tuple[ItemView, int, int]]
    edges: list[str]
    width: int
    height: int


def graph(items: Sequence[ItemView]) -> Graph:
    """Lay the items out left to right. An edge that skips a column keeps its row free there, so it crosses no item."""
    ids = {item.id for item in items}
    after = {item.id: [id for id in item.after if id in ids] for item in items}
    column: dict[str, int] = {}
    last_column: dict[str, int] = defaultdict(int)
    for id in TopologicalSorter(after).static_order():
        column[id] = max((column[earlier] + 1 for earlier in after[id]), default=0)
        for earlier in after[id]:
            last_column[earlier] = max(last_column[earlier], column[id])
    row: dict[str, int] = {}
    taken: dict[int, set[int]] = defaultdict(set)
    for id in sorted(after, key=column.__getitem__):
        first = min((row[earlier] for earlier in after[id]), default=0)
        row[id] = next(free for free in count(first) if free not in taken[column[id]])
        for passed in range(column[id], max(last_column[id], column[id] + 1)):
            taken[passed].add(row[id])

    def edge(source: str, target: str) -> str:
        start = column[source] * ACROSS + NODE_WIDTH
        end = column[target] * ACROSS - 2
        start_y = row[source] * DOWN + NODE_HEIGHT // 2
        end_y = row[target] * DOWN + NODE_HEIGHT // 2
        bend = end - (ACROSS - NODE_WIDTH) + 2
        curve = f"C{bend + 24} {start_y} {end - 28} {end_y} {end - 4} {end_y}"
        arrow_head = "m-5 -4l5 4l-5 4"
        return f"M{start} {start_y}H{bend}{curve}H{end}{arrow_head}"

    return Graph(
        [(item, column[item.id] * ACROSS, row[item.id] * DOWN) for item in items],
        [edge(earlier, id) for id in after for earlier in after[id]],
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


def _end_of(span: Span) -> float:
    if span.until:
        return span.until
    return time.time() if span.running else span.since


def timeline(spans: Sequence[Span]) -> list[Stretch]:
    """Place the spans on one axis. Idle time is cut short, or one night's wait would flatten the rest."""
    ends = [_end_of(span) for span in spans]
    seconds = [max(0, end - span.since) for span, end in zip(spans, ends, strict=True)]
    longest_pause = sum(seconds) * IDLE_SHARE
    cut = 0.0
    reached = spans[0].since
    starts = []
    for span, end in zip(spans, ends, strict=True):
        cut += max(0, span.since - reached - longest_pause)
        starts.append(max(0, span.since - spans[0].since - cut))
        reached = max(reached, end)
    total = max(start + length for start, length in zip(starts, seconds, strict=True))
    scale = 99 / (total or 1)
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
