"""An existing `.bemyagent/`, read in place: its settings and its tasks.

A task is found by its id: in the plan's tables, as a folder under `work/`, or as a line of a `micro.log`. A task's
folder holds its request and reasoning (`01_think.md`), its checklist (`02_tasks.md`), its events (`03_execute.log`) and
its evidence (`04_verify.md`). `remit export` writes the same files.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from pydantic import ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from remit.git import lines
from remit.git.repo import Repo, names, printable
from remit.knowledge import bemyagent_forms as forms
from remit.knowledge.bemyagent_forms import Mention
from remit.knowledge.layout import BEMYAGENT
from remit.rules.values import Value

FOLDER = ".bemyagent"
SETTINGS = f"{FOLDER}/settings.json"
WORK = f"{FOLDER}/work"
PLAN = BEMYAGENT.page("plan")
MICRO_LOG = "micro.log"
THINK = "01_think.md"
TASKS = "02_tasks.md"
EXECUTE = "03_execute.log"
VERIFY = "04_verify.md"
STEPS = (THINK, TASKS, EXECUTE, VERIFY)


class Settings(Value):
    """`model_fields_set` tells what the file says from what is only a default."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)

    language: str = "en"
    interactive_mode: bool = False
    strict_verification: bool = False
    auto_model_switching: bool = True
    auto_commit: bool = False
    obstacle_threshold: int = Field(default=2, ge=0)
    context_slicing_threshold: int = Field(default=200, ge=0)


class Task(Value):
    id: str
    title: str
    open: bool
    where: tuple[str, ...]
    """The files that describe it, from the repository's root."""


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    tasks: tuple[Task, ...]
    problems: tuple[str, ...]


def read(repo: Repo, commit: str) -> Workspace | None:
    entry = repo.about([commit], "ls-tree", "--full-tree", commit, "--", FOLDER).decode().split()
    return _of_tree(repo, entry[2]) if entry[1:2] == ["tree"] else None


@lru_cache(maxsize=16)
def _of_tree(repo: Repo, tree: str) -> Workspace:
    blobs = {}
    problems = []
    for entry in names(repo.raw("ls-tree", "-r", "-z", "--full-tree", tree)):
        details, _, name = entry.partition("\t")
        mode, _, blob = details.split()
        path = printable(f"{FOLDER}/{name}")
        in_work = path.startswith(f"{WORK}/") and PurePosixPath(path).name in (*STEPS, MICRO_LOG)
        if lines.is_file(mode) and (in_work or path in (SETTINGS, PLAN)):
            blobs[path] = blob
        elif path in (SETTINGS, PLAN):
            problems.append(f"{path} is a link, so it is not read. Commit the file itself.")
    # An execution log can be large, and says nothing that is needed here.
    contents = lines.blobs(repo, (blob for path, blob in blobs.items() if not path.endswith(EXECUTE)))
    texts = {path: contents.get(blob, b"").decode("utf-8-sig", errors="replace") for path, blob in blobs.items()}
    settings, problem = _settings(texts.get(SETTINGS, "{}"))
    if problem:
        problems.append(f"{SETTINGS} is not used, so its defaults hold: {problem}")
    return Workspace(settings, _tasks(texts), tuple(problems))


def _settings(text: str) -> tuple[Settings, str | None]:
    try:
        return Settings.model_validate(json.loads(text)), None
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            return Settings(), 'it is not a JSON object. Write it as {"language": "en"}, and commit it.'
        return Settings(), f"{first['loc'][0]}: {first['msg'].lower()}. Mend or remove that key, and commit it."
    except (ValueError, RecursionError) as error:
        fix = "Mend it, and commit it. JSON is UTF-8, with straight quotes, no comments and no trailing commas."
        return Settings(), f"it is not valid JSON ({error}). {fix}"


def _tasks(texts: Mapping[str, str]) -> tuple[Task, ...]:
    planned = {row.id: row for row in forms.plan_rows(texts.get(PLAN, ""), PLAN)}
    logs = (path for path in texts if path.endswith(f"/{MICRO_LOG}"))
    logged = {line.id: line for path in logs for line in forms.log_lines(texts[path], path)}
    worked: dict[str, list[Mention]] = {}
    for folder in _folders(texts):
        worked.setdefault(folder.id, []).append(folder)
    ids = sorted({*planned, *worked, *logged}, key=_natural_order)
    return tuple(_merged(id, planned.get(id), worked.get(id, []), logged.get(id)) for id in ids)


def _merged(id: str, row: Mention | None, folders: list[Mention], line: Mention | None) -> Task:
    mentions = [mention for mention in (row, *folders, line) if mention]
    states = {folder.state for folder in folders}
    if line and not states & {"passed", "failed"}:
        states = {line.state}
    if row is None:
        is_open = not states <= {"passed", "done"}
    elif row.state == "done":
        is_open = "failed" in states
    else:
        # Plans lag behind the work, but whoever wrote "blocked" or "in progress" meant it.
        is_open = row.state != "dropped" and (row.state in ("begun", "failed") or states != {"passed"})
    title = next((mention.title for mention in mentions if mention.title), id)
    return Task(id=id, title=title, open=is_open, where=tuple(path for mention in mentions for path in mention.where))


def _folders(texts: Mapping[str, str]) -> Iterator[Mention]:
    steps_by_folder: dict[PurePosixPath, dict[str, str]] = {}
    for path in map(PurePosixPath, texts):
        if path.name in STEPS and str(path.parent) != WORK:
            steps_by_folder.setdefault(path.parent, {})[path.name] = texts[str(path)]
    for folder, files in steps_by_folder.items():
        id, name = forms.folder_name(folder.name)
        if id is None and any(parent in steps_by_folder for parent in folder.parents):
            continue
        tasks = files.get(TASKS, "")
        yield Mention(
            id or str(folder.relative_to(WORK)),
            forms.title(files.get(THINK, ""), tasks) or name,
            forms.verdict(files.get(VERIFY, "")) or ("done" if forms.all_ticked(tasks) else "unknown"),
            tuple(str(folder / step) for step in files),
        )


def _natural_order(id: str) -> list[tuple[int, str]]:
    """A sort key that puts 1.9 before 1.10. Numbers stay text, since one may be too long to convert."""
    parts = re.split(r"([0-9]+)", id)
    return [(len(part) if index % 2 else 0, part) for index, part in enumerate(parts)]
