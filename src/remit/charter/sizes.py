"""A brief, part by part."""

import math
import re
from typing import NamedTuple

BYTES_PER_TOKEN = 4


class Part(NamedTuple):
    name: str
    bytes: int

    @property
    def tokens(self) -> int:
        """An estimate: each model counts differently."""
        return math.ceil(self.bytes / BYTES_PER_TOKEN)


def parts(brief: str) -> list[Part]:
    """The brief's parts, split at its headings. Quoted text is fenced, so its headings do not count."""
    sections = [Part("", 0)]
    fence = None
    for line in re.findall(r".*\n|.+", brief):
        ticks = re.match(r"`{3,}", line)
        if fence is None and (heading := re.match(r"##? (.*)", line)):
            sections.append(Part(heading[1], 0))
        elif ticks and (fence is None or line.strip() == fence):
            fence = None if fence else ticks[0]
        sections[-1] = Part(sections[-1].name, sections[-1].bytes + len(line.encode()))
    return [part for part in sections if part.bytes]
