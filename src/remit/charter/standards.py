"""M6: the owner's standards, and the roles that each is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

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
    """As it is written."""
    text: str
    roles: frozenset[str]


def audience(text: str, settings: Settings) -> set[str] | None:
    """The roles that a heading or a prefix names, if it names nothing else."""
    groups = {"all": settings.all_roles, "everyone": settings.all_roles, "gates": settings.all_gates}
    groups |= {name: (role,) for role in settings.all_roles for name in (role, f"{role}s")}
    words = [word for word in re.findall(r"\w[\w-]*", text.lower()) if word not in ("and", "for", "the")]
    return {role for word in words for role in groups[word]} if words and set(words) <= set(groups) else None


def parse(standards: str, settings: Settings) -> list[Standard]:
    """A standard is for everyone unless its heading, or a prefix such as `builder:`, names roles."""
    found: list[Standard] = []
    sections = [(0, set(settings.all_roles))]
    for block in _blocks(standards, settings):
        if heading := _HEADING.fullmatch(block.strip()):
            sections = [section for section in sections if section[0] < len(heading[1])]
            sections.append((len(heading[1]), audience(heading[2], settings) or sections[-1][1]))
        else:
            named, text = _addressed(block, settings)
            found.append(Standard(block, " ".join(text.split()), frozenset(named or sections[-1][1])))
    return found


def _addressed(text: str, settings: Settings) -> tuple[set[str] | None, str]:
    text = _BULLET.sub("", text.lstrip(), 1)
    prefix = _ADDRESSED.match(text)
    named = audience(prefix["bracketed"] or prefix["named"], settings) if prefix else None
    return named, text[prefix.end() :] if prefix and named else text


def _blocks(standards: str, settings: Settings) -> list[str]:
    """Each heading, and each line together with what Markdown puts under it: wrapped lines, sub-items and code."""
    blocks: list[str] = []
    after_blank = True
    for piece in (found[0].rstrip() for found in _PIECE.finditer(standards)):
        if piece.strip() and not piece.lstrip().startswith("<!--"):
            last, is_item = blocks[-1] if blocks else "# ", bool(_BULLET.match(piece.lstrip()))
            nested = _indent(piece) > _indent(last) or piece.lstrip().startswith("```")
            wrapped = bool(_BULLET.match(last.lstrip())) and not (is_item or after_blank)
            apart = (
                _HEADING.fullmatch(last.strip()) or _HEADING.fullmatch(piece.strip()) or _addressed(piece, settings)[0]
            )
            blocks += [f"{blocks.pop()}\n{piece}" if blocks and (nested or wrapped) and not apart else piece]
        after_blank = not piece.strip()
    return blocks


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def changes_something(proposal: Proposal, in_force: Sequence[Standard], settings: Settings) -> bool:
    if proposal.remove:
        return bool(removed_by(proposal, in_force, settings))
    return bool(
        meant_for(proposal, settings) - {role for one in in_force if one.text == proposal.text for role in one.roles}
    )


def removed_by(proposal: Proposal, in_force: Sequence[Standard], settings: Settings) -> list[Standard]:
    return [one for one in in_force if one.text == proposal.text and one.roles & meant_for(proposal, settings)]


def line_for(roles: Sequence[str], text: str) -> str:
    """The prefix always stands, since the last heading of the file may name other roles."""
    return f"- {', '.join(roles) or 'all'}: {text}"


def movable(standard: Standard, settings: Settings) -> str:
    """As it is written, but with its roles in a prefix, so that it means the same under any heading."""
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
    """Empty if it names something that is no role."""
    return audience(" ".join(proposal.roles) or "all", settings) or set()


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
