"""Translations, which the owner compiles from tracked `.po` files into ignored `.mo` files beside them."""

import shlex

from remit.toolchains.base import Owner
from remit.toolchains.folder import Folder


def compiled(root: Folder, owner: Owner) -> list[str]:
    """Returns the owner's `.mo` files that have a tracked source. A checkout gets a copy of each."""
    catalogues = (str(path) for path in owner.untracked if path.suffix == ".mo")
    return [path for path in catalogues if _source(path) in root.files]


def build(root: Folder, owner: Owner) -> str | None:
    """Returns the command that compiles again each file whose source differs from the owner's."""
    if not owner.has("msgfmt"):
        return None
    stale = [path for path in compiled(root, owner) if _differs(root, owner, _source(path))]
    return " && ".join(shlex.join(["msgfmt", "-o", f"./{path}", f"./{_source(path)}"]) for path in stale) or None


def _source(path: str) -> str:
    return f"{path.removesuffix('.mo')}.po"


def _differs(root: Folder, owner: Owner, source: str) -> bool:
    owners_copy = owner.root / source
    if not owners_copy.is_file() or owners_copy.stat().st_mtime > owners_copy.with_suffix(".mo").stat().st_mtime:
        return True
    return owners_copy.read_bytes().decode("utf-8-sig", errors="replace") != root.text(source)
