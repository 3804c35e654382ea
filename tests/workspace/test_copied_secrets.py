"""Which values of the owner's copied files are secrets."""

import pytest

from remit.workspace import copied_secrets


@pytest.mark.parametrize(
    ("name", "line", "secret"),
    [
        (".env", "SECRET_KEY={}", "/k9Qw3Zx7Lm2Pv8Rt5Yb+AeUiOo="),
        (".env", "DB_PASS_PROD={}", "Maple-7731"),
        (".env", "API_KEY={}", "correct-horse-battery"),
        (".env", "SENTRY_DSN=https://{}@errors.example.org/4", "0f3a9c1e5b7d2f4a6c8e0b1d"),
        ("mail.yml", "password: {}  # production", "Tulip-Harbor-4471"),
        ("mail.ini", "password = {}", "Otter$Mar#ble,(66)10"),
        ("mail.json", '{{"smtpPass": "{}"}}', "Cedar-9082"),
        (".netrc", "machine example.org login shop password {}", "Birch-5120"),
    ],
)
def test_a_secret_is_found_as_people_write_it(tmp_path, name, line, secret):
    (tmp_path / name).write_text(line.format(secret) + "\n")
    assert copied_secrets.of([tmp_path]) == {secret}


@pytest.mark.parametrize(
    "line",
    [
        "SORT_KEY=created_at",
        "KEY_FILE=/etc/shop/Server2.key",
        "TOKEN_URL=https://login.example.org/token",
        "password: ${DB_PASSWORD}",
        "password = read_the_password(name)",
        "REPOSITORY=ssh://git@example.org/shop",
    ],
)
def test_an_ordinary_setting_is_none(tmp_path, line):
    (tmp_path / "settings").write_text(f"{line}\n")
    assert copied_secrets.of([tmp_path]) == set()


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_secret_is_found_whatever_ends_its_line(tmp_path, ending):
    (tmp_path / "mail.ini").write_bytes(ending.join(("[mail]", "password = Tulip-Harbor-4471", "port = 25")).encode())
    assert copied_secrets.of([tmp_path]) == {"Tulip-Harbor-4471"}
