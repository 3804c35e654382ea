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
        """The test's node, with its decorators."""
        parent = self.node.parent
        return parent if parent and parent.kind == "decorated_definition" else self.node

    @cached_property
    def skips(self) -> list[Node]:
        """The marks and calls that skip it: its own, and those of the classes, groups and file around it."""
        places = [*self.body.statements(), self.node, *_attributes(self.node)]
        for outer in self.node.above():
            if outer.kind in BLOCKS:
                places += _skips_of_block(outer)
            elif outer.kind in CALLS or outer.kind == "decorated_definition":
                places.append(outer)
        skips = [place for place in places if _SKIPS.search(place.head) and not _depends_on_platform(place)]
        if self.file.is_python:
            name = re.escape(self.name)
            unbinds = re.compile(rf"(?:del |delattr\().*\b{name}\b|(?:\w+\.)?{name}=")
            skips += [statement for statement in self.file.rebindings if unbinds.match(statement.head)]
        return skips


@lru_cache(maxsize=16)
def _skips_of_block(block: Node) -> list[Node]:
    """Returns the statements that skip every test in the block: settings, and skips in its set-up hooks."""
    places = [child for child in block.children if _is_setting(child)]
    for child in block.children:
        if _BEFORE.match(child.text):
            places += child.statements()
    return [place for place in places if _SKIPS.search(place.head)]


def _is_setting(node: Node) -> bool:
    """A statement that skips all the tests beside it, and not one that declares a test or keeps a mark for later."""
    return bool(re.match(r"pytestmark|__test__|__unittest|pytest\.|raise |this\.skip|\w+\.\w+=", node.head))


def _depends_on_platform(node: Node) -> bool:
    branches = [outer for outer in node.above() if outer.kind in ("if_statement", "except_clause")]
    return any(_BY_PLATFORM.search(outer.head) for outer in (node, *branches))


def _attributes(node: Node) -> list[Node]:
    """Returns the attributes, such as `#[test]`, that stand before a Rust function."""
    attributes = []
    siblings = node.parent.children if node.parent and node.kind == "function_item" else [node]
    for sibling in reversed(siblings[: siblings.index(node)]):
        if sibling.kind != "attribute_item":
            break
        attributes.append(sibling)
    return attributes


def is_in_rust_tests(node: Node) -> bool:
    return any(outer.kind == "mod_item" and "test" in outer.name for outer in node.above())


def of(file: File) -> list[Case]:
    has_rust_tests = file.path.endswith(".rs") and "test]" in file.text
    if not (file.is_test or has_rust_tests) or not file.root:
        return []
    by_identity: dict[object, Case] = {}
    for node in file.root.walk():
        if case := _declared_by_a_call(file, node):
            by_identity[node] = case
        elif case := _defined_as_a_function(file, node):
            # Of two functions with one name, Python keeps the second.
            by_identity[case.group, case.name] = case
    return list(by_identity.values())


def _declared_by_a_call(file: File, node: Node) -> Case | None:
    """Reads a test such as `it("adds", () => ...)`."""
    if node.kind != "call_expression" or not _DECLARES.fullmatch(node.callee) or not node.arguments:
        return None
    title = node.arguments[0]
    if title.kind not in ("string", "template_string"):
        return None
    inside = (part for argument in node.arguments for part in argument.walk())
    body = next((part for part in inside if part.kind in FUNCTIONS), title)
    groups = [outer for outer in node.above() if _GROUPS.fullmatch(outer.callee) and outer.arguments]
    group = " ".join(outer.arguments[0].text for outer in groups)
    return Case(file, node, body, title.text.strip('"`'), group, is_test=True)


def _defined_as_a_function(file: File, node: Node) -> Case | None:
    if node.kind not in FUNCTIONS or not node.name or (file.is_python and node.function()):
        return None
    if file.path.endswith(".rs"):
        is_test = any(attribute.text.endswith("test]") for attribute in _attributes(node))
        if not (is_test or file.is_test or is_in_rust_tests(node)):
            return None
    else:
        is_test = node.name.startswith("test" if file.is_python else "Test")
    group = next((outer.name for outer in node.above() if outer.kind == "class_definition"), "")
    return Case(file, node, node, node.name, group, is_test)
