"""The pictures and files that come with a request, and those that it names and no seat could open."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from remit.app.starting.preflight import Line, Say
from remit.errors import Refusal
from remit.rules.words import listed
from remit.sandbox.base import SYSTEM
from remit.store.ledger import Ledger
from remit.workspace.spec import WorkspaceSpec

MOST_FILES = 10
MOST_BYTES = 20 * 2**20
"""In all."""

_PATH_START = re.compile(r"""(?:^|(?<=[\s"'`(<]))(?:file://)?(?=/|~/|\.\./)""")
_LONGEST_PATH = 300


def read(path: Path) -> tuple[str, bytes]:
    try:
        with path.expanduser().open("rb") as file:
            return path.name, file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Refusal(f"{path} cannot be attached: {error.strerror}.", "Give the path of a file.") from None


def require_room(attached: Sequence[tuple[str, bytes]]) -> None:
    if len(attached) > MOST_FILES or sum(len(content) for _, content in attached) > MOST_BYTES:
        raise Refusal(
            f"A request can have {MOST_FILES} attachments, of 20 MB in all.", "Attach fewer, or smaller ones."
        )


def store(ledger: Ledger, attached: Sequence[tuple[str, bytes]]) -> dict[str, str]:
    """Store each file, and return its blob under a name that is safe in a path and in a brief."""
    blobs: dict[str, str] = {}
    for number, (given_name, content) in enumerate(attached, 1):
        name = re.sub(r"[^\w.-]+", "-", PurePosixPath(given_name).name).strip(".-")[-80:] or "file"
        if name in blobs:
            name = f"{number}-{name}"
        text = content.decode(errors="replace")
        has_secrets = ledger.redactor.text(text) != text
        is_text = b"\0" not in content
        # The ledger takes the secrets out of text, and stores bytes as they are.
        blobs[name] = ledger.store(text if has_secrets and is_text else content)
    return blobs


def require_named_files(spec: WorkspaceSpec, request: str, attached: Sequence[tuple[str, bytes]], say: Say) -> None:
    if to_read := _unseen_files(spec, request, attached, say):
        otherwise = "If they need not read it, leave the path out."
        raise Refusal(
            f"The request names {listed(to_read)}, outside the repository, which no seat can open.",
            f"Give each with --attach FILE, or drop it onto the board. {otherwise}",
            fix_in_a_form=f"Add each under Pictures and files, in a new request. {otherwise}",
        )


def require_none_named(spec: WorkspaceSpec, words: str, attached: Sequence[tuple[str, bytes]], say: Say) -> None:
    """Refuse words that name a file which no seat can open. A run that is under way takes no more attachments."""
    if to_read := _unseen_files(spec, words, attached, say):
        raise Refusal(
            f"Your words name {listed(to_read)}, outside the repository, which no seat can open.",
            "Put what matters of it into your words. If they need not read it, leave the path out.",
        )


def _unseen_files(spec: WorkspaceSpec, text: str, attached: Sequence[tuple[str, bytes]], say: Say) -> list[str]:
    """The files that the text names and no seat can open.

    A hidden file, such as `~/.toolrc`, is more often the subject than something to read, so it gets only a warning.
    """
    shown = [spec.repo.root, *map(Path, SYSTEM)]
    outside = [file for file in _named_in(text) if not any(map(file.is_relative_to, shown))]
    mounted = [mount.target for mount in spec.mounts]
    unmounted = [file for file in outside if not any(map(file.is_relative_to, mounted))]
    unseen = [file for file in unmounted if not _is_among(file, attached)] if spec.sandbox.confines else []
    to_read = [str(file) for file in unseen if not _is_hidden(file)]
    if unseen and not to_read:
        say(Line("Request", f"no seat can open {listed(list(map(str, unseen)))} unless it is attached", "warning"))
    return to_read


def _is_hidden(file: Path) -> bool:
    return any(part.startswith(".") for part in file.parts)


def _is_among(file: Path, attached: Sequence[tuple[str, bytes]]) -> bool:
    alike = [content for _, content in attached if len(content) == file.stat().st_size]
    return bool(alike) and read(file)[1] in alike


def _named_in(request: str) -> list[Path]:
    """The existing files whose paths stand in the request. A path may hold spaces, so the longest one counts."""
    files = []
    for start in list(_PATH_START.finditer(request))[:200]:
        line = request[start.end() : start.end() + _LONGEST_PATH].partition("\n")[0]
        ends = [end.start() for end in re.finditer(r"""[\s"'`)>,;:.!?#]|$""", line)]
        names = (os.path.expanduser(line[:end].replace("\\ ", " ")) for end in reversed(ends))  # noqa: PTH111
        # Unlike Path.is_file, this accepts any text.
        files += [Path(name).resolve() for name in names if os.path.isfile(name)][:1]  # noqa: PTH113
    return list(dict.fromkeys(files))
