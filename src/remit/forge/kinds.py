"""The forges, in one table. Each has a module with its client, and a row here."""

from dataclasses import dataclass

from remit.rules.pull_values import ForgeKind


@dataclass(frozen=True)
class Kind:
    pull_ref: str
    """Where git finds the head of a pull request, with `{number}` for its number."""
    pull_sign: str
    """What stands before a pull request's number in text."""
    templates: tuple[str, ...]
    """Where the template for a pull request's description may be, in any case. The first that exists counts."""


KINDS: dict[ForgeKind, Kind] = {
    "github": Kind(
        pull_ref="refs/pull/{number}/head",
        pull_sign="#",
        templates=tuple(
            f"{folder}pull_request_template{ending}"
            for folder in (".github/", "", "docs/")
            for ending in (".md", ".txt", "")
        ),
    ),
    "gitea": Kind(
        pull_ref="refs/pull/{number}/head",
        pull_sign="#",
        templates=tuple(f"{folder}pull_request_template.md" for folder in ("", ".forgejo/", ".gitea/", ".github/")),
    ),
}
