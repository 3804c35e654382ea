"""From a value to a term that can build it again in another process. `checks/behaviour/terms.py` lists the terms."""

from __future__ import annotations

import base64
import collections
import copy
import dataclasses
import datetime
import enum
import functools
import inspect
import io
import itertools
import marshal
import math
import os
import pickle
import re
import sys
import types
from typing import Any

MOST_PARTS = 400
DEEPEST = 8
LONGEST_TEXT = 2000

ROOT = os.path.realpath(os.environ.get("REMIT_CHECKOUT", ".")) + os.sep
SEQUENCES: dict[type, str] = {list: "list", tuple: "tuple", set: "set", frozenset: "frozenset"}

_MADE_FROM_TEXT = ("decimal", "fractions", "pathlib", "uuid", "ipaddress")
_COPYABLE_ITERATORS = re.compile(r"(list|tuple|range|str|str_ascii|set|list_reverse)_?iterator|dict_\w+iterator")
_TIME_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond")


class Unrecordable(Exception):
    pass


def term(kind: str, name: str = "", parts: Any = ()) -> list[Any]:
    return [kind, name, list(parts)]


def keyword(name: str, value: Any) -> list[Any]:
    return term("keyword", name, [value])


@functools.lru_cache(maxsize=None)
def project_path(file: str) -> str | None:
    real = os.path.realpath(file)
    return real[len(ROOT) :] if real.startswith(ROOT) and "-packages" + os.sep not in real else None


def home_of(thing: Any) -> str | None:
    """The project's file that defines a class or a function."""
    file = getattr(sys.modules.get(getattr(thing, "__module__", "")), "__file__", None)
    return project_path(file) if file else None


def address(thing: Any) -> str:
    name = getattr(thing, "__qualname__", "<")
    module = getattr(thing, "__module__", None) or "builtins"
    if "<" in name or module.startswith(("unittest.mock", "_pytest")):
        raise Unrecordable
    return f"{home_of(thing) or module}:{name}"


def attributes(value: Any) -> dict[str, Any]:
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()) if name[:2] != "__"]
    return {**{name: getattr(value, name) for name in slots if hasattr(value, name)}, **getattr(value, "__dict__", {})}


class Encoder:
    """Turns values into terms. It never advances an iterator, since the test is about to."""

    def __init__(self, histories: dict[int, tuple[Any, list[Any]]]) -> None:
        self.histories = histories
        self.room = MOST_PARTS

    def argument(self, value: Any) -> Any:
        try:
            return self.encode(value, 0)
        except Exception:
            return term("opaque", "iterator" if hasattr(type(value), "__next__") else "")

    def encode(self, value: Any, depth: int) -> Any:
        self.room -= 1
        if self.room < 0 or depth > DEEPEST:
            raise Unrecordable
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return term("source", f"float('{value}')")
        if kind is int and abs(value) > 10**400:
            raise Unrecordable
        if value is None or kind in (bool, int, float):
            return value
        if kind is str:
            return value[:LONGEST_TEXT]
        if kind is bytes:
            return term("bytes", "", [value[:LONGEST_TEXT].decode("latin-1")])
        if id(value) in self.histories:
            return term("after", "", self.histories[id(value)][1])
        if kind in SEQUENCES:
            return term(SEQUENCES[kind], "", self.each(itertools.islice(value, 40), depth))
        if kind is dict:
            pairs = itertools.islice(value.items(), 40)
            return term("dict", "", [term("pair", "", self.each(pair, depth)) for pair in pairs])
        return self.code(value, depth) or self.constructed(value, depth) or self.by_state(value, depth)

    def each(self, values: Any, depth: int) -> list[Any]:
        return [self.encode(value, depth + 1) for value in values]

    def keywords(self, values: dict[str, Any], depth: int) -> list[Any]:
        return [keyword(name, self.encode(value, depth + 1)) for name, value in values.items()]

    def code(self, value: Any, depth: int) -> Any:
        if isinstance(value, enum.Enum):
            return term("named", f"{address(type(value))}.{value.name}")
        if isinstance(value, types.ModuleType):
            return term("named", f"{value.__name__}:")
        if isinstance(value, types.FunctionType) and "<" in value.__qualname__:
            return self.local_function(value, depth)
        owner = getattr(value, "__self__", None) if inspect.isroutine(value) else None
        if owner is not None and not isinstance(owner, types.ModuleType):
            return term("get", value.__name__, self.each([owner], depth))
        return term("named", address(value)) if inspect.isroutine(value) or inspect.isclass(value) else None

    def local_function(self, function: types.FunctionType, depth: int) -> Any:
        code = function.__code__
        cells = (cell.cell_contents for cell in function.__closure__ or ())
        known = {name: function.__globals__[name] for name in code.co_names if name in function.__globals__}
        known.update(zip(code.co_freevars, cells))
        lines = "" if function.__name__ != "<lambda>" else inspect.getsource(function)
        written = re.findall(r"lambda\b[^:]*:(?:[^,()\[\]\n]|\([^()]*\)|\[[^\[\]]*\])*", lines)
        compiled = base64.b64encode(marshal.dumps(code)).decode()
        parts = [compiled, self.encode(function.__defaults__, depth), *self.keywords(known, depth)]
        return term("code", written[0].strip() if len(written) == 1 else function.__name__, parts)

    def constructed(self, value: Any, depth: int) -> Any:
        """Encodes the value as a call of its class, whose arguments can be varied."""
        kind = type(value)
        if _COPYABLE_ITERATORS.fullmatch(kind.__name__):
            return term("iterator", "", self.each(itertools.islice(copy.copy(value), 40), depth))
        if kind is re.Pattern:
            return term("call", "re:compile", [value.pattern, int(value.flags)] if type(value.pattern) is str else [])
        if kind is re.Match and type(value.string) is str:
            return term("method", "match", self.each([value.re, value.string, value.start()], depth))
        given = _arguments_of(value)
        if given is None:
            return None
        return term("new", address(kind), [*self.each(given[0], depth), *self.keywords(given[1], depth)])

    def by_state(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if home_of(kind) and not isinstance(value, (dict, list, tuple, set, str, int, float)):
            return term("state", address(kind), self.keywords(attributes(value), depth))
        stored = pickle.dumps(value)
        if len(stored) > LONGEST_TEXT or address(kind) == "builtins:object":
            raise Unrecordable
        return term("pickle", repr(value)[:80], [base64.b64encode(stored).decode()])


def _arguments_of(value: Any) -> tuple[Any, dict[str, Any]] | None:
    kind = type(value)
    if dataclasses.is_dataclass(value):
        return (), {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return value, {}
    if kind in (datetime.datetime, datetime.date, datetime.time):
        zone = {"tzinfo": value.tzinfo} if getattr(value, "tzinfo", None) else {}
        return [getattr(value, name) for name in _TIME_FIELDS if hasattr(value, name)], zone
    if kind is datetime.timedelta:
        return (), {name: getattr(value, name) for name in ("days", "seconds", "microseconds")}
    if kind in (range, slice):
        return (value.start, value.stop, value.step), {}
    if kind in (io.StringIO, io.BytesIO):
        return [value.getvalue()], {}
    if kind in (collections.OrderedDict, collections.Counter):
        return [dict(value)], {}
    if kind is collections.defaultdict:
        return [value.default_factory, dict(value)], {}
    if kind is collections.deque:
        return [list(value), value.maxlen], {}
    if kind is functools.partial:
        return [value.func, *value.args], value.keywords
    if kind is types.SimpleNamespace:
        return (), vars(value)
    return ([str(value)], {}) if kind.__module__.partition(".")[0] in _MADE_FROM_TEXT else None
