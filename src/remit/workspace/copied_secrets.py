"""The secrets in the untracked files that each checkout gets."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from remit.folders import files_in, text_of
from remit.rules import keys

MOST_FILES = 200
LARGEST_BYTES = 64 * 1024
"""A larger file is data, and not settings."""


def of(copies: Iterable[Path]) -> set[str]:
    files = (file for path in copies for file in islice(files_in(path), MOST_FILES))
    small = (file.path for file in files if file.size <= LARGEST_BYTES)
    return {secret for file in small for name, value in _settings(file) for secret in keys.secrets_of(name, value)}


def _settings(file: Path) -> Iterator[tuple[str, str]]:
    text = text_of(file)
    yield from keys.assignments(text)
    if ".env" in file.name:
        from dotenv.parser import parse_stream

        yield from ((line.key, line.value) for line in parse_stream(io.StringIO(text)) if line.key and line.value)
    elif file.name.endswith("netrc"):
        yield from re.findall(r"\b(password)\s+(\S+)", text)
    elif len(text.split()) == 1 and "=" not in text.rstrip("=\r\n"):
        # Such as Rails's master.key.
        yield file.name.replace(".", "_").replace("-", "_").removesuffix("_txt"), text.strip()
