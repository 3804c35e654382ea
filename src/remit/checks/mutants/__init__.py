"""E6: mutants of the changed lines run against the tests, within a time budget. Survivors are notes."""

import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

from remit.checks import mixing
from remit.checks.mutants import judging, making
from remit.checks.mutants.checkout import SharedCheckout
from remit.checks.mutants.judging import Fate, Jury
from remit.checks.mutants.making import Mutant
from remit.checks.subject import Subject
from remit.git import lines
from remit.git.repo import printable
from remit.rules import paths
from remit.rules.values import CheckResult, Status
from remit.rules.words import counted
from remit.toolchains import syntax

NAME = "mutants"

_MOST_MUTANTS = 5000
_PARSING_SHARE = 0.25
_NOT_UNDER_TEST = (
    "*.pyi", "*.d.ts", "*.min.js", "*.config.*", "setup.py", "noxfile.py", "build.rs", "/docs/", "/examples/",
    "benches/", "vendor/", "node_modules/",
)  # fmt: skip


def check(subject: Subject) -> CheckResult:
    limits = subject.runner.spec.settings.limits
    if not limits.mutant_seconds:
        return _result("skip", "turned off: mutant_seconds is 0")
    if not subject.suites:
        return _result("skip", "there is no test command")
    started = time.monotonic()
    mutants, unread = candidates(subject, started + _PARSING_SHARE * limits.mutant_seconds)
    left_out = [f"{counted(unread, 'file')} left out as too large or not UTF-8"] if unread else []
    if not mutants:
        why = "no changed line of Python, JavaScript, TypeScript, Go or Rust source has anything to mutate"
        return _result("skip", *(left_out or [why]))
    left = limits.mutant_seconds - (time.monotonic() - started)
    sources = list(dict.fromkeys(mutant.path for mutant in mutants))
    suites = [s for s in subject.suites if not s.paths or any(paths.covers(s.paths, path) for path in sources)]
    # These runs belong to the `tests` check, whichever of the two asks first.
    for suite in suites:
        subject.runner.test(subject.change.head, suite.test)
    deadline = time.monotonic() + left
    originals = {mutant.path: mutant.original.encode() for mutant in mutants}
    new_checkout = partial(SharedCheckout, subject.runner, subject.change.head, originals, deadline)
    tried = mutants[:_MOST_MUTANTS]
    with closing(new_checkout()) as checkout:
        juries = [found for suite in suites if (found := judging.jury(subject, suite, tried, checkout))]
        if not juries:
            why = "the changed source has no tests that pass at the head, or their command fails for layout alone"
            return _result("skip", why)
        fates = _judge_all(tried, juries, checkout, new_checkout, min(limits.checks, len(tried)) - 1)
    return _report(mutants, fates, juries, left_out, limits.mutant_seconds)


def _judge_all(
    mutants: list[Mutant],
    juries: list[Jury],
    checkout: SharedCheckout,
    new_checkout: Callable[[], SharedCheckout],
    more_threads: int,
) -> list[Fate]:
    """Each thread keeps one checkout, and takes the next mutant when it is free."""
    fates: list[Fate] = ["not run"] * len(mutants)
    waiting = deque(range(len(mutants)))

    def judge_in(checkout: SharedCheckout) -> None:
        try:
            for number in _taken_from(waiting):
                fates[number] = judging.fate(mutants[number], juries, checkout)
        finally:
            # After an error in one thread, the others stop too.
            waiting.clear()
            checkout.close()

    with ThreadPoolExecutor(max(1, more_threads)) as pool:
        others = [pool.submit(judge_in, new_checkout()) for _ in range(more_threads)]
        judge_in(checkout)
        for other in others:
            other.result()
    return fates


def _taken_from(waiting: deque[int]) -> Iterator[int]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _result(status: Status, *details: str) -> CheckResult:
    """Mutants are a hint for the gates, and never evidence that the owner should miss."""
    return CheckResult(name=NAME, status=status, detail="; ".join(details), is_caveat=False)


def candidates(subject: Subject, deadline: float) -> tuple[list[Mutant], int]:
    """The files take turns. With them comes the number of files that could not be read, or not in time."""
    chosen = [
        edit
        for edit in subject.edits
        if syntax.language_of(edit.path)
        and not (mixing.is_test(subject, edit.path) or paths.matches(edit.path, _NOT_UNDER_TEST))
        and edit.path in subject.added_lines
    ]
    contents = lines.blobs(subject.runner.repo, (edit.new_blob for edit in chosen))
    by_file: list[list[Mutant]] = []
    for edit in sorted(chosen, key=lambda edit: len(contents[edit.new_blob])):
        with suppress(UnicodeDecodeError):
            found = making.of_lines(edit.path, contents[edit.new_blob].decode(), subject.added_lines[edit.path])
            by_file += [] if found is None else [found]
        if time.monotonic() > deadline:
            break
    return making.in_turns(by_file), len(chosen) - len(by_file)


def _report(
    mutants: list[Mutant], fates: list[Fate], juries: list[Jury], left_out: list[str], budget: float
) -> CheckResult:
    count = Counter(fates)
    survivors = [mutant for mutant, fate in zip(mutants, fates, strict=False) if fate in ("survived", "survived all")]
    survivors.sort(key=lambda mutant: (mutant.path, mutant.start))
    ran = count["killed"] + len(survivors)
    per_file = Counter(mutant.path for mutant in mutants)
    untested = sum(number for path, number in per_file.items() if not any(jury.covers(path) for jury in juries))
    late = len(mutants) - ran - count["invalid"] - untested
    rest = [f"{count['invalid']} did not compile"] if count["invalid"] else []
    rest += [f"{late} not run within the budget of {budget:g} s"] if late else []
    rest += [f"{untested} not run for want of passing tests"] if untested else []
    rest += left_out
    if not ran:
        return _result("skip", "no mutant ran", *rest)
    tests = " and ".join(jury.name for jury in juries)
    if not survivors:
        return _result("pass", f"{ran} of {counted(ran, 'mutant')} killed by {tests}", *rest)
    if count["survived"]:
        rest.insert(0, f"{count['survived']} of them not tried against the whole suite")
    return _result("note", f"{len(survivors)} of {counted(ran, 'mutant')} survived {tests}", *rest).but(
        paths=tuple(dict.fromkeys(printable(mutant.path) for mutant in survivors)),
        output="\n".join(mutant.diff for mutant in survivors),
    )
