"""cargo test, through its output: the stable toolchain has no other format."""

import re
import shlex
from collections.abc import Sequence

from remit.toolchains.runners import shell
from remit.toolchains.runners.base import Case, Outcome, Read, Report, Results, join, only_folder, tally
from remit.toolchains.runners.shell import Step, Words

_VALUED = {"--features", "-F", "-j", "--jobs", "--profile", "--target"}
_FLAGS = {"-q", "--quiet", "--release", "--locked", "--frozen", "--offline", "--all-features", "--no-default-features"}
_TARGET = re.compile(r"^ +(?:Running (?:unittests )?(.+) \(.*/([^/]+)-[0-9a-f]{16}\)|Doc-tests (\S+))$", re.M)
_RESULT = re.compile(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (\w*)", re.M)
_FAILURES = re.compile(r"^failures:\n((?:    .+\n)+)\ntest result: ", re.M)
_TOTALS = re.compile(r"^test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored", re.M)
_UNCOMPILED = re.compile(r"^error: could not compile `([^`]+)`", re.M)


def matches(step: Step) -> bool:
    verbs = [word for word in step.args if not word.startswith(("+", "-"))]
    return step.program == "cargo" and verbs[:1] == ["test"]


def folder(step: Step, read: Read) -> str | None:
    """Paths are relative to a package, and the output does not say which of a workspace's."""
    manifest = read(join(step.folder, "Cargo.toml"))
    single = manifest and "[workspace" not in manifest and not shell.has(step.args, "--manifest-path", "-p")
    return step.folder if single else None


def instrument(step: Step, read: Read, report: str) -> Words | None:
    if shell.has(step.args, "--no-run", "--message-format", "--format"):
        return None
    return shell.add(tuple(w for w in step.args if w not in ("-q", "--quiet", "--no-fail-fast")), "--no-fail-fast")


def narrow(step: Step, read: Read, files: Sequence[str]) -> Step | None:
    targets = [found[1] for file in files if (found := re.fullmatch(r"tests/([\w-]+)\.rs", file))]
    parts = shell.split(step.args, _VALUED, _FLAGS)
    if not parts or parts[1] != ("test",) or len(targets) < len(files) or folder(step, read) is None:
        return None
    selects = any(word.startswith("-") and word.partition("=")[0] not in _VALUED | _FLAGS for word in step.args)
    if selects or re.search(r"\[\[test\]\]|autotests", read(join(step.folder, "Cargo.toml")) or ""):
        return None
    return step.with_args(*step.args, *(shlex.quote(f"--test={target}") for target in targets))


def parse(output: str, reports: Sequence[Report], root: str) -> Results | None:
    cases = [Case(package, "fail") for package in _UNCOMPILED.findall(output)]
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
        listed = [(line.strip(), "FAILED") for block in _FAILURES.findall(text) for line in block.splitlines()]
        found = _RESULT.findall(text)
        for test, word in (*found, *listed):
            outcome: Outcome = "fail" if word == "FAILED" else "skip" if word == "ignored" else "pass"
            # A documentation test's line number moves with any edit above it.
            cases.append(Case(f"{name}::{re.sub(r' [(]line [0-9]+[)].*', '', test)}", outcome, file))
        totals = _TOTALS.findall(text)
        # A target with a harness of its own prints neither a count nor totals.
        if not totals and (re.search(r"^running \d+ tests?$", text, re.M) or "error: test failed" in text):
            cases.append(Case(name, "fail", file))
            complete = False
        complete = complete and len(found) >= sum(int(count) for counts in totals for count in counts)
    return tally(cases, complete)
