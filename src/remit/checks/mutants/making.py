"""Small wrong edits to chosen lines of a source file."""

import re
import zlib
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import TYPE_CHECKING

from remit.git.repo import printable
from remit.toolchains import syntax

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_SHOWN_AROUND = 80
_OPERATORS = {
    "==": ("!=",), "!=": ("==",), "===": ("!==",), "!==": ("===",),
    "<": ("<=", ">="), "<=": ("<", ">"), ">": (">=", "<="), ">=": (">", "<"),
    "is": ("is not",), "is not": ("is",), "in": ("not in",), "not in": ("in",),
    "+": ("-",), "-": ("+",), "*": ("/",), "/": ("*",), "//": ("*",), "%": ("*",), "<<": (">>",), ">>": ("<<",),
    "+=": ("-=",), "-=": ("+=",), "*=": ("/=",), "/=": ("*=",), "++": ("--",), "--": ("++",),
    "and": ("or",), "or": ("and",), "&&": ("||",), "||": ("&&",),
}  # fmt: skip
_BINARY = {"binary_expression", "binary_operator", "boolean_operator", "comparison_operator"}
_UPDATES = {
    "augmented_assignment", "augmented_assignment_expression", "compound_assignment_expr", "assignment_statement",
    "update_expression", "inc_statement", "dec_statement",
}  # fmt: skip
_UNARY = {"not_operator", "unary_operator", "unary_expression"}
_BRANCHES = {"if_statement", "elif_clause", "if_expression", "ternary_expression"}
_BOOLEANS = {"True": "False", "False": "True", "true": "false", "false": "true"}
_NUMBERS = {"integer", "float", "number", "int_literal", "integer_literal", "float_literal"}
_DECIMAL = re.compile(r"(0|[1-9][0-9_]{0,17})(\.[0-9]*|[iuf][0-9]+|[iu]size|n)?")
_STRINGS = {
    "string", "concatenated_string", "template_string", "string_literal", "raw_string_literal",
    "interpreted_string_literal",
}  # fmt: skip
_NOT_LOGIC = _STRINGS | {
    "ERROR", "type", "type_annotation", "type_arguments", "type_parameters", "type_alias_declaration", "literal_type",
    "type_alias_statement", "interface_declaration", "ambient_declaration", "array_type", "token_tree",
    "macro_definition",
}  # fmt: skip
_PYTHON_NOT_LOGIC = re.compile(r"if (?:__name__ ==|(?:\w+\.)?TYPE_CHECKING:)|(?:\w+\.)?Literal\[")
_RUST_TEST = re.compile(r"#!?\[(?:cfg\((?:all\()?test\b|(?:\w+::)*(?:test|rstest|bench)\b)")


@dataclass(frozen=True)
class Mutant:
    path: str
    line: int
    start: int
    end: int
    replacement: str
    original: str = field(repr=False)

    @property
    def text(self) -> str:
        return self.original[: self.start] + self.replacement + self.original[self.end :]

    @property
    def parses(self) -> bool:
        """No worse than the original, which may use syntax that the grammar lacks."""
        before, after = (syntax.parse(self.path, text) for text in (self.original, self.text))
        return bool(before and after and len(after.find_all(kind="ERROR")) <= len(before.find_all(kind="ERROR")))

    @property
    def diff(self) -> str:
        left = self.original[max(0, self.start - _SHOWN_AROUND) : self.start].rpartition("\n")[2]
        right = self.original[self.end : self.end + _SHOWN_AROUND].partition("\n")[0]
        sides = (self.original[self.start : self.end], self.replacement)
        old, new = (" ".join(f"{left}{middle}{right}".split()) for middle in sides)
        return f"{printable(self.path)}:{self.line}: {old}  ->  {new}"


def of_lines(path: str, text: str, lines: Collection[int]) -> list[Mutant] | None:
    """Makes mutants of these lines, one for each before a second for any. None if the file cannot be parsed."""
    root = syntax.parse(path, text)
    if root is None:
        return None
    python = syntax.language_of(path) == "python"
    by_line: dict[int, list[Mutant]] = {}
    for node in _walk(root, sorted(lines), python):
        for target, replacement in _edits(node, python):
            start = target.range().start
            end = target.range().end
            if start.line == end.line and (line := start.line + 1) in lines:
                by_line.setdefault(line, []).append(Mutant(path, line, start.index, end.index, replacement, text))
    # Scattered, so that a short budget does not all go to the top of the file.
    return in_turns(by_line[line] for line in sorted(by_line, key=lambda line: zlib.crc32(b"%d" % line)))


def in_turns(groups: Iterable[list[Mutant]]) -> list[Mutant]:
    return [mutant for turn in zip_longest(*groups) for mutant in turn if mutant]


def _walk(root: "SgNode", lines: list[int], python: bool) -> Iterator["SgNode"]:
    """The nodes that reach into the lines and hold logic. A long chain of operators is too deep for recursion."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        kind = node.kind()
        place = node.range()
        first = bisect_left(lines, place.start.line + 1)
        if kind in _NOT_LOGIC or first == len(lines) or lines[first] > place.end.line + 1:
            continue
        if python and kind in ("if_statement", "subscript") and _PYTHON_NOT_LOGIC.match(node.text()):
            continue
        yield node
        # What follows the dot in Rust's `pair.0` is a name.
        children = node.children()[:1] if kind == "field_expression" else node.children()
        waiting += reversed(list(_without_rust_tests(children)))


def _without_rust_tests(siblings: Iterable["SgNode"]) -> Iterator["SgNode"]:
    marked = False
    for node in siblings:
        kind = node.kind()
        if kind == "inner_attribute_item" and _RUST_TEST.match(node.text()):
            return
        if kind == "attribute_item":
            marked = marked or bool(_RUST_TEST.match(node.text()))
        elif node.is_named() and not kind.endswith("comment"):
            if not marked:
                yield node
            marked = False


def _edits(node: "SgNode", python: bool) -> Iterator[tuple["SgNode", str]]:
    kind = node.kind()
    if kind in _BINARY or kind in _UPDATES:
        children = node.children()
        # Subtracting from a string only shows that the line runs.
        textual = any(child.kind() in _STRINGS for child in children)
        for child in children:
            operator = "" if child.is_named() else child.kind()
            if not (textual and operator in ("+", "+=", "%", "*", "/")) and (python or operator != "in"):
                yield from ((child, other) for other in _OPERATORS.get(operator, ()))
    elif kind in _UNARY and (sign := node.children()[0]).kind() in ("not", "!", "-"):
        yield sign, ""
    elif kind in _BRANCHES and (condition := node.field("condition")):
        yield from _negated(condition, python)
    elif kind in ("true", "false", "boolean_literal") and node.text() in _BOOLEANS:
        yield node, _BOOLEANS[node.text()]
    elif kind in _NUMBERS and (number := _DECIMAL.fullmatch(node.text())):
        yield node, f"{int(number[1].replace('_', '')) + 1}{number[2] or ''}"


def _negated(condition: "SgNode", python: bool) -> Iterator[tuple["SgNode", str]]:
    """Negates a condition, but only one that has no operator of its own to change."""
    if condition.kind() == "parenthesized_expression":
        condition = condition.children()[1]
    if condition.kind() not in {*_BINARY, *_UNARY, "let_condition", "let_chain", "comment"}:
        yield condition, f"{'not ' if python else '!'}({condition.text()})"
