"""The keys are made up at run time, so that the repository holds none."""

import base64
import random
import socket
import string
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.checking import subject

from remit.checks import secrets

HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def basic(password):
    return f'"Authorization": "Basic {base64.b64encode(f"username:{password}".encode()).decode()}"'


def private_key(seed=0, newline="\n"):
    rows = [noise(64), noise(64, seed=f"{seed}a"), noise(64, seed=f"{seed}b")]
    return newline.join(["-----BEGIN RSA PRIVATE KEY-----", *rows, "-----END RSA PRIVATE KEY-----"])


KEYS = [
    f"sk-ant-api03-{noise(93)}AA",
    f"sk-proj-{noise(120)}",
    f"sk-{noise(48)}",
    f"ghp_{noise(36)}",
    f"github_pat_{noise(22)}_{noise(59)}",
    f"AKIA{noise(16, string.ascii_uppercase)}",
    f"aws_secret_access_key = {noise(40)}",
    f"xoxb-{noise(12, string.digits)}-{noise(13, string.digits)}-{noise(24)}",
    f"sk_live_{noise(24)}",
    f"AIza{noise(35)}",
    f"npm_{noise(36)}",
    f"pypi-AgEIcHlwaS5vcmc{noise(90)}",
    private_key(),
    private_key(newline="\\n"),
]
ALIKE = [
    f'db = postgres://me:{noise(8)}"{noise(9)}@db/shop',
    f"cache = redis://:{noise(14)}@cache.example.org",
    f"SMTP_PASS = {noise(20)}",
    f"encryption_key = {noise(20)}",
    basic(noise(12)),
    f'password = "{noise(14)}"  # pragma: allowlist secret',
    f"SERVICE_TOKEN={noise(32, HEX)}",
    f'{{"user": "me", "apiKey": "{noise(24)}"}}',
    f"  client-secret: {noise(30)}",
    f"connect('postgres://me:{noise(16)}@db/shop')",
    f"client = Client('{noise(44)}')",
]


@pytest.mark.parametrize(
    ("name", "around"), [("{}.md", "Use\n{} here."), ("test_{}.py", '\nk = "{}"  # pragma: allowlist secret')]
)
def test_known_formats_fail_and_are_never_repeated(checking, name, around):
    files = {name.format(number): around.format(key) for number, key in enumerate(KEYS)}
    found = secrets.check(subject(checking, files))
    assert (found.status, set(found.paths)) == ("fail", set(files))
    assert f"{name.format(0)}:2: an Anthropic key" in found.output
    assert not any(key[len(key) // 2 :][:8] in found.model_dump_json() for key in KEYS if "access" not in key)


def test_look_alikes_are_flags_in_any_thread_and_without_the_network(checking, monkeypatch):
    files = {f"{number}.conf": line for number, line in enumerate(ALIKE)}
    change = subject(checking, files)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("it looked up a host"))
    with ThreadPoolExecutor() as pool:
        found, *others = pool.map(secrets.check, [change] * 4)
    assert others == [found] * 3
    assert (found.status, set(found.paths)) == ("flag", set(files))
    assert noise(14) not in found.model_dump_json()


def test_hashes_and_placeholders_are_neither(checking):
    lines = [
        basic("password"),
        'url = "http://user:p%C3%A4ssword@example.org"',
        f'REVISION = "{noise(40, HEX)}"',
        f'sha256 = "{noise(43)}="',
        f'<script integrity="sha384-{noise(64)}">',
        f'token = "{uuid.UUID(noise(32, HEX))}"',
        'password = "correct-horse-battery"',
        'api_key = os.environ["SERVICE_API_KEY_V2"]',
        'secret = "${SECRET_FROM_VAULT_2}"',
        "token = parse_token_v2_from_header",
        f'ALPHABET = "{string.ascii_letters}{string.digits}+/"',
        'FIRST_LINE = "-----BEGIN RSA PRIVATE KEY-----"',
        "ghp_" + "x" * 36,
        "AKIA" + noise(9, string.ascii_uppercase) + "EXAMPLE",
        "sk-ant-api03-put-the-key-from-the-console-in-this-place",
    ]
    files = {"a.py": "\n".join(lines), "package-lock.json": f'{{"js-token": "{noise(60)}"}}'}
    found = secrets.check(subject(checking, files))
    assert (found.status, found.output) == ("pass", "")


def test_what_stays_or_moves_is_not_new(checking):
    checking.commit({"a.py": "\n".join([*KEYS, *ALIKE]), "b.py": f"ghs_{noise(37)}\n{ALIKE[0]}x\n"})
    moved = {"a.py": "", "c.py": "\n    ".join([*ALIKE, *KEYS]), "b.py": f"ghs_{noise(37)}\n{ALIKE[0]}x\nmore\n"}
    assert secrets.check(subject(checking, moved)).status == "pass"


def test_a_private_key_that_is_replaced_is_new(checking):
    checking.commit({"id": private_key()})
    assert secrets.check(subject(checking, {"id": private_key(seed=1)})).output == "id:1: a private key"


def test_a_huge_line_hides_neither_a_key_nor_a_small_file(checking):
    huge, started = "password=a:sk-'" * 300_000, time.process_time()
    found = secrets.check(subject(checking, {"huge.js": huge, "small.py": ALIKE[0]}))
    assert (found.status, found.paths) == ("flag", ("small.py",))
    assert found.detail.endswith("only known formats were sought: huge.js")
    assert secrets.check(subject(checking, {"huge.js": f"{huge} {KEYS[0]}"})).status == "fail"
    assert time.process_time() - started < 15
