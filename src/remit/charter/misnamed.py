"""Finds a file of the owner's that Remit would ignore because its name is slightly wrong."""

import difflib
import re
import shlex
from pathlib import Path

from remit.errors import Refusal

FOLDER = ".remit"

_OTHER_NAMES = {
    "config": ("configuration", "configs", "conf", "cfg", "settings", "remit"),
    "standards": (),
    "charters": (),
}
# The endings of other formats, and those that an editor adds unasked. Any other, such as `.bak`, is meant.
_ENDINGS = r"(?:\s*\.(?:toml?|tml|tmol|ya?ml|json|ini|cfg|conf|md|markdown|txt|text|rtf|docx?))*"
_OTHER_FORMATS = (".yml", ".yaml", ".json", ".ini", ".rtf", ".doc", ".docx")


def refuse_near_miss(root: Path, wanted: str) -> None:
    """`wanted` is the configuration, the standards or the charters' folder. Nothing is refused if it exists."""
    # Where the file system ignores case, `Config.toml` exists under the right name too, and is read.
    if (root / wanted).exists():
        return
    misnamed = _near_miss(root, Path(wanted))
    if misnamed == Path(wanted):
        raise Refusal(f"{wanted} is a link that leads nowhere.", "Mend the link, or remove it.")
    if misnamed:
        raise Refusal(
            f"Remit does not read {str(misnamed)!r}: the name must be {wanted}.", _advice(root, misnamed, wanted)
        )


def _near_miss(root: Path, wanted: Path) -> Path | None:
    stem = wanted.stem
    is_folder = not wanted.suffix
    for entry in _entries(root):
        name = entry.name.strip().lower()
        if "remit" not in name:
            continue
        if not entry.is_dir():
            if _is_misplaced_file(name, stem):
                return Path(entry.name)
        elif name.rstrip(".") in (FOLDER, "_remit"):
            for inner in _entries(entry):
                if inner.is_dir() == is_folder and _resembles(inner.name, stem):
                    return Path(entry.name, inner.name)
        # A project's own package may be called `remit`, and have a `config.py` or a `config.yml`.
        elif name == "remit" and stem == "config" and _holds_only(entry, wanted.name):
            return Path(entry.name, wanted.name)
    return None


def _is_misplaced_file(name: str, stem: str) -> bool:
    """Whether a file at the root, such as `remit.toml`, is meant as the configuration or the standards."""
    if stem == "standards":
        return re.fullmatch(rf"\.remit[._-]standards{_ENDINGS}", name) is not None
    if stem != "config" or not re.fullmatch(rf"\.?remit(?:rc|[._-]?config)?{_ENDINGS}", name):
        return False
    # `remit.md` is a page about Remit, and `remit` a script.
    return name.startswith(".") or re.search(r"config|\.toml|\.ya?ml", name) is not None


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def _holds_only(folder: Path, name: str) -> bool:
    names = {entry.name for entry in _entries(folder)}
    return name in names and names <= {name, "standards.md", "charters", ".DS_Store"}


def _resembles(name: str, stem: str) -> bool:
    match = re.fullmatch(rf"\.?([a-z]+){_ENDINGS}\.?", name.strip().lower())
    if not match:
        return False
    written = match[1]
    is_typo = abs(len(written) - len(stem)) <= 1 and difflib.SequenceMatcher(None, written, stem).ratio() >= 0.8
    return is_typo or written in _OTHER_NAMES[stem]


def _advice(root: Path, misnamed: Path, wanted: str) -> str:
    move = f"mv {shlex.quote(str(misnamed))} {wanted}"
    if not (root / FOLDER).is_dir():
        move = f"mkdir {FOLDER} && {move}"
    advice = f"Rename it: {move}"
    if misnamed.suffix.strip().lower() in _OTHER_FORMATS:
        advice += f"\nThen write it as {'TOML' if wanted.endswith('.toml') else 'Markdown'}."
    return f"{advice}\nIf it is not meant to hold, add .bak to its name."
