"""The result of one check."""

import re
from collections.abc import Iterator

from pydantic import Field

from remit.app.project import Project
from remit.rules.values import Behaviour, CheckResult, ExampleRun, Location, Status, Value


class CheckView(Value):
    name: str
    status: Status
    detail: str
    paths: tuple[str, ...]
    output: str
    images: tuple[str, ...]
    """The files that they were written to."""
    needs_confirmation: bool
    lacks_evidence: bool
    examples: tuple[ExampleRun, ...]
    behaviour: Behaviour | None
    image_blobs: dict[str, str] = Field(exclude=True)
    """By file name. Each image of the base comes just before the same one of the change."""
    locations: tuple[Location, ...] = Field(exclude=True)
    proved: str = Field(exclude=True)
    not_proved: str = Field(exclude=True)


class JudgedCheck(CheckView):
    accepted: bool
    """It is a flag that a person or the quality gate has accepted."""


def check_view(project: Project, result: CheckResult) -> CheckView:
    return CheckView(
        name=result.name,
        status=result.status,
        detail=result.detail,
        paths=result.paths,
        output=result.output or "\n".join(_example_lines(result.examples)),
        images=tuple(str(project.ledger.export(blob, name)) for name, blob in result.images.items()),
        needs_confirmation=result.needs_confirmation,
        lacks_evidence=result.lacks_evidence,
        examples=result.examples,
        behaviour=result.behaviour,
        image_blobs=dict(sorted(result.images.items(), key=lambda pair: pair[0].partition("-")[2])),
        locations=tuple(_locations(result)),
        proved=result.proved,
        not_proved=result.not_proved,
    )


def _example_lines(runs: tuple[ExampleRun, ...]) -> Iterator[str]:
    """Failing examples come first, and passing ones last."""
    for run in sorted(runs, key=lambda run: (run.state != "fails", run.state == "passes")):
        seen = ", shown to the builder" if run.seen else ""
        yield f"{run.state}{seen}: {run.about}"
        shown = [run.probe] if run.code == 0 else [run.probe, *run.output.strip().splitlines()[-3:]]
        for text in shown:
            yield from (f"    {line}" for line in text.splitlines())


def _locations(result: CheckResult) -> Iterator[Location]:
    """At least one for each of the result's files, or one without a path if it has none."""
    if result.behaviour and result.behaviour.differences:
        yield from (Location(path=row.path, line=row.line, text=row.text) for row in result.behaviour.differences)
        return
    for path in result.paths or ("",):
        known = [location for location in result.locations if location.path == path]
        yield from known or _printed(path, result.output) or [Location(path=path, line=1, text=result.detail)]


def _printed(path: str, output: str) -> list[Location]:
    """The places that a command has printed as `PATH:LINE: TEXT`, as test runners and compilers do."""
    rows = re.findall(rf"^{re.escape(path)}:(\d+): (.*)", output, re.M) if path else []
    return [Location(path=path, line=int(line), text=text) for line, text in rows]
