"""The message of the commit that an item lands as."""

import hashlib
import re

from remit.rules import keys
from remit.rules.state import Item
from remit.rules.text import safe

_NAMES_A_PERSON = re.compile(
    r"\s*(?:[\w-]+-by\s*:|(?:signed[- ]off|co[- ]?authored|reviewed|acked|approved|tested) by\s*:"
    r"|(?:[\w-]+ by|author|committer|cc)\s*:.*@)",
    re.I,
)
_ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+\w")
_TRAILER = re.compile(r"[\w-]+: .+")


def written(item: Item) -> str:
    """A seat signs for nobody, so a line that names a person stays only if the owner gave that address."""
    owners_words = "\n".join((item.run.started.request, *item.run.notes, *item.notes))
    given = set(_ADDRESS.findall(owners_words))
    subject, *body = safe(item.builds.message or "").strip().split("\n")
    kept = [line for line in body if not _NAMES_A_PERSON.match(line) or given.intersection(_ADDRESS.findall(line))]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in (subject, *kept))).strip()
    if text:
        return text
    return safe(f"{item.plan.title}\n\n{item.plan.delivers}" if item.run.undoes else item.plan.title)


def digest(item: Item) -> str:
    return hashlib.sha256(written(item).encode(errors="replace")).hexdigest()[:16]


def is_unchecked(item: Item) -> bool:
    """Whether the checks have judged another message than the item now has. Without hooks, only a secret matters."""
    if item.evidence is None or item.is_sealed:
        return False
    wording = item.evidence.wording
    return wording.asked != digest(item) if wording else holds_a_secret(item)


def holds_a_secret(item: Item) -> bool:
    return item.run.lands and not item.is_revert and keys.MARK.search(written(item)) is not None


def signed_off(message: str, person: str) -> str:
    """The message with a sign-off, added as `git commit --signoff` does."""
    line = f"Signed-off-by: {person}"
    _, has_a_body, last = message.rpartition("\n\n")
    if line in last.splitlines():
        return message
    ends_with_trailers = has_a_body and all(map(_TRAILER.fullmatch, last.splitlines()))
    return f"{message}\n{line}" if ends_with_trailers else f"{message}\n\n{line}"
