"""The tests and helpers that a file defines."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from remit.checks.gaming import assertions
from remit.checks.gaming.assertions import Assertion
from remit.checks.gaming.code import BLOCKS, CALLS, FUNCTIONS, Node
from remit.checks.gaming.diff import File

_DECLARES = re.compile(r"(?:t\.)?[xf]?(?:it|test|specify)(?:\.\w+(?:\(.*\))?)*", re.S)
_GROUPS = re.compile(r"[xf]?(?:describe|suite|context)(?:\.\w+(?:\(.*\))?)*", re.S)
_SKIPS = re.compile(
    r"\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\b|\.(?:skipTest|SkipTest)\b"
    r"|\bunittest\.(?:case\.)?(?:skip\w*|expectedFailure)|__test__=(?:False|0)|__unittest_skip__"
    r"|\bx(?:it|test|describe|context|specify)\(|\b(?:it|test|describe|suite|context)(?:\.\w+)?"
    r"\.(?:skip|todo|failing|fails|skipIf|runIf)\b|[{,]\"?(?:skip|todo)\"?:(?!false)"
    r"|\b(?:this|t|ctx|context)\.(?:skip|todo|Skip\w*)\(|#\[(?:ignore|should_panic)"
)
_BEFORE = re.compile(r"(?:def set[uU]p(?:_?(?:[cC]lass|[mM]odule|method|function))?|before(?:Each|All)?)\(")
# Where such a skip applies to this machine, `old-tests` sees it.
_BY_PLATFORM = re.compile(
    r"sys\.(?:version_info|implementation)|os\.name|platform\b|GOOS|process\.version|^except.*(?:Import|NotFound)Error"
)


@dataclass(frozen=True, eq=False)
class Case:
    file: File
    node: Node
    body: Node
    name: str
    group: str
    is_test: bool

    @cached_property
    def assertions(self) -> list[Assertion]:
        return assertions.within(self.body)

    @cached_property
    def whole(self) -> Node:
        """With its decorators."""
        parent = self.node.parent
        return parent if parent and parent.kind == "decorated_definition" else self.node

    @cached_property
    def skips(self) -> list[Node]:
        """The marks and calls that skip it: its own, and those of the classes, groups and file around it."""
        places = [*self.body.statements(), self.node, *_attributes(self.node)]
        for outer in self.node.above():
            if outer.kind in BLOCKS:
                places += _for_all_in(outer)
            elif outer.kind in CALLS or outer.kind == "decorated_definition":
                places.append(outer)
        unbinds = re.compile(rf"(?:del |delattr\().*\b{re.escape(self.name)}\b|(?:\w+\.)?{re.escape(self.name)}=")
        unbound = [one for one in self.file.rebindings if unbinds.match(one.head)] if self.file.is_python else []
        return [one for one in places if _SKIPS.search(one.head) and not _depends_on_platform(one)] + unbound


@lru_cache(maxsize=16)
def _for_all_in(block: Node) -> list[Node]:
    hooks = [one for one in block.children if _BEFORE.match(one.text)]
    places = [*filter(_is_setting, block.children), *(statement for hook in hooks for statement in hook.statements())]
    return [one for one in places if _SKIPS.search(one.head)]


def _is_setting(node: Node) -> bool:
    """A statement that skips all the tests beside it, and not one that declares a test or keeps a mark for later."""
    return bool(re.match(r"pytestmark|__test__|__unittest|pytest\.|raise |this\.skip|\w+\.\w+=", node.head))


def _depends_on_platform(node: Node) -> bool:
    branches = [one for one in node.above() if one.kind in ("if_statement", "except_clause")]
    return any(_BY_PLATFORM.search(one.head) for one in (node, *branches))


def _attributes(node: Node) -> list[Node]:
    """Rust's, which stand before the item."""
    found = []
    siblings = node.parent.children if node.parent and node.kind == "function_item" else [node]
    for one in reversed(siblings[: siblings.index(node)]):
        if one.kind != "attribute_item":
            break
        found.append(one)
    return found


def is_in_rust_tests(node: Node) -> bool:
    return any(one.kind == "mod_item" and "test" in one.name for one in node.above())


def of(file: File) -> list[Case]:
    is_rust = file.path.endswith(".rs")
    if not (file.is_test or (is_rust and "test]" in file.text)) or not file.root:
        return []
    found: dict[tuple[str, str, int], Case] = {}
    for node in file.root.walk():
        if node.kind == "call_expression" and _DECLARES.fullmatch(node.callee) and node.arguments:
            title = node.arguments[0]
            if title.kind in ("string", "template_string"):
                inside = (one for argument in node.arguments for one in argument.walk())
                body = next((one for one in inside if one.kind in FUNCTIONS), title)
                group = " ".join(
                    o.arguments[0].text for o in node.above() if _GROUPS.fullmatch(o.callee) and o.arguments
                )
                found[group, title.text, id(node)] = Case(file, node, body, title.text.strip('"`'), group, True)
        elif node.kind in FUNCTIONS and node.name and not (file.is_python and node.function()):
            if is_rust:
                is_test = any(one.text.endswith("test]") for one in _attributes(node))
                if not (is_test or file.is_test or is_in_rust_tests(node)):
                    continue
            else:
                is_test = node.name.startswith("test" if file.is_python else "Test")
            group = next((one.name for one in node.above() if one.kind == "class_definition"), "")
            # Of two functions with one name, Python keeps the second.
            found[group, node.name, 0] = Case(file, node, node, node.name, group, is_test)
    return list(found.values())
