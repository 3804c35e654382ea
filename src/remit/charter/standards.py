"""M6: the owner's standards, and the roles that each is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from remit.rules import citations
from remit.rules.replies import Proposal
from remit.rules.settings import Settings
from remit.rules.state import Run

IDLE_RUNS = 20

_HEADING = re.compile(r"(#+)\s+(.*)")
_PIECE = re.compile(r"^[ \t]*(?:```(?s:.*?)\n[ \t]*```|<!--(?s:.*?)-->).*|^.*", re.M)
_BULLET = re.compile(r"\A(?:[-*+]|\d+[.)])\s+")
_ADDRESSED = re.compile(r"(?:\[(?P<bracketed>[^]]+)\]|\**(?P<named>[\w ,-]+?)\**:\**)")


@dataclass(frozen=True)
class Standard:
    line: str
    """The standard as it is written, with its bullet and prefix."""
    text: str
    roles: frozenset[str]


class _Section(NamedTuple):
    level: int
    roles: set[str]


def audience(text: str, settings: Settings) -> set[str] | None:
    """The roles that a heading or a prefix names, if it names nothing else."""
    groups = {"all": settings.all_roles, "everyone": settings.all_roles, "gates": settings.all_gates}
    groups |= {name: (role,) for role in settings.all_roles for name in (role, f"{role}s")}
    words = [word for word in re.findall(r"\w[\w-]*", text.lower()) if word not in ("and", "for", "the")]
    if not words or any(word not in groups for word in words):
        return None
    return {role for word in words for role in groups[word]}


def parse(standards: str, settings: Settings) -> list[Standard]:
    """A standard is for everyone unless its heading, or a prefix such as `builder:`, names roles."""
    parsed: list[Standard] = []
    sections = [_Section(0, set(settings.all_roles))]
    for block in _blocks(standards, settings):
        if heading := _HEADING.fullmatch(block.strip()):
            level = len(heading[1])
            sections = [section for section in sections if section.level < level]
            sections.append(_Section(level, audience(heading[2], settings) or sections[-1].roles))
        else:
            named, text = _addressed(block, settings)
            parsed.append(Standard(block, " ".join(text.split()), frozenset(named or sections[-1].roles)))
    return parsed


def _addressed(line: str, settings: Settings) -> tuple[set[str] | None, str]:
    """The roles that the line's prefix names, if it has one, and its text without bullet and prefix."""
    text = _BULLET.sub("", line.lstrip(), count=1)
    if prefix := _ADDRESSED.match(text):
        roles = audience(prefix["bracketed"] or prefix["named"], settings)
        if roles:
            return roles, text[prefix.end() :]
    return None, text


def _blocks(standards: str, settings: Settings) -> list[str]:
    """Each heading, and each line together with what Markdown puts under it: wrapped lines, sub-items and code."""
    blocks: list[str] = []
    after_blank = True
    for match in _PIECE.finditer(standards):
        piece = match[0].rstrip()
        if piece and not piece.lstrip().startswith("<!--"):
            if blocks and _continues(blocks[-1], piece, settings, after_blank=after_blank):
                blocks[-1] += f"\n{piece}"
            else:
                blocks.append(piece)
        after_blank = not piece
    return blocks


def _continues(block: str, piece: str, settings: Settings, *, after_blank: bool) -> bool:
    named_roles, _ = _addressed(piece, settings)
    if named_roles or _HEADING.fullmatch(block.strip()) or _HEADING.fullmatch(piece.strip()):
        return False
    if _indent(piece) > _indent(block) or piece.lstrip().startswith("```"):
        return True
    return _is_list_item(block) and not _is_list_item(piece) and not after_blank


def _is_list_item(text: str) -> bool:
    return _BULLET.match(text.lstrip()) is not None


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def changes_something(proposal: Proposal, in_force: Sequence[Standard], settings: Settings) -> bool:
    if proposal.remove:
        return bool(removed_by(proposal, in_force, settings))
    copies = [standard for standard in in_force if standard.text == proposal.text]
    already_bound = {role for standard in copies for role in standard.roles}
    return bool(meant_for(proposal, settings) - already_bound)


def removed_by(proposal: Proposal, in_force: Sequence[Standard], settings: Settings) -> list[Standard]:
    return [
        standard
        for standard in in_force
        if standard.text == proposal.text and standard.roles & meant_for(proposal, settings)
    ]


def line_for(roles: Sequence[str], text: str) -> str:
    """The prefix always stands, since the last heading of the file may name other roles."""
    return f"- {', '.join(roles) or 'all'}: {text}"


def movable(standard: Standard, settings: Settings) -> str:
    """The standard with its roles in a prefix, so that it means the same under any heading."""
    named, text = _addressed(standard.line, settings)
    if named:
        return standard.line.lstrip()
    return line_for([] if standard.roles == set(settings.all_roles) else sorted(standard.roles), text)


def without(text: str, removed: Sequence[Standard]) -> str:
    for standard in removed:
        # Blank lines and spaces at the ends of its lines are no part of a standard.
        pattern = r"\s*\n".join(map(re.escape, standard.line.split("\n")))
        text = re.sub(rf"^{pattern}[ \t]*\n", "", text, flags=re.M)
    return text


def meant_for(proposal: Proposal, settings: Settings) -> set[str]:
    """The roles that a proposal is for. There are none if it names something that is not a role."""
    return audience(" ".join(proposal.roles) or "all", settings) or set()


def standards_for(role: str, standards: str, settings: Settings) -> str:
    return "\n".join(standard.line for standard in parse(standards, settings) if role in standard.roles)


def usage(standard: Standard, runs: Sequence[Run]) -> tuple[int, int]:
    """The number of runs in which the standard was in force, and the number of findings that cited it."""
    in_force = [run for run in runs if standard.line in run.configured.standards]
    items = [item for run in in_force for item in run.items.values()]
    cites = [finding.claim.cites for item in items for finding in item.findings.values()]
    return len(in_force), sum(citations.quotes(cite, [standard.line, standard.text]) for cite in cites if cite)


def catches_nothing(standard: Standard, runs: Sequence[Run], settings: Settings) -> bool:
    """Whether the standard has long gone uncited. Only gates cite, so one that no gate gets never counts."""
    held, cited = usage(standard, runs)
    return held >= IDLE_RUNS and not cited and not standard.roles.isdisjoint(settings.all_gates)
