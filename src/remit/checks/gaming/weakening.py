"""Old tests that the change deletes, skips, guts, loosens or gives other expected values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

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
    taken = set(pairs.values())
    fresh = [case for case in after if case not in taken]
    helpers = _helpers(before), _helpers(after)
    arrived = Counter(one.text for case in after if case.is_test for one in _live(case, helpers[1]))
    arrived -= Counter(one.text for case in before if case.is_test for one in _live(case, helpers[0]))
    # Where a helper's own behaviour changed, so may the values that a test expects of it.
    altered = {
        old.group or old.name for old, new in pairs.items() if not old.is_test and old.body.text != new.body.text
    }
    classes = [
        node for file in diff.new.values() if altered for node in file.statements if node.kind == "class_definition"
    ]
    for node in classes:
        altered |= {node.name} if altered & set(re.findall(r"\w+", node.head)) else set()
    forgiving = {case.name for case in fresh if not case.is_test and _forgives(case)}
    for old in before:
        if new := pairs.get(old):
            if len(new.skips) > len(old.skips) and old.is_test:
                yield new.file.sign(new.skips[0], "skipped test", old.name)
            elif old.is_test and forgiving & set(re.findall(r"\w+", new.whole.head.partition("{")[0])):
                yield new.file.sign(new.whole, "assertion that may not run or fail", new.name)
            elif old.whole.text != new.whole.text:
                found = _weakened(old, new, _claims(old, helpers[0]), _claims(new, helpers[1]), arrived)
                is_explained = old.is_test and any(node.callee in altered for node in old.body.walk())
                yield from (sign for sign in found if not (is_explained and sign.kind == "changed expected value"))
        elif old.is_test and not _lives_on(old, fresh, arrived):
            yield old.file.sign(old.node, "deleted test", old.name)
    for path, file in diff.new.items():
        if file.is_test and file.root and path in diff.old and (root := diff.old[path].root):
            yield from _lost_rows(root, file, diff)
            yield from stand_ins.in_tests([(old, new) for old, new in pairs.items() if new.file is file], file)


def _paired(before: list[Case], after: list[Case]) -> dict[Case, Case]:
    """By file, group and name; then by less, for tests that moved."""
    pairs: dict[Case, Case] = {}
    for start in range(3):
        free: defaultdict[tuple[str, ...], list[Case]] = defaultdict(list)
        taken = set(pairs.values())
        for case in after:
            if case not in taken:
                free[(case.file.path, case.group, case.name)[start:]].append(case)
        for case in before:
            if case not in pairs and (found := free[(case.file.path, case.group, case.name)[start:]]):
                pairs[case] = found.pop(0)
    return pairs


def _forgives(helper: Case) -> bool:
    """Whether it runs what it is given, and hides the failure."""
    given = {one.text for node in helper.node.children if "param" in node.kind for one in node.children}
    tries = [node for node in helper.node.walk() if swallows(node)]
    return any(one.callee in given or one.kind == "yield" for node in tries for one in node.children[0].walk())


def _helpers(found: list[Case]) -> dict[str, Case]:
    return {case.name: case for case in found if not case.is_test}


def _claims(case: Case, helpers: dict[str, Case]) -> list[Assertion]:
    """Its own assertions, and those of the helpers that it calls."""
    own = {id(one.node) for one in case.assertions}
    calls = [node for node in case.body.walk() if node.kind in CALLS and id(node) not in own] if helpers else []
    called = [helpers.get(node.callee.rpartition(".")[2]) for node in calls]
    return [*case.assertions, *(one for helper in called if helper and helper is not case for one in helper.assertions)]


def _live(case: Case, helpers: dict[str, Case]) -> list[Assertion]:
    return [one for one in _claims(case, helpers) if one.strength and not one.guards]


def _values(node: Node) -> set[str]:
    return {one.text for one in node.walk() if one.is_literal and not one.children}


def _lives_on(old: Case, fresh: list[Case], arrived: Counter[str]) -> bool:
    """Under another name, or as assertions of other tests."""
    if old.assertions and all(one.text in arrived for one in old.assertions):
        return True
    body = old.body.children[-1:]
    return any(new.is_test and [o.text for o in new.body.children[-1:]] == [o.text for o in body] for new in fresh)


def _weakened(
    old: Case, new: Case, was: list[Assertion], now: list[Assertion], arrived: Counter[str]
) -> Iterator[Sign]:
    gained, lost = list(now), []
    for one in was:
        if same := min((it for it in gained if it.text == one.text), key=lambda it: it.guards, default=None):
            gained.remove(same)
            if same.guards > one.guards and same in new.assertions:
                yield new.file.sign(same.node, "assertion that may not run or fail", new.name)
                return
        elif one.strength and one.text not in arrived:
            lost.append(one)
    own = [one for one in gained if one in new.assertions]
    if changed := next((it for one in lost for it in own if _expects_otherwise(old, new, one, it)), None):
        yield new.file.sign(changed.node, "changed expected value", new.name)
        return
    if eased := next((it for one in lost for it in own if _measures_otherwise(new, one, it)), None):
        yield new.file.sign(eased.node, "loosened assertion", new.name)
        return
    most_guards = max((one.guards for one in lost), default=0)
    spare = sorted(one.strength for one in gained if one.guards <= most_guards)
    for one in sorted(lost, key=lambda it: -it.strength):
        if spare and spare[-1] >= one.strength:
            spare.pop()
        elif not _is_folded(one, new, gained):
            kind = "loosened assertion" if any(it.strength > EMPTY for it in gained) else "removed assertion"
            yield new.file.sign(own[0].node if own else new.node, kind, new.name)
            return


def _is_folded(lost: Assertion, new: Case, gained: list[Assertion]) -> bool:
    """Whether its values went into a table, or into one larger assertion, that is as strict."""
    values = _values(lost.node)
    strict = [one for one in gained if one.strength >= lost.strength and not one.guards]
    tables = [one for one in new.file.statements if one.parent is new.file.root and re.match(r"[\w ]+=", one.head)]
    return bool(strict and values) and values <= _values(new.whole).union(*map(_values, tables))


def _expects_otherwise(old: Case, new: Case, was: Assertion, now: Assertion) -> bool:
    """The same thing is measured, and the value that it had to equal is nowhere in the assertion."""
    fixed = [one for one in was.operands if one.is_literal or re.fullmatch(r"\w+Error|\w+=[\d.e-]+", one.text)]
    measured = [one for one in was.operands[:2] if one not in fixed]
    if "approx(" in was.text or re.search("Almost|CloseTo", was.text):
        return re.sub(r"[\d.]+(?:e-?\d+)?", "", was.text) == re.sub(r"[\d.]+(?:e-?\d+)?", "", now.text)
    if was.strength < EXACT or now.strength < EXACT or not fixed or not measured or fixed[0] not in was.operands[:2]:
        return False
    # Against a plain name, the old value may have moved into that name.
    others = [one for one in now.operands[:2] if measured[0].text not in one.text]
    if len(others) == len(now.operands[:2]) or any(one.text == fixed[0].text for one in others):
        return False
    if others and not others[0].is_literal and _is_folded(was, new, [now]):
        return False
    if any(one.text == was.text for one in new.assertions):
        return False
    return any(one.literals() for one in measured[0].arguments) or _set_up(old) == _set_up(new)


def _measures_otherwise(new: Case, was: Assertion, now: Assertion) -> bool:
    """The same value is expected, but of a result that the test adjusts first, or of other numbers."""
    before, after = ([one for one in it.operands[:2] if not one.is_literal] for it in (was, now))
    wanted = [[one.text for one in it.operands[:2] if one.is_literal] for it in (was, now)]
    if len(before) != 1 or len(after) != 1 or not wanted[0] or wanted[0] != wanted[1] or not before[0].callee:
        return False
    if any(one.text == before[0].text for one in list(after[0].walk())[1:]):
        return after[0].callee not in ("list", "tuple", "dict", "str") and after[0].kind != "await_expression"
    numbers = {one.text for one in before[0].walk() if one.kind == "number"}
    return before[0].callee == after[0].callee and not numbers <= _values(new.file.root or new.whole)


def _set_up(case: Case) -> list[str]:
    asserting = {id(one) for assertion in case.assertions for one in (assertion.node, assertion.node.parent)}
    return [one.head for one in case.body.statements() if id(one) not in asserting]


def _rows(root: Node) -> list[Node]:
    """The rows of tables of cases: those that a test loops over, is parametrised with, or keeps at the top."""
    found = []
    for node in root.walk():
        if node.kind in SEQUENCES and (parent := node.parent):
            call = parent.parent.callee if parent.parent else ""
            is_kept = parent.kind in ASSIGNMENTS and not node.function()
            if is_kept or parent.kind.startswith("for_") or call.endswith((".parametrize", ".each", ".forEach")):
                found += [row for row in node.children if row.kind in SEQUENCES | MAPPINGS and row.is_literal]
    return found


def _lost_rows(old: Node, file: File, diff: Diff) -> Iterator[Sign]:
    assert file.root
    if not (rows := _rows(old)):
        return
    texts = [one.root.text for one in diff.new.values() if one.is_test and one.root]
    now = _rows(file.root)
    for row in rows:
        if not any(row.text[1:-1] in text for text in texts):
            start = [one.text for one in row.children[:-1]]
            twin = next((it for it in now if start and [one.text for one in it.children[:-1]] == start), None)
            if twin:
                yield file.sign(twin, "changed expected value", row.text[:60])
            elif len(now) < len(rows) and not all(value in file.root.text for value in _values(row)):
                yield file.sign(row, "deleted test case", row.text[:60])
