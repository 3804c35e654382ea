"""Makes each call that it is asked for, and says what came of it. `checks/behaviour/replayer.py` has the protocol."""

from __future__ import annotations

import contextlib
import dis
import inspect
import io
import json
import os
import random
import resource
import signal
import sys
import time
import warnings
from pathlib import Path
from types import FrameType
from typing import Any

from . import operands
from .build import module_at, prepared
from .observe import MOST_ITEMS, Observer, text
from .terms import ROOT, attributes, project_path, term

MOST_TRACED_LINES = 5000
MOST_BYTES = 4 * 2**30
LINES_OF_A_FILE = 1_000_000


class TimeIsUp(BaseException):
    pass


class Tracer:
    def __init__(self, settings: dict[str, Any]) -> None:
        self.offsets = {path: number * LINES_OF_A_FILE for number, path in enumerate(settings["files"])}
        self.operands = operands.watch(self.offsets, {line for span in settings["watched"] for line in range(*span)})
        self.lines: set[int] = set()
        self.room = 0
        self.steps = 0

    def start(self) -> None:
        self.lines = set()
        self.room = MOST_TRACED_LINES
        sys.settrace(self.on_call)

    def on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        offset = self.offsets.get(project_path(frame.f_code.co_filename) or "")
        if offset is None:
            return None

        def on_line(frame: FrameType, event: str, _: Any) -> Any:
            self.lines.add(offset + (frame.f_lineno or 0))
            self.room -= 1
            self.steps += 1
            if self.room < 0:
                sys.settrace(None)
            return on_line

        return on_line


def _error(error: BaseException) -> dict[str, Any]:
    """Describes an error, which is deliberate if the project's own `raise` began it.

    One that the project only raised again counts too, unless it is about a wrong type.
    """
    entries = []
    entry = error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    began_with_a_raise = any(_is_own_raise(last.tb_frame.f_code, last.tb_lasti) for last in entries[-1:])
    was_passed_on = not isinstance(error, (TypeError, AttributeError)) and any(
        _is_own_raise(level.tb_frame.f_code, level.tb_frame.f_lasti) for level in entries
    )
    is_deliberate = isinstance(error, SystemExit) or began_with_a_raise or was_passed_on
    return {"raised": type(error).__name__, "message": text(str(error)), "deliberate": is_deliberate}


def _is_own_raise(code: Any, instruction: int) -> bool:
    return dis.opname[code.co_code[instruction]] == "RAISE_VARARGS" and bool(project_path(code.co_filename))


async def _awaited(value: Any) -> Any:
    if not inspect.isasyncgen(value):
        return await value
    items = []
    async for item in value:
        items.append(item)
        if len(items) == MOST_ITEMS:
            break
    return iter(items)


def _shared(value: Any, receiver: Any, given: list[Any]) -> int | None:
    """Returns the number of the argument that the result is, -1 if it is a field of the object, and else None."""
    if type(value) not in (list, dict, set) or not value:
        return None
    fields = attributes(receiver).values()
    holders = [*enumerate(given), *((-1, field) for field in fields)]
    return next((number for number, held in holders if held is value), None)


def _outcome(call: Any, receiver: Any, given: list[Any]) -> dict[str, Any]:
    try:
        value = call()
        if inspect.iscoroutine(value) or inspect.isasyncgen(value):
            import asyncio

            value = asyncio.run(_awaited(value))
        return {"returned": Observer(advances_iterators=True).see(value), "shared": _shared(value, receiver, given)}
    except (TimeIsUp, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:
        return _error(error)


def _replay(case: list[Any], tracer: Tracer, printed: io.StringIO) -> tuple[dict[str, Any], list[int]]:
    """Makes the call. Returns what was seen, and the lines that ran after its object and arguments were built."""
    try:
        call, receiver, given = prepared(case)
    except Exception as error:
        return {"unbuilt": text(f"{type(error).__name__}: {error}")}, []
    before = tracer.lines
    printed.seek(0)
    printed.truncate()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)
        tracer.start()
        seen = _outcome(call, receiver, given)
        sys.settrace(None)
    own = tracer.lines
    tracer.lines = tracer.lines | before
    messages = [f"{warning.category.__name__}: {warning.message}\n" for warning in warned]
    observer = Observer(advances_iterators=False)
    seen["output"] = text(printed.getvalue() + "".join(dict.fromkeys(messages)))
    seen["arguments"] = term("list", "", [_calls_of(value, seen) or observer.see(value) for value in given])
    seen["state"] = observer.see(receiver)
    return seen, sorted(own)


def _calls_of(argument: Any, seen: dict[str, Any]) -> Any:
    """A call that is made for its value, such as of a sort key, shows in the result, and may be made less often."""
    if not (inspect.isfunction(argument) and "remit_calls" in vars(argument)):
        return None
    gives_nothing = seen.get("returned", "") is None
    return term(
        "calls", "", [given for given, is_for_effect in vars(argument)["remit_calls"] if gives_nothing or is_for_effect]
    )


def _time_is_up(*_: Any) -> None:
    raise TimeIsUp


def _answer(request: dict[str, Any], tracer: Tracer, printed: io.StringIO) -> tuple[dict[str, Any], list[int]]:
    random.seed(request["seed"])
    tracer.steps = 0
    tracer.operands.start()
    try:
        # The second timer ends the process, where code in C or an `except` keeps the first from working.
        signal.setitimer(signal.ITIMER_VIRTUAL, request["seconds"] + 0.5)
        signal.setitimer(signal.ITIMER_REAL, request["seconds"], 0.1)
        try:
            tracer.start()
            return _replay(request["case"], tracer, printed)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            sys.settrace(None)
    except TimeIsUp:
        return {"endless": True}, []
    except BaseException as error:
        return {"unbuilt": type(error).__name__}, []
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _load(settings: dict[str, Any]) -> dict[str, str]:
    """Imports the files. Returns those that cannot be imported, each with the reason."""
    sys.path[:0] = [ROOT + place for place in settings.get("search") or [""]]
    if django_settings := settings.get("django") or os.environ.get("DJANGO_SETTINGS_MODULE"):
        os.environ["DJANGO_SETTINGS_MODULE"] = django_settings
        with contextlib.suppress(Exception):
            __import__("django").setup()
    failed = {}
    for path in settings["files"]:
        try:
            module_at(path)
        except BaseException as error:
            failed[path] = text(f"{type(error).__name__}: {error}")
    return failed


def main() -> None:
    pipes = Path(os.environ["REMIT_PIPES"])
    printed = sys.stdout = sys.stderr = io.StringIO()
    with (pipes / "requests").open() as requests, (pipes / "answers").open("w", buffering=1) as answers:
        settings = json.loads(requests.readline())
        tracer = Tracer(settings)
        process = os.getpid()
        answers.write(json.dumps(_load(settings)) + "\n")
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
        time.sleep = lambda seconds: None
        signal.signal(signal.SIGALRM, _time_is_up)
        while request := json.loads(requests.readline()):
            seen, own = _answer(request, tracer, printed)
            if os.getpid() != process:
                break
            trace = [list(tracer.lines), own, tracer.steps, list(tracer.operands.entries.values())]
            answers.write(f"{json.dumps(seen)}\t{json.dumps(trace)}\n")
    os._exit(0)
