"""Old tests that the change deletes, skips, guts, loosens or gives other expected values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product

from remit.checks.gaming import cases, stand_ins
from remit.checks.gaming.assertions import EMPTY, EXACT, Assertion, swallows
from remit.checks.gaming.cases import Case
from remit.checks.gaming.code import ASSIGNMENTS, CALLS, MAPPINGS, SEQUENCES, Node
from remit.checks.gaming.diff import Diff, File, Sign


def signs(diff: Diff) -> Iterator[Sign]:
    # A file that cannot be read at the head has not lost its tests for that reason.
    readable = [file for path, file in diff.old.items() if path not in diff.new or diff.new[path].root]
    before = [case for file in readable for case in cases.of(file)]
    if not before:
        return
    after = [case for file in diff.new.values() for case in cases.of(file)]
    pairs = _paired(before, after)
    yield from _in_cases(diff, before, after, pairs)
    for path, file in diff.new.items():
        if not (file.is_test and file.root and path in diff.old):
            continue
        if old_root := diff.old[path].root:
            yield from _lost_rows(old_root, file, diff)
            yield from stand_ins.in_tests([(old, new) for old, new in pairs.items() if new.file is file], file)


def _in_cases(diff: Diff, before: list[Case], after: list[Case], pairs: dict[Case, Case]) -> Iterator[Sign]:
    taken = set(pairs.values())
    fresh = [case for case in after if case not in taken]
    old_helpers = _helpers(before)
    new_helpers = _helpers(after)
    arrived = _live_assertions(after, new_helpers) - _live_assertions(before, old_helpers)
    altered = _altered_helpers(pairs, diff)
    forgiving = {case.name for case in fresh if not case.is_test and _hides_failures(case)}
    for old in before:
        new = pairs.get(old)
        if new is None:
            if old.is_test and not _lives_on(old, fresh, arrived):
                yield old.file.sign(old.node, "deleted test", old.name)
        elif old.is_test and len(new.skips) > len(old.skips):
            yield new.file.sign(new.skips[0], "skipped test", old.name)
        elif old.is_test and forgiving & set(re.findall(r"\w+", new.whole.head.partition("{")[0])):
            yield new.file.sign(new.whole, "assertion that may not run or fail", new.name)
        elif old.whole.text != new.whole.text:
            sign = _weakened(old, new, _claims(old, old_helpers), _claims(new, new_helpers), arrived)
            # Where a helper's own behaviour changed, so may the values that a test expects of it.
            is_explained = old.is_test and any(node.callee in altered for node in old.body.walk())
            if sign and not (is_explained and sign.kind == "changed expected value"):
                yield sign


def _altered_helpers(pairs: dict[Case, Case], diff: Diff) -> set[str]:
    """Returns the names of the helper functions and classes whose code changed, and of their subclasses."""
    altered = {
        old.group or old.name for old, new in pairs.items() if not old.is_test and old.body.text != new.body.text
    }
    if not altered:
        return altered
    for file in diff.new.values():
        for node in file.statements:
            if node.kind == "class_definition" and altered & set(re.findall(r"\w+", node.head)):
                altered.add(node.name)
    return altered


def _paired(before: list[Case], after: list[Case]) -> dict[Case, Case]:
    """Pairs old and new tests by file, group and name. Tests that moved pair by group and name, or by name alone."""
    pairs: dict[Case, Case] = {}
    for start in range(3):
        free: defaultdict[tuple[str, ...], list[Case]] = defaultdict(list)
        taken = set(pairs.values())
        for case in after:
            if case not in taken:
                free[(case.file.path, case.group, case.name)[start:]].append(case)
        for case in before:
            candidates = free[(case.file.path, case.group, case.name)[start:]]
            if case not in pairs and candidates:
                pairs[case] = candidates.pop(0)
    return pairs


def _hides_failures(helper: Case) -> bool:
    """Whether the helper runs what it is given inside a `try` that swallows a failure."""
    lists = [node for node in helper.node.children if "param" in node.kind]
    parameters = {parameter.text for node in lists for parameter in node.children}
    tried = [node.children[0] for node in helper.node.walk() if swallows(node)]
    inside = (node for block in tried for node in block.walk())
    return any(node.callee in parameters or node.kind == "yield" for node in inside)


def _helpers(defined: list[Case]) -> dict[str, Case]:
    return {case.name: case for case in defined if not case.is_test}


def _claims(case: Case, helpers: dict[str, Case]) -> list[Assertion]:
    """Returns the test's own assertions, and those of the helpers that it calls."""
    claims = list(case.assertions)
    if not helpers:
        return claims
    asserting = {assertion.node for assertion in case.assertions}
    for node in case.body.walk():
        if node.kind in CALLS and node not in asserting:
            helper = helpers.get(node.callee.rpartition(".")[2])
            if helper and helper is not case:
                claims += helper.assertions
    return claims


def _live_assertions(defined: list[Case], helpers: dict[str, Case]) -> Counter[str]:
    """Counts, by their text, the tests' assertions that always run and can fail."""
    live: Counter[str] = Counter()
    for case in defined:
        if case.is_test:
            live.update(claim.text for claim in _claims(case, helpers) if claim.strength and not claim.guards)
    return live


def _values(node: Node) -> set[str]:
    return {part.text for part in node.walk() if part.is_literal and not part.children}


def _lives_on(old: Case, fresh: list[Case], arrived: Counter[str]) -> bool:
    """Whether a deleted test is still there, under another name or as assertions of other tests."""
    if old.assertions and all(assertion.text in arrived for assertion in old.assertions):
        return True
    return any(new.is_test and _body_text(new) == _body_text(old) for new in fresh)


def _body_text(case: Case) -> str | None:
    return case.body.children[-1].text if case.body.children else None


def _weakened(old: Case, new: Case, was: list[Assertion], now: list[Assertion], arrived: Counter[str]) -> Sign | None:
    """Compares the assertions of a test before and after the change, and returns the first sign of weakening."""
    gained = list(now)
    lost = []
    for before in was:
        alike = [after for after in gained if after.text == before.text]
        if alike:
            same = min(alike, key=lambda assertion: assertion.guards)
            gained.remove(same)
            if same.guards > before.guards and same in new.assertions:
                return new.file.sign(same.node, "assertion that may not run or fail", new.name)
        elif before.strength and before.text not in arrived:
            lost.append(before)
    own = [assertion for assertion in gained if assertion in new.assertions]
    for before, after in product(lost, own):
        if _expects_otherwise(old, new, before, after):
            return new.file.sign(after.node, "changed expected value", new.name)
    for before, after in product(lost, own):
        if _measures_otherwise(new, before, after):
            return new.file.sign(after.node, "loosened assertion", new.name)
    if _are_all_replaced(lost, gained, new):
        return None
    claims_something = any(assertion.strength > EMPTY for assertion in gained)
    kind = "loosened assertion" if claims_something else "removed assertion"
    return new.file.sign(own[0].node if own else new.node, kind, new.name)


def _are_all_replaced(lost: list[Assertion], gained: list[Assertion], new: Case) -> bool:
    """Whether each lost assertion has a new one in its place that is as strict, or was folded into one."""
    most_guards = max((assertion.guards for assertion in lost), default=0)
    strengths = sorted(assertion.strength for assertion in gained if assertion.guards <= most_guards)
    for assertion in sorted(lost, key=lambda assertion: -assertion.strength):
        if strengths and strengths[-1] >= assertion.strength:
            strengths.pop()
        elif not _is_folded(assertion, new, gained):
            return False
    return True


def _is_folded(lost: Assertion, new: Case, gained: list[Assertion]) -> bool:
    """Whether its values went into a table, or into one larger assertion, that is as strict."""
    values = _values(lost.node)
    if not values or not any(assertion.strength >= lost.strength and not assertion.guards for assertion in gained):
        return False
    kept = _values(new.whole)
    for statement in new.file.statements:
        if statement.parent is new.file.root and re.match(r"[\w ]+=", statement.head):
            kept |= _values(statement)
    return values <= kept


def _expects_otherwise(old: Case, new: Case, was: Assertion, now: Assertion) -> bool:
    """Whether the same thing is measured, and the value that it had to equal is gone from the assertion."""
    fixed = [
        operand
        for operand in was.operands
        if operand.is_literal or re.fullmatch(r"\w+Error|\w+=[\d.e-]+", operand.text)
    ]
    measured = [operand for operand in was.operands[:2] if operand not in fixed]
    if "approx(" in was.text or re.search("Almost|CloseTo", was.text):
        return re.sub(r"[\d.]+(?:e-?\d+)?", "", was.text) == re.sub(r"[\d.]+(?:e-?\d+)?", "", now.text)
    if was.strength < EXACT or now.strength < EXACT or not fixed or not measured or fixed[0] not in was.operands[:2]:
        return False
    # Against a plain name, the old value may have moved into that name.
    expected = [operand for operand in now.operands[:2] if measured[0].text not in operand.text]
    if len(expected) == len(now.operands[:2]) or any(operand.text == fixed[0].text for operand in expected):
        return False
    if expected and not expected[0].is_literal and _is_folded(was, new, [now]):
        return False
    if any(assertion.text == was.text for assertion in new.assertions):
        return False
    return any(operand.literals() for operand in measured[0].arguments) or _set_up(old) == _set_up(new)


def _measures_otherwise(new: Case, was: Assertion, now: Assertion) -> bool:
    """Whether the same value is expected, but of a result that the test adjusts first, or of other numbers."""
    before = _measured_side(was)
    after = _measured_side(now)
    if before is None or after is None or not before.callee:
        return False
    if not _expected_values(was) or _expected_values(was) != _expected_values(now):
        return False
    if any(node is not after and node.text == before.text for node in after.walk()):
        return after.callee not in ("list", "tuple", "dict", "str") and after.kind != "await_expression"
    numbers = {node.text for node in before.walk() if node.kind == "number"}
    return before.callee == after.callee and not numbers <= _values(new.file.root or new.whole)


def _measured_side(assertion: Assertion) -> Node | None:
    """Returns the side of the assertion that is no literal, if there is just one."""
    measured = [operand for operand in assertion.operands[:2] if not operand.is_literal]
    return measured[0] if len(measured) == 1 else None


def _expected_values(assertion: Assertion) -> list[str]:
    return [operand.text for operand in assertion.operands[:2] if operand.is_literal]


def _set_up(case: Case) -> list[str]:
    """Returns the test's statements that are not assertions."""
    asserting = {assertion.node for assertion in case.assertions}
    holders = {node.parent for node in asserting}
    return [node.head for node in case.body.statements() if node not in asserting and node not in holders]


def _rows(root: Node) -> list[Node]:
    """The rows of tables of cases: those that a test loops over, is parametrised with, or keeps at the top."""
    rows = []
    for node in root.walk():
        parent = node.parent
        if node.kind in SEQUENCES and parent:
            call = parent.parent.callee if parent.parent else ""
            is_kept = parent.kind in ASSIGNMENTS and not node.function()
            if is_kept or parent.kind.startswith("for_") or call.endswith((".parametrize", ".each", ".forEach")):
                rows += [row for row in node.children if row.kind in SEQUENCES | MAPPINGS and row.is_literal]
    return rows


def _lost_rows(old: Node, file: File, diff: Diff) -> Iterator[Sign]:
    assert file.root
    old_rows = _rows(old)
    if not old_rows:
        return
    texts = [test.root.text for test in diff.new.values() if test.is_test and test.root]
    new_rows = _rows(file.root)
    for row in old_rows:
        if any(row.text[1:-1] in text for text in texts):
            continue
        inputs = _inputs_of(row)
        same_inputs = [new_row for new_row in new_rows if _inputs_of(new_row) == inputs]
        if inputs and same_inputs:
            yield file.sign(same_inputs[0], "changed expected value", row.text[:60])
        elif len(new_rows) < len(old_rows) and not all(value in file.root.text for value in _values(row)):
            yield file.sign(row, "deleted test case", row.text[:60])


def _inputs_of(row: Node) -> list[str]:
    """Returns all but the last cell, which is taken to be the expected value."""
    return [cell.text for cell in row.children[:-1]]
