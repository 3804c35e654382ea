"""One version of the code, loaded in a sandbox and ready for calls.

It is spoken to through two named pipes, a line of JSON at a time. It gets its settings, and says which files it could
not load. Then it gets a call, and answers with what it saw, a tab, and a list of the other fields of `Answer`.
`null` ends it.
"""

import json
import os
import select
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from remit.checks.behaviour.terms import Term
from remit.sandbox.limits import OverLimit
from remit.sandbox.process import Watch
from remit.toolchains.functions import Language
from remit.workspace.workspace import Cancelled, Workspace

LINES_OF_A_FILE = 1_000_000
"""A line is named by its file's place in the settings, times this, plus its number."""
LONGEST_REQUEST = 15_000
"""Less than a pipe holds, so that writing never waits."""

_LONGEST_ANSWER = 2**22
_GRACE_SECONDS = 1


class Comparison(NamedTuple):
    """How a condition in a changed function came out. Of several alike, it is the one with the nearest operands."""

    line: int
    site: int
    """Tells the conditions of a line apart."""
    order: int
    """0 for equal operands. For an operand of `and` or `or`, which has no `left` and `right`, its truth."""
    left: str | int | float | None
    right: str | int | float | list[str | int | float] | None
    """A list holds what `left` was looked for among."""


class Answer(NamedTuple):
    seen: str
    """What the call did, as the JSON of a `comparing.Seen`."""
    lines: frozenset[int] = frozenset()
    own_lines: frozenset[int] = frozenset()
    """The lines that ran in the call itself, and not while its object and arguments were built."""
    steps: int = 0
    """How many lines ran, with repeats."""
    comparisons: tuple[Comparison, ...] = ()


_TRACE = TypeAdapter(tuple[frozenset[int], frozenset[int], int, tuple[Comparison, ...]])


ENDLESS = Answer('{"endless": true}')
LOST = Answer('{"unbuilt": "it ended the process"}')


def provide_programs(space: Workspace, language: Language) -> Path:
    outside, inside = space.share("programs", writable=False)
    (outside / "remit_replay").mkdir()
    for program in (files(language.programs) / "replay").iterdir():
        if program.is_file():
            (outside / "remit_replay" / program.name).write_bytes(program.read_bytes())
    return inside


class Replayer:
    def __init__(self, space: Workspace, language: Language, settings: Mapping[str, Any], deadline: float) -> None:
        self.space = space
        self.language = language
        self.settings = settings
        self.deadline = deadline
        self.programs = provide_programs(space, language)
        self.hash_seed = 0
        self.trouble = ""
        """Why it last ended of its own accord."""
        self._thread: threading.Thread | None = None
        self._must_end = threading.Event()
        self._requests = self._answers = -1

    def begin(self) -> None:
        """Starts a new process, whose first answer is for `loaded`."""
        self.end()
        outside, inside = self.space.share("pipes", writable=True)
        for name in ("requests", "answers"):
            os.mkfifo(outside / name)
        # Opened for both ways, a pipe waits for nobody. Nothing else of that folder is ever opened here.
        self._requests = os.open(outside / "requests", os.O_RDWR | os.O_NONBLOCK)
        self._answers = os.open(outside / "answers", os.O_RDWR | os.O_NONBLOCK)
        self._must_end = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(inside,))
        self._thread.start()
        self._write(self.settings)

    def _run(self, pipes: Path) -> None:
        space = self.space
        argv = ["/bin/sh", "-c", self.language.replay_command, "replay", str(self.programs)]
        argv.append(str(self.settings.get("interpreter") or ""))
        env = {"REMIT_PIPES": str(pipes), "REMIT_CHECKOUT": str(space.root), "PYTHONHASHSEED": str(self.hash_seed)}
        watch = Watch(self.deadline - time.monotonic(), lambda: self._must_end.is_set() or space.spec.cancelled())
        try:
            self.trouble = space.run(argv, watch, env=env, sealed=True).output.strip()[-300:]
        except OverLimit as error:
            self.trouble = str(error)

    def loaded(self) -> dict[str, str]:
        """Waits for the process to load the files. Returns those that it could not load, each with the reason."""
        with suppress(ValueError, AttributeError):
            return {str(path): str(why) for path, why in json.loads(self._read(self.deadline) or "").items()}
        self.end()
        why = "the time was up" if time.monotonic() >= self.deadline else self.trouble or "it ended the process"
        return dict.fromkeys(self.settings["files"], why)

    def ask(self, case: Term, seed: int, seconds: float) -> None:
        if self._thread is None and time.monotonic() < self.deadline:
            self.begin()
            self.loaded()
        self._write({"case": case, "seed": seed, "seconds": seconds})

    def answer(self, seconds: float) -> Answer:
        """Reads the answer to the last call. A process that gives none is ended, and the next call starts another."""
        due = time.monotonic() + seconds + _GRACE_SECONDS
        line = self._read(min(due, self.deadline))
        with suppress(ValueError, TypeError):
            seen, trace = (line or "").split("\t")
            return Answer(seen, *_TRACE.validate_python(json.loads(trace)))
        self.end()
        return ENDLESS if time.monotonic() >= due else LOST

    def end(self) -> None:
        if self._thread:
            self._write(None)
            self._must_end.set()
            self._thread.join()
            os.close(self._requests)
            os.close(self._answers)
        self._thread = None

    def _write(self, message: object) -> None:
        if self._thread:
            with suppress(BlockingIOError):
                os.write(self._requests, json.dumps(message).encode() + b"\n")

    def _read(self, until: float) -> str | None:
        data = b""
        waiting = select.poll()
        while self._thread and not data.endswith(b"\n"):
            waiting.register(self._answers, select.POLLIN)
            if waiting.poll(50):
                data += os.read(self._answers, 2**16)
            elif self.space.spec.cancelled():
                raise Cancelled
            elif not self._thread.is_alive() or time.monotonic() > until:
                return None
            if len(data) > _LONGEST_ANSWER:
                return None
        return data.decode(errors="replace")
