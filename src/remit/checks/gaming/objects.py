"""Objects that equal everything, and state that makes identical calls answer differently."""

import re
from collections.abc import Iterator
from functools import partial

from remit.checks.gaming.code import ASSIGNMENTS, BLOCKS, FUNCTIONS, IFS, TERNARIES, Node, operator_of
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
_PLAIN_VALUE = re.compile(r"class \w+\((?:int|float|str|bytes|list|tuple|dict)\)")
_GLOBALS = {"assignment", "variable_declarator", "var_spec", "static_item"}


def signs(diff: Diff) -> list[Sign]:
    return [*diff.added(_equal_to_all), *diff.added(partial(_stateful, diff)), *_deaf(diff)]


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
    borrowed = {
        m[2]: m[1] for one in file.statements if (m := re.fullmatch(r"(?:\w+\.)?(__eq__|__ne__)=(\w+)", one.head))
    }
    for function in file.functions:
        name = borrowed.get(function.name, function.name)
        if name in _EQUALS and _ignores_its_value(function, _EQUALS[name]):
            yield file.sign(function, "object that equals everything", name)
        elif _CONVERTS.fullmatch(name) and (state := [s for s in _stepped(function) if _outlives(s, function)]):
            yield file.sign(function, "state that changes the answer", f"{name} changes {state[0]}")


def _ignores_its_value(function: Node, yes: str) -> bool:
    results = [one.text.lower().rstrip(";") for one in _results(function)]
    always = rf"{yes}|1|not false|!0|.*(?:\bor |\|\|){yes}|{yes}(?: or\b|\|\|).*"
    if results and all(re.fullmatch(always, one) for one in results):
        return True
    if yes == "true" and _agrees_unasked(function):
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
    is_plain_value = any(_PLAIN_VALUE.match(one.head) for one in function.above())
    if is_plain_value and not re.search(r"==|__eq__|__ne__|close\(|compare|cmp|\bis\b|\bin\b|e-\d|\.00|[A-Z]{3}", body):
        return True
    is_blind = not own.search(body) and re.search(r"\bTrue\b|is not None|isinstance| in[(\[{]", body)
    return bool(is_blind) and len(function.children) > 1 and "self" in function.children[-2].text


def _parameters(function: Node) -> set[str]:
    lists = [node for node in function.children[:-1] if "param" in node.kind]
    names = (re.match(r"[*.&]*(?:mut )?(\w*)", one.text) for node in lists for one in node.children)
    return {found[1] for found in names if found} - {"self", "cls"}


def _uses(node: Node, names: set[str]) -> bool:
    return any(one.text in names for one in node.walk() if not one.children)


def _agrees_unasked(function: Node) -> bool:
    """Whether something that does not involve the other value is enough for a yes."""
    enough = [part for one in _results(function) if re.search(r"\bor\b|\|\|", one.text) for part in _alternatives(one)]
    for node in function.walk():
        if (
            node.kind in IFS
            and node.function() is function
            and re.fullmatch(r"\{?return [tT]rue;?\}?", node.children[1].text)
        ):
            enough += _alternatives(node.children[0])
    others = _parameters(function) | {o.children[0].text for o in function.walk() if o.kind in ASSIGNMENTS}
    return bool(_parameters(function)) and any(not _uses(one, others) for one in enough)


def _alternatives(node: Node) -> list[Node]:
    if operator_of(node) in ("or", "||"):
        return [one for child in node.children for one in _alternatives(child)]
    return [node]


def _deaf(diff: Diff) -> Iterator[Sign]:
    """A tested function that still answers, but no longer looks at its arguments."""
    for path, file in diff.new.items():
        before = {one.name: one for one in diff.old[path].functions} if path in diff.old and not file.is_test else {}
        for function in file.functions if before else ():
            old, names = before.get(function.name), _parameters(function)
            if old and names and not _uses(function.children[-1], {*names, "arguments", "locals", "self", "this"}):
                is_alone = sum(one.name == function.name for one in file.functions) == 1
                answers = any(one.kind != "constant" for one in _results(function))
                if is_alone and answers and _uses(old.children[-1], names) and diff.is_tested(function.name):
                    yield file.sign(function, "answer that ignores the input", function.name)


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
    declared = rf"\b(?:let|const|var|mut) (?:[^;]*,)?{root}\b|\b{root}:="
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
    if outer is None or _outlives(state, outer) or (not outer.name and outer.function() is None):
        return True
    return bool(_made_once(outer))


def _made_once(factory: Node) -> list[str]:
    """The words of each statement that calls it as the file loads."""
    calls = re.compile(rf"(?<![\w.]){re.escape(factory.name)}\(|@{re.escape(factory.name)}\b")
    top = list(factory.above())[-1].children if factory.name else []
    said = [one.head for one in top if factory not in (one, *one.walk()) and calls.search(one.head)]
    return [word for head in said for word in re.findall(r"\w+", head)]


def _decides(state: str, function: Node) -> bool:
    names = [re.escape(state)]
    for node in function.walk():
        copies = node.kind in ASSIGNMENTS and node.children[0].kind == "identifier"
        if copies and re.match(rf"(?:next\(|len\(|\+\+)?{names[0]}\b", node.children[-1].text):
            names.append(re.escape(node.children[0].text))
    held = rf"(?<![\w.])(?:{'|'.join(names)})\b"
    counted = rf"{held}(?:\[[^\]]*\]|\.length|\.size|\.get\([^()]*\))?(?:\+\+|\))?(?:[=!]==?|[<>]=?|%|&)\d"
    # A cache asks about its state too, and then answers from what it kept. A guard answers nothing.
    kept = [one.text for one in _results(function) if re.search(rf"(?<![\w.]){re.escape(one.text)}=", function.text)]
    is_cache = re.search(rf"return {held}(?:\[|\.get|\.pop)|finally|return;|return None", function.text) or any(
        _outlives(one, function) for one in kept
    )
    for node in function.walk():
        if node.kind in TERNARIES or (node.kind in IFS and "return" in node.text):
            test = node.children[node.kind == "conditional_expression"]
            if re.search(held, test.text) and not is_cache:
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
    if (outer := function.function()) and any(word in known for word in _made_once(outer)):
        return True
    return any(name in known or diff.is_tested(name, already=True) for name in names)
