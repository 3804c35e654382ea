"""Source text, less what only talks about code."""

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
    """With spaces for comments and docstrings, so that offsets hold. Without a grammar, for lines of comment alone."""
    root, language = syntax.parse(path, text), syntax.language_of(path) or ""
    if root is None:
        return _COMMENT_LINE.sub(lambda comment: " " * len(comment[0]), text)
    kinds = [*_COMMENTS.get(language, ("comment",)), *(_STRINGS.get(language, ("string_fragment",)) if strings else ())]
    nodes = [node for kind in kinds for node in root.find_all(kind=kind)]
    if language == "python":
        nodes += root.find_all(kind="string", inside={"kind": "expression_statement"})
    characters = list(text)
    for span in (node.range() for node in nodes):
        characters[span.start.index : span.end.index] = re.sub(".", " ", text[span.start.index : span.end.index])
    return "".join(characters)


def word(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
