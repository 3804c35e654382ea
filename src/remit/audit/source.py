"""Source text without its comments."""

import re

from remit.toolchains import syntax

_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|//|/\*|\* ).*", re.M)
_COMMENTS = {"rust": ("line_comment", "block_comment")}
# Python's and JavaScript's strings can hold code, so only their plain pieces are named.
_STRINGS = {
    "python": ("string_content",),
    "go": ("interpreted_string_literal", "raw_string_literal"),
    "rust": ("string_literal", "raw_string_literal"),
}


def blanked(path: str, text: str, *, strings: bool = False) -> str:
    """The text with spaces in place of comments, docstrings and, if asked, strings, so that offsets stay the same.

    In a language without a grammar, only lines that are all comment are blanked.
    """
    root = syntax.parse(path, text)
    if root is None:
        return _COMMENT_LINE.sub(lambda comment: " " * len(comment[0]), text)
    language = syntax.language_of(path) or ""
    kinds = list(_COMMENTS.get(language, ("comment",)))
    if strings:
        kinds += _STRINGS.get(language, ("string_fragment",))
    nodes = [node for kind in kinds for node in root.find_all(kind=kind)]
    if language == "python":
        nodes += root.find_all(kind="string", inside={"kind": "expression_statement"})
    characters = list(text)
    for node in nodes:
        span = slice(node.range().start.index, node.range().end.index)
        characters[span] = re.sub(".", " ", text[span])
    return "".join(characters)


def word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
