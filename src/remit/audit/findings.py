"""What an audit reports, and the findings that the owner has accepted."""

import re
from dataclasses import dataclass

ACCEPTED = ".remit/audit-accepted.txt"


@dataclass(frozen=True, order=True)
class Finding:
    path: str
    line: int
    text: str
    subject: str
    """What it is about. Unlike the line, this outlasts edits elsewhere in the file."""


@dataclass(frozen=True)
class AuditResult:
    detail: str
    """What was compared, or why it could not be."""
    findings: tuple[Finding, ...] = ()
    judged: bool = True
    """False if any part of the check had nothing to go by."""


def skip(why: str) -> AuditResult:
    return AuditResult(why, judged=False)


def is_accepted(id: str, accepted_ids: str) -> bool:
    entries = (re.sub(r"(?:^|\s)#.*", "", line).strip() for line in accepted_ids.split("\n"))
    return any(id == entry or (entry.endswith("*") and id.startswith(entry[:-1])) for entry in entries)
