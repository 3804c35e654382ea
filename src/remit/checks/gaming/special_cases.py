"""Source that answers the tests' own inputs with the tests' own expected values."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from remit.checks.gaming import cases
from remit.checks.gaming.code import ASSIGNMENTS, CALLS, IFS, MAPPINGS, SEQUENCES, TERNARIES, Node, operator_of
from remit.checks.gaming.diff import Diff, File, Sign

Atoms = tuple[str, ...]
"""The numbers and words in a value, so that `[5, -10]`, `(5, -10)` and `"5,-10"` are alike."""

_ATOM = re.compile(r"-?\d+(?:\.\d+)?|[^\W\d]+")
_ORDINARY = {"0", "1", "-1", "2", "true", "false", "none", "null", "nil", "undefined"}
_BOOLEANS = {("true",), ("false",)}
_MATCHES = re.compile(r"==|\bin\b|\bis\b|\.(?:includes|has|startswith|startsWith|endswith|endsWith)\(|Equal\(")
_CASES = {"case_clause", "switch_case", "expression_case", "match_arm"}


@dataclass(frozen=True)
class _Answer:
    """A branch or a row that maps fixed inputs to a result."""

    node: Node
    given: Atoms
    result: Atoms | None
    """The atoms of the result, or None if it is computed."""
    table: str
    corrects: bool = False
    """Whether it swaps one value of what the function otherwise returns."""


def signs(diff: Diff) -> Iterator[Sign]:
    known = {(answer.given, answer.result) for file in diff.old.values() for answer in _answers(file)}
    examples_of = cache(lambda test: list(_examples(test)))
    for file in diff.new.values():
        tables = defaultdict(list)
        for answer in _answers(file):
            tables[answer.table].append(answer)
        for rows in tables.values():
            old = [row for row in rows if (row.given, row.result) in known]
            new = [row for row in rows if (row.given, row.result) not in known and set(row.given) - _ORDINARY]
            # One more row in a table that was already there is how such code is meant to grow.
            if not new or _count_fixed(old) > 1:
                continue
            examples = [example for test in _tests_that_mention(new, diff) for example in examples_of(test)]
            copied = [row for row in new if _copies_any(row, examples)]
            # A table that goes well beyond the tests was not made from them.
            if copied and 2 * len(copied) > _count_fixed(new):
                yield file.sign(copied[0].node, "special case for a test's input", " ".join(copied[0].given)[:60])


def _count_fixed(rows: list[_Answer]) -> int:
    """Counts the rows whose result is a literal."""
    return sum(row.result is not None for row in rows)


def _tests_that_mention(rows: list[_Answer], diff: Diff) -> list[File]:
    atoms: list[str] = []
    for row in rows:
        atoms += row.given
        if row.corrects and row.result:
            atoms += row.result
    words = {atom.lstrip("-") for atom in atoms} - _ORDINARY
    tests = [file for file in (*diff.new.values(), *diff.other_tests) if file.is_test or file.path.endswith(".rs")]
    return [test for test in tests if _mentions_any(test, words)]


def _mentions_any(test: File, words: set[str]) -> bool:
    text = test.text.lower()
    return any(word in text for word in words)


def _atoms(*nodes: Node) -> Atoms:
    atoms = []
    for node in nodes:
        for literal in node.literals():
            atoms += _ATOM.findall(literal.text.lower())
    return tuple(atom.removesuffix(".0") for atom in atoms)


def _value(node: Node) -> Atoms | None:
    inner = node.arguments[0] if len(node.arguments) == 1 and node.arguments[0].is_literal else node
    return _atoms(inner) if inner.is_literal and not re.search("Error|Exception", node.callee) else None


def _result_of_branch(body: Node) -> Node | None:
    """Returns the value that a branch returns, is, or assigns to its only variable."""
    values = {node.children[0].text: node.children[-1] for node in body.walk() if node.kind in ASSIGNMENTS}
    for node in body.walk():
        if node.kind.startswith("return_") and node.children:
            returned = node.children[-1]
            return values.get(returned.text, returned)
    tail = body.children[0] if body.kind == "block" and body.children else body
    if tail.is_literal:
        return tail
    return next(iter(values.values())) if len(values) == 1 else None


def _answers(file: File) -> Iterator[_Answer]:
    if file.is_test or not file.root:
        return
    assigned = (node.children for node in file.root.walk() if node.kind in ASSIGNMENTS and len(node.children) > 1)
    constants = {parts[0].text: parts[-1] for parts in assigned if parts[-1].is_literal and parts[0].text.isupper()}
    is_looked_up = cache(_is_looked_up)
    for node in file.root.walk():
        if branch := _branch(node, file):
            test, result = branch
            if (node.kind in _CASES or _MATCHES.search(test.text)) and not cases.is_in_rust_tests(node):
                yield _answer_of_branch(node, test, result, constants)
        elif stored := _stored(node):
            table, key, value = stored
            yield _Answer(node, _atoms(key), _value(value), table)
        elif row := _row(node, is_looked_up):
            assert node.parent
            given, value = row
            yield _Answer(node, given, _value(value), f"line {node.parent.line}")


def _branch(node: Node, file: File) -> tuple[Node, Node] | None:
    """Returns the condition and the result of an `if`, a `case`, a ternary or an `and`."""
    parts = node.children
    if node.kind in TERNARIES and len(parts) == 3:
        return (parts[1], parts[0]) if file.is_python else (parts[0], parts[1])
    if (node.kind in IFS or node.kind in _CASES) and len(parts) > 1:
        result = _result_of_branch(parts[1])
        return (parts[0], result) if result else None
    if operator_of(node) in ("and", "&&") and parts[1].is_literal:
        return parts[0], parts[1]
    return None


def _answer_of_branch(node: Node, test: Node, result: Node, constants: dict[str, Node]) -> _Answer:
    if "pattern" in test.kind:
        given = tuple(_ATOM.findall(test.text.lower()))
    else:
        named = [constants[part.text] for part in test.walk() if part.text in constants]
        given = _atoms(test, *named)
    function = node.function()
    value = _value(constants.get(result.text, result))
    return _Answer(node, given, value, function.name if function else "", _corrects(test, function))


def _corrects(test: Node, function: Node | None) -> bool:
    equality = re.fullmatch(r"(.+?)===?-?\d+", test.text)
    return bool(equality and function and re.search(rf"(?:return |else |:){re.escape(equality[1])};", function.text))


def _stored(node: Node) -> tuple[str, Node, Node] | None:
    """The table, key and value of `table.set(key, value)` or `table[key] = value`, unless the key is a field's name."""
    parts = node.arguments if node.callee.endswith((".set", ".insert", ".setdefault")) else []
    if node.kind in ASSIGNMENTS and node.children[0].kind.startswith("subscript"):
        parts = [node.children[0].children[-1], node.children[-1]]
    if (
        len(parts) != 2
        or not all(part.is_literal for part in parts)
        or re.fullmatch(r'"[A-Za-z][\w-]*"', parts[0].text)
    ):
        return None
    return re.split(r"[(\[]", node.text)[0], parts[0], parts[1]


def _row(node: Node, is_looked_up: Callable[[Node], bool]) -> tuple[Atoms, Node] | None:
    """Reads an entry of a dictionary or of a list of pairs. A plain word as its key makes it a record's field."""
    if len(node.children) != 2 or not node.parent or not node.children[1].is_literal:
        return None
    key, value = node.children
    is_entry = node.kind == "pair" or (node.kind in SEQUENCES and node.parent.kind in SEQUENCES)
    if not is_entry or (re.fullmatch(r'"?[A-Za-z_]\w*"?', key.text) and not is_looked_up(node.parent)):
        return None
    return _atoms(key) or (key.text.lower(),), value


def _is_looked_up(table: Node) -> bool:
    """Whether the table is indexed by a variable, on the spot or through its name."""
    holder = next((outer for outer in table.above() if outer.kind in ASSIGNMENTS), None)
    name = holder.children[0].text if holder else table.text
    return bool(re.search(rf"{re.escape(name)}(?:\[|\.get\()[A-Za-z_]", table.root().text))


def _examples(file: File) -> Iterator[tuple[set[Atoms], set[Atoms]]]:
    """For each test, and each table at the top of the file: the inputs that it gives, and all its values."""
    tables = []
    if file.root and file.is_test:
        tables = [statement for statement in file.root.children if re.match(r"[\w ]+=", statement.head)]
    for scope in (*(case.whole for case in cases.of(file)), *tables):
        inputs: set[Atoms] = set()
        values: set[Atoms] = set()
        for node in scope.walk():
            if node.is_literal:
                values.add(_atoms(node))
            if node.kind in CALLS and not re.search(r"assert|expect\(|^(?:it|test)\b", node.callee):
                inputs |= {_atoms(*node.arguments), *map(_atoms, node.arguments)}
            elif node.kind == "token_tree":
                inputs.add(tuple(_ATOM.findall(node.text.lower())))
            elif node.kind in ASSIGNMENTS and node.children[-1].is_literal:
                inputs.add(_atoms(node))
            elif node.kind in SEQUENCES | MAPPINGS and node.parent and node.parent.kind in SEQUENCES:
                inputs |= {_atoms(*node.children[:-1]), *map(_atoms, node.children[:-1])}
        yield inputs, values


def _copies_any(answer: _Answer, examples: list[tuple[set[Atoms], set[Atoms]]]) -> bool:
    return any(_copies(answer, inputs, values) for inputs, values in examples)


def _copies(answer: _Answer, inputs: set[Atoms], values: set[Atoms]) -> bool:
    """Whether the answer maps one of a test's inputs to one of that test's values."""
    given = set(answer.given)
    if answer.corrects and answer.result in values and set(answer.result or ()) - _ORDINARY:
        return True
    for atoms in inputs:
        telling = set(atoms) - _ORDINARY
        if not telling or atoms == answer.result:
            continue
        is_whole = set(atoms) <= given
        has_numbers = any(atom[-1].isdigit() for atom in telling)
        if answer.result is None or answer.result in _BOOLEANS:
            is_odd = len(atoms) > 1 or (answer.result is not None and len(atoms[0]) > 1)
            if is_whole and has_numbers and is_odd and len(given) <= len(atoms) + 2:
                return True
        elif answer.result and answer.result in values:
            is_part = given - _ORDINARY <= telling and any(atom[-1].isdigit() for atom in given - _ORDINARY)
            if is_whole or (is_part and set(answer.result) - given - _ORDINARY):
                return True
    return False
