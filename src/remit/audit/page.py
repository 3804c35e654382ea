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
    """The language of the code block that holds it, which may be empty."""
    headings: tuple[str, ...]
    """Those that it stands under, and the head of its table."""

    @property
    def links(self) -> list[str]:
        """The files that it links to."""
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
        blocks = [(token, range(*token.map)) for token in self._tokens if token.map]
        fences = {index: token.info.strip() for token, span in blocks if token.type == "fence" for index in span}
        levels = {span[0]: int(token.tag[1]) for token, span in blocks if token.type == "heading_open"}
        heads = {index: lines[span[0]] for token, span in blocks if token.type == "table_open" for index in span}
        rows: list[Row] = []
        above: dict[int, str] = {}
        for index, text in enumerate(lines):
            if level := levels.get(index):
                above = {outer: title for outer, title in above.items() if outer < level} | {level: text}
            rows.append(Row(index + 1, text, fences.get(index), (*above.values(), heads.get(index, ""))))
        return rows

    @cached_property
    def prose(self) -> list[tuple[int, str]]:
        """Each paragraph, list item, heading and cell with its line, less code and the targets of links."""
        return [
            (token.map[0] + 1, " ".join(child.content for child in token.children if child.type == "text"))
            for token in self._tokens
            if token.children and token.map
        ]

    @property
    def is_unwritten(self) -> bool:
        return not self.text.strip() or UNPOPULATED.match(self.text) is not None
