"""E7: the diff adds no secret. One of the owner's or a known key format fails, and a mere look-alike is a flag."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, islice

from remit.checks import known_secrets, secret_look_alikes
from remit.checks.secret_look_alikes import Suspect
from remit.checks.subject import Subject
from remit.git import extras, lines
from remit.git.repo import printable
from remit.rules import keys
from remit.rules.values import CheckResult, Location, Status
from remit.rules.words import listed

NAME = "secrets"

_MOST_SHOWN = 50


def check(subject: Subject) -> CheckResult:
    known = list(islice(chain(_new_keys(subject), _owners_secrets(subject)), _MOST_SHOWN))
    if known:
        return _report("fail", known, "; take it out, and revoke it if it is real")
    if keys.MARK.search(subject.message or ""):
        detail = "the commit message holds a secret; write a commit_message without it"
        return CheckResult(name=NAME, status="fail", detail=detail)
    commits = list(_with_a_secret_in_the_message(subject)) if subject.tip else []
    if commits:
        return CheckResult(name=NAME, status="fail", detail=f"the message of {listed(commits)} holds a secret")
    alike, unread = secret_look_alikes.find(subject.added_lines)
    if alike:
        removed = lines.added(subject.runner.repo, subject.change.head, subject.change.base)
        old = {suspect.value for suspect in secret_look_alikes.find(removed)[0]}
        alike = [suspect for suspect in alike if suspect.value not in old]
    limit = ""
    if unread:
        most = secret_look_alikes.MOST_CHARACTERS
        limit = f"; past {most:,} characters, only known formats were sought: {listed(unread)}"
    if alike:
        return _report("flag", alike, limit)
    return CheckResult(name=NAME, status="note" if unread else "pass", detail=f"no secret was found{limit}")


def _report(status: Status, suspects: list[Suspect], more: str) -> CheckResult:
    found = (Location(path=printable(suspect.path), line=suspect.line, text=suspect.what) for suspect in suspects)
    locations = tuple(dict.fromkeys(found))
    rows = [location.described for location in locations]
    return CheckResult(
        name=NAME,
        status=status,
        detail=listed(rows, 3) + more,
        paths=tuple(dict.fromkeys(location.path for location in locations)),
        locations=locations[:_MOST_SHOWN],
        output="\n".join(rows[:_MOST_SHOWN]),
    )


def _new_keys(subject: Subject) -> Iterator[Suspect]:
    """Yields the keys of a known format that the change adds.

    Whole files are compared, since a private key can be replaced between first and last lines that stay.
    """
    repo = subject.runner.repo
    after = {edit.path: edit.new_blob for edit in subject.edits if lines.is_file(edit.new_mode)}
    contents = extras.contents(repo, after.values())

    @cache
    def old_keys() -> set[str]:
        before = extras.contents(repo, (edit.old_blob for edit in subject.edits if lines.is_file(edit.old_mode)))
        values: set[str] = set()
        for content in before.values():
            values.update(value for _, _, value in keys.find(content.decode(errors="replace")))
        return values

    for path, blob in after.items():
        text = contents[blob].decode(errors="replace")
        for start, what, value in keys.find(text):
            if value not in old_keys():
                yield Suspect(path, text.count("\n", 0, start) + 1, what, value)


def _owners_secrets(subject: Subject) -> Iterator[Suspect]:
    repo = subject.runner.repo
    redactor = subject.runner.ledger.redactor
    redactor.learn(redactor.vault.contents())
    for leak in known_secrets.added(repo, redactor, subject.change.base, subject.change.head):
        yield Suspect(leak.path, leak.line, "a secret from the owner's files, variables or logins", leak.secret)


def _with_a_secret_in_the_message(subject: Subject) -> Iterator[str]:
    repo = subject.runner.repo
    redactor = subject.runner.ledger.redactor
    base = subject.change.base
    log = repo.raw("log", "-z", "--no-show-signature", "--format=%h %B", f"{base}..{subject.tip}", "--")
    for entry in log.split(b"\0"):
        text = entry.decode(errors="replace")
        secrets = (*redactor.known_in(entry), *keys.in_full(text))
        if any(not known_secrets.is_in(repo, base, secret) for secret in secrets):
            yield text.partition(" ")[0]
