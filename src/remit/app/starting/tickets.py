"""A ticket of another tracker, as the owner's `issue_command` prints it."""

import re
import subprocess
from pathlib import Path

from remit.errors import Refusal
from remit.rules.pull_values import Issue
from remit.rules.text import one_line, safe

SECONDS = 60
_KEY = re.compile(r"\w[\w./-]{0,99}", re.ASCII)
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def is_a_key(typed: str) -> bool:
    """A URL, or a number after `#`, is the forge's."""
    return _KEY.fullmatch(typed.strip()) is not None


def read(command: str, key: str, root: Path) -> Issue:
    fix = f"Check issue_command under [forge], which gets {key} as $1."
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", command, "issue_command", key],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8-sig",
            errors="replace",
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Refusal(f"issue_command took more than {SECONDS} s.", fix) from None
    if done.returncode:
        raise Refusal(f"issue_command exited {done.returncode}: {one_line(done.stderr or done.stdout, 400)}", fix)
    text = safe(_COLOURS.sub("", done.stdout)).strip()
    if not text:
        raise Refusal(f"issue_command printed nothing for {key}.", fix)
    first_line, _, rest = text.partition("\n")
    title = one_line(first_line, 200)
    body = rest.strip() if title == first_line.strip() else text
    return Issue(url="", number=0, key=key, title=title, text=body, author="the tracker")
