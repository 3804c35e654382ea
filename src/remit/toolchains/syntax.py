"""Syntax trees of source files, through ast-grep."""

import posixpath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

MOST_CHARACTERS = 500_000

_LANGUAGES = {
    **dict.fromkeys((".py", ".pyi"), "python"),
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
    ".tsx": "tsx",
    ".go": "go",
    ".rs": "rust",
}


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(posixpath.splitext(path)[1].lower())


def parse(path: str, text: str) -> "SgNode | None":
    """Parses a file, unless its language is unknown or it is too long. What does not parse becomes `ERROR` nodes."""
    language = language_of(path)
    if language is None or len(text) > MOST_CHARACTERS:
        return None
    from ast_grep_py import SgRoot

    return SgRoot(text, language).root()
