"""Quotes text that others wrote, so that it is no markup and sets nothing off on a forge."""

import re

from remit.rules.text import one_line, safe

_CLOSING_WORD = (
    r"(?<![a-z])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed)?|implement(?:s|ed|ing)?)"
)
_CLOSING = re.compile(
    _CLOSING_WORD + r"(?=\W*(?:issues? +)?(?:(?:[\w.-]+/[\w./-]+)?[#!]\d|g[hl]-\d|\[(?:issue|work_item):"
    r"|https?://\S+/(?:issues|pulls?|work_items)/\d))",
    re.I,
)
_MAYBE_CLOSING = re.compile(
    _CLOSING_WORD + r":? +(?:issues? +)?(?=(?-i:[A-Z][A-Z0-9_]+-\d)|[\w./-]+#\d|[\w+.-]+://)", re.I
)
"""GitLab also acts on a Jira key, and reads on past any URL. "Fix UTF-8" looks the same, so the word has to stay."""
_DRAFT = re.compile(r"\A\s*(?:\[draft\]|\(draft\)|draft:)\s*", re.I)
_FIXUP = re.compile(r"(fixup|squash)!(?=\s)")
"""GitLab makes a draft of a merge request that gets such a commit."""
_SKIP_CI = re.compile(r"\[(?:skip[ _-]ci|ci[ _-]skip|no ci|skip actions|actions skip)\]|skip-checks: ?true", re.I)
_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=[\w-])")


def ticks(text: str, fewest: int) -> str:
    longest_run = max(map(len, re.findall(r"`+", text)), default=0)
    return "`" * max(fewest, longest_run + 1)


def fenced(text: str, language: str = "") -> str:
    """No text can close this fence and go on as if it were the page around it."""
    return f"{ticks(text, 3)}{language}\n{text.rstrip()}\n{ticks(text, 3)}"


def defused(text: str, *, closes_tickets: bool = True) -> str:
    """A title or commit message, changed so that it mentions nobody, closes nothing, skips no CI and is no draft."""
    text = _DRAFT.sub("Draft ", safe(text))
    text = _FIXUP.sub(r"\1", text)
    text = _SKIP_CI.sub("(CI runs)", text)
    text = closing_nothing(text, closes_tickets=closes_tickets)
    return _MENTION.sub("@\u200b", text)


def closing_nothing(text: str, *, closes_tickets: bool = True) -> str:
    """The text, changed so that a `Fixes #123` in it closes nothing. Mentions stay, as a template means them."""
    text = _CLOSING.sub("Refs", safe(text))
    return _MAYBE_CLOSING.sub("\\g<0>\u200b", text) if closes_tickets else text


def cell(text: str) -> str:
    """Makes a table cell of the text.

    In a code span, no name or message can link, mention anyone or break the table.
    """
    flat = one_line(text, 600).replace("\\|", "\\ |").replace("|", "\\|")
    return f"{ticks(flat, 1)} {flat} {ticks(flat, 1)}"


def prose(text: str, most_bytes: int = 2000) -> str:
    """One quoted paragraph, with no markup, link or image, that no bot takes for a command."""
    flat = re.sub(r"(?<=:)(?=//)|(?<=www)(?=\.)", "\u200b", defused(one_line(text, most_bytes)))
    return "> " + re.sub(r"([\\`*_\[\]<>&|~$#!])", r"\\\1", flat)
