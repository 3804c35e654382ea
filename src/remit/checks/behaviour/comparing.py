"""What differs between two answers to one call, and whether that matters."""

import json
import math
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, PlainValidator, ValidationError

from remit.checks.behaviour import terms
from remit.checks.behaviour.replayer import Answer
from remit.checks.behaviour.terms import Term, Value, is_a, is_number

Aspect = Literal["result", "message", "sharing", "arguments", "state", "output"]
Path = tuple[str, ...]

WRONG_TYPE = ("TypeError", "AttributeError")
_LAST_DIGITS = 1e-12


class Seen(BaseModel):
    """What one version did with one call."""

    returned: Annotated[object, PlainValidator(terms.parsed)] = None
    raised: str | None = None
    message: str = ""
    deliberate: bool = False
    """The project's own code raised it."""
    endless: bool = False
    nonsense: bool = False
    """JavaScript raises nothing for a wrong type. It gives NaN, or puts `undefined` into a text."""
    unbuilt: str | None = None
    """Why the function, its object or its arguments could not be had."""
    shared: int | None = None
    """The result is no copy: it is the argument of this number, or with -1 a field of the object."""
    output: str = ""
    arguments: Annotated[object, PlainValidator(terms.parsed)] = None
    state: Annotated[object, PlainValidator(terms.parsed)] = None

    @staticmethod
    def of(answer: Answer) -> "Seen":
        try:
            return Seen.model_validate(json.loads(answer.seen))
        except (ValueError, RecursionError, ValidationError):
            return Seen(unbuilt="its answer could not be read")

    @property
    def is_handled(self) -> bool:
        return not (self.endless or self.unbuilt) and (self.raised is None or self.deliberate)

    @property
    def outcome(self) -> Value:
        if self.endless:
            return Term("text", "does not end")
        return Term("raises", self.raised) if self.raised else _value(self.returned)


class Mismatch(NamedTuple):
    aspect: Aspect
    path: Path
    old: Value
    new: Value


def _value(parsed: object) -> Value:
    assert parsed is None or isinstance(parsed, Term | str | int | float)
    return parsed


def between(old: Seen, new: Seen, tolerance: float = _LAST_DIGITS) -> list[Mismatch]:
    """Compares two answers to a call. Two accidental errors count as alike, whatever their messages."""
    if old.unbuilt or new.unbuilt or old.endless or not (old.is_handled or new.is_handled):
        return []
    differences = partial(_differences, tolerance=tolerance)
    mismatches = [Mismatch("result", *difference) for difference in differences(old.outcome, new.outcome)]
    if new.endless or old.raised != new.raised:
        return mismatches
    mismatches += (
        Mismatch("arguments", *difference) for difference in differences(_value(old.arguments), _value(new.arguments))
    )
    mismatches += (Mismatch("state", *difference) for difference in differences(_value(old.state), _value(new.state)))
    if old.shared is None and new.shared is not None:
        mismatches.append(Mismatch("sharing", (), None, new.shared))
    if old.output != new.output:
        mismatches.append(Mismatch("output", (), old.output, new.output))
    if old.message != new.message:
        mismatches.append(Mismatch("message", (), old.message, new.message))
    return mismatches


def without_noise(mismatches: list[Mismatch], old: Seen, old_again: Seen) -> list[Mismatch]:
    """Leaves out what differs between two runs of the old code."""
    if old_again.unbuilt or old_again.endless or old.raised != old_again.raised:
        return []
    # Two readings of the clock may be alike to twelve digits, and a third one not.
    noise = between(old, old_again, tolerance=0)

    def is_noise(mismatch: Mismatch) -> bool:
        return any(
            mismatch.aspect == noisy.aspect and mismatch.path[: len(noisy.path)] == noisy.path[: len(mismatch.path)]
            for noisy in noise
        )

    return [mismatch for mismatch in mismatches if not is_noise(mismatch)]


def is_for_a_wrong_type(old: Seen, new: Seen) -> bool:
    """Whether the difference says only that the input was of a type that the code is not meant for."""
    return not is_sound(old) or new.nonsense or bool(new.raised and (old.raised or not new.deliberate))


def is_sound(seen: Seen) -> bool:
    return seen.is_handled and not seen.nonsense


def _differences(old: Value, new: Value, tolerance: float, path: Path = ()) -> Iterator[tuple[Path, Value, Value]]:
    if is_a(old, "unseen") or is_a(new, "unseen") or _are_alike(old, new, tolerance):
        return
    if not (isinstance(old, Term) and isinstance(new, Term)) or old.kind != new.kind:
        yield path, old, new
    elif old.kind == "object" and (old.name == new.name or "_" in (old.name[:1], new.name[:1])):
        # An added field takes nothing from a caller.
        fields = {part.name: part.parts[0] for part in new.parts if is_a(part, "keyword") and part.parts}
        for field in old.parts:
            if not (is_a(field, "keyword") and field.parts):
                continue
            now = fields.get(field.name, Term("text", "nothing"))
            yield from _differences(field.parts[0], now, tolerance, (*path, f".{field.name}"))
    elif old.name != new.name or len(old.parts) != len(new.parts) or _keys(old) != _keys(new):
        yield path, old, new
    else:
        for number, (first, second) in enumerate(zip(old.parts, new.parts, strict=True)):
            if is_a(first, "pair") and is_a(second, "pair"):
                yield from _differences(first.parts[-1], second.parts[-1], tolerance, (*path, f"[{first.parts[0]!r}]"))
            else:
                yield from _differences(first, second, tolerance, (*path, f"[{number}]"))


def _keys(value: Term) -> list[str]:
    return [terms.key(part.having(*part.parts[:1])) for part in value.parts if is_a(part, "pair")]


def _are_alike(old: Value, new: Value, tolerance: float) -> bool:
    """Compares plain values. Fractions get a tolerance, since the order of additions changes their last digits."""
    if is_number(old) and is_number(new) and old != new and float in (type(old), type(new)):
        return max(abs(old), abs(new)) < 1e300 and math.isclose(old, new, rel_tol=tolerance)
    return not isinstance(old, Term) and type(old) is type(new) and old == new
