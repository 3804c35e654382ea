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
    """Split at its headings. Quoted text is fenced, so its headings do not count."""
    found, fence = [Part("", 0)], None
    for line in re.findall(r".*\n|.+", brief):
        ticks = re.match(r"`{3,}", line)
        if fence is None and (heading := re.match(r"##? (.*)", line)):
            found.append(Part(heading[1], 0))
        elif ticks and (fence is None or line.strip() == fence):
            fence = None if fence else ticks[0]
        found[-1] = Part(found[-1].name, found[-1].bytes + len(line.encode()))
    return [part for part in found if part.bytes]
