"""A Markdown page, line by line."""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

SPAN = re.compile(r"(?<!`)(`+)(?!`)\s?(?P<code>.+?)\s?\1(?!`)")
LINK = re.compile(r"\]\((?:<(?P<spaced>[^>]+)>|(?P<target>(?:[^()\s]|\([^()\s]*\))+))[^)]*\)")
LEAD = re.compile(r"[\s>|*_+#\[-]*(?:\d+[.)]\s+)?[*_]*")
"""What comes before the first word of a row, a list item or a heading."""
UNPOPULATED = re.compile(r"^\W*UNPOPULATED\b")


@dataclass(frozen=True)
class Row:
    number: int
    text: str
    fence: str | None
    """The language of the code block that holds the line: empty if the block names none, None outside a block."""
    headings: tuple[str, ...]
    """The headings that the line stands under, and last the first row of its table, or an empty string."""

    @property
    def links(self) -> list[str]:
        """The local files that the line links to."""
        targets = (link["spaced"] or link["target"] for link in LINK.finditer(SPAN.sub("", self.text)))
        local = (re.split("[#?]", target)[0] for target in targets if not re.match(r"[a-z]+:|//", target))
        return [unquote(target) for target in local if target]


@dataclass(frozen=True)
class Page:
    path: str
    text: str

    @cached_property
    def _tokens(self) -> list[Token]:
        return MarkdownIt("commonmark").enable("table").parse(self.text)

    @cached_property
    def rows(self) -> list[Row]:
        lines = self.text.split("\n")
        fence_at: dict[int, str] = {}
        heading_level_at: dict[int, int] = {}
        table_header_at: dict[int, str] = {}
        for token in self._tokens:
            if not token.map:
                continue
            start, end = token.map
            if token.type == "fence":
                fence_at |= dict.fromkeys(range(start, end), token.info.strip())
            elif token.type == "heading_open":
                heading_level_at[start] = int(token.tag[1])
            elif token.type == "table_open":
                table_header_at |= dict.fromkeys(range(start, end), lines[start])

        rows: list[Row] = []
        headings: dict[int, str] = {}
        for index, text in enumerate(lines):
            if level := heading_level_at.get(index):
                headings = {outer: title for outer, title in headings.items() if outer < level}
                headings[level] = text
            rows.append(Row(index + 1, text, fence_at.get(index), (*headings.values(), table_header_at.get(index, ""))))
        return rows

    @cached_property
    def prose(self) -> list[tuple[int, str]]:
        """The line number and text of each paragraph, list item, heading and cell, without code and link targets."""
        blocks = []
        for token in self._tokens:
            if token.children and token.map:
                text = " ".join(child.content for child in token.children if child.type == "text")
                blocks.append((token.map[0] + 1, text))
        return blocks

    @property
    def is_unwritten(self) -> bool:
        return not self.text.strip() or UNPOPULATED.match(self.text) is not None
