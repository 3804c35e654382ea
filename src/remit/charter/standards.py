"""M6: the owner's standards, and the roles that each is for."""

import re

from remit.rules.settings import Settings

_HEADING = re.compile(r"(#+)\s+(.*)")
_ADDRESSED = re.compile(r"\s*(?:[-*+]\s+)?(?:\[(?P<bracketed>[^]]+)\]|\**(?P<named>[\w ,-]+?)\**:)")


def _audience(text: str, settings: Settings) -> set[str] | None:
    """The roles that a heading or a prefix names, if it names nothing else."""
    groups = {"all": settings.all_roles, "everyone": settings.all_roles, "gates": settings.all_gates}
    groups |= {name: (role,) for role in settings.all_roles for name in (role, f"{role}s")}
    words = [word for word in re.findall(r"\w[\w-]*", text.lower()) if word not in ("and", "for", "the")]
    return {role for word in words for role in groups[word]} if words and set(words) <= set(groups) else None


def standards_for(role: str, standards: str, settings: Settings) -> str:
    """Lines are for everyone unless their heading, or a prefix such as `builder:`, names roles."""
    kept, sections = [], [(0, set(settings.all_roles))]
    for line in standards.splitlines():
        if heading := _HEADING.fullmatch(line.strip()):
            sections = [section for section in sections if section[0] < len(heading[1])]
            sections.append((len(heading[1]), _audience(heading[2], settings) or sections[-1][1]))
        elif line.strip():
            prefix = _ADDRESSED.match(line)
            named = _audience(prefix["bracketed"] or prefix["named"], settings) if prefix else None
            if role in (named or sections[-1][1]):
                kept.append(line.rstrip())
    return "\n".join(kept)
