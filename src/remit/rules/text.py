"""Other people's words stay text."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Without what a terminal would obey: escapes, carriage returns and changes of writing direction."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))
