"""Other people's words stay text in Markdown, and set nothing off on a forge."""

import re

from remit.rules.text import one_line, safe

_CLOSING = re.compile(
    r"(?<![a-z])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed)?)"
    r"(?=\W*(?:(?:[\w.-]+/[\w.-]+)?[#!]\d|gh-\d|https?://\S+/(?:issues|pulls?)/\d))",
    re.I,
)
_SKIP_CI = re.compile(r"\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\]|skip-checks: ?true", re.I)
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=[\w-])")


def ticks(text: str, fewest: int) -> str:
    return "`" * max(fewest, 1 + max(map(len, re.findall(r"`+", text)), default=0))


def fenced(text: str, language: str = "") -> str:
    """No text can close this fence and go on as if it were the page around it."""
    return f"{ticks(text, 3)}{language}\n{text.rstrip()}\n{ticks(text, 3)}"


def defused(text: str) -> str:
    """For a title or a commit message: it mentions nobody, closes nothing and skips no CI."""
    return _MENTION.sub("@\u200b", _CLOSING.sub("Refs", _SKIP_CI.sub("(CI runs)", safe(text))))


def closing_nothing(text: str) -> str:
    """For the repository's own words, whose mentions are meant and whose `Fixes #123` is an example."""
    return _CLOSING.sub("Refs", safe(text))


def cell(text: str) -> str:
    """In a code span, no name or message can link, mention anyone or break the table."""
    flat = one_line(text, 600).replace("\\|", "\\ |").replace("|", "\\|")
    return f"{ticks(flat, 1)} {flat} {ticks(flat, 1)}"


def prose(text: str, most_bytes: int = 2000) -> str:
    """One quoted paragraph, with no markup, link or image, that no bot takes for a command."""
    flat = re.sub(r"(?<=:)(?=//)|(?<=www)(?=\.)", "\u200b", defused(one_line(text, most_bytes)))
    return "> " + re.sub(r"([\\`*_\[\]<>&|~$#!])", r"\\\1", flat)
