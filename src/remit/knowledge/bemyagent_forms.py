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
_LAST_COLUMN = -1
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
    """The lines of the text, without empty ones, fenced code and comments."""
    kept = []
    fence = ""
    for line in map(str.strip, re.sub(r"(?ms)^<!--.*?-->", "", text).splitlines()):
        if fence:
            if line.startswith(fence):
                fence = ""
        elif opened := re.fullmatch(r"(`{3,}|~{3,})[^`]*", line):
            fence = opened[1]
        elif line:
            kept.append(line)
    return kept


def _status(text: str) -> State:
    """The first word of a status decides, as in "done, but try it on the cluster"."""
    words = re.sub(r"^[\W_]+", "", text)
    for state, spellings in _STATUSES.items():
        if re.match(rf"(?:{spellings})(?![^\W_])", words, re.I):
            return state
    return "done" if text.startswith(("✅", "✔", "✓", "☑")) else "unknown"


def _task_id(cell: str) -> str | None:
    match = _ID.fullmatch(re.sub(r"\]\(.*\)", "", cell).strip("*_`~[] "))
    return match[1] if match else None


def plan_rows(text: str, path: str) -> Iterator[Mention]:
    rows = _prose(text)
    if rows and rows[0].startswith(">") and "UNPOPULATED" in rows[0]:
        return
    status_column = _LAST_COLUMN
    for row in rows:
        cells = _cells(row)
        if len(cells) < 3:
            status_column = _LAST_COLUMN
        elif id := _task_id(cells[0]):
            status = cells[min(status_column, len(cells) - 1)]
            state = "dropped" if cells[0].startswith("~~") else _status(status)
            yield Mention(id, cells[2 if status_column == 1 else 1], state, (path,))
        elif named := [index for index, cell in enumerate(cells) if _STATUS_COLUMN.match(cell)]:
            status_column = _LAST_COLUMN if named[0] == len(cells) - 1 else named[0]


def _cells(row: str) -> list[str]:
    each_ending_in_a_bar = _CELL.findall(row.removeprefix("|").removesuffix("|") + " |")
    return [cell.removesuffix("|").strip().replace("\\|", "|") for cell in each_ending_in_a_bar]


def milestones(plan: str) -> set[int]:
    """The whole numbers that the plan's headings and tasks use."""
    headings = re.findall(r"(?m)^#+ [^\W\d]+ ?([0-9]{1,9})\b", plan)
    return {*map(int, headings), *(int(row.id.partition(".")[0][:9]) for row in plan_rows(plan, ""))}


def log_lines(text: str, path: str) -> Iterator[Mention]:
    for line in text.splitlines():
        fields = [field.strip() for field in line.strip().strip("|").split("|")]
        if len(fields) < 4 or not re.search(r"\d", fields[0]):
            continue
        starts_with_a_date = re.search(r"\d{4}", fields[0]) or not _task_id(fields[0])
        task, *rest = fields[1:] if starts_with_a_date else fields
        verdicts = [index for index in range(1, len(rest)) if _VERDICT.match(rest[index].lstrip("*`✅❌ "))]
        status_at = verdicts[0] if verdicts else 1
        state = _verdict_in(rest[status_at]) or _status(rest[status_at])
        if task:
            yield Mention(_task_id(task) or task, " | ".join(rest[:status_at]), state, (path,))


def folder_name(name: str) -> tuple[str | None, str]:
    """The id and the title in it: `3.4-fix` is all id, and `task-2.1-login` is task 2.1."""
    match = _FOLDER.fullmatch(name)
    if match is None:
        return None, ""
    prefix, number, rest = match.groups("")
    if not prefix and rest.isalnum():
        return name, ""
    return number, re.sub(r"[-_]", " ", rest)


def title(think: str, tasks: str) -> str:
    first_lines = [*_prose(think)[:1], *_prose(tasks)[:1]]
    headings = [line for line in first_lines if line.startswith("# ")]
    label = rf"^(?:[\s#:—\u2013-]+|{_STEP_WORDS}(?=\s*(?:$|[\d:—\u2013-]))|{_NUMBER}(?:-\w+)*)+"
    candidates = [re.sub(label, "", heading, flags=re.I) for heading in headings]
    candidates += re.findall(r"(?m)^\W*Delivers\W*:\**\s*(\S.*)", tasks)
    return next((candidate.strip() for candidate in candidates if candidate.strip()), "")


def all_ticked(text: str) -> bool:
    matches = (re.match(r"(?:[-*+]|\d+\.) \[(.)\]", line) for line in _prose(text))
    boxes = [match[1] for match in matches if match]
    return bool(boxes) and set(boxes) <= {"x", "X"}


def _verdict_in(line: str) -> State | None:
    words = _VERDICT.findall(re.sub(r"FAIL\W*(?:→|->)(?=\W*PASS)", "", line))
    # A form that nobody filled in lists the choices.
    if not words or re.search(r"(?:PASS|CAVEATS)[*` ]*[/|][*` ]*FAIL", line):
        return None
    return "failed" if words[0] == "FAIL" else "passed"


def verdict(text: str) -> State | None:
    """The verdict in the title, else the last overall one, else the last labelled one. Else any FAIL decides."""
    rows = _prose(text)
    titled = [row for row in rows[:1] if re.fullmatch(rf"# (?:.*\W)?{_VERDICT.pattern}\W*", row)]
    rows = [re.sub(rf"{_LABEL}\W*(?:pass|fail)\w*", lambda match: match[0].upper(), row, flags=re.I) for row in rows]
    labelled = [
        row if _VERDICT.search(row) else f"{row} {after}"
        for row, after in zip(rows, [*rows[1:], ""], strict=False)
        if re.search(_LABEL, row, re.I) and not row.startswith("|")
    ]
    overall = [row for row in (*rows, *labelled) if re.match(rf"\W*(?:{_LABEL}\s*)?{_OVERALL}", row, re.I)]
    for candidates in (titled, overall, labelled):
        for row in reversed(candidates):
            if state := _verdict_in(row):
                return state
    unlabelled = {_verdict_in(row) for row in rows}
    if "failed" in unlabelled:
        return "failed"
    return "passed" if "passed" in unlabelled else None
