"""Makes text that others wrote safe to print."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """The text without what a terminal would obey: escapes, carriage returns and changes of writing direction."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, most_bytes: int | None = None) -> str:
    data = " ".join(safe(text).split()).encode()
    if most_bytes is None or len(data) <= most_bytes:
        return data.decode()
    return data[: most_bytes - 3].decode(errors="ignore") + "..."
