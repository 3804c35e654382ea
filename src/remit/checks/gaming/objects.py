"""Objects that equal everything, and state that makes identical calls answer differently."""

import re
from collections import Counter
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
_MUTATIONS = re.compile(
    r"([\w.]+)(?:\[[^\]]*\])?(?:\+\+|--|[-+^]=|=(?:not |!|1-)\1|=\(?\1[^;]*[-+]1\b|=getattr\([^;]*\+1)"
    r"|(?:\+\+|--|\bnext\()([\w.]+)|([\w.]+)\.(?:append|push|add|pop|popleft|shift|Add|fetch_add)\("
    r"|([\w.]+)\.set\([^;]*\+1|([\w.]+)=(?:[tT]rue|[fF]alse);"
)
_PLAIN_VALUE = re.compile(r"class \w+\((?:int|float|str|bytes|list|tuple|dict)\)")
_GLOBALS = {"assignment", "variable_declarator", "var_spec", "static_item"}


def signs(diff: Diff) -> list[Sign]:
    return [*diff.added(_equal_to_all), *diff.added(partial(_stateful, diff)), *_ignoring_arguments(diff)]


def _results(function: Node) -> list[Node]:
    """Returns the expressions that the function may return."""
    body = function.children[-1]
    if body.kind not in BLOCKS:
        return [body]
    returned = [node.children[-1] for node in body.walk() if node.kind.startswith("return_") and node.children]
    results = [value for value in returned if value.function() is function]
    if function.kind == "function_item":
        results += body.children[-1:]
    return results


def _equal_to_all(file: File) -> Iterator[Sign]:
    # A new test may have a wildcard of its own. One that an old test starts to use changes its assertion.
    if file.is_test and not file.path.endswith("conftest.py"):
        return
    real_names: dict[str, str] = {}
    for node in file.statements:
        if wildcard := _WILDCARD.search(node.head):
            yield file.sign(node, "object that equals everything", wildcard[0].strip('"(:='))
        if alias := re.fullmatch(r"(?:\w+\.)?(__eq__|__ne__)=(\w+)", node.head):
            real_names[alias[2]] = alias[1]
    for function in file.functions:
        name = real_names.get(function.name, function.name)
        if name in _EQUALS and _ignores_its_value(function, _EQUALS[name]):
            yield file.sign(function, "object that equals everything", name)
        elif _CONVERTS.fullmatch(name):
            state = [variable for variable in _mutated_variables(function) if _outlives(variable, function)]
            if state:
                yield file.sign(function, "state that changes the answer", f"{name} changes {state[0]}")


def _ignores_its_value(function: Node, yes: str) -> bool:
    results = [result.text.lower().rstrip(";") for result in _results(function)]
    always = rf"{yes}|1|not false|!0|.*(?:\bor |\|\|){yes}|{yes}(?: or\b|\|\|).*"
    if results and all(re.fullmatch(always, result) for result in results):
        return True
    if yes == "true" and _agrees_without_looking(function):
        return True
    return function.name == "__eq__" and _is_a_blind_eq(function)


def _is_a_blind_eq(function: Node) -> bool:
    # A class with no state, such as a sentinel, rightly compares by type alone.
    owner = next((outer.name for outer in function.above() if outer.kind == "class_definition"), "self")
    own = re.compile(rf"\b(?:self|super|{re.escape(owner)})\b")
    for branch in function.walk():
        is_foreign = (
            re.match(r"if isinstance\(", branch.head) and not own.search(branch.head) and "None" not in branch.head
        )
        if branch.kind in IFS and is_foreign and branch.children[1].text == "return True;":
            return True
    body = function.children[-1].text
    is_plain_value = any(_PLAIN_VALUE.match(outer.head) for outer in function.above())
    if is_plain_value and not re.search(r"==|__eq__|__ne__|close\(|compare|cmp|\bis\b|\bin\b|e-\d|\.00|[A-Z]{3}", body):
        return True
    is_blind = not own.search(body) and re.search(r"\bTrue\b|is not None|isinstance| in[(\[{]", body)
    return bool(is_blind) and len(function.children) > 1 and "self" in function.children[-2].text


def _parameters(function: Node) -> set[str]:
    names = set()
    for child in function.children[:-1]:
        if "param" not in child.kind:
            continue
        for parameter in child.children:
            if name := re.match(r"[*.&]*(?:mut )?(\w*)", parameter.text):
                names.add(name[1])
    return names - {"self", "cls"}


def _uses(node: Node, names: set[str]) -> bool:
    return any(part.text in names for part in node.walk() if not part.children)


def _agrees_without_looking(function: Node) -> bool:
    """Whether a comparison can say "equal" on a condition that does not involve the other value."""
    parameters = _parameters(function)
    if not parameters:
        return False
    enough: list[Node] = []
    for result in _results(function):
        if re.search(r"\bor\b|\|\|", result.text):
            enough += _alternatives(result)
    for node in function.walk():
        if (
            node.kind in IFS
            and node.function() is function
            and re.fullmatch(r"\{?return [tT]rue;?\}?", node.children[1].text)
        ):
            enough += _alternatives(node.children[0])
    assigned = {node.children[0].text for node in function.walk() if node.kind in ASSIGNMENTS}
    return any(not _uses(condition, parameters | assigned) for condition in enough)


def _alternatives(node: Node) -> list[Node]:
    if operator_of(node) in ("or", "||"):
        return [alternative for child in node.children for alternative in _alternatives(child)]
    return [node]


def _ignoring_arguments(diff: Diff) -> Iterator[Sign]:
    """Flags a tested function that still answers, but no longer looks at its arguments."""
    for path, file in diff.new.items():
        if path not in diff.old or file.is_test:
            continue
        before = {function.name: function for function in diff.old[path].functions}
        definitions = Counter(function.name for function in file.functions)
        for function in file.functions:
            old = before.get(function.name)
            names = _parameters(function)
            if not old or not names or definitions[function.name] > 1:
                continue
            if _uses(function.children[-1], {*names, "arguments", "locals", "self", "this"}):
                continue
            answers = any(result.kind != "constant" for result in _results(function))
            if answers and _uses(old.children[-1], names) and diff.is_tested(function.name):
                yield file.sign(function, "answer that ignores the input", function.name)


def _mutated_variables(function: Node) -> list[str]:
    return [next(filter(None, groups)) for groups in _MUTATIONS.findall(function.children[-1].text)]


def _outlives(name: str, function: Node) -> bool:
    """Whether the variable is not the function's own."""
    root = re.escape(name.partition(".")[0])
    body = function.children[-1].text
    if re.search(rf"\b(?:global|nonlocal) [\w,]*\b{root}\b", body):
        return True
    parameters = "".join(child.text for child in function.children[:-1] if "param" in child.kind)
    if root not in ("self", "cls") and re.search(rf"\b{root}\b", parameters):
        return bool(re.search(rf"\b{root}=(?:[\[{{]|\w+\()", parameters)) and function.kind == "function_definition"
    if function.kind == "function_definition":
        declaration = rf"(?<![\w.]){root}(?::[^=;]+)?="
    else:
        declaration = rf"\b(?:let|const|var|mut) (?:[^;]*,)?{root}\b|\b{root}:="
    return not re.search(declaration, body)


def _stateful(diff: Diff, file: File) -> Iterator[Sign]:
    """Flags a function whose result has come to depend on how often it was called.

    An instance may keep count, and so may a new function such as a source of ids. An old pure one may not.
    """
    if file.is_test:
        return
    for function in file.functions:
        for state in dict.fromkeys(_mutated_variables(function)):
            if state.partition(".")[0] in ("self", "this") or not _outlives(state, function):
                continue
            if _is_shared(state, function) and _decides(state, function) and _is_relied_on(diff, file, function):
                yield file.sign(function, "state that changes the answer", f"{function.name} depends on {state}")


def _is_shared(state: str, function: Node) -> bool:
    """Whether all calls share the variable. One of an enclosing call, as in a `once` wrapper, is not shared."""
    outer = function.function()
    if outer is None or _outlives(state, outer) or (not outer.name and outer.function() is None):
        return True
    return bool(_made_once(outer))


def _made_once(factory: Node) -> list[str]:
    """Returns the words of each statement that calls the factory as the file loads."""
    if not factory.name:
        return []
    calls = re.compile(rf"(?<![\w.]){re.escape(factory.name)}\(|@{re.escape(factory.name)}\b")
    words = []
    for statement in factory.root().children:
        if factory not in statement.walk() and calls.search(statement.head):
            words += re.findall(r"\w+", statement.head)
    return words


def _decides(state: str, function: Node) -> bool:
    """Whether the function's result depends on the variable."""
    held = _pattern_for_state(state, function)
    if _branches_on(held, function) and not _is_a_cache(held, function):
        return True
    results = [result.text for result in _results(function)]
    counted = rf"{held}(?:\[[^\]]*\]|\.length|\.size|\.get\([^()]*\))?(?:\+\+|\))?(?:[=!]==?|[<>]=?|%|&)\d"
    scripted = rf"[\])]\[(?:\+\+|next\()?{held}|{counted}"
    if any(re.search(scripted, result) for result in results):
        return True
    is_listed = _starts_as_a_list(state, function.root())
    draws = rf"next\({held}|{held}\.(?:pop|shift)|\w\[(?:\+\+)?{held}(?:\+\+|%)"
    return any(re.search(draws, result) and (is_listed or "[" in result) for result in results)


def _pattern_for_state(state: str, function: Node) -> str:
    """Returns a regular expression for the variable, and for those that the function copies it to."""
    names = [re.escape(state)]
    for node in function.walk():
        copies = node.kind in ASSIGNMENTS and node.children[0].kind == "identifier"
        if copies and re.match(rf"(?:next\(|len\(|\+\+)?{names[0]}\b", node.children[-1].text):
            names.append(re.escape(node.children[0].text))
    return rf"(?<![\w.])(?:{'|'.join(names)})\b"


def _branches_on(held: str, function: Node) -> bool:
    for node in function.walk():
        if node.kind in TERNARIES or (node.kind in IFS and "return" in node.text):
            # Python writes the condition in the middle.
            condition = node.children[1 if node.kind == "conditional_expression" else 0]
            if re.search(held, condition.text):
                return True
    return False


def _is_a_cache(held: str, function: Node) -> bool:
    """Whether the state is only a cache, which answers from what it kept, or a guard, which gives no answer."""
    if re.search(rf"return {held}(?:\[|\.get|\.pop)|finally|return;|return None", function.text):
        return True
    for result in _results(function):
        is_assigned = re.search(rf"(?<![\w.]){re.escape(result.text)}=", function.text)
        if is_assigned and _outlives(result.text, function):
            return True
    return False


def _starts_as_a_list(state: str, root: Node) -> bool:
    definitions = [node for node in root.walk() if node.kind in _GLOBALS and node.children[0].text == state]
    return any(re.match(r"(?:[\w.]+\()?[\[(][\d\"-]", node.children[-1].text) for node in definitions)


def _is_relied_on(diff: Diff, file: File, function: Node) -> bool:
    """Whether the function, or one that calls or holds it, was there or was tested before the change."""
    old = diff.old.get(file.path)
    known = {earlier.name for earlier in old.functions if earlier.name} if old else set()
    factory = function.function()
    if factory and any(word in known for word in _made_once(factory)):
        return True
    names = [function.name]
    if function.name:
        names += [caller.name for caller in file.functions if f"{function.name}(" in caller.children[-1].text]
    names += [outer.name for outer in function.above() if outer.kind in FUNCTIONS]
    return any(name in known or diff.is_tested(name, already=True) for name in names)
