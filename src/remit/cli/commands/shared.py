"""What several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from remit.app.project import Project


ItemId = Annotated[str, Argument(metavar="ITEM")]
Json = Annotated[bool, Option("--json", help="Print one JSON document on standard output.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="Use this in place of .remit/config.toml.")]
KindName = Annotated[str | None, Option("--kind", metavar="KIND", help="fix, feature, refactor, docs, chore, ...")]
Without = Annotated[list[str] | None, Option(metavar="GATE", help="Turn a gate off for this run; a caveat.")]
Span = Annotated[str | None, Argument(metavar="[BASE..HEAD]", help="By default, your work against the default branch.")]
Renames = Annotated[list[str] | None, Option(metavar="OLD=NEW", help="Apply this rename to the old tests first.")]
Copy = Annotated[bool, Option("--copy", help="Give someone else's change the files of project.copy.")]
NoSandbox = Annotated[bool, Option("--no-sandbox", help="For a machine that is thrown away, as in CI.")]
Budget = Annotated[float | None, Option("--budget", metavar="USD", help="Spend no more than this in all.")]
Resume = Annotated[bool, Option("--resume", help="Go on with the last one, as it was set up.")]
DryRun = Annotated[bool, Option("--dry-run", help="Set it up and count the seats, but run none.")]
Form = Annotated[Literal["table", "markdown", "sarif"], Option("--format")]


def owners_project() -> "Project":
    from remit.app.deciding.guard import as_the_owner
    from remit.app.project import Project

    return as_the_owner(Project.here())
