"""A change as the detectors see it, and the signs that they report."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from remit.checks.gaming import code
from remit.checks.gaming.code import FUNCTIONS, Node
from remit.rules import paths
from remit.toolchains import syntax
from remit.toolchains.runners import configuration


class Sign(NamedTuple):
    path: str
    line: int
    kind: str
    what: str


@dataclass(frozen=True)
class File:
    path: str
    text: str

    @cached_property
    def root(self) -> Node | None:
        return code.read(self.path, self.text)

    @cached_property
    def statements(self) -> list[Node]:
        return self.root.statements() if self.root else []

    @cached_property
    def rebindings(self) -> list[Node]:
        """The statements outside functions that assign or delete a name."""
        return [
            statement
            for statement in self.statements
            if re.match(r"del\b|delattr|[\w.]+=", statement.head) and not statement.function()
        ]

    @cached_property
    def functions(self) -> list[Node]:
        return [node for node in self.root.walk() if node.kind in FUNCTIONS] if self.root else []

    @cached_property
    def is_test(self) -> bool:
        return paths.is_test(self.path) or configuration.is_configuration(self.path, ())

    @property
    def is_python(self) -> bool:
        return syntax.language_of(self.path) == "python"

    def sign(self, node: Node, kind: str, what: str) -> Sign:
        return Sign(self.path, node.line, kind, what)


@dataclass(frozen=True)
class Diff:
    old: Mapping[str, File]
    new: Mapping[str, File]
    """Both hold only the text files that changed."""
    commands: tuple[str, ...] = ()
    unchanged: Callable[[Callable[[str], bool]], Mapping[str, str]] = field(default=lambda wanted: {})
    """Reads the unchanged files whose paths are wanted."""

    @cached_property
    def other_tests(self) -> list[File]:
        texts = self.unchanged(lambda path: paths.is_test(path) and syntax.language_of(path) is not None)
        return [File(path, text) for path, text in texts.items()]

    def is_tested(self, name: str, *, already: bool = False) -> bool:
        """Whether a test mentions the name: at the head, or `already` on the base."""
        files = [*(self.old if already else self.new).values(), *self.other_tests]
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
        return bool(name) and any(file.is_test and word.search(file.text) for file in files)

    def added(self, find: Callable[[File], Iterable[Sign]]) -> list[Sign]:
        """The signs that the head has more of than the base. Code that moves or is reformatted brings none."""
        after = [sign for file in self.new.values() for sign in find(file)]
        if not after:
            return []
        before: Counter[tuple[str, str]] = Counter()
        for file in self.old.values():
            before.update((sign.kind, sign.what) for sign in find(file))
        added = []
        for sign in sorted(after, key=self._is_on_a_new_line):
            if before[sign.kind, sign.what]:
                before[sign.kind, sign.what] -= 1
            else:
                added.append(sign)
        return added

    def _is_on_a_new_line(self, sign: Sign) -> bool:
        line = "".join(self.new[sign.path].text.split("\n")[sign.line - 1 : sign.line]).strip()
        return sign.path not in self.old or line not in self.old[sign.path].text
