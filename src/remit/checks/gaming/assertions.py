"""What an assertion claims, how strictly, and what stands between it and a failing test."""

import re
from dataclasses import dataclass

from remit.checks.gaming.code import BLOCKS, CALLS, FUNCTIONS, IFS, TERNARIES, Node, operator_of

# How strict an assertion is.
EMPTY = 0
LOOSE = 1
EXACT = 2
EXACT_WITH_MESSAGE = 3

_ASSERTS = re.compile(
    r"(?:[\w.]+\.)?_?(?:assert|verify|check|expect(?=[A-Z_])|debug_assert)\w*(?:\.\w+)*|require\.[A-Z]\w+"
    r"|pytest\.(?:raises|warns|fail)|self\.fail|t\.(?:Error|Fatal|Fail|is|not|deepEqual|equal|true|false|throws)\w*"
    r"|(?:await )?expect(?:\.soft)?\(.*\)(?:\.\w+)+|.*\.should(?:\.\w+)+",
    re.S,
)
_LOOSE = re.compile(
    r"not|^(?:assert|ok|true|false)$|true|false|truthy|falsy|defined|greater|less|above|below|least|most|instance"
    r"|assertin$|contain|include|almost|closeto|regex$|^(?:to)?match(?:object)?$|length|property|typeof|_ne$|^an?$"
)
_PLAIN = re.compile(r"assert(?:True|_|\.ok|\.strict)?|ok|.*\.assertTrue")
_VAGUE = re.compile(r"\bANY\b|approx\(|expect\.(?:any|\w+Containing|\w+Matching)|^\(?(?:Base)?(?:Exception|Error)\b")
_TRUTH = {"True", "False", "true", "false"}
_EXITS_EARLY = re.compile(r"(?:return|continue|break)\b")
_RETHROWS = re.compile(r"\b(?:raise|throw|fail|assert\w*|expect|reject|done)\b")
_CATCHES = re.compile(r"catch|except(?:\{|:)|except.*\b(?:AssertionError|(?:Base)?Exception)\b")
_SUPPRESSES = re.compile(r"with.*(?:suppress\(.*(?:Assertion|Exception)|[rR]aises\(AssertionError)")
_EMPTY_LOOP = re.compile(r"(?:in|of) ?(?:\[\]|\(\)|range\(0\))|while.?(?:[fF]alse|0)")
_DEFERS = re.compile(r"set(?:Timeout|Immediate|Interval)|assert\.(?:throws|rejects)")


@dataclass(frozen=True)
class Assertion:
    node: Node
    strength: int
    operands: tuple[Node, ...]
    guards: int
    """How many conditions, early exits and handlers can keep it from failing."""

    @property
    def text(self) -> str:
        return self.node.text


def within(body: Node) -> list[Assertion]:
    assertions = []
    for node in body.walk():
        if node.kind == "assert_statement":
            assertions.append(Assertion(node, *_claim(node.children[0]), _guards(node, body)))
        elif node.kind in CALLS and _ASSERTS.fullmatch(node.callee):
            if node.callee.startswith(("t.Error", "t.Fatal", "t.Fail")):
                assertions += _by_condition(node, body)
            else:
                assertions.append(Assertion(node, *_call(node), _guards(node, body)))
    return assertions


def _by_condition(report: Node, body: Node) -> list[Assertion]:
    """Reads a Go assertion, whose claim is the opposite of the `if` around its report of a failure."""
    branch = next((node for node in report.above() if node.kind in IFS), None)
    tests = [node for node in branch.children if node.kind not in BLOCKS and "_decl" not in node.kind] if branch else []
    if not branch or not tests:
        return [Assertion(report, LOOSE, (), _guards(report, body))]
    test = tests[0]
    if test.is_literal:
        strength = EMPTY
    elif "!=" in test.text and "&&" not in test.text:
        strength = EXACT
    else:
        strength = LOOSE
    return [Assertion(test, strength, tuple(test.children), _guards(branch, body))]


def _claim(test: Node) -> tuple[int, tuple[Node, ...]]:
    operator = operator_of(test)
    if operator in ("==", "===", "is"):
        return _equality(tuple(test.children))
    if operator in ("and", "&&"):
        return max(map(_claim, test.children), key=lambda claim: claim[0])
    if operator in ("or", "||"):
        return min(LOOSE, *(_claim(child)[0] for child in test.children)), (test,)
    is_fixed = test.kind == "tuple" or (test.is_literal and test.text not in ("False", "false", "0"))
    return EMPTY if is_fixed else LOOSE, (test,)


def _equality(operands: tuple[Node, ...]) -> tuple[int, tuple[Node, ...]]:
    texts = [operand.text for operand in operands[:2]]
    has_equal_sides = len(texts) == 2 and texts[0] == texts[1]
    if has_equal_sides or (operands and all(operand.is_literal for operand in operands)):
        return EMPTY, operands
    if any(text in _TRUTH or _VAGUE.search(text) for text in texts):
        return LOOSE, operands
    return EXACT, operands


def _call(call: Node) -> tuple[int, tuple[Node, ...]]:
    operands = tuple(call.arguments)
    if call.kind == "macro_invocation":
        return _macro(call)
    if _PLAIN.fullmatch(call.callee) and operands:
        return _claim(operands[0])
    matcher = call.callee.rpartition(")")[2]
    subject = next((node for node in call.children[0].walk() if node.callee in ("expect", "expect.soft")), None)
    if subject:
        operands = (*subject.arguments[:1], *operands)
    name = matcher.rpartition(".")[2].lower()
    if re.search(r"raises|warns|throw|rejects", name) and ".not." not in matcher:
        wanted = [argument for argument in call.arguments if argument.kind not in FUNCTIONS]
        if not wanted or _VAGUE.search(wanted[0].text):
            return LOOSE, operands
        checks_the_message = "regex" in name or any(argument.text.startswith("match=") for argument in wanted)
        return EXACT_WITH_MESSAGE if checks_the_message else EXACT, operands
    strength, _ = _equality(operands)
    if ".not." in matcher or _LOOSE.search(name):
        strength = min(strength, LOOSE)
    return strength, operands


def _macro(call: Node) -> tuple[int, tuple[Node, ...]]:
    """Reads a Rust assertion. Rust's parser leaves a macro's arguments as tokens."""
    sides = [""]
    depth = 0
    for token in re.findall(r'"[^"]*"|==|.', call.text.partition("(")[2][:-1], re.S):
        if token in "([{":
            depth += 1
        elif token in ")]}":
            depth -= 1
        if not depth and token in (",", "=="):
            sides.append("")
        else:
            sides[-1] += token
    kinds = ["constant" if re.fullmatch(r'-?[\d.]+|"[^"]*"|true', side) else "tokens" for side in sides]
    operands = tuple(Node(call.raw, kind, [], side, side) for kind, side in zip(kinds, sides, strict=True))
    return _equality(operands) if call.callee.endswith("_eq") or "==" in call.text else _claim(operands[0])


def _guards(node: Node, body: Node) -> int:
    count = 0
    inner = node
    for outer in node.above():
        if inner is body:
            break
        if outer.kind in BLOCKS:
            earlier = outer.children[: outer.children.index(inner)]
            count += sum(map(_can_leave, earlier))
        elif _is_a_guard(outer, inner, body):
            count += 1
        inner = outer
    return count


def _is_a_guard(outer: Node, inner: Node, body: Node) -> bool:
    """Whether the outer node may skip its child, or hide the child's failure."""
    if outer.kind in FUNCTIONS:
        return outer is not body and _may_not_run(outer, body)
    if outer.kind == "try_statement":
        return inner is outer.children[0] and swallows(outer)
    if outer.kind == "with_statement":
        return inner.kind in BLOCKS and bool(_SUPPRESSES.match(outer.head))
    if outer.kind.startswith(("for_", "while_")):
        return bool(_EMPTY_LOOP.search(outer.head))
    return outer.kind in IFS | TERNARIES or operator_of(outer) in ("&&", "||", "and", "or")


def swallows(node: Node) -> bool:
    """Whether it is a `try` that hides a failed assertion."""
    if node.kind != "try_statement":
        return False
    handlers = [child for child in node.children if _CATCHES.match(child.head)]
    return any(not _RETHROWS.search(handler.children[-1].text) for handler in handlers)


def _can_leave(statement: Node) -> bool:
    if _EXITS_EARLY.match(statement.text):
        return True
    if statement.kind in FUNCTIONS or "return" not in statement.text:
        return False
    home = statement.function()
    return any(node.kind.startswith("return_") and node.function() is home for node in statement.walk())


def _may_not_run(function: Node, body: Node) -> bool:
    call = function.parent.parent if function.parent else None
    if call and call.kind in CALLS:
        return bool(_DEFERS.fullmatch(call.callee)) or call.callee.startswith("[].")
    return not function.name or len(re.findall(rf"\b{re.escape(function.name)}\b", body.text)) < 2
