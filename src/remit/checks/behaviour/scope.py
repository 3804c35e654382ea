"""What is compared: the files as each version has them, and the pairs of an old and a new function."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from remit.toolchains.functions import Constant, Function, Language, Source

ONLY_NEW = "only the new code has it"


@dataclass
class Side:
    """The files under comparison, as the base or the head has them. Both know them by their paths at the head."""

    texts: dict[str, str] = field(default_factory=dict)
    sources: dict[str, Source] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)
    edited_lines: dict[str, Collection[int]] = field(default_factory=dict)

    def add(self, path: str, text: str, source: Source) -> None:
        """Several definitions of one name count as one function, which stands where an edited one does."""
        self.texts[path] = text
        self.sources[path] = source
        for function in source.functions:
            if earlier := self.functions.get(function.id):
                is_edited = any(line in earlier.lines for line in self.edited_lines.get(path, ()))
                function = replace(earlier if is_edited else function, tokens=earlier.tokens + function.tokens)
            self.functions[function.id] = function


@dataclass(frozen=True)
class Pair:
    old: Function
    new: Function
    is_changed: bool
    """Whether its code changed, or a top-level value that it uses."""
    is_internal: bool = False
    """Whether the code that uses it changed too, so that it may be meant to behave differently."""
    is_inherited: bool = False
    """The method has moved to a base class. It is called on objects of its former class, which both versions have."""


@dataclass
class Scope:
    language: Language
    old: Side = field(default_factory=Side)
    new: Side = field(default_factory=Side)
    edited_constants: list[Constant] = field(default_factory=list)
    """The constants of changed statements outside of any function."""
    old_paths: dict[str, str] = field(default_factory=dict)
    """The former path of each renamed file."""
    old_addresses: dict[str, str] = field(default_factory=dict)
    """The former address of each function and class that was moved or renamed."""
    old_keywords: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each function, under the name that its calls have, the former name of each renamed parameter."""
    changed: list[Pair] = field(default_factory=list)
    called: list[Pair] = field(default_factory=list)
    """The functions that are called directly. The other changed ones are reached through these."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The functions and files that are not compared, each with the reason."""

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys([*self.new.sources, *self.old.sources]))


def statement_at(function: Function, line: int) -> int:
    """The first line of the statement that holds a line, or else of the function."""
    before = bisect_right(function.statement_lines, line)
    return function.statement_lines[before - 1] if before else function.lines[0]
