"""Writes down the calls that the tests make. Each function under comparison calls `record` first."""

from __future__ import annotations

import collections
import contextlib
import inspect
import json
import os
import sys
import threading
from types import FrameType
from typing import Any, Callable

from .terms import ROOT, Encoder, address, keyword, term

MOST_FROM_ONE_LINE = 40
MOST_OF_ONE_FUNCTION = 400
MOST_EXTRA = 1000
"""How many more calls of a changed function are recorded, beyond the two limits above."""
MOST_STEPS = 12
MOST_OBJECTS = 5000

_ONLY_LOOK = {"__repr__", "__str__", "__len__", "__hash__", "__eq__", "__iter__", "__contains__", "__post_init__"}

_folder = os.environ.get("REMIT_CALLS")
_file = os.open(f"{_folder}/remit-{os.getpid()}", os.O_WRONLY | os.O_CREAT | os.O_APPEND) if _folder else None
_changed = os.environ.get("REMIT_CHANGED", "").split("\n")
_counts: collections.Counter[Any] = collections.Counter()
_histories: dict[int, tuple[Any, list[Any]]] = {}
"""By id: the object, and its construction and the calls on it since. They fit a class whose fields have changed."""
_busy = threading.local()


def _write(entry: Any) -> None:
    if _file is not None:
        os.write(_file, json.dumps(entry).encode() + b"\n")


def record(function: str, kind: str, is_in_a_class: bool) -> None:
    _guarded(_record, function, kind, is_in_a_class, sys._getframe(1))


def record_returned(function: str, outer_arguments: Callable[[], dict[str, Any]]) -> None:
    """A call of the inner function that `function` returned."""
    _guarded(_record_returned, function, outer_arguments, sys._getframe(1))


def _guarded(work: Callable[..., None], *arguments: Any) -> None:
    if getattr(_busy, "now", False):
        return
    _busy.now = True
    try:
        with contextlib.suppress(Exception):
            work(*arguments)
    finally:
        _busy.now = False


def _record_returned(function: str, outer_arguments: Callable[[], dict[str, Any]], frame: FrameType) -> None:
    _counts[function, "returned"] += 1
    if _counts[function, "returned"] > MOST_OF_ONE_FUNCTION:
        return
    encoder = Encoder(_histories)
    call = inspect.getargvalues(frame)
    outer = [keyword(name, encoder.argument(value)) for name, value in outer_arguments().items()]
    count = frame.f_code.co_argcount
    by_position = [*(call.locals[name] for name in call.args[:count]), *call.locals.get(call.varargs or "", ())]
    by_name = {
        **{name: call.locals[name] for name in call.args[count:]},
        **call.locals.get(call.keywords or "", {}),
    }
    then = [*map(encoder.argument, by_position), *encoder.keywords(by_name, 0)]
    _write({"function": function, "receiver": None, "arguments": outer, "then": then})


def _record(function: str, kind: str, is_in_a_class: bool, frame: FrameType) -> None:
    if not _counts:
        inside = [os.path.realpath(place) + os.sep for place in sys.path]
        search = [place[len(ROOT) :] for place in inside if place.startswith(ROOT)]
        python = sys.executable[len(ROOT) :] if sys.executable.startswith(ROOT) else sys.executable
        _write({"interpreter": python, "search": search, "django": os.environ.get("DJANGO_SETTINGS_MODULE")})
    place = (function, frame.f_back and (frame.f_back.f_code, frame.f_back.f_lineno))
    _counts[place] += 1
    is_wanted = _counts[place] <= MOST_FROM_ONE_LINE and _counts[function] < MOST_OF_ONE_FUNCTION
    is_extra = not is_wanted and function in _changed and _counts[function, "extra"] < MOST_EXTRA
    if not (is_wanted or is_extra) and (kind == "function" or _counts[place] > 5 * MOST_FROM_ONE_LINE):
        return
    if is_wanted:
        _counts[function] += 1
    elif is_extra:
        _counts[function, "extra"] += 1
    encoder = Encoder(_histories)
    given = _given(frame)
    first = next(iter(given), None)
    has_receiver = kind != "function" or (is_in_a_class and first in ("cls", "klass"))
    receiver = given.pop(first) if has_receiver and first else None
    arguments = [keyword(name, encoder.argument(value)) for name, value in given.items()]
    is_outermost = has_receiver and not _is_within_a_method_of(receiver, frame)
    if is_wanted or is_extra:
        target = encoder.argument(receiver) if kind not in ("function", "constructor") else None
        _write({"function": function, "receiver": target, "arguments": arguments})
    if is_outermost and frame.f_code.co_name == "__init__" and len(_histories) < MOST_OBJECTS:
        _histories[id(receiver)] = (receiver, [term("recorded", function, [_class_of(receiver, frame), *arguments])])
    elif is_outermost and kind in ("method", "assign") and frame.f_code.co_name not in _ONLY_LOOK:
        history = _histories.get(id(receiver), (None, []))[1]
        if 0 < len(history) <= MOST_STEPS:
            history.append(term("recorded", function, [None, *arguments]))


def _given(frame: FrameType) -> dict[str, Any]:
    call = inspect.getargvalues(frame)
    return {name: call.locals[name] for name in (*call.args, call.varargs, call.keywords) if name}


def _class_of(receiver: Any, frame: FrameType) -> str | None:
    """Returns the address of the object's class, which may be a subclass, if it uses this very constructor."""
    with contextlib.suppress(Exception):
        if type(receiver).__init__.__code__ is frame.f_code:
            return address(type(receiver))
    return None


def _is_within_a_method_of(receiver: Any, frame: FrameType) -> bool:
    """Whether the call comes from a method of the same object, whose recorded call already covers it."""
    caller = frame.f_back
    for _ in range(12):
        if caller is None:
            break
        if caller.f_code.co_varnames[:1] == ("self",) and caller.f_locals.get("self") is receiver:
            return id(receiver) in _histories
        caller = caller.f_back
    return False
