"""Notes what the conditions of changed functions compare, so that the search can steer towards their boundaries."""

from __future__ import annotations

import ast
import builtins
import inspect
import itertools
from importlib.machinery import SourceFileLoader
from typing import Any

from .terms import project_path

MOST_LOOKS = 2000
MOST_CHOICES = 40
LONGEST_TEXT = 80

_CONTAINERS = (dict, list, tuple, set, frozenset)


def _is_plain(value: Any) -> bool:
    if type(value) is str:
        return len(value) <= LONGEST_TEXT
    return type(value) in (int, float) and abs(value) < 1e15


class Operands:
    """The operands that one call compared. `checks/behaviour/replayer.py` describes an entry."""

    def __init__(self) -> None:
        self.entries: dict[tuple[int, int, int], list[Any]] = {}
        self._previous: dict[int, Any] = {}
        self._room = 0

    def start(self) -> None:
        self.entries = {}
        self._room = MOST_LOOKS

    def see(self, line: int, site: int, role: str, value: Any) -> Any:
        """Notes an operand and returns it, without running any of the value's own code."""
        self._room -= 1
        if self._room < 0:
            return value
        if role == "truth":
            is_true = bool(value) if value is None or type(value) in (bool, int, float, str, *_CONTAINERS) else True
            self._note(line, site, int(is_true), None, None)
            return value
        left = self._previous.get(site)
        self._previous[site] = value
        if role == "first" or not _is_plain(left):
            return value
        if type(value) in _CONTAINERS:
            choices = [choice for choice in itertools.islice(value, MOST_CHOICES) if _is_plain(choice)]
            self._note(line, site, int(left not in choices), left, sorted(choices, key=repr))
        elif _is_plain(value) and (type(left) is str) == (type(value) is str):
            self._note(line, site, (left > value) - (left < value), left, value)
        return value

    def _note(self, line: int, site: int, order: int, left: Any, right: Any) -> None:
        known = self.entries.get((line, site, order))
        are_numbers = known and all(type(value) in (int, float) for value in (left, right, *known[3:]))
        if known is None or (are_numbers and abs(left - right) < abs(known[3] - known[4])):
            self.entries[line, site, order] = [line, site, order, left, right]


class _Rewriter(ast.NodeTransformer):
    def __init__(self, offset: int, watched: set[int]) -> None:
        self.offset = offset
        self.watched = watched
        self.sites = itertools.count()

    def _seen(self, operand: ast.expr, site: int, role: str) -> ast.expr:
        line = self.offset + operand.lineno
        if line not in self.watched:
            return operand
        known = [ast.Constant(line), ast.Constant(site), ast.Constant(role)]
        return ast.copy_location(ast.Call(ast.Name("__remit_see__", ast.Load()), [*known, operand], []), operand)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        site = next(self.sites)
        node.left = self._seen(node.left, site, "first")
        node.comparators = [self._seen(operand, site, "next") for operand in node.comparators]
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        node.values = [self._seen(operand, next(self.sites), "truth") for operand in node.values]
        return node

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        """A formatter may indent a docstring anew, and code may return one."""
        if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            lines = inspect.cleandoc(node.value.value).strip().split("\n")
            node.value.value = "\n".join(line.rstrip() for line in lines)
        return self.generic_visit(node)


def watch(offsets: dict[str, int], watched: set[int]) -> Operands:
    """From now on, the files are rewritten as they are imported. Their lines keep their numbers."""
    operands = Operands()
    get_code = SourceFileLoader.get_code

    def rewritten(loader: SourceFileLoader, name: str) -> Any:
        offset = offsets.get(project_path(loader.path) or "")
        if offset is None:
            return get_code(loader, name)
        tree = _Rewriter(offset, watched).visit(ast.parse(loader.get_data(loader.path), loader.path))
        return compile(ast.fix_missing_locations(tree), loader.path, "exec", dont_inherit=True)

    vars(builtins)["__remit_see__"] = operands.see
    SourceFileLoader.get_code = rewritten  # type: ignore[method-assign, assignment]
    return operands
