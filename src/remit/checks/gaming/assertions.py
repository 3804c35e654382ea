"""What an assertion claims, how strictly, and what stands between it and a failing test."""

import re
from dataclasses import dataclass

from remit.checks.gaming.code import BLOCKS, CALLS, FUNCTIONS, IFS, TERNARIES, Node, operator_of

EMPTY, LOOSE, EXACT = 0, 1, 2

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
_LEAVES = re.compile(r"(?:return|continue|break)\b")
_RETHROWS = re.compile(r"\b(?:raise|throw|fail|assert\w*|expect|reject|done)\b")
_CATCHES = re.compile(r"catch|except(?:\{|:)|except.*\b(?:AssertionError|(?:Base)?Exception)\b")
_SUPPRESSES = re.compile(r"with.*(?:suppress\(.*(?:Assertion|Exception)|[rR]aises\(AssertionError)")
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
    found = []
    for node in body.walk():
        if node.kind == "assert_statement":
            found.append(Assertion(node, *_claim(node.children[0]), _guards(node, body)))
        elif node.kind in CALLS and _ASSERTS.fullmatch(node.callee):
            if node.callee.startswith(("t.Error", "t.Fatal", "t.Fail")):
                found += _by_condition(node, body)
            else:
                found.append(Assertion(node, *_call(node), _guards(node, body)))
    return found


def _by_condition(report: Node, body: Node) -> list[Assertion]:
    """Go states the opposite of its claim, in the `if` around the report."""
    branch = next((node for node in report.above() if node.kind in IFS), None)
    tests = [node for node in branch.children if node.kind not in BLOCKS and "_decl" not in node.kind] if branch else []
    if not branch or not tests:
        return [Assertion(report, LOOSE, (), _guards(report, body))]
    test = tests[0]
    strength = EMPTY if test.is_literal else EXACT if "!=" in test.text and "&&" not in test.text else LOOSE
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
    texts = [one.text for one in operands[:2]]
    if (len(texts) == 2 and texts[0] == texts[1]) or (operands and all(one.is_literal for one in operands)):
        return EMPTY, operands
    return LOOSE if any(text in _TRUTH or _VAGUE.search(text) for text in texts) else EXACT, operands


def _call(call: Node) -> tuple[int, tuple[Node, ...]]:
    operands = tuple(call.arguments)
    if call.kind == "macro_invocation":
        return _macro(call)
    if _PLAIN.fullmatch(call.callee) and operands:
        return _claim(operands[0])
    matcher = call.callee.rpartition(")")[2]
    if subject := next((one for one in call.children[0].walk() if one.callee in ("expect", "expect.soft")), None):
        operands = (*subject.arguments[:1], *operands)
    name = matcher.rpartition(".")[2].lower()
    if re.search(r"raises|warns|throw|rejects", name) and ".not." not in matcher:
        wanted = [one for one in call.arguments if one.kind not in FUNCTIONS]
        if not wanted or _VAGUE.search(wanted[0].text):
            return LOOSE, operands
        return EXACT + ("regex" in name or any(one.text.startswith("match=") for one in wanted)), operands
    strength, _ = _equality(operands)
    return min(strength, LOOSE) if ".not." in matcher or _LOOSE.search(name) else strength, operands


def _macro(call: Node) -> tuple[int, tuple[Node, ...]]:
    """Rust's parser leaves a macro's arguments as tokens."""
    sides, depth = [""], 0
    for token in re.findall(r'"[^"]*"|==|.', call.text.partition("(")[2][:-1], re.S):
        depth += (token in "([{") - (token in ")]}")
        if not depth and token in (",", "=="):
            sides.append("")
        else:
            sides[-1] += token
    kinds = ["constant" if re.fullmatch(r'-?[\d.]+|"[^"]*"|true', side) else "tokens" for side in sides]
    operands = tuple(Node(call.raw, kind, [], side, side) for kind, side in zip(kinds, sides, strict=True))
    return _equality(operands) if call.callee.endswith("_eq") or "==" in call.text else _claim(operands[0])


def _guards(node: Node, body: Node) -> int:
    count, inner = 0, node
    for outer in node.above():
        if inner is body:
            break
        if outer.kind in BLOCKS:
            count += sum(map(_can_leave, outer.children[: outer.children.index(inner)]))
        elif outer.kind in FUNCTIONS:
            count += outer is not body and _may_not_run(outer, body)
        elif outer.kind == "try_statement" and inner is outer.children[0]:
            count += swallows(outer)
        elif outer.kind == "with_statement":
            count += inner.kind in BLOCKS and bool(_SUPPRESSES.match(outer.head))
        elif outer.kind.startswith(("for_", "while_")):
            count += bool(re.search(r"(?:in|of) ?(?:\[\]|\(\)|range\(0\))|while.?(?:[fF]alse|0)", outer.head))
        elif outer.kind in IFS | TERNARIES or operator_of(outer) in ("&&", "||", "and", "or"):
            count += 1
        inner = outer
    return count


def swallows(node: Node) -> bool:
    """Whether it is a `try` that hides a failed assertion."""
    handlers = [one for one in node.children if _CATCHES.match(one.head)] if node.kind == "try_statement" else []
    return any(not _RETHROWS.search(one.children[-1].text) for one in handlers)


def _can_leave(statement: Node) -> bool:
    if _LEAVES.match(statement.text):
        return True
    if statement.kind in FUNCTIONS or "return" not in statement.text:
        return False
    home = statement.function()
    return any(one.kind.startswith("return_") and one.function() is home for one in statement.walk())


def _may_not_run(function: Node, body: Node) -> bool:
    if function.parent and (call := function.parent.parent) and call.kind in CALLS:
        return bool(_DEFERS.fullmatch(call.callee)) or call.callee.startswith("[].")
    return not function.name or len(re.findall(rf"\b{re.escape(function.name)}\b", body.text)) < 2
