"""T6, `agents build`: the files through which other tools get the charters, and whether they are up to date."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from remit.agents import claude
from remit.charter import block, files, limits, outside, texts
from remit.errors import Refusal
from remit.rules.grants import grant
from remit.rules.settings import Settings
from remit.rules.values import Value

CURSOR = ".cursor/rules/remit.mdc"
_CURSOR_HEADER = "---\ndescription: Working with Remit\nalwaysApply: true\n---\n"
_REBUILD = "Run: remit agents build"


@dataclass(frozen=True)
class Problem:
    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.text}"


class Built(Value):
    ok: bool
    written: tuple[str, ...]
    removed: tuple[str, ...]
    problems: tuple[Problem, ...]


@dataclass(frozen=True)
class _Edit:
    """A file's text before and after the build. None means that there is no such file."""

    name: str
    old: str | None
    new: str | None


class _Obstacle(Exception):
    pass


def build(root: Path, config: Path | None, check: bool) -> Built:
    settings = files.read_settings(root, config)
    planned = list(_plan(root, settings))
    obstacles = [step for step in planned if isinstance(step, Problem)]
    edits = [step for step in planned if isinstance(step, _Edit) and _lines(step.old) != _lines(step.new)]
    problems = _breaches(root, config, settings)
    if check:
        problems = [*obstacles, *map(_drift, edits), *problems]
        edits = []
    elif obstacles:
        raise Refusal("Nothing was written.", "\n".join(map(str, obstacles)))
    for edit in edits:
        path = Path(os.path.realpath(root / edit.name))
        if edit.new is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(edit.new.encode(errors="surrogateescape"))
    return Built(
        ok=not problems,
        written=tuple(edit.name for edit in edits if edit.new is not None),
        removed=tuple(edit.name for edit in edits if edit.new is None),
        problems=tuple(problems),
    )


def _lines(text: str | None) -> list[str] | None:
    return None if text is None else text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip("\n").split("\n")


def _drift(edit: _Edit) -> Problem:
    old = _lines(edit.old)
    new = _lines(edit.new)
    if old is None:
        return Problem(edit.name, 1, f"is missing. {_REBUILD}")
    if new is None:
        return Problem(edit.name, 1, f"is for a role that is gone. {_REBUILD}")
    pairs = enumerate(zip_longest(old, new), 1)
    line = next(number for number, (old_line, new_line) in pairs if old_line != new_line)
    return Problem(edit.name, min(line, len(old)), f"differs from what the charters give. {_REBUILD}")


def _read(root: Path, name: str) -> str | None:
    """Bytes that are not UTF-8 come back as they were when the text is written."""
    real = Path(os.path.realpath(root / name))
    if not real.is_relative_to(root) or ".git" in real.relative_to(root).parts:
        raise _Obstacle("a link leads out of the repository's files. Put a file or folder of its own in its place.")
    try:
        data = real.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _Obstacle(f"it cannot be read: {error.strerror}. Move what is in the way.") from None
    if b"\0" in data:
        raise _Obstacle("it is not UTF-8 text. Save it again with the encoding UTF-8.")
    return data.decode(errors="surrogateescape")


def _plan(root: Path, settings: Settings) -> Iterator[_Edit | Problem]:
    start, _, end = texts.AGENT_FILES.partition("*")
    present = sorted(str(path.relative_to(root)) for path in root.glob(texts.AGENT_FILES))
    roles = {f"{start}{role}{end}": role for role in settings.all_roles}
    roles |= {name: name.removeprefix(start).removesuffix(end) for name in present}
    # A file that several of these names lead to gets the block once.
    shared = {os.path.realpath(root / name): name for name in (CURSOR, "CLAUDE.md", "AGENTS.md")}
    for name in (*roles, *reversed(shared.values())):
        try:
            old = _read(root, name)
            new = _agent_file(roles[name], old, settings) if name in roles else _with_block(name, old, settings)
            yield _Edit(name, old, new)
        except block.Damaged as damage:
            fix = "Delete the block with its markers, and build again."
            yield Problem(name, damage.line, f"{damage}. {fix}")
        except _Obstacle as obstacle:
            if name not in roles or roles[name] in settings.all_roles:
                yield Problem(name, 1, str(obstacle))


def _agent_file(role: str, old: str | None, settings: Settings) -> str | None:
    if old is not None and outside.mark(role) not in old:
        raise _Obstacle("Remit did not write this file, and needs its name. Rename it.")
    if role not in settings.all_roles:
        return None
    granted = grant(role, settings)
    if granted.writes == "copy":
        # Outside Remit there is no throw-away copy, so the role would write in the owner's files.
        granted = replace(granted, writes="nothing")
    return outside.agent_file(role, settings, claude.tools_for(granted))


def _with_block(name: str, old: str | None, settings: Settings) -> str:
    empty = _CURSOR_HEADER if name == CURSOR else ""
    text = empty if old is None else old
    owners = block.outside_code(block.without(text)).removeprefix("\ufeff")
    imports = name == "CLAUDE.md" and re.search(r"(?<!\S)@(\./)?AGENTS\.md(?!\S)", owners)
    # Where git may not make links, it checks one out as a file that holds the other's name.
    is_link = owners.strip() in ("AGENTS.md", "CLAUDE.md")
    return block.put(text, None if imports or is_link else outside.block_body(settings))


def _breaches(root: Path, config: Path | None, settings: Settings) -> list[Problem]:
    own = files.own_charter_files(root, config.resolve() if config else None)
    problems = []
    for role in settings.all_roles:
        for part, line, text in limits.breaches(role, texts.parts(role, settings)):
            if part.file is None:
                problem = Problem(f"remit/charter/charters/{part.name}.md", line, text)
            else:
                file = own.get(part.name, part.file)
                before, there, _ = files.read_text(root / file).partition(part.text.split("\n")[0])
                problem = Problem(file, line + before.count("\n") if there else line, text)
            problems.append(problem)
    return list(dict.fromkeys(problems))
