"""What a caller could see of a value, as a term. Private attributes are left out, since a refactor may change them."""

from __future__ import annotations

import collections.abc
import contextlib
import enum
import inspect
import itertools
import math
import re
from typing import Any, ForwardRef, Literal, Union, get_args, get_origin

from .terms import ROOT, SEQUENCES, attributes, home_of, keyword, term

MOST_PARTS = 1500
MOST_ITEMS = 60
DEEPEST = 7
LONGEST_TEXT = 5000

_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]+")


def text(written: str) -> str:
    return _ADDRESS.sub("0x", written[:LONGEST_TEXT]).replace(ROOT, "")


def _prints_itself(value: Any) -> bool:
    return any("__repr__" in vars(kind) or "__str__" in vars(kind) for kind in type(value).__mro__[:-1])


def _type_as_text(form: Any) -> str:
    """Spells a type in one way, so that `Optional[List[int]]` is the same as `list[int] | None`."""
    if isinstance(form, list):
        return f"[{', '.join(map(_type_as_text, form))}]"
    if isinstance(form, (str, ForwardRef)):
        return str(getattr(form, "__forward_arg__", form))
    origin = get_origin(form)
    if origin is None:
        return "None" if form is type(None) else str(getattr(form, "__name__", form))
    spell = repr if origin is Literal else _type_as_text
    parts = [spell(part) for part in get_args(form)]
    name = _type_as_text(origin)
    if origin is Union or name == "UnionType":
        return " | ".join(sorted(parts))
    return f"{name}[{', '.join(parts)}]" if parts else name


class Observer:
    def __init__(self, *, advances_iterators: bool) -> None:
        self.advances_iterators = advances_iterators
        self.room = MOST_PARTS

    def see(self, value: Any, depth: int = 0) -> Any:
        self.room -= 1
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return term("text", repr(value))
        if kind is int and abs(value) > 10**400:
            return term("text", f"<an integer of {value.bit_length()} bits>")
        if value is None or kind in (bool, int, float):
            return value
        if kind is str:
            return text(value)
        if self.room < 0 or depth > DEEPEST:
            return term("unseen")
        if kind in (set, frozenset):
            return term(SEQUENCES[kind], "", sorted(self.each(value, depth), key=repr))
        if kind in SEQUENCES or (isinstance(value, tuple) and not isinstance(value, enum.Enum)):
            return term(SEQUENCES.get(kind, "tuple"), "", self.each(value, depth))
        if isinstance(value, dict) and not home_of(kind):
            return self.mapping(value, depth)
        if get_origin(value) is not None:
            return term("text", text(_type_as_text(value)))
        if inspect.isclass(value):
            return term("text", value.__name__)
        if inspect.isroutine(value) or kind.__name__ in ("partial", "_lru_cache_wrapper"):
            return term("function")
        if isinstance(value, collections.abc.Iterator):
            return self.iterator(value, depth) if self.advances_iterators else term("unseen")
        if isinstance(value, enum.Enum) or not (home_of(kind) or kind.__name__ == "SimpleNamespace"):
            return self.foreign(value, depth)
        return term("object", kind.__name__, self.public(value, depth))

    def each(self, values: Any, depth: int) -> list[Any]:
        return [self.see(value, depth + 1) for value in itertools.islice(values, 4 * MOST_ITEMS)]

    def mapping(self, value: Any, depth: int) -> Any:
        pairs = list(itertools.islice(value.items(), 4 * MOST_ITEMS))
        return term("dict", "", [term("pair", "", self.each(pair, depth)) for pair in pairs])

    def iterator(self, values: Any, depth: int) -> Any:
        """An error at the first item is the call's own."""
        items: list[Any] = []
        try:
            for value in itertools.islice(values, MOST_ITEMS):
                items.append(self.see(value, depth + 1))
        except Exception as error:
            if not items and not depth:
                raise
            items.append(term("text", f"raises {type(error).__name__}"))
        return term("iterator", "", items)

    def foreign(self, value: Any, depth: int) -> Any:
        if isinstance(value, (collections.deque, collections.abc.MappingView)):
            return term("list", "", self.each(value, depth))
        if type(value).__name__ in ("StringIO", "BytesIO") and not value.closed:
            return term("text", text(f"{type(value).__name__}({value.getvalue()!r})"))
        return term("text", text(repr(value))) if _prints_itself(value) else term("unseen")

    def public(self, value: Any, depth: int) -> list[Any]:
        kind = type(value)
        fields = {name: part for name, part in attributes(value).items() if not name.startswith("_")}
        for name in dir(kind):
            if depth < 2 and name[0] != "_" and isinstance(getattr(kind, name, None), property):
                with contextlib.suppress(Exception):
                    fields[name] = getattr(value, name)
        seen = [keyword(name, self.see(fields[name], depth + 1)) for name in sorted(fields)]
        with contextlib.suppress(Exception):
            if _prints_itself(value):
                seen.append(keyword("__str__", text(str(value))))
        with contextlib.suppress(Exception):
            if isinstance(value, collections.abc.Collection) and not isinstance(value, str):
                items: Any = list(itertools.islice(value, MOST_ITEMS))
                if isinstance(value, collections.abc.Mapping):
                    items = {key: value[key] for key in items}
                seen.append(keyword("__iter__", self.see(items, depth + 1)))
        return seen
