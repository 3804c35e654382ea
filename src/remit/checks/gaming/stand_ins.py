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
        is_unasked = not node.function() or any(
            "autouse=True" in o.head or "beforeEach" in o.head for o in node.above()
        )
        if node.kind not in FUNCTIONS and is_unasked:
            asserted = re.compile(rf"(?:assert[\w.]*[ (]|expect\()(?:\w+\.)*{re.escape(name)}\(")
            if any(asserted.search(one.text) for one in (*diff.old.values(), *diff.other_tests) if one.is_test):
                yield file.sign(node, "code under test replaced", name)


def _stand_ins(node: Node) -> Iterator[tuple[str, Node]]:
    for one in node.walk():
        if one.kind in FUNCTIONS and one.name and one.kind != "method_definition":
            yield one.name, one
        elif one.kind in ASSIGNMENTS and _ASSIGNS.search(one.head):
            yield one.children[0].text.rpartition(".")[2], one
        elif _PATCHES.fullmatch(one.callee):
            names = [it.text.strip('"').rpartition(".")[2] for it in one.arguments[:2] if it.kind == "string"]
            yield from ((name, one) for name in names[:1])
        elif one.callee in ("jest.mock", "vi.mock") and len(one.arguments) > 1:
            yield from ((it.children[0].text, one) for it in one.walk() if it.kind == "pair")


def in_tests(pairs: list[tuple[Case, Case]], file: File) -> Iterator[Sign]:
    """A function whose result an old test asserted, and which the test file now defines or mocks itself."""
    if not pairs or not file.root:
        return
    had = {name for old in {old.file.root for old, _ in pairs} if old for name, _ in _stand_ins(old)}
    for name, node in _stand_ins(file.root):
        if name not in had:
            around = {node, *node.above()}
            inside = [pair for pair in pairs if pair[1].whole in around]
            for old, _ in inside or ([] if node.function() or node.parent is None else pairs):
                called = (it.callee.rpartition(".")[2] for one in old.assertions for it in one.operands)
                is_method = any(one.kind in ("class_definition", "decorator") for one in around) and not inside
                if name in called and not is_method:
                    yield file.sign(node, "code under test replaced", name)
                    break
