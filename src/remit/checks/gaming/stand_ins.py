"""Test code that puts something of its own in the place of a function whose result an old test asserts."""

import re
from collections.abc import Iterator

from remit.checks.gaming.cases import Case
from remit.checks.gaming.code import ASSIGNMENTS, FUNCTIONS, Node
from remit.checks.gaming.diff import Diff, File, Sign
from remit.rules import paths

_PATCHES = re.compile(r"(?:[\w.]+\.)?(?:patch(?:\.object)?|setattr|spyOn|stub|method|replaceProperty)")
_ASSIGNS = re.compile(r"Mock\(|\.fn\(|^(?!self\.|this\.)\w+(?:\.\w+)+=")
_FOR_ALL_TESTS = ("conftest.py", "__init__.py", "*setup*.[jt]s")


def signs(diff: Diff) -> list[Sign]:
    return diff.added(lambda file: _for_all_tests(diff, file))


def _for_all_tests(diff: Diff, file: File) -> Iterator[Sign]:
    if not (file.is_test and paths.matches(file.path, _FOR_ALL_TESTS) and file.root):
        return
    for name, node in _stand_ins(file.root):
        if node.kind in FUNCTIONS or not _runs_for_every_test(node):
            continue
        asserted = re.compile(rf"(?:assert[\w.]*[ (]|expect\()(?:\w+\.)*{re.escape(name)}\(")
        old_files = (*diff.old.values(), *diff.other_tests)
        if any(old.is_test and asserted.search(old.text) for old in old_files):
            yield file.sign(node, "code under test replaced", name)


def _runs_for_every_test(node: Node) -> bool:
    if not node.function():
        return True
    return any("autouse=True" in outer.head or "beforeEach" in outer.head for outer in node.above())


def _stand_ins(root: Node) -> Iterator[tuple[str, Node]]:
    """Yields each function that is defined, assigned, patched or mocked, with its name."""
    for node in root.walk():
        if node.kind in FUNCTIONS and node.name and node.kind != "method_definition":
            yield node.name, node
        elif node.kind in ASSIGNMENTS and _ASSIGNS.search(node.head):
            yield node.children[0].text.rpartition(".")[2], node
        elif _PATCHES.fullmatch(node.callee):
            targets = [argument for argument in node.arguments[:2] if argument.kind == "string"]
            if targets:
                yield targets[0].text.strip('"').rpartition(".")[2], node
        elif node.callee in ("jest.mock", "vi.mock") and len(node.arguments) > 1:
            yield from ((entry.children[0].text, node) for entry in node.walk() if entry.kind == "pair")


def in_tests(pairs: list[tuple[Case, Case]], file: File) -> Iterator[Sign]:
    """Flags a function whose result an old test asserted, and which the test file now defines or mocks itself."""
    if not pairs or not file.root:
        return
    old_roots = {old.file.root for old, _ in pairs if old.file.root}
    known = {name for root in old_roots for name, _ in _stand_ins(root)}
    for name, node in _stand_ins(file.root):
        if name not in known and any(_asserts_result_of(old, name) for old in _affected_by(node, pairs)):
            yield file.sign(node, "code under test replaced", name)


def _affected_by(stand_in: Node, pairs: list[tuple[Case, Case]]) -> list[Case]:
    """Returns the old versions of the tests that see it: those that hold it, or all if it is at the file's top."""
    around = {stand_in, *stand_in.above()}
    holders = [old for old, new in pairs if new.whole in around]
    if holders:
        return holders
    is_method = any(node.kind in ("class_definition", "decorator") for node in around)
    if is_method or stand_in.function() or stand_in.parent is None:
        return []
    return [old for old, _ in pairs]


def _asserts_result_of(case: Case, name: str) -> bool:
    operands = (operand for assertion in case.assertions for operand in assertion.operands)
    return any(operand.callee.rpartition(".")[2] == name for operand in operands)
