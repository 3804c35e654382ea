"""M6: the owner's standards, and the roles that each is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from remit.rules import citations
from remit.rules.settings import Settings
from remit.rules.state import Run

IDLE_RUNS = 20

_HEADING = re.compile(r"(#+)\s+(.*)")
_BULLET = re.compile(r"\s*(?:[-*+]\s+)?")
_ADDRESSED = re.compile(r"\s*(?:[-*+]\s+)?(?:\[(?P<bracketed>[^]]+)\]|\**(?P<named>[\w ,-]+?)\**:\**)")


@dataclass(frozen=True)
class Standard:
    line: str
    """As it is written."""
    text: str
    roles: frozenset[str]


def _audience(text: str, settings: Settings) -> set[str] | None:
    """The roles that a heading or a prefix names, if it names nothing else."""
    groups = {"all": settings.all_roles, "everyone": settings.all_roles, "gates": settings.all_gates}
    groups |= {name: (role,) for role in settings.all_roles for name in (role, f"{role}s")}
    words = [word for word in re.findall(r"\w[\w-]*", text.lower()) if word not in ("and", "for", "the")]
    return {role for word in words for role in groups[word]} if words and set(words) <= set(groups) else None


def parse(standards: str, settings: Settings) -> list[Standard]:
    """Lines are for everyone unless their heading, or a prefix such as `builder:`, names roles."""
    found: list[Standard] = []
    sections = [(0, set(settings.all_roles))]
    for line in standards.splitlines():
        if heading := _HEADING.fullmatch(line.strip()):
            sections = [section for section in sections if section[0] < len(heading[1])]
            sections.append((len(heading[1]), _audience(heading[2], settings) or sections[-1][1]))
        elif line.strip():
            prefix = _ADDRESSED.match(line)
            named = _audience(prefix["bracketed"] or prefix["named"], settings) if prefix else None
            text = line[prefix.end() :] if prefix and named else _BULLET.sub("", line, 1)
            if found and not named and line[0].isspace() and text == line.lstrip():
                # A list item that was wrapped.
                last = found.pop()
                found.append(Standard(f"{last.line}\n{line.rstrip()}", f"{last.text} {text.strip()}", last.roles))
            else:
                found.append(Standard(line.rstrip(), text.strip(), frozenset(named or sections[-1][1])))
    return found


def standards_for(role: str, standards: str, settings: Settings) -> str:
    return "\n".join(one.line for one in parse(standards, settings) if role in one.roles)


def usage(standard: Standard, runs: Sequence[Run]) -> tuple[int, int]:
    """In how many of the runs it was in force, and how many of their findings cited it."""
    under = [run for run in runs if standard.line in run.configured.standards]
    cites = (one.claim.cites for run in under for item in run.items.values() for one in item.findings.values())
    return len(under), sum(citations.quotes(cite, [standard.line, standard.text]) for cite in cites if cite)


def catches_nothing(standard: Standard, runs: Sequence[Run], settings: Settings) -> bool:
    """Only gates cite, so of a standard that no gate is given the figures say nothing."""
    held, cited = usage(standard, runs)
    return held >= IDLE_RUNS and not cited and not standard.roles.isdisjoint(settings.all_gates)
