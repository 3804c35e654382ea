"""From a term to the value that it stands for."""

from __future__ import annotations

import base64
import builtins
import contextlib
import enum
import functools
import importlib
import importlib.util
import inspect
import marshal
import os
import pickle
import sys
import types
from pathlib import Path
from typing import Any, Callable

from .observe import MOST_ITEMS, Observer
from .terms import ROOT, SEQUENCES

_CONTAINERS: dict[str, Any] = {
    **{name: kind for kind, name in SEQUENCES.items()},
    "pair": tuple,
    "dict": dict,
    "iterator": iter,
}


class Level(enum.IntEnum):
    HIGH = 2


@functools.lru_cache(maxsize=None)
def module_at(path: str) -> types.ModuleType:
    """Imports a file of the checkout, by the name under which the project imports it."""
    file = Path(ROOT, path)
    top = file.parent
    while (top / "__init__.py").exists():
        top = top.parent
    searched = [Path(os.path.realpath(place)) for place in sys.path]
    above = [place for place in (top, *top.parents) if place in searched and f"{place}{os.sep}".startswith(ROOT)]
    home = above[0] if above else top
    if not above:
        sys.path.insert(0, str(top))
    parts = file.with_suffix("").relative_to(home).parts
    module = importlib.import_module(".".join(part for part in parts if part != "__init__"))
    if os.path.realpath(getattr(module, "__file__", None) or "") != os.path.realpath(file):
        raise ImportError(f"{module.__name__} is imported from another place than {path}")
    return module


def named(address: str) -> Any:
    home, _, name = address.rpartition(":")
    module = module_at(home) if home.endswith(".py") else importlib.import_module(home)
    return functools.reduce(getattr, filter(None, name.split(".")), module)


def build(term: Any) -> Any:
    if not isinstance(term, list):
        return term
    kind, name, parts = term
    if kind in _CONTAINERS:
        return _CONTAINERS[kind]([build(part) for part in parts])
    if kind == "bytes":
        return parts[0].encode("latin-1", "replace")
    if kind == "named":
        return named(name)
    if kind == "source":
        return eval(name, {"Level": Level, "__name__": None})
    if kind == "pickle":
        return pickle.loads(base64.b64decode(parts[0]))
    if kind == "code":
        return _function(parts)
    if kind == "record":
        return types.SimpleNamespace(**arguments(parts)[1])
    if kind == "state":
        value = _blank(named(name))
        for attribute, part in arguments(parts)[1].items():
            object.__setattr__(value, attribute, part)
        return value
    if kind == "after":
        value = build(parts[0])
        for step_kind, step_name, given in parts[1:]:
            with contextlib.suppress(Exception):
                _on(value, step_kind, step_name, *arguments(given[1:]))()
        return value
    return prepared(term)[0]()


def _blank(kind: Any) -> Any:
    """An object that none of the project's code has filled in. A base class in C must make its own."""
    base = next(base for base in kind.__mro__ if not inspect.isfunction(base.__new__))
    return base.__new__(kind)


def arguments(parts: list[Any]) -> tuple[list[Any], dict[str, Any]]:
    by_name = [part for part in parts if isinstance(part, list) and part[0] == "keyword"]
    by_position = [build(part) for part in parts if not (isinstance(part, list) and part[0] == "keyword")]
    return by_position, {name: build(value) for _, name, (value,) in by_name}


def prepared(term: list[Any]) -> tuple[Callable[[], Any], Any, list[Any]]:
    """A call that is ready to be made, with its object and its arguments."""
    kind, name, parts = term
    if kind == "value":
        return functools.partial(named, name), None, []
    if kind in ("call", "new"):
        args, kwargs = _listening(*arguments(parts))
        return functools.partial(named(name), *args, **kwargs), None, [*args, *kwargs.values()]
    receiver = build(parts[0])
    args, kwargs = _listening(*arguments(parts[1:]))
    return _on(receiver, kind, name, args, kwargs), receiver, [*args, *kwargs.values()]


def _listening(args: list[Any], kwargs: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """A test's own function, or a list's `append`, notes the calls that it gets in `remit_calls`."""

    def listener(value: Any) -> Any:
        is_a_tests_own = isinstance(value, types.FunctionType) and value.__module__ is None
        if not (is_a_tests_own or isinstance(getattr(value, "__self__", None), (list, set))):
            return value
        calls: list[tuple[Any, bool]] = []

        @functools.wraps(value)
        def listening(*given: Any, **named: Any) -> Any:
            seen = Observer(advances_iterators=False).see((*given, *named.values()))
            result = value(*given, **named)
            if len(calls) < MOST_ITEMS:
                calls.append((seen, result is None))
            return result

        vars(listening)["remit_calls"] = calls
        return listening

    return [listener(value) for value in args], {name: listener(value) for name, value in kwargs.items()}


def _on(receiver: Any, kind: str, name: str, args: list[Any], kwargs: dict[str, Any]) -> Callable[[], Any]:
    if kind == "get":
        return lambda: getattr(receiver, name)
    if kind == "assign":
        return lambda: setattr(receiver, name, *args)
    return lambda: (getattr(receiver, name) if name else receiver)(*args, **kwargs)


def _function(parts: list[Any]) -> Any:
    code = marshal.loads(base64.b64decode(parts[0]))
    known = arguments(parts[2:])[1]
    cells = tuple(types.CellType(known[name]) for name in code.co_freevars)
    return types.FunctionType(code, {**known, "__builtins__": builtins, "__name__": None}, None, build(parts[1]), cells)
