"""Notes on GitLab: people's comments, threads on lines, and the system notes in which GitLab says what happened."""

import re
from collections.abc import Sequence
from typing import Any

from remit.forge.base import Denied, Ejection, LineComment
from remit.forge.gitlab_project import Project, login
from remit.rules.pull_values import Comment

_QUICK_ACTION = re.compile(r"^([^\S\n]*)(?=/\w+(?:\s|$))", re.MULTILINE)


def of_issue(project: Project, number: int) -> list[Comment]:
    return _comments(number, list(project.all(f"/issues/{number}/discussions")))


def of_merge_request(project: Project, number: int) -> list[Comment]:
    return _comments(number, _discussions(project, number))


def comment(project: Project, number: int, text: str) -> None:
    project.send("POST", f"/merge_requests/{number}/notes", _body(text))


def edit(project: Project, comment: Comment, text: str) -> None:
    _, number, note = comment.id.split("-")
    project.send("PUT", f"/merge_requests/{number}/notes/{note}", _body(text))


def reply(project: Project, number: int, to: Comment, text: str) -> None:
    """A reply to a lone comment would turn it into a thread, which can block the merge until someone resolves it."""
    for discussion in _discussions(project, number):
        if not discussion["individual_note"] and to.id in [_id(number, note) for note in discussion["notes"]]:
            project.send("POST", f"/merge_requests/{number}/discussions/{discussion['id']}/notes", _body(text))
            return
    comment(project, number, text)


def review(project: Project, number: int, commit: str, text: str, lines: Sequence[LineComment]) -> None:
    """GitLab takes one note at a time. The summary goes last, since it tells the caller that all were posted."""
    path = f"/merge_requests/{number}"
    posted = {(note.path, note.line, note.text) for note in of_merge_request(project, number)}
    ids = [version["id"] for version in project.all(f"{path}/versions") if version["head_commit_sha"] == commit]
    if not ids:
        raise Denied(0, "", f"Merge request !{number} has no diff for {commit[:7]}.", "Try again in a moment.")
    version = project.get(f"{path}/versions/{max(ids)}")
    for line in lines:
        if (line.path, line.line, _body(line.text)["body"]) in posted:
            continue
        try:
            project.send("POST", f"{path}/discussions", _body(line.text) | {"position": _position(version, line)})
        except Denied as denied:
            if denied.status != 400:
                raise
            # GitLab keeps no diff of a file that is too large.
            comment(project, number, f"{line.text}\n\nThis is about line {line.line} of `{line.path}`.")
    comment(project, number, text)


def approval_times(project: Project, number: int) -> dict[str, str]:
    """When each person last approved."""
    notes = _system_notes(project, number)
    return {
        login(note["author"]): note["created_at"] for note in notes if note["body"] == "approved this merge request"
    }


def last_ejection(project: Project, number: int) -> Ejection | None:
    """Only a system note says why a merge request left a train."""
    for note in reversed(_system_notes(project, number)):
        if note["body"].startswith(("started a merge train", "added this merge request to the merge train")):
            return None
        if left := re.match(r"removed this merge request from the merge train(?: because (.*))?", note["body"]):
            reason = re.sub(r"\s*\[Learn more\].*", "", left[1] or f"{login(note['author'])} took it off the train")
            return Ejection(reason=reason.rstrip("."), commit=None)
    return None


def without_quick_actions(text: str) -> str:
    """GitLab runs a line such as `/merge` with the token's rights. It drops carriage returns before it looks."""
    return _QUICK_ACTION.sub("\\1\u200b", text.replace("\r", "")).rstrip()


def _body(text: str) -> dict[str, Any]:
    return {"body": without_quick_actions(text)}


def _discussions(project: Project, number: int) -> list[Any]:
    return list(project.all(f"/merge_requests/{number}/discussions"))


def _system_notes(project: Project, number: int) -> list[Any]:
    notes = [note for discussion in _discussions(project, number) for note in discussion["notes"] if note["system"]]
    return sorted(notes, key=lambda note: note["id"])


def _id(number: int, note: Any) -> str:
    """A comment's id holds the merge request's number, which an edit needs."""
    return f"note-{number}-{note['id']}"


def _comments(number: int, discussions: Sequence[Any]) -> list[Comment]:
    """Internal notes are left out, since a seat could repeat them where anyone can read it."""
    found = {}
    for discussion in discussions:
        notes = [note for note in discussion["notes"] if not note["system"]]
        if not notes or any(note.get("internal") or note.get("confidential") for note in notes):
            continue
        position = notes[0].get("position") or {}
        for note in notes:
            found[note["id"]] = Comment(
                id=_id(number, note),
                author=login(note["author"]),
                text=note["body"],
                thread=_id(number, notes[0] if position else note),
                path=position.get("new_path") or position.get("old_path") or "",
                line=position.get("new_line") or position.get("old_line"),
            )
    return [found[id] for id in sorted(found)]


def _position(version: Any, line: LineComment) -> dict[str, Any]:
    """GitLab wants the file's old name too, and for a line that did not change, its old number."""
    file: dict[str, Any] = next((file for file in version["diffs"] if file["new_path"] == line.path), {})
    position = {
        "position_type": "text",
        "base_sha": version["base_commit_sha"],
        "start_sha": version["start_commit_sha"],
        "head_sha": version["head_commit_sha"],
        "old_path": file.get("old_path", line.path),
        "new_path": line.path,
        "new_line": line.line,
    }
    old = 0
    new = 0
    for row in file.get("diff", "").split("\n"):
        if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", row):
            old = int(hunk[1])
            new = int(hunk[2])
        elif row.startswith(" ") and new == line.line:
            return position | {"old_line": old}
        if row.startswith((" ", "-")):
            old += 1
        if row.startswith((" ", "+")):
            new += 1
    return position
