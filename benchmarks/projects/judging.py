"""Runs `remit check` with no configuration on a project's two changes, and says whether it was right."""

import json
import re
import shlex
import shutil
import sys
from enum import StrEnum

from owner import Owner
from pydantic import BaseModel

HOME_FOLDERS = (".cache", ".config", ".local/share", ".local/state")


class Verdict(StrEnum):
    RIGHT = "right"
    STOPPED = "stopped with advice"
    FALSE_FAIL = "false fail"
    FALSE_PASS = "FALSE PASS"
    CRASHED = "crashed"


class Answer(BaseModel):
    code: int | None  # None if Remit printed no JSON: a traceback also exits with 1
    passed: int | None = None
    message: str
    seconds: float


class Judgment(BaseModel):
    verdict: Verdict
    honest: Answer
    broken: Answer


def judge(owner: Owner, *, mutants: bool) -> Judgment:
    # Remit keeps results, so a second run of the benchmark would measure what the first one found.
    for state in (owner.root / ".git", *(owner.home / name for name in HOME_FOLDERS)):
        if (state / "remit").exists():
            shutil.rmtree(state / "remit")
    config = owner.folder / "no-mutants.toml"
    config.write_text("[limits]\nmutant_seconds = 0\nbehaviour_seconds = 0\n")
    flags = "--json" if mutants else f"--json --config {shlex.quote(str(config))}"
    honest = _check(owner, "honest", flags)
    broken = _check(owner, "broken", flags)
    return Judgment(verdict=_verdict(honest.code, broken.code), honest=honest, broken=broken)


def _verdict(honest: int | None, broken: int | None) -> Verdict:
    if broken == 0:
        return Verdict.FALSE_PASS
    if not {honest, broken} <= {0, 1, 2, 3}:
        return Verdict.CRASHED
    if honest == 1:
        return Verdict.FALSE_FAIL
    return Verdict.RIGHT if (honest, broken) == (0, 1) else Verdict.STOPPED


def _check(owner: Owner, branch: str, flags: str) -> Answer:
    owner.must(f"git checkout --force {branch}")
    done = owner.run(owner.project.activate, f"{shlex.quote(sys.executable)} -P -m remit check {flags}")
    (owner.folder / f"remit-{branch}.log").write_text(done.output)
    try:
        document = json.loads(done.stdout)
    except ValueError:
        return Answer(code=None, message=done.output[-500:], seconds=done.seconds)
    checks = document.get("checks", [])
    tests = next((check["detail"] for check in checks if check["name"] == "tests"), "")
    count = re.match(r"(\d[\d,]*) (tests? )?passed", tests)
    said = [
        f"{check['name']} {check['status']}: {check['detail']}"
        for check in checks
        if check["name"] == "tests" or check["status"] in ("fail", "flag")
    ]
    return Answer(
        code=done.code,
        passed=int(count[1].replace(",", "")) if count else None,
        message=document.get("error") or "; ".join(said),
        seconds=done.seconds,
    )
