"""What is added to JavaScript and TypeScript, so that it works under any test runner and compiler.

The additions call `process.__remit`, since Jest gives each test file other globals, but a copy of `process`.
"""

import itertools
import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from remit.toolchains import syntax
from remit.toolchains.functions import Insertion, Language, inserted, named_children, text_of
from remit.toolchains.javascript import functions
from remit.toolchains.javascript.functions import Binding, Definition

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_HOOKS = "globalThis.process?.__remit?"
_BODIES = {
    "if_statement": "consequence", "for_statement": "body", "for_in_statement": "body", "while_statement": "body",
}  # fmt: skip
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=", "===", "!==")


def _definitions(root: "SgNode") -> Iterator[Definition]:
    for scope in functions.scopes(root):
        for binding in _bindings(scope):
            for definition in functions.definitions(binding.name, binding.value):
                if definition.node.kind() in functions.FUNCTIONS:
                    yield definition


def _bindings(scope: "SgNode") -> Iterator[Binding]:
    for statement in named_children(scope):
        yield from functions.bindings(statement)


def _start_of(scope: "SgNode") -> int:
    """Returns the first place to insert code: after the brace, a `#!` line, and directives such as "use strict"."""
    at = scope.range().start.index
    if scope.kind() == "statement_block":
        at += 1
    for statement in named_children(scope):
        is_directive = statement.kind() == "expression_statement" and statement.children()[0].kind() == "string"
        if not (is_directive or statement.kind() == "hash_bang_line"):
            return statement.range().start.index
        at = statement.range().end.index
    return at


def _first_in(function: "SgNode", call: str) -> list[Insertion]:
    body = function.field("body")
    assert body
    if body.kind() != "statement_block":
        return [Insertion(body.range().start.index, f"({call}, "), Insertion(body.range().end.index, ")")]
    calls_super = [statement for statement in named_children(body) if statement.text().startswith("super(")]
    return [Insertion(calls_super[0].range().end.index if calls_super else _start_of(body), f";{call};")]


def _unchecked(text: str) -> Insertion:
    """A build must not fail on the types of what is added."""
    return Insertion(text.find("\n") + 1 if text.startswith("#!") else 0, "// @ts-nocheck\n")


def for_recording(path: str, text: str, folder: str) -> str:
    root = syntax.parse(path, text)
    assert root
    insertions = [_unchecked(text)]
    for definition in _definitions(root):
        node = definition.node
        id = json.dumps(f"{path}:{definition.name}{'=' if definition.kind == 'assign' else ''}")
        receiver = "null" if definition.kind == "function" else "this"
        given = "arguments" if node.kind() != "arrow_function" else _parameters(node)
        insertions += _first_in(node, f'{_HOOKS}.record({id}, "{definition.kind}", {receiver}, {given})')
        if definition.kind != "function":
            continue
        for inner in _returned_functions(node):
            given = "arguments" if inner.kind() != "arrow_function" else _parameters(inner)
            insertions += _first_in(inner, f"{_HOOKS}.recordReturned({id}, () => {_parameters(node)}, {given})")
    return inserted(text, insertions)


def _returned_functions(function: "SgNode") -> list["SgNode"]:
    body = function.field("body")
    assert body
    returned = [body]
    if body.kind() == "statement_block":
        for statement in named_children(body):
            if statement.kind() == "return_statement":
                returned += named_children(statement)
        names = {value.text() for value in returned if value.kind() == "identifier"}
        returned += [binding.value for binding in _bindings(body) if binding.name in names]
    return [value for value in returned if value.kind() in functions.FUNCTIONS]


def _parameters(function: "SgNode") -> str:
    values = [_value_of(functions.pattern_of(parameter)) for parameter in functions.parameters_of(function)]
    return f"[{', '.join(values)}]"


def _value_of(pattern: "SgNode") -> str:
    """An expression for the argument that a parameter has taken apart."""
    parts = ", ".join(_value_of(part) for part in named_children(pattern))
    match pattern.kind():
        case "object_pattern":
            return f"{{{parts}}}"
        case "array_pattern":
            return f"[{parts}]"
        case "pair_pattern":
            key, value = named_children(pattern)
            return f"{key.text()}: {_value_of(value)}"
        case "assignment_pattern" | "object_assignment_pattern":
            return _value_of(named_children(pattern)[0])
    return pattern.text()


def for_replay(path: str, text: str) -> str:
    """Adds code that makes each name reachable, and that reports the statements run and the operands compared."""
    root = syntax.parse(path, text)
    assert root
    operands = list(_operands(root))
    # Where additions meet, an operand's are the innermost.
    insertions = [_unchecked(text), *(Insertion(operand.range().end.index, ")") for operand, _, _ in operands)]
    for scope in functions.scopes(root):
        offers = [_offer(path, binding) for binding in _bindings(scope) if binding.expression]
        insertions.append(Insertion(_start_of(scope), ";" + "".join(offers)))
    for definition in _definitions(root):
        insertions += _first_in(definition.node, _ran(path, definition.node))
        insertions += _marks(path, definition.node)
    for operand, site, role in operands:
        start = operand.range().start
        insertions.append(Insertion(start.index, f' __remitSee({start.line + 1}, {site}, "{role}", '))
    see = f"{_HOOKS}.see({json.dumps(path)}, line, site, role, value)"
    return f"{inserted(text, insertions)}\nfunction __remitSee(line, site, role, value) {{ {see}; return value; }}\n"


def _offer(path: str, binding: Binding) -> str:
    """Returns the statement that lets the replay reach a name, exported or not."""
    address = json.dumps(f"{path}:{binding.name}")
    return f"{_HOOKS}.offer({address}, () => {binding.expression});"


def _operands(root: "SgNode") -> Iterator[tuple["SgNode", int, str]]:
    """Yields each operand of a condition, with a number for the condition and its role in `replay/operands.cjs`."""
    sites = itertools.count()
    for definition in _definitions(root):
        for condition in definition.node.find_all(kind="binary_expression"):
            left = condition.field("left")
            right = condition.field("right")
            operator = text_of(condition.field("operator"))
            assert left and right
            if operator in _COMPARISONS:
                site = next(sites)
                yield left, site, "first"
                yield right, site, "next"
            elif operator in ("&&", "||"):
                yield left, next(sites), "truth"
                yield right, next(sites), "truth"


def _ran(path: str, node: "SgNode") -> str:
    throws = ", true" if node.kind() == "throw_statement" else ""
    return f"{_HOOKS}.ran({json.dumps(path)}, {node.range().start.line + 1}{throws})"


def _marks(path: str, function: "SgNode") -> Iterator[Insertion]:
    # A body with no braces may end where the next statement begins, so the braces come first.
    for holder in function.find_all(any=[{"kind": kind} for kind in (*_BODIES, "else_clause")]):
        body = holder.field(_BODIES[holder.kind()]) if holder.kind() in _BODIES else named_children(holder)[0]
        if body and body.kind() != "statement_block":
            yield Insertion(body.range().start.index, f"{{{_ran(path, body)};")
            yield Insertion(body.range().end.index, "}")
    for statement in functions.statements_in(function):
        yield Insertion(statement.range().start.index, f";{_ran(path, statement)};")


LANGUAGE = Language(
    name="JavaScript",
    suffixes=(".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"),
    read=functions.read,
    for_recording=for_recording,
    for_replay=for_replay,
    programs="remit.toolchains.javascript",
    recording_variables=lambda folder: {"NODE_OPTIONS": f"--require {json.dumps(f'{folder}/remit_replay/record.cjs')}"},
    replay_command='exec node --max-old-space-size=1024 "$1/remit_replay/replay.cjs"',
    words={None: "null", True: "true", False: "false", "new": "new "},
    odd_numbers=("NaN", "Infinity", "-Infinity"),
    other_nulls=("undefined",),
    lets_arguments_be_left_out=True,
    lambdas={
        0: ("() => 0",),
        1: ("x => x", "x => x % 2", "x => -x", "x => String(x).length", "x => undefined"),
        2: ("(a, b) => a + b", "(a, b) => a - b", "(a, b) => [a, b]"),
    },
)
