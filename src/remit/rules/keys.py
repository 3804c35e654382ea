"""What keys and tokens look like."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

# Each starts with fixed text, which keeps the search fast. The group is the random part.
_FORMATS = (
    ("an Anthropic key", r"sk-ant-(?:[a-z]+\d\d-)?([\w-]{32,})"),
    ("an OpenAI key", r"sk-(?:(?:proj|svcacct|admin)-(?=[\w-]{40})|(?=[A-Za-z0-9]{48}\b))([\w-]+)"),
    ("a GitHub token", r"gh[pousr]_([A-Za-z0-9]{36,})"),
    ("a GitHub token", r"github_pat_(\w{60,})"),
    ("a GitLab token", r"glpat-([\w-]{20,})"),
    ("an AWS key", r"A[KS]IA([A-Z0-9]{16})\b"),
    ("an AWS key", r"secret_access_key[\"' :=]{1,8}([A-Za-z0-9+/]{40})(?![\w+/])"),
    ("an AWS key", r"SECRET_ACCESS_KEY[\"' :=]{1,8}([A-Za-z0-9+/]{40})(?![\w+/])"),
    ("a Slack token", r"xox[abeprs]-(?:\d{1,14}-){1,3}([A-Za-z0-9]{20,})"),
    ("a Slack token", r"xapp-\d-\w{8,14}-\d{8,14}-([A-Za-z0-9]{32,})"),
    ("a Slack webhook", r"hooks\.slack\.com/services/T\w{6,14}/B\w{6,14}/([A-Za-z0-9]{20,})"),
    ("a Stripe key", r"sk_live_([A-Za-z0-9]{24,})"),
    ("a Stripe key", r"rk_live_([A-Za-z0-9]{24,})"),
    ("a Google key", r"AIza([\w-]{35})(?![\w+/-])"),
    ("a Google client secret", r"GOCSPX-([\w-]{28})(?![\w-])"),
    ("an npm token", r"npm_([A-Za-z0-9]{36})\b"),
    ("a PyPI token", r"pypi-AgE([\w-]{60,})"),
    ("a Hugging Face token", r"hf_([A-Za-z]{34})\b"),
    ("a SendGrid key", r"SG\.([\w-]{22}\.[\w-]{43})(?![\w-])"),
    ("an Azure storage key", r"AccountKey=([A-Za-z0-9+/]{86})=="),
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----((?:[^-]{1,200}|-(?!-)){0,100})")
_KEY_ROW = re.compile(r"[A-Za-z0-9+/]{40,}")
_MID_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%[0-9A-F]{2})")
_PLACEHOLDER_WORDS = ("example", "sample", "placeholder", "your", "dummy", "fake", "redacted", "changeme", "xxxxx")
_PLACEHOLDER_WORD = re.compile(
    "|".join(form for word in _PLACEHOLDER_WORDS for form in (word, word.upper(), word.title()))
)
_PHRASE = re.compile(r"(?:[A-Za-z][a-z]{0,14}[-_]|[A-Z]{1,15}[-_]){4}")
_SECRET_NAME = re.compile(
    r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|HEADERS)(?:_(?!UR[IL]$|ENDPOINT$)|$)"
    r"|(?:^|_)PASS(?:PHRASE)?(?:_|$)|_PWD$"
)
_SURELY_A_SECRETS_NAME = re.compile(r"TOKEN|SECRET|PASS|PWD|CREDENTIAL|API|ACCESS|PRIVATE|AUTH|MASTER|SIGN|CRYPT")
_IDENTIFIER = re.compile(r"[a-z]{1,14}(?:[_.-][a-z]{1,14})+")
_VARIABLE = re.compile(r"\$\{\w+\}|\$[A-Z_]+")
_BASE64 = re.compile(r"(?=.*[A-Z])(?=.*\d)(?=.*[^/]{16})[A-Za-z0-9+/]+={0,2}")
_IN_AN_ADDRESS = re.compile(r"://(?:[^/@\s:]*:|(?=[A-Za-z0-9_-]{20,}@))([^/@\s]+)@")
_UNQUOTED = r"""(?![#<({\[])([^\s"']+)(?<![,(){}\[\]])(?:[ \t]+[#;].*|[ \t\r]*)$"""
_ASSIGNED = re.compile(rf"""([\w.-]+)["']?[ \t]*[=:][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|{_UNQUOTED})""", re.M)
_LONGEST_WORD = 14

MARK = re.compile(r"\[redacted secret(?::[0-9a-f]{8})?\]")
"""What stands for a secret in prose."""


def has_secret_name(variable: str) -> bool:
    return _SECRET_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", variable).upper()) is not None


def is_secret(variable: str, value: str) -> bool:
    """A plain word or a path is no secret, whatever its name, and hiding it would garble ordinary text."""
    if not has_secret_name(variable) or _is_a_word(value) or _is_a_path(value) or _VARIABLE.fullmatch(value):
        return False
    # Such as SORT_KEY=created_at.
    return not _IDENTIFIER.fullmatch(value) or _SURELY_A_SECRETS_NAME.search(variable.upper()) is not None


def _is_a_path(value: str) -> bool:
    return value.startswith(("/", "~/", "./")) and not _BASE64.fullmatch(value)


def _is_a_word(value: str) -> bool:
    return value.isalpha() and len(value) <= _LONGEST_WORD and value in (value.lower(), value.upper(), value.title())


def secrets_of(variable: str, value: str) -> list[str]:
    """The value if it is a secret, and any password in a URL in it, whatever the variable is called."""
    secrets = [value] if is_secret(variable, value) else []
    for password in _IN_AN_ADDRESS.findall(value):
        secrets += [form for form in (password, unquote(password)) if not _is_a_word(form)]
    return secrets


def assignments(text: str) -> Iterator[tuple[str, str]]:
    """The names and values in a file of settings, whether it is JSON, YAML, TOML, INI or code."""
    for name, *values in _ASSIGNED.findall(text):
        yield re.sub(r"[.-]", "_", name), "".join(values)


def in_full(text: str) -> Iterator[str]:
    """The pieces of the text that are key material."""
    for start, what, value in find(text):
        block = _PRIVATE_KEY.match(text, start) if what == "a private key" else None
        if block:
            yield from _KEY_ROW.findall(block[1].replace("\\n", "\n"))
        else:
            yield value


def hidden(text: str) -> str:
    for key in set(in_full(text)):
        text = text.replace(key, "[redacted secret]")
    return text


def find(text: str) -> Iterator[tuple[int, str, str]]:
    """Each key of a known format: where it starts, what it is, and its random part."""
    for what, pattern in _FORMATS:
        for match in re.finditer(pattern, text, re.ASCII):
            if not _MID_WORD.match(text, match.start()) and not is_placeholder(match[1]):
                yield match.start(), what, match[1]
    for match in _PRIVATE_KEY.finditer(text):
        body = match[1].replace("\\n", "\n")
        # Code that only names the first line has no row of key material right after it.
        first = _KEY_ROW.search(body, 0, 300)
        if first and first[0] not in (first[0].lower(), first[0].upper()) and not _PLACEHOLDER_WORD.search(first[0]):
            yield match.start(), "a private key", "".join(_KEY_ROW.findall(body))


def is_placeholder(value: str) -> bool:
    """Whether the value says that it is a stand-in, is a phrase, or mostly repeats a character or counts up."""
    value = value[:100]
    if _PLACEHOLDER_WORD.search(value) or _PHRASE.match(value):
        return True
    repeats_or_steps = sum(0 <= following - byte <= 1 for byte, following in pairwise(value.encode()))
    return 2 * repeats_or_steps > len(value)
