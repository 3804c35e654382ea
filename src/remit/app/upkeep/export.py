"""`export`: a run's record as one milestone of a `.bemyagent/work/` folder."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from remit.app.project import Project
from remit.app.upkeep import export_pages as pages
from remit.errors import Refusal
from remit.knowledge import bemyagent, bemyagent_forms
from remit.rules.facts import Entry
from remit.rules.fold import apply
from remit.rules.state import Item, Run, State
from remit.rules.text import safe
from remit.rules.values import Value

Narrator = Callable[[Entry, Run], Iterable[str]]

# In every file, because the layout has no room for a file of Remit's own.
_STAMP = re.compile(r"(.*)\s<!-- remit export (\w+) (\w+) -->\s*", re.S)
_ELSEWHERE = "export to another folder with --to DIR"


class Task(Value):
    id: str
    item: str
    verdict: str


class Exported(Value):
    run: int
    folder: str
    tasks: tuple[Task, ...]
    files: tuple[str, ...]


def export(project: Project, id: str | None, to: Path | None, narrate: Narrator) -> Exported:
    number = _number(project, id)
    state: State = {}
    story = []
    for entry in project.ledger.entries(run=number):
        apply(state, entry)
        story.append((entry, list(narrate(entry, state[number]))))
    run = state[number]
    if not run.leaves:
        raise Refusal(f"Run {number} has no items, so there is nothing to export.", f"See why: remit show {number}")

    work = to.absolute() if to else project.repo.root / bemyagent.WORK
    if to is None and not work.resolve().is_relative_to(project.repo.root):
        raise Refusal(f"{bemyagent.WORK} leads out of the repository.", "Name the folder yourself with --to DIR.")
    if work.exists() and not work.is_dir():
        raise Refusal(f"{work} is not a folder.", f"Move it away, or {_ELSEWHERE}.")
    # Another clone has a run of the same number, but not the same first fact.
    mark = project.ledger.hash_at(story[0][0].seq)[:12]
    folder = _earlier_export(work, mark) or work / str(_free_milestone(work, number))
    ids = {item.id: f"{folder.name}.{item.id.partition('.')[2]}" for item in run.items.values()}
    written = {folder / name: _stamped(text, mark) for name, text in _files(run, ids, story).items()}
    _replace(folder, written, mark)
    tasks = tuple(Task(id=ids[item.id], item=item.id, verdict=pages.verdict(item)) for item in run.leaves)
    return Exported(run=number, folder=str(folder), tasks=tasks, files=tuple(map(str, written)))


def _number(project: Project, id: str | None) -> int:
    project.ledger.check_tail()
    if id is None:
        if newest := project.ledger.runs(newest=1):
            return newest[0]
        raise Refusal("There is no run to export.", 'Start one with: remit run "what you want"')
    scope = project.find(id)
    if isinstance(scope, Item):
        raise Refusal(f"{id} is an item, and a run is exported whole.", f"Run: remit export {scope.run.id}")
    return scope.number


def _files(run: Run, ids: Mapping[str, str], story: list[tuple[Entry, list[str]]]) -> dict[Path, str]:
    files: dict[Path, str] = {}
    micro_lines = []
    for item in run.leaves:
        id = ids[item.id]
        lineage = [ancestor for ancestor in run.items if f"{item.id}.".startswith(f"{ancestor}.")]
        own_story = [
            (entry.at, lines) for entry, lines in story if getattr(entry.fact, "item", None) in (None, *lineage)
        ]
        log = "\n".join(f"{pages.moment(at)} {text}" for at, lines in own_story for text in lines)
        texts = (pages.think(item, id), pages.tasks(item), log, pages.verify(item, id))
        folder = Path(*(ids[ancestor] for ancestor in lineage))
        files |= {folder / name: f"{text}\n\n" for name, text in zip(bemyagent.STEPS, texts, strict=True)}
        if item.tier == "light":
            micro_lines.append(pages.micro_line(item, id, own_story[-1][0]))
    if micro_lines:
        # A file ends with its stamp, and in this log every line must be a task.
        files[Path(bemyagent.MICRO_LOG)] = "\n".join(micro_lines) + " "
    return files


def _digest(text: str) -> str:
    """A hash that ignores white space, since editors and git change line ends and trailing spaces."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:8]


def _stamped(text: str, mark: str) -> str:
    return f"{safe(text)}<!-- remit export {mark} {_digest(safe(text))} -->\n"


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def _earlier_export(work: Path, mark: str) -> Path | None:
    for folder in sorted(work.glob("*")):
        numbered = folder.name.isdecimal() and not folder.is_symlink()
        if numbered and any(f"remit export {mark} " in _text(file) for file in folder.rglob("0[1-4]_*")):
            return folder
    return None


def _free_milestone(work: Path, wanted: int) -> int:
    """`9.0` and `milestone-9` take the number 9, and so does a milestone that is only planned."""
    plan = work.parent / Path(bemyagent.PLAN).relative_to(bemyagent.FOLDER)
    numbers = (re.fullmatch(r"\D*([0-9]+).*", path.name) for path in work.glob("*") if path.suffix != ".log")
    taken = {int(match[1]) for match in numbers if match} | bemyagent_forms.milestones(_text(plan))
    return max(taken) + 1 if wanted in taken else wanted


def _replace(folder: Path, written: Mapping[Path, str], mark: str) -> None:
    # A file manager's hidden files are nobody's work, and stay where they are.
    visible = [path for path in sorted(folder.rglob("*")) if not path.name.startswith(".")]
    old = [path for path in visible if path.is_symlink() or not path.is_dir()]
    for path in old:
        stamp = _STAMP.fullmatch(_text(path))
        if path.is_symlink() or not stamp or (stamp[2], stamp[3]) != (mark, _digest(stamp[1])):
            raise Refusal(
                f"{path} was added or edited after this run was exported, so nothing was written.",
                f"Move that file away, or {_ELSEWHERE}.",
            )
    for path in set(old) - set(written):
        path.unlink()
    for path, text in written.items():
        if _text(path) != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
