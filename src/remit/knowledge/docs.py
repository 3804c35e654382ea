"""M7: project docs load lazily. A brief gets an index, and the few passages that bear on its item."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from remit.git import lines
from remit.git.repo import Repo, names, printable
from remit.knowledge import layout, ranking
from remit.knowledge.layout import Layout
from remit.rules import paths
from remit.rules.text import one_line

INDEX_BUDGET = 400
PASSAGES_BUDGET = 1200
"""Both budgets are in bytes."""
LONGEST_PASSAGE = 500


@dataclass(frozen=True)
class Passage:
    path: str
    line: int
    heading: str
    text: str

    def __str__(self) -> str:
        return one_line(f"{self.path}:{self.line} ({self.heading}): {self.text}", LONGEST_PASSAGE + 100)


@dataclass(frozen=True)
class Docs:
    layout: Layout
    pages: dict[str, str]
    """The pages that have content, by their path from the repository's root."""

    @property
    def index(self) -> str:
        own = [path.removeprefix(f"{self.layout.folder}/") for path in self.pages]
        main = [name for name in dict.fromkeys(self.layout.names.values()) if name in own]
        folders = Counter(name.partition("/")[0] for name in own if "/" in name)
        subfolders = [f"{name}/ ({count})" for name, count in folders.items()]
        further = [name for name in own if "/" not in name and name not in main]
        return one_line(", ".join([*main, *subfolders, *further]), INDEX_BUDGET)

    def passages(self, query: str) -> list[Passage]:
        passages = [passage for path, text in self.pages.items() for passage in _passages(path, text)]
        ranked = ranking.relevant([f"{passage.heading} {passage.text}" for passage in passages], query)
        chosen = []
        room = PASSAGES_BUDGET
        for index in ranked[:20]:
            cost = len(str(passages[index]).encode()) + 1
            if cost <= room:
                chosen.append(passages[index])
                room -= cost
        return chosen


@lru_cache(maxsize=4)
def read(repo: Repo, commit: str) -> Docs:
    rows = (row.split(maxsplit=3) for row in names(repo.raw("ls-tree", "-r", "-z", commit, "--", *paths.DOC_FOLDERS)))
    blobs = {path: blob for mode, _, blob, path in rows if lines.is_file(mode)}
    where = layout.of(blobs)
    wanted = [
        path
        for path in blobs
        if path.startswith(where.folder) and paths.is_project_doc(path) and not path.endswith("/_template.md")
    ]
    contents = lines.blobs(repo, (blobs[path] for path in wanted))
    texts = {printable(path): contents[blobs[path]].decode("utf-8-sig", errors="replace") for path in wanted}
    return Docs(where, {path: text for path, text in texts.items() if _has_content(text)})


def _has_content(text: str) -> bool:
    return bool(text.strip()) and "UNPOPULATED" not in text.lstrip().partition("\n")[0]


def _passages(path: str, text: str) -> Iterator[Passage]:
    heading = ""
    start = 1
    passage = ""
    for number, line in enumerate([*text.split("\n"), "# "], 1):
        new_heading = re.match(r"#+ (.*)", line)
        if passage and (new_heading or len(passage) + len(line) > LONGEST_PASSAGE):
            yield Passage(path, start, heading, passage)
            passage = ""
        if new_heading:
            heading = one_line(new_heading[1], 60)
        elif line.strip():
            if not passage:
                start = number
            passage = f"{passage} {line.strip()}".lstrip()
