"""Which processes descend from a sandbox's first. All sandboxes share one table of the machine's processes."""

import os
import threading
import time
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import psutil

_FRESH_SECONDS = 0.1
_WHOLE_READING_SECONDS = 5
"""In between, only what has changed is read, and a process that was given an ended one's id would be missed."""


class _Row(NamedTuple):
    process: psutil.Process
    parent: int
    session: int


class _Table:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._rows: dict[int, _Row] = {}
        self._below: dict[int, list[psutil.Process]] = {}
        self._fresh_until = 0.0
        self._next_whole_reading = 0.0

    def below(self) -> dict[int, list[psutil.Process]]:
        """For each process id, its children and the members of its session."""
        with self._lock:
            if time.monotonic() > self._fresh_until:
                self._read()
                self._fresh_until = time.monotonic() + _FRESH_SECONDS
            return self._below

    def _read(self) -> None:
        if time.monotonic() > self._next_whole_reading:
            self._rows = {}
            self._next_whole_reading = time.monotonic() + _WHOLE_READING_SECONDS
        running = set(psutil.pids())
        ended = self._rows.keys() - running
        # One whose parent has ended has another by now.
        self._rows = {pid: row for pid, row in self._rows.items() if pid in running and row.parent not in ended}
        for pid in running - self._rows.keys():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                self._rows[pid] = _Row(process, process.ppid(), os.getsid(pid))
        self._below = defaultdict(list)
        for row in self._rows.values():
            for above in {row.parent, row.session}:
                self._below[above].append(row.process)


_table = _Table()


def tree_of(leader: int) -> list[psutil.Process]:
    below = _table.below()
    tree = {}
    waiting = [leader]
    while waiting:
        for child in below.get(waiting.pop(), ()):
            if child.pid not in tree:
                tree[child.pid] = child
                waiting.append(child.pid)
    return list(tree.values())
