"""Values of any language, as the programs in the sandbox read and write them: plain JSON, or `[kind, name, parts]`.

| Kind | Stands for |
|---|---|
| list, tuple, set, frozenset, iterator | its parts |
| dict | its parts, each a `pair` |
| record | an object with only data. Its parts are `keyword`s, each a name with one value |
| bytes | its one part, as Latin-1 |
| call, new | a call of what the name addresses, such as `shop/cart.py:Cart`, with its parts as arguments |
| value | a reading of what the name addresses |
| method, get, assign | a use of the named member of its first part. With no name, that part itself is called |
| after | its first part, once the others, which are members' uses, have been applied to it |
| named, source, code, pickle, state | what an address, an expression, compiled code, or stored fields give |
| calls | only in results: what a function that was an argument has been called with |
| object, text, function, unseen | only in results: public fields, a value as it prints, and what is not compared |
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeGuard

from remit.toolchains.functions import Language

SEQUENCES = ("list", "tuple", "set", "frozenset", "iterator")
USES = ("method", "get", "assign")
CALLS = ("call", "new", *USES)
SEALED = ("named", "source", "code", "pickle", "state")
"""The kinds of term whose parts cannot be varied."""


class Term(NamedTuple):
    kind: str
    name: str = ""
    parts: tuple["Value", ...] = ()

    def having(self, *parts: "Value") -> "Term":
        return Term(self.kind, self.name, parts)


Value = Term | str | int | float | bool | None
Place = tuple[int, ...]
"""The way from a term to one of its parts."""


def is_a(value: Value, *kinds: str) -> TypeGuard[Term]:
    return isinstance(value, Term) and value.kind in kinds


def is_number(value: Value) -> TypeGuard[int | float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def parsed(data: Any) -> Value:
    """Raises ValueError for anything else than a term."""
    if data is None or isinstance(data, (str, int, float)):
        return data
    if type(data) is list and len(data) == 3 and type(data[0]) is type(data[1]) is str and type(data[2]) is list:
        return Term(data[0], data[1], tuple(map(parsed, data[2])))
    raise ValueError("not a term")


def key(value: Value) -> str:
    """Returns a text that identifies the value. Unlike a comparison of tuples, it tells 1 from 1.0 and True."""
    return json.dumps(value)


def places(value: Value, place: Place = ()) -> Iterator[tuple[Place, Value]]:
    yield place, value
    if isinstance(value, Term) and value.kind not in SEALED:
        for number, part in enumerate(value.parts):
            if part is not None or number or value.kind not in USES:
                yield from places(part, (*place, number))


def replaced(value: Value, place: Place, new: Value) -> Value:
    if not place:
        return new
    assert isinstance(value, Term)
    at = place[0]
    return value.having(*value.parts[:at], replaced(value.parts[at], place[1:], new), *value.parts[at + 1 :])


def spelled(value: Value, language: Language) -> str:
    """Writes the value roughly as the language would."""
    if value is None or isinstance(value, bool):
        return language.words[value]
    if not isinstance(value, Term):
        return repr(value)
    parts = [spelled(part, language) for part in value.parts]
    listed = ", ".join(parts)
    own_name = value.name.rpartition(":")[2]
    match value.kind:
        case "list" | "calls":
            return f"[{listed}]"
        case "tuple":
            return f"({listed}{',' if len(parts) == 1 else ''})"
        case "dict":
            return f"{{{listed}}}"
        case "set" | "frozenset":
            return f"{{{listed}}}" if parts and value.kind == "set" else f"{value.kind}([{listed}])"
        case "iterator":
            return f"iter([{listed}])"
        case "pair":
            return ": ".join(parts)
        case "keyword":
            return f"{value.name}={listed}"
        case "bytes":
            return f"b{listed}"
        case "call" | "state" | "record":
            return f"{own_name or value.kind}({listed})"
        case "new":
            return f"{language.words['new']}{own_name}({listed})"
        case "object":
            return _object(value, language)
        case "method" | "get" | "assign":
            return _use(value, parts)
        case "after":
            return parts[0] if len(parts) == 1 else f"({parts[0]} after {', '.join(parts[1:])})"
        case "named" | "value":
            return own_name or value.name.removesuffix(":")
    return " ".join(value.name.split()) or f"<{value.kind}>"


def _use(use: Term, parts: list[str]) -> str:
    receiver = "" if use.parts[0] is None else parts[0]
    member = f"{receiver}.{use.name}" if use.name else receiver
    if use.kind == "method":
        return f"{member}({', '.join(parts[1:])})"
    return member if use.kind == "get" else f"{member} = {', '.join(parts[1:])}"


def _object(value: Term, language: Language) -> str:
    fields = [part for part in value.parts if isinstance(part, Term)]
    public = [spelled(field, language) for field in fields if not field.name.startswith("__")]
    special = [spelled(field.parts[0], language) for field in fields if field.name.startswith("__")]
    printed = next((field.parts[0] for field in fields if field.name == "__str__"), None)
    if isinstance(printed, str) and printed.startswith(f"{value.name}("):
        return printed
    return f"{value.name}({', '.join(special[:1] or public)})"
