"""cargo test, through its output: the stable toolchain has no other format."""

import re
import shlex
from collections.abc import Sequence

from remit.toolchains.runners import reasons, shell
from remit.toolchains.runners.base import (
    Case,
    Read,
    Report,
    Results,
    join,
    once_each,
    only_folder,
    status_of,
    tally,
)
from remit.toolchains.runners.shell import Step

_VALUED = {"--features", "-F", "-j", "--jobs", "--profile", "--target"}
_FLAGS = {"-q", "--quiet", "--release", "--locked", "--frozen", "--offline", "--all-features", "--no-default-features"}
_TARGET = re.compile(r"^ +(?:Running (?:unittests )?(.+) \(.*/([^/]+)-[0-9a-f]{16}\)|Doc-tests (\S+))$", re.M)
_RESULT = re.compile(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (\w*)(?:, (.*))?", re.M)
_FAILURES = re.compile(r"^failures:\n((?:    .+\n)+)\ntest result: ", re.M)
_TOTALS = re.compile(r"^test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored", re.M)
_PRINTED = re.compile(r"^---- (.+) stdout ----\n((?:(?!---- |failures:$).*\n)*)", re.M)
_LINE = re.compile(r" \(line (\d{1,9})\).*")
_INTEGRATION_TEST = re.compile(r"tests/[\w-]+\.rs")
_UNCOMPILED = re.compile(r"^error: could not compile `([^`]+)`", re.M)


def matches(step: Step) -> bool:
    verbs = [word for word in step.args if not word.startswith(("+", "-"))]
    return step.program == "cargo" and verbs[:1] == ["test"]


def folder(step: Step, read: Read) -> str | None:
    """Paths are relative to a package, and the output does not say which of a workspace's."""
    manifest = read(join(step.folder, "Cargo.toml"))
    single = manifest and "[workspace" not in manifest and not shell.has(step.args, "--manifest-path", "-p")
    return step.folder if single else None


def instrument(step: Step, read: Read, report: str) -> Step | None:
    if shell.has(step.args, "--no-run", "--message-format", "--format"):
        return None
    return step.with_args(*shell.add(shell.without(step.args, "-q", "--quiet", "--no-fail-fast"), "--no-fail-fast"))


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    targets = [file.removeprefix("tests/").removesuffix(".rs") for file in files if _INTEGRATION_TEST.fullmatch(file)]
    parts = shell.split(step.args, _VALUED, _FLAGS)
    if not parts or parts.operands != ("test",) or len(targets) < len(files) or folder(step, read) is None:
        return None
    selects = any(word.startswith("-") and word.partition("=")[0] not in _VALUED | _FLAGS for word in step.args)
    if selects or re.search(r"\[\[test\]\]|autotests", read(join(step.folder, "Cargo.toml")) or ""):
        return None
    return step.with_args(*step.args, *(shlex.quote(f"--test={target}") for target in targets))


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    cases = [Case(package, "fail", None, _compiler_errors(output)) for package in _UNCOMPILED.findall(output)]
    targets = list(_TARGET.finditer(output))
    if not (cases or targets):
        return None
    package = only_folder(reports)
    gave_up = "error: test failed, to rerun" in output and not re.search(r"^error: \d+ targets? failed", output, re.M)
    complete = not (cases or gave_up)
    for target, end in zip(targets, [*(later.start() for later in targets[1:]), len(output)], strict=False):
        text = output[target.end() : end]
        name = f"{target[2]}({target[1]})" if target[1] else f"{target[3]}(doc)"
        # A unit test may be in any module below the file that is named.
        file = join(package, target[1]) if package and (target[1] or "").startswith("tests/") else None
        results = _RESULT.findall(text)
        cases += [case._replace(id=f"{name}::{case.id}", file=file) for case in _tests(text, results)]
        totals = _TOTALS.findall(text)
        # A target with a harness of its own prints neither a count nor totals.
        if not totals and (re.search(r"^running \d+ tests?$", text, re.M) or "error: test failed" in text):
            cases.append(Case(name, "fail", file, reasons.of_program(text)))
            complete = False
        if len(results) < sum(int(passed) + int(failed) + int(ignored) for passed, failed, ignored in totals):
            complete = False
    return tally(cases, complete)


def _tests(text: str, results: list[tuple[str, str, str]]) -> list[Case]:
    """One target's tests. A documentation test's line moves with any edit above it, so it only sets the order."""
    printed = dict(_PRINTED.findall(text))
    cases = []
    for test, word, why in results:
        outcome = status_of(failed=word == "FAILED", skipped=word == "ignored")
        cases.append(Case(test, outcome, None, why))
    for block in _FAILURES.findall(text):
        for line in block.splitlines():
            test = line.strip()
            cases.append(Case(test, "fail", None, _reason(printed.get(test, ""))))
    ordered = sorted(once_each(cases), key=lambda case: [int(line) for line in _LINE.findall(case.id)])
    return [case._replace(id=_LINE.sub("", case.id)) for case in ordered]


def _reason(printed: str) -> str:
    panic = re.search(
        r"^thread .* panicked at (?:.*:\d+:\n)?((?:(?!note: run with|stack backtrace:).+\n)+)", printed, re.M
    )
    if panic:
        return f"panicked: {panic[1]}"
    return _compiler_errors(printed) or reasons.of_program(printed)


def _compiler_errors(output: str) -> str:
    return "\n".join(sorted(set(re.findall(r"^error(?:\[E\d+\])?: (?!could not compile|aborting).*", output, re.M))))
