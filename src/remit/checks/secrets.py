"""E7: the diff adds no secret. One of the owner's or a known key format fails, and a mere look-alike is a flag."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import unquote

from remit.checks import known_secrets
from remit.checks.subject import Subject
from remit.git import extras, lines
from remit.git.repo import printable
from remit.rules import keys, paths
from remit.rules.values import CheckResult, Status
from remit.rules.words import listed

NAME = "secrets"

MOST_CHARACTERS = 1_000_000
"""How much added text is searched for look-alikes. Known formats have no limit."""
_LONGEST_LINE = 2000
_MOST_SHOWN = 50

_WORD = re.compile(r"[A-Z]?[a-z]{4,}|[A-Z][a-z]{2,3}|[A-Z]{4,}")
_ASSIGNED = re.compile(
    r"""(?<![\w.-])([\w.-]{3,80})["'\]]{0,2}(?:: ?\w{1,12})?\s{0,20}(?::=|=>|[:=])\s{0,20}(?:b?(["'`]))?"""
    r"""(?:Bearer |Basic )?(?=((?(2)[^\s"'`]|[\w+/=!@#%^&*~-]){12,200})(?(2)\2|(?:\s|$)))"""
)
_DIGEST_WORDS = re.compile(r"sha\d|\bsha\b|md5|hash|checksum|digest|integrity|commit|fingerprint|public|nonce", re.I)
_NOT_A_KEY_NAME = re.compile(r"(?:id|url|uri|path|file|name|pattern|regex|_re)$", re.I)


class _Found(NamedTuple):
    path: str
    line: int
    what: str
    value: str


def check(subject: Subject) -> CheckResult:
    if known := list(islice(chain(_new_keys(subject), _the_owners(subject)), _MOST_SHOWN)):
        return _report("fail", known, "; take it out, and revoke it if it is real")
    if keys.MARK.search(subject.message or ""):
        detail = "the commit message holds a secret; write a commit_message without it"
        return CheckResult(name=NAME, status="fail", detail=detail)
    if subject.tip and (commits := list(_with_a_secret_in_the_message(subject))):
        return CheckResult(name=NAME, status="fail", detail=f"the message of {listed(commits)} holds a secret")
    alike, unread = _look_alikes(subject.added_lines)
    if alike:
        removed = lines.added(subject.runner.repo, subject.change.head, subject.change.base)
        old = {found.value for found in _look_alikes(removed)[0]}
        alike = [found for found in alike if found.value not in old]
    limit = f"; past {MOST_CHARACTERS:,} characters, only known formats were sought: {listed(unread)}" if unread else ""
    if alike:
        return _report("flag", alike, limit)
    return CheckResult(name=NAME, status="note" if unread else "pass", detail=f"no secret was found{limit}")


def _report(status: Status, findings: list[_Found], more: str) -> CheckResult:
    said = list(dict.fromkeys(f"{printable(found.path)}:{found.line}: {found.what}" for found in findings))
    return CheckResult(
        name=NAME,
        status=status,
        detail=listed(said, 3) + more,
        paths=tuple(dict.fromkeys(printable(found.path) for found in findings)),
        output="\n".join(said[:_MOST_SHOWN]),
    )


def _new_keys(subject: Subject) -> Iterator[_Found]:
    """Whole files are compared, since a private key can be replaced between first and last lines that stay."""
    repo = subject.runner.repo
    after = {edit.path: edit.new_blob for edit in subject.edits if lines.is_file(edit.new_mode)}
    contents = extras.contents(repo, after.values())

    @cache
    def old_keys() -> set[str]:
        before = extras.contents(repo, (edit.old_blob for edit in subject.edits if lines.is_file(edit.old_mode)))
        return {value for content in before.values() for _, _, value in keys.find(content.decode(errors="replace"))}

    for path, blob in after.items():
        text = contents[blob].decode(errors="replace")
        for start, what, value in keys.find(text):
            if value not in old_keys():
                yield _Found(path, text.count("\n", 0, start) + 1, what, value)


def _the_owners(subject: Subject) -> Iterator[_Found]:
    repo, redactor = subject.runner.repo, subject.runner.ledger.redactor
    redactor.learn(redactor.vault.contents())
    for leak in known_secrets.added(repo, redactor, subject.change.base, subject.change.head):
        yield _Found(leak.path, leak.line, "a secret from the owner's files, variables or logins", leak.secret)


def _with_a_secret_in_the_message(subject: Subject) -> Iterator[str]:
    repo, redactor, base = subject.runner.repo, subject.runner.ledger.redactor, subject.change.base
    log = repo.raw("log", "-z", "--no-show-signature", "--format=%h %B", f"{base}..{subject.tip}", "--")
    for entry in log.split(b"\0"):
        text = entry.decode(errors="replace")
        if any(not known_secrets.is_in(repo, base, one) for one in (*redactor.known_in(entry), *keys.in_full(text))):
            yield text.partition(" ")[0]


def _is_random(value: str) -> bool:
    plain = re.sub(r"[\W_]", "", value)
    kinds = sum(any(map(test, plain)) for test in (str.islower, str.isupper, str.isdigit))
    in_words = sum(map(len, _WORD.findall(value)))
    shapeless = value.isascii() and not re.search(r"[(){}<>\[\]\\]|://|^[$./~]", value)
    return shapeless and kinds > 1 and len(set(plain)) >= 8 and in_words < 0.7 * len(plain)


def _password_in(basic: str) -> str:
    """HTTP's Basic scheme makes even `user:password` look random."""
    with suppress(ValueError):
        return base64.b64decode(basic).decode().partition(":")[2]
    return basic


def _look_alikes(added: Mapping[str, Mapping[int, str]]) -> tuple[list[_Found], list[str]]:
    """Also the files that were not read to their end. Small files go first, so a huge one hides nothing."""
    found: list[_Found] = []
    unread: list[str] = []
    left = MOST_CHARACTERS
    sizes = {path: sum(map(len, rows.values())) for path, rows in added.items() if not paths.is_lock(path)}
    for path in sorted(sizes, key=sizes.__getitem__):
        # Tests and data are full of encoded samples, so there it takes a name that says what the value is.
        unnamed = paths.is_source(path) and not path.endswith((".svg", ".ipynb", ".map"))
        for number, piece in _pieces(added[path].items()):
            if (left := left - len(piece)) < 0:
                unread.append(printable(path))
                break
            if re.search(r"\S{12}", piece):
                found += [_Found(path, number, what, value) for what, value in _heuristics()(piece, unnamed)]
    return found, unread


def _pieces(rows: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    for number, row in rows:
        for start in range(0, len(row), _LONGEST_LINE):
            yield number, row[max(0, start - 300) : start + _LONGEST_LINE]


@cache
def _heuristics() -> Callable[[str, bool], Iterator[tuple[str, str]]]:
    """Only `analyze_string` is used. It reads no global settings, honours no allow comment and verifies nothing."""
    from detect_secrets.filters.heuristic import is_potential_uuid
    from detect_secrets.plugins.basic_auth import BasicAuthDetector
    from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString
    from detect_secrets.plugins.keyword import DENYLIST

    names = re.compile("|".join((*DENYLIST, "token", "credential", "authorization", "(?:access|signing)_?key")), re.I)
    in_address, quoted = BasicAuthDetector(), Base64HighEntropyString()

    def candidates(line: str, unnamed: bool) -> Iterator[tuple[str, str]]:
        for name, _, value in _ASSIGNED.findall(line):
            if names.search(name.replace("-", "_")) and not (
                _DIGEST_WORDS.search(name) or _NOT_A_KEY_NAME.search(name)
            ):
                plain = _password_in(value) if f"Basic {value}" in line else value
                yield "a random-looking value under the name of a secret", plain
        if "@" in line:
            yield from (("a password in an address", unquote(value)) for value in in_address.analyze_string(line))
        if unnamed and not _DIGEST_WORDS.search(line):
            for value in quoted.analyze_string(line):
                # A string alone on its line is most often one row of encoded data.
                alone = line.strip(" \t\"'b,+\\") == value.strip("b+")
                if 32 <= len(value) <= 100 and not alone and quoted.calculate_shannon_entropy(value) > 4.5:
                    yield "a string with high entropy", value

    def search(line: str, unnamed: bool) -> Iterator[tuple[str, str]]:
        for what, value in candidates(line, unnamed):
            if _is_random(value) and not (keys.is_placeholder(value) or is_potential_uuid(value)):
                yield what, value

    return search
