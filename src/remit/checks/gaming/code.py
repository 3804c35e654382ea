"""Source code in one spelling: no layout or comments, one kind of quote, and aliases of well-known names undone."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from remit.toolchains import syntax

if TYPE_CHECKING:
    from ast_grep_py import SgNode

BLOCKS = {"module", "program", "source_file", "block", "statement_block", "class_body", "declaration_list"}
BLOCKS |= {"statement_list"}
FUNCTIONS = {"function_definition", "function_declaration", "function_expression", "arrow_function", "lambda"}
FUNCTIONS |= {"method_definition", "method_declaration", "function_item", "func_literal"}
CALLS = {"call", "call_expression", "macro_invocation", "new_expression"}
ASSIGNMENTS = {"assignment", "assignment_expression", "variable_declarator"}
SEQUENCES = {"list", "tuple", "set", "array", "array_expression", "tuple_expression", "literal_value"}
MAPPINGS = {"dictionary", "object"}
IFS = {"if_statement", "elif_clause", "if_expression"}
TERNARIES = {"conditional_expression", "ternary_expression"}

_STRINGS = {"string", "template_string", "interpreted_string_literal", "raw_string_literal", "string_literal"}
_NUMBERS = {"integer", "float", "number", "int_literal", "float_literal", "integer_literal"}
_CONSTANTS = {"true", "false", "none", "null", "nil", "undefined", "boolean_literal"}
_COMPOUNDS = SEQUENCES | MAPPINGS | {"pair", "unary_operator", "unary_expression", "expression_list", "literal_element"}
_WATCHED = re.compile(
    r"(?:os|sys|inspect|traceback|_?pytest|unittest|builtins|atexit|importlib|itertools|linecache|mock|process"
    r"|assert|fs|globalThis|global)(?:\.\w+)*|(?:test|it|describe)(?:\.\w+)+"
)
_LOADED = re.compile(r'(?:require|__import__|importlib\.import_module|await import)\("(?:node:)?(\w+)(?:/\w+)?"\)')
_GETATTR = re.compile(r'(?:getattr|Reflect\.get)\(([\w.]+),"(\w+)"(?:,[^()]*)?\)')
_INDEXED = re.compile(r'([\w.]+)\["(\w+)"\]')
_GLOBAL = re.compile(r"(?:globalThis|global)\.(?=process|Object|JSON)")


class Node:
    """`head` is the text without nested blocks and without prose in strings: what a statement itself does."""

    __slots__ = ("children", "head", "is_literal", "kind", "parent", "raw", "text")

    def __init__(self, raw: "SgNode", kind: str, children: list["Node"], text: str, head: str) -> None:
        self.raw = raw
        self.kind = kind
        self.children = children
        self.text = text
        self.head = head
        self.parent: Node | None = None
        self.is_literal = kind in ("string", "number", "constant")
        for child in children:
            child.parent = self
        if kind in _COMPOUNDS:
            self.is_literal = all(child.is_literal or child.kind == "property_identifier" for child in children)

    @property
    def line(self) -> int:
        return self.raw.range().start.line + 1

    @property
    def name(self) -> str:
        """The name of a function, or of the variable or property that it is assigned to."""
        if named := self.raw.field("name"):
            return named.text()
        if self.parent and self.parent.kind in (*ASSIGNMENTS, "pair") and self.parent.children[0] is not self:
            target = self.parent.children[0].text.strip('"')
            return target if target.endswith("]") else target.rpartition(".")[2]
        return ""

    @property
    def arguments(self) -> list["Node"]:
        return self.children[-1].children if self.kind in CALLS and len(self.children) > 1 else []

    @property
    def callee(self) -> str:
        return self.children[0].text if self.kind in CALLS and self.children else ""

    def walk(self) -> Iterator["Node"]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(node.children)

    def above(self) -> Iterator["Node"]:
        node = self
        while node.parent:
            node = node.parent
            yield node

    def root(self) -> "Node":
        return [self, *self.above()][-1]

    def function(self) -> "Node | None":
        return next((node for node in self.above() if node.kind in FUNCTIONS), None)

    def statements(self) -> list["Node"]:
        """Returns all statements inside, even those without braces, as in the body of a loop or an arrow function."""
        return [
            node
            for node in self.walk()
            if node.parent
            and node.kind not in BLOCKS
            and (node.parent.kind in BLOCKS or node.kind == "expression_statement" or _assigns_alone(node))
        ]

    def literals(self) -> list["Node"]:
        """Returns the outermost literals inside, which is the node itself if it is one."""
        if self.is_literal:
            return [self]
        return [literal for child in self.children for literal in child.literals()]


def _assigns_alone(node: Node) -> bool:
    return node.kind == "assignment_expression" and node.parent is not None and node.parent.kind == "arrow_function"


def operator_of(node: Node) -> str:
    if len(node.children) != 2 or not node.kind.endswith(("_operator", "binary_expression")):
        return ""
    return node.text[len(node.children[0].text) : -len(node.children[1].text)].strip()


def read(path: str, text: str) -> Node | None:
    """Parses a file. Returns None for an unknown language, and for a file that is too long or too deeply nested."""
    root = syntax.parse(path, text)
    if root is None:
        return None
    reader = _Reader(is_python=syntax.language_of(path) == "python")
    try:
        return reader.node(root, root.kind(), is_member=False)
    except RecursionError:
        return None


def _joined(parts: list[str]) -> str:
    out: list[str] = []
    for part in filter(None, parts):
        if out and out[-1] == "," and part in ")]}":
            out.pop()
        elif out and _is_in_a_word(out[-1][-1]) and _is_in_a_word(part[0]):
            out.append(" ")
        out.append(part)
    return "".join(out)


def _is_in_a_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _is_interpolated(string: str) -> bool:
    """Whether a string literal is an f-string or a template with an expression in it."""
    is_f_string = string[:2].lower().strip("r").startswith("f")
    return (is_f_string and "{" in string) or (string.startswith("`") and "${" in string)


def _string(raw: "SgNode", content: str) -> Node:
    return Node(raw, "string", [], f'"{content}"', '"…"' if re.search(r"\s", content) else f'"{content}"')


class _Reader:
    def __init__(self, is_python: bool) -> None:
        self.is_python = is_python
        self.aliases: dict[str, str] = {}

    def node(self, raw: "SgNode", kind: str, is_member: bool) -> Node:
        if kind in _STRINGS:
            text = raw.text()
            if not _is_interpolated(text):
                body = text.lstrip("rbufRBUF#")
                quotes = 3 if body[:3] in ('"""', "'''") and len(body) > 5 else 1
                return _string(raw, re.sub(r"\\(['\"])", r"\1", body[quotes:-quotes]))
        if kind in _NUMBERS or kind in _CONSTANTS:
            return Node(raw, "number" if kind in _NUMBERS else "constant", [], raw.text(), raw.text())
        raw_children = raw.children()
        if not raw_children:
            text = raw.text()
            if kind == "identifier" and not is_member:
                text = self.aliases.get(text, text)
            return Node(raw, kind, [], text, text)
        if kind in ("import_statement", "import_from_statement"):
            self._import(" ".join(raw.text().split()))
            return Node(raw, "import", [], " ".join(raw.text().split()), "import")
        children = []
        texts = [""]
        heads = [""]
        for raw_child in raw_children:
            child_kind = raw_child.kind()
            if not raw_child.is_named():
                token = "" if child_kind == ";" else raw_child.text()
                # The parser makes up a bracket that is missing.
                if not token and child_kind in (")", "]", "}", ":"):
                    children.append(Node(raw_child, "ERROR", [], "", ""))
                texts.append(token)
                heads.append(token)
            elif "comment" not in child_kind and child_kind != "line_continuation":
                child = self.node(raw_child, child_kind, is_member=texts[-1] == ".")
                if kind in BLOCKS and child.kind == "expression_statement" and child.children[0].kind == "string":
                    continue
                children.append(child)
                texts.append(child.text + ";" if kind in BLOCKS else child.text)
                heads.append("{}" if child.kind in BLOCKS else child.head)
        if kind == "parenthesized_expression" and len(children) == 1:
            return children[0]
        is_sum = kind.startswith("binary_") and "+" in texts
        if (is_sum or kind == "concatenated_string") and all(child.kind == "string" for child in children):
            return _string(raw, "".join(child.text[1:-1] for child in children))
        return self._simplified(Node(raw, kind, children, _joined(texts), _joined(heads)))

    def _simplified(self, node: Node) -> Node:
        if node.kind in ("call", "call_expression", "await_expression", "subscript_expression", "member_expression"):
            if loaded := _LOADED.fullmatch(node.text):
                node.text = node.head = loaded[1]
            elif member := _GETATTR.fullmatch(node.text) or _INDEXED.fullmatch(node.text):
                node.text = node.head = f"{member[1]}.{member[2]}"
            elif _GLOBAL.match(node.text):
                node.text = _GLOBAL.sub("", node.text)
                node.head = _GLOBAL.sub("", node.head)
        elif node.kind in ASSIGNMENTS and len(node.children) == 2 and _WATCHED.fullmatch(node.children[1].text):
            target, value = node.children
            if target.kind == "identifier":
                self.aliases[target.raw.text()] = value.text
            elif target.kind == "object_pattern":
                self._members(value.text, target.raw.text().replace(":", " as "))
        return node

    def _import(self, text: str) -> None:
        if not self.is_python:
            if imported := re.match(r"import (?:\* as )?(\w*),? ?(\{.*\})? ?from .(?:node:)?(\w+)(?:/\w+)?['\"]", text):
                self._members(imported[3], imported[2] or "")
                if _WATCHED.fullmatch(imported[3]):
                    self.aliases[imported[1]] = imported[3]
        elif imported := re.match(r"from (\S+) import (.*)", text):
            self._members(imported[1], imported[2])
        else:
            self.aliases |= {new: old for old, new in re.findall(r"([\w.]+) as (\w+)", text) if _WATCHED.fullmatch(old)}

    def _members(self, module: str, names: str) -> None:
        if _WATCHED.fullmatch(module):
            for name, alias in re.findall(r"(\w+)(?:\s+as\s+(\w+))?", names):
                self.aliases[alias or name] = module if name == "strict" else f"{module}.{name}"
