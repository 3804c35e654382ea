"""The many ways in which a `.bemyagent/` names a task, and says how it stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

State = Literal["passed", "failed", "done", "dropped", "begun", "unknown"]

_NUMBER = r"[0-9]+(?:\.[0-9]+)+[a-z]?"
_ID = re.compile(rf"(?:task\W*|[TM])?({_NUMBER}(?:-\w+)*)", re.I)
_FOLDER = re.compile(rf"([^\W\d]+[-_ ]?)?({_NUMBER})(?:[-_ ](.+))?", re.I)
_CELL = re.compile(r"(?:\\.|`[^`]*`|[^|])*+\|")
_STATUS_COLUMN = re.compile(r"\W*(stat(us|o|e|ut)|estado|état)\b", re.I)
_STATUSES: dict[State, str] = {
    "dropped": r"cancel\w*|dropped|skip\w*|obsolet\w*|superseded|won'?t \w+|n/a|annull?\w+|abandon\w*|verworfen",
    "begun": r"in\W?progress\w*|wip|doing|partial\w*|parzial\w*|block\w*|blocca\w*|bloqu\w*|reopened|requires"
    r"|in corso|en cours|en curso|em andamento|in arbeit",
    "failed": r"fail\w*",
    "done": r"done|complet(ed?|[ao]|[a-z]*[dt][ao])|finished|closed|verified|merged|shipped|ok|pass(ed|_with_caveats)?"
    r"|x|fatt[ao]|hech[ao]|termin(é|ée|ad[ao])|fait|erledigt|fertig|feit[ao]|conclu[ií]d[ao]|已?完成|完了|готово",
}
_VERDICT = re.compile(r"(?<![^\W_])(?<!\b0 )(PASS(?:[_ ]WITH[_ ]CAVEATS)?|FAIL)(?:ED)?(?![^\W_])")
_LABEL = r"\b(?:verd[ei]\w*|veredi\w*|esito|urteil|ergebnis|outcome)\b"
_OVERALL = r"\b(?:overall|final[e]?|complessivo)\b"
_STEP_WORDS = r"(?:0[1-4][_ .]*)?(?:think|tasks?)(?:\.md)?"


@dataclass(frozen=True)
class Mention:
    id: str
    title: str
    state: State
    where: tuple[str, ...]


def _prose(text: str) -> list[str]:
    """Without empty lines, and without what fenced code and comments hold."""
    kept, fence = [], ""
    for line in map(str.strip, re.sub(r"(?ms)^<!--.*?-->", "", text).splitlines()):
        if fence:
            fence = "" if line.startswith(fence) else fence
        elif opened := re.fullmatch(r"(`{3,}|~{3,})[^`]*", line):
            fence = opened[1]
        elif line:
            kept.append(line)
    return kept


def _status(text: str) -> State:
    """Its first word decides, as in "done, but try it on the cluster"."""
    words = re.sub(r"^[\W_]+", "", text)
    said = (state for state, known in _STATUSES.items() if re.match(rf"(?:{known})(?![^\W_])", words, re.I))
    return next(said, "done" if text.startswith(("✅", "✔", "✓", "☑")) else "unknown")


def _task_id(cell: str) -> str | None:
    found = _ID.fullmatch(re.sub(r"\]\(.*\)", "", cell).strip("*_`~[] "))
    return found[1] if found else None


def plan_rows(text: str, path: str) -> Iterator[Mention]:
    rows = _prose(text)
    if rows and rows[0].startswith(">") and "UNPOPULATED" in rows[0]:
        return
    column = -1
    for row in rows:
        cells = [
            cell[:-1].strip().replace("\\|", "|")
            for cell in _CELL.findall(row.removeprefix("|").removesuffix("|") + " |")
        ]
        id = _task_id(cells[0]) if len(cells) >= 3 else None
        if id:
            state = "dropped" if cells[0].startswith("~~") else _status(cells[min(column, len(cells) - 1)])
            yield Mention(id, cells[2 if column == 1 else 1], state, (path,))
        elif len(cells) < 3:
            column = -1
        else:
            named = (index for index, cell in enumerate(cells) if _STATUS_COLUMN.match(cell))
            column = next((index if index < len(cells) - 1 else -1 for index in named), column)


def milestones(plan: str) -> set[int]:
    """The whole numbers that the plan's headings and tasks use."""
    headings = re.findall(r"(?m)^#+ [^\W\d]+ ?([0-9]{1,9})\b", plan)
    return {*map(int, headings), *(int(row.id.partition(".")[0][:9]) for row in plan_rows(plan, ""))}


def log_lines(text: str, path: str) -> Iterator[Mention]:
    for line in text.splitlines():
        fields = [field.strip() for field in line.strip().strip("|").split("|")]
        if len(fields) < 4 or not re.search(r"\d", fields[0]):
            continue
        task, *rest = fields[1:] if re.search(r"\d{4}", fields[0]) or not _task_id(fields[0]) else fields
        at = next((at for at, field in enumerate(rest) if at and _VERDICT.match(field.lstrip("*`✅❌ "))), 1)
        state = _said(rest[at]) or _status(rest[at])
        if task:
            yield Mention(_task_id(task) or task, " | ".join(rest[:at]), state, (path,))


def folder_name(name: str) -> tuple[str | None, str]:
    """The id and the title in it: `3.4-fix` is all id, and `task-2.1-login` is task 2.1."""
    found = _FOLDER.fullmatch(name)
    if found is None:
        return None, ""
    prefix, number, rest = found.groups("")
    return (name, "") if not prefix and rest.isalnum() else (number, re.sub(r"[-_]", " ", rest))


def title(think: str, tasks: str) -> str:
    headings = (line for text in (think, tasks) for line in _prose(text)[:1] if line.startswith("# "))
    label = rf"^(?:[\s#:—\u2013-]+|{_STEP_WORDS}(?=\s*(?:$|[\d:—\u2013-]))|{_NUMBER}(?:-\w+)*)+"
    named = [re.sub(label, "", heading, flags=re.I) for heading in headings]
    named += re.findall(r"(?m)^\W*Delivers\W*:\**\s*(\S.*)", tasks)
    return next((one.strip() for one in named if one.strip()), "")


def all_ticked(text: str) -> bool:
    boxes = [box[1] for line in _prose(text) if (box := re.match(r"(?:[-*+]|\d+\.) \[(.)\]", line))]
    return bool(boxes) and set(boxes) <= {"x", "X"}


def _said(line: str) -> State | None:
    words = _VERDICT.findall(re.sub(r"FAIL\W*(?:→|->)(?=\W*PASS)", "", line))
    # A form that nobody filled in lists the choices.
    if not words or re.search(r"(?:PASS|CAVEATS)[*` ]*[/|][*` ]*FAIL", line):
        return None
    return "failed" if words[0] == "FAIL" else "passed"


def verdict(text: str) -> State | None:
    """The title's, else the last overall one, else the last labelled one. Among bare ones, any FAIL decides."""
    rows = _prose(text)
    titled = [row for row in rows[:1] if re.fullmatch(rf"# (?:.*\W)?{_VERDICT.pattern}\W*", row)]
    rows = [re.sub(rf"{_LABEL}\W*(?:pass|fail)\w*", lambda found: found[0].upper(), row, flags=re.I) for row in rows]
    labelled = [
        row if _VERDICT.search(row) else f"{row} {after}"
        for row, after in zip(rows, [*rows[1:], ""], strict=False)
        if re.search(_LABEL, row, re.I) and not row.startswith("|")
    ]
    overall = [row for row in (*rows, *labelled) if re.match(rf"\W*(?:{_LABEL}\s*)?{_OVERALL}", row, re.I)]
    for candidates in (titled, overall, labelled):
        if said := [state for row in candidates if (state := _said(row))]:
            return said[-1]
    bare = {_said(row) for row in rows}
    return "failed" if "failed" in bare else "passed" if "passed" in bare else None
