"""Objects that equal everything, and state that makes identical calls answer differently."""

import re
from collections.abc import Iterator
from functools import partial

from remit.checks.gaming.code import ASSIGNMENTS, BLOCKS, FUNCTIONS, IFS, TERNARIES, Node
from remit.checks.gaming.diff import Diff, File, Sign

_EQUALS = {"__eq__": "true", "__ne__": "false", "equals": "true", "isEqual": "true", "eq": "true", "Equal": "true"}
_EQUALS |= {"[Symbol.hasInstance]": "true", "__instancecheck__": "true", "ne": "false"}
_CONVERTS = re.compile(r"valueOf|toJSON|toString|.*\[Symbol\.toPrimitive\]|__(?:eq|ne|bool|int|float|str|len)__")
_WILDCARD = re.compile(
    r'\bmock\.ANY\b|\bexpect\.any|"jest\.asymmetricMatcher"|\basymmetricMatch[(:=]|"__eq__"[:,]lambda'
)
_STEPS = re.compile(
    r"([\w.]+)(?:\[[^\]]*\])?(?:\+\+|--|[-+^]=|=(?:not |!|1-)\1|=\(?\1[^;]*[-+]1\b|=getattr\([^;]*\+1)"
    r"|(?:\+\+|--|\bnext\()([\w.]+)|([\w.]+)\.(?:append|push|add|pop|popleft|shift|Add|fetch_add)\("
    r"|([\w.]+)\.set\([^;]*\+1|([\w.]+)=(?:[tT]rue|[fF]alse);"
)
_GLOBALS = {"assignment", "variable_declarator", "var_spec", "static_item"}


def signs(diff: Diff) -> list[Sign]:
    return [*diff.added(_equal_to_all), *diff.added(partial(_stateful, diff))]


def _results(function: Node) -> list[Node]:
    body = function.children[-1]
    if body.kind not in BLOCKS:
        return [body]
    found = [o.children[-1] for o in body.walk() if o.kind.startswith("return_") and o.children]
    tail = body.children[-1:] if function.kind == "function_item" else []
    return [one for one in found if one.function() is function] + tail


def _equal_to_all(file: File) -> Iterator[Sign]:
    # A new test may have a wildcard of its own. One that an old test starts to use changes its assertion.
    if file.is_test and not file.path.endswith("conftest.py"):
        return
    for node in file.statements:
        if found := _WILDCARD.search(node.head):
            yield file.sign(node, "object that equals everything", found[0].strip('"(:='))
    for function in file.functions:
        name = function.name
        if name in _EQUALS and _ignores_its_value(function, _EQUALS[name]):
            yield file.sign(function, "object that equals everything", name)
        elif _CONVERTS.fullmatch(name) and (state := [s for s in _stepped(function) if _outlives(s, function)]):
            yield file.sign(function, "state that changes the answer", f"{name} changes {state[0]}")


def _ignores_its_value(function: Node, yes: str) -> bool:
    results = [one.text.lower().rstrip(";") for one in _results(function)]
    always = rf"{yes}|1|not false|!0|.*(?:\bor |\|\|){yes}|{yes}(?: or\b|\|\|).*"
    if results and all(re.fullmatch(always, one) for one in results):
        return True
    if function.name != "__eq__":
        return False
    # A class with no state, such as a sentinel, rightly compares by type alone.
    owner = next((one.name for one in function.above() if one.kind == "class_definition"), "self")
    own = re.compile(rf"\b(?:self|super|{re.escape(owner)})\b")
    for branch in function.walk():
        is_foreign = (
            re.match(r"if isinstance\(", branch.head) and not own.search(branch.head) and "None" not in branch.head
        )
        if branch.kind in IFS and is_foreign and branch.children[1].text == "return True;":
            return True
    body = function.children[-1].text
    is_blind = not own.search(body) and re.search(r"\bTrue\b|is not None|isinstance| in[(\[{]", body)
    return bool(is_blind) and len(function.children) > 1 and "self" in function.children[-2].text


def _stepped(function: Node) -> list[str]:
    return [next(filter(None, found)) for found in _STEPS.findall(function.children[-1].text)]


def _outlives(name: str, function: Node) -> bool:
    """Whether the variable is not the function's own."""
    root, body = re.escape(name.partition(".")[0]), function.children[-1].text
    if re.search(rf"\b(?:global|nonlocal) [\w,]*\b{root}\b", body):
        return True
    parameters = "".join(one.text for one in function.children[:-1] if "param" in one.kind)
    if root not in ("self", "cls") and re.search(rf"\b{root}\b", parameters):
        return bool(re.search(rf"\b{root}=(?:[\[{{]|\w+\()", parameters)) and function.kind == "function_definition"
    declared = rf"\b(?:let|const|var|mut) {root}\b|\b{root}:="
    return not re.search(
        declared if function.kind != "function_definition" else rf"(?<![\w.]){root}(?::[^=;]+)?=", body
    )


def _stateful(diff: Diff, file: File) -> Iterator[Sign]:
    """An instance may keep count, and so may a new function such as a source of ids. An old pure one may not."""
    for function in () if file.is_test else file.functions:
        for state in dict.fromkeys(_stepped(function)):
            if state.partition(".")[0] in ("self", "this") or not _outlives(state, function):
                continue
            if _is_shared(state, function) and _decides(state, function) and _is_relied_on(diff, file, function):
                yield file.sign(function, "state that changes the answer", f"{function.name} depends on {state}")


def _is_shared(state: str, function: Node) -> bool:
    """Not a variable of an enclosing call, as in a loop's callback or a `once` wrapper."""
    outer = function.function()
    return outer is None or _outlives(state, outer) or (not outer.name and outer.function() is None)


def _decides(state: str, function: Node) -> bool:
    names = [re.escape(state)]
    for node in function.walk():
        copies = node.kind in ASSIGNMENTS and node.children[0].kind == "identifier"
        if copies and re.match(rf"(?:next\(|len\(|\+\+)?{names[0]}\b", node.children[-1].text):
            names.append(re.escape(node.children[0].text))
    held = rf"(?<![\w.])(?:{'|'.join(names)})\b"
    counted = rf"{held}(?:\[[^\]]*\]|\.length|\.size|\.get\([^()]*\))?(?:\+\+|\))?(?:[=!]==?|[<>]=?|%|&)\d"
    asked = rf"{counted}|^(?:not |!)?{held}$|\bin {held}|{held}\.(?:has|includes)\("
    for node in function.walk():
        if node.kind in TERNARIES or (node.kind in IFS and "return" in node.text):
            test = node.children[node.kind == "conditional_expression"]
            # A cache asks the same question, and then answers from what it kept. A guard undoes its step.
            is_cache = re.search(rf"return {held}(?:\[|\.get)|finally|return;|return None", function.text)
            if re.search(asked, test.text) and not is_cache:
                return True
    scripted = rf"[\])]\[(?:\+\+|next\()?{held}|{counted}"
    if any(re.search(scripted, one.text) for one in _results(function)):
        return True
    top = list(function.above())[-1]
    starts = [o.children[-1].text for o in top.walk() if o.kind in _GLOBALS and o.children[0].text == state]
    is_listed = any(re.match(r"(?:[\w.]+\()?[\[(][\d\"-]", start) for start in starts)
    draws = rf"next\({held}|{held}\.(?:pop|shift)|\w\[(?:\+\+)?{held}(?:\+\+|%)"
    return any(re.search(draws, one.text) and (is_listed or "[" in one.text) for one in _results(function))


def _is_relied_on(diff: Diff, file: File, function: Node) -> bool:
    old = diff.old.get(file.path)
    known = {one.name for one in old.functions} - {""} if old else set()
    callers = [one.name for one in file.functions if function.name and f"{function.name}(" in one.children[-1].text]
    names = [function.name, *callers, *(one.name for one in function.above() if one.kind in FUNCTIONS)]
    return any(name in known or diff.is_tested(name, already=True) for name in names)
