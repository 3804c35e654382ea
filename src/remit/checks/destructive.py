"""E9 and O5: a change that may be hard to undo waits for the owner."""

import re
from collections.abc import Iterator

from remit.checks.subject import Subject
from remit.git import lines
from remit.git.changes import ABSENT
from remit.git.repo import printable
from remit.rules import paths
from remit.rules.values import CheckResult, Location, Status
from remit.rules.words import counted, listed

NAME = "destructive"

_ANYWHERE = {
    "a breaking schema change": re.compile(
        r"\bdrop\s+(?:table|column|database|schema|keyspace|materialized\s+view)\b"
        r"|\balter\s+table\b[^;]{0,300}?\b(?:drop\s+(?!constraint|index|default|not\s+null)|rename\b|modify\b|type\b)"
        r"|\b(?:drop|remove|rename)_?(?:table|columns?|collection|database)(?:_?if_?exists)?\s*[( ]\s*[\w'\":\[)]"
        r"|\bmigrations\.(?:DeleteModel|RemoveField|RenameField|RenameModel)\b|\.drop_all\(|Schema::drop",
        re.IGNORECASE,
    ),
    "a bulk deletion of data": re.compile(
        r"\btruncate\s+table\b|(?-i:\bTRUNCATE\s+\w)|\bdelete\s+from\s+[\w.]+\s*(?:;|[\"'`]\s*[),])"
        r"|\.objects\.all\(\)\.delete\(|\.delete_?many\(\s*(?:\{\s*\})?\s*\)|\bflush(?:all|db)\b",
        re.IGNORECASE,
    ),
    "a teardown": re.compile(
        r"\b(?:terraform|tofu|pulumi|cdk)\s+destroy\b|\bkubectl\s+delete\b|\bhelm\s+(?:uninstall|delete)\b"
        r"|\baws\s+(?:s3\s+(?:rb\b|rm\b.*--recursive)|[\w-]+\s+(?:delete|terminate)-)|\bgcloud\s.*\sdelete\b"
        r"|\bdocker\s+volume\s+(?:rm|prune)\b|\bforce_destroy\s*=\s*true|\b(?:prevent_destroy|deletion_protection)\s*=\s*false"
    ),
}
_IN_MIGRATIONS = re.compile(
    r"\bupdate\s+\S+\s+set\b|\bdelete\s+from\b|\btruncate\b|\bRun(?:Python|SQL)\b|\b(?:update|delete|destroy)_all\b",
    re.I,
)
_DECLARATION = re.compile(
    r"^\s*(?:resource\s+\"[^\"]+\"\s+\"[^\"]+\"|model\s+\w+(?=\s*\{)|create\s+table\s+[^(\n]+)", re.I | re.M
)
_ROLLBACK = re.compile(
    r"^[ \t]*(?:def (?:downgrade|down)\b|--\s*(?:\+\w+ down|migrate:down)"
    r"|(?:exports\.|(?:export|public|async|function|const) )*down\b)",
    re.I | re.M,
)
_UPGRADE = re.compile(
    r"^[ \t]*(?:def (?:upgrade|up)\b|(?:exports\.|(?:export|public|async|function|const) )*up\b)", re.M
)
_MIGRATIONS = ("migrations/", "migration/", "migrate/", "alembic/", "*migrat*.sql")
_COMMENT = ("#", "//", "--", "*", "/*")


def check(subject: Subject) -> CheckResult:
    risks = {risk.path: risk for risk in _risks(subject)}
    if not risks:
        return CheckResult(name=NAME, status="pass", detail="nothing found that is hard to undo")
    settings = subject.runner.spec.settings.destructive
    what = listed([risk.text for risk in risks.values()])
    trials = []
    for name, command in (("dry run", settings.dry_run), ("backup check", settings.backup_check)):
        outcome = subject.runner.run(subject.change.head, command, reuse="none") if command else None
        if outcome and not outcome.green:
            failed = _result("fail", f"{what}; the {name} `{command}` {outcome.ending}", risks)
            return failed.but(output=outcome.output, needs_owner=name == "backup check")
        trials.append(f"the {name} passed" if outcome else f"no {name} is configured")
    return _result("flag", f"{what}; {' and '.join(trials)}", risks)


def _result(status: Status, detail: str, risks: dict[str, Location]) -> CheckResult:
    locations = tuple(risk.but(text=detail) for risk in risks.values())
    return CheckResult(
        name=NAME,
        status=status,
        detail=detail,
        paths=tuple(risks),
        locations=locations,
        needs_confirmation=True,
    )


def _risks(subject: Subject) -> Iterator[Location]:
    """Yields what is risky in each file. A risk of the whole file is at its first line."""
    repo = subject.runner.repo
    change = subject.change
    settings = subject.runner.spec.settings.destructive
    moved = {edit.new_blob for edit in subject.edits}
    gone = [edit for edit in subject.edits if edit.new_mode == ABSENT and edit.old_blob not in moved]
    old = lines.blobs(
        repo, [edit.old_blob for edit in gone if lines.is_file(edit.old_mode) and not paths.is_lock(edit.path)]
    )
    size = sum(blob.count(b"\n") for blob in old.values())
    if gone and (len(gone) >= settings.files or size >= settings.lines):
        deletion = f"it deletes {counted(len(gone), 'file')} ({counted(size, 'line')})"
        yield Location(path=printable(gone[0].path), line=1, text=deletion)
    for path in change.files:
        if settings.paths and paths.covers(settings.paths, path):
            yield Location(path=path, line=1, text=f"it changes {path}, which you marked as destructive")
        elif path.endswith((".tf", ".prisma", ".sql")) and paths.is_source(path):
            before = _declared(repo.read(change.base, path))
            after = _declared(repo.read(change.head, path))
            if lost := before - after:
                yield Location(path=path, line=1, text=f"{path} no longer declares {listed(lost, 2)}")
    for path, added in subject.added_lines.items():
        if not paths.is_source(path) or re.search(r"(?:^|[/._])down\.sql$", path):
            continue
        if risk := _risk_in_lines(subject, path, added):
            yield risk


def _declared(text: str | None) -> set[str]:
    return {" ".join(declaration.split()) for declaration in _DECLARATION.findall(text or "")}


def _risk_in_lines(subject: Subject, path: str, added: dict[int, str]) -> Location | None:
    patterns = dict(_ANYWHERE)
    undoing = range(0)
    if paths.matches(path.lower(), _MIGRATIONS):
        patterns["a data migration"] = _IN_MIGRATIONS
        undoing = _lines_of_the_rollback(subject.runner.repo.read(subject.change.head, path) or "")
    code = {
        number: line[:1000]
        for number, line in added.items()
        if number not in undoing and not line.lstrip().startswith(_COMMENT)
    }
    text = "\n".join(code.values())
    for what, pattern in patterns.items():
        if match := pattern.search(text):
            number = list(code)[text.count("\n", 0, match.start())]
            risk = f"{printable(path)}:{number} is {what} ({code[number].strip()[:80]})"
            return Location(path=printable(path), line=number, text=risk)
    return None


def _lines_of_the_rollback(text: str) -> range:
    """The lines of a migration that undo it. They drop what it makes, and do not run when it is applied."""
    start = _ROLLBACK.search(text)
    if start is None:
        return range(0)
    first_line = text.count("\n", 0, start.start()) + 1
    upgrade = _UPGRADE.search(text, start.end())
    if upgrade:
        return range(first_line, text.count("\n", 0, upgrade.start()) + 1)
    return range(first_line, text.count("\n") + 2)
