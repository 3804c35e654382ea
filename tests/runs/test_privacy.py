"""What a seat can read of the repository, and what may leave it."""

import pytest
from support.owner import shown
from support.world import FIX, FIXED, builds

pytestmark = pytest.mark.usefixtures("short_story")
QUICK = ("--tier", "light", "--kind", "fix", "--without", "security")
ENV = (
    'SMTP_PASSWORD="correct horse battery"\nexport API_TOKEN=tok-1234-abcd # ours\nDB_PASS=qwertzuiopasdfgh\n'
    "DATABASE_URL=postgres://shop:s3cret%21word@db/shop\nDEV_KEY=dev-key-123\n"
)


def test_seats_setup_and_tests_see_only_the_history_of_their_commit(world, each_git):
    world.git("tag", "--annotate", "--message", "One", "v1")
    world.commit({"dropped.txt": "private: dropped\n"})
    assert world.remit("check", "HEAD^..HEAD", "--config", world.config_file).code == 0
    world.git("reset", "--quiet", "--hard", "HEAD^")
    world.git("switch", "--quiet", "--create", "other")
    world.commit({"other.txt": "private: on a branch\n"})
    world.git("tag", "elsewhere")
    world.git("switch", "--quiet", "trunk")
    world.commit({"later.md": ""})
    world.write({"added.txt": "private: added\n"})
    world.git("add", "added.txt")
    world.git("rm", "--quiet", "--cached", "added.txt")
    world.write({"added.txt": "private: stashed\n"})
    world.git("stash", "--quiet", "--include-untracked")
    world.git("gc", "--quiet")
    look = f"{{ git cat-file --batch-all-objects --batch; git fsck 2>&1; git describe; }} >>{world.stage}/seen"
    world.config["project"] |= {"setup": look, "lint": look}
    world.script(builder=builds(sh=look), quality={"sh": look, "reply": {"verdict": "pass"}})
    assert world.run(*QUICK).code == 0
    seen = (world.stage / "seen").read_bytes()
    assert (b"private: " in seen, b"missing" in seen, b"Add the cart" in seen, b"v1-1-g" in seen) == (
        False,
        False,
        True,
        True,
    )


@pytest.fixture
def with_secrets(world):
    world.commit({".gitignore": ".env\nsecrets.json\n__pycache__/\n", ".env.example": "DEV_KEY=dev-key-123\n"})
    world.write({".env": ENV, "secrets.json": '{"client-secret": "json-secret-1"}'})
    world.env["DEPLOY_TOKEN"] = "from-the-shell-1"
    world.config["project"]["copy"] = [".env", "secrets.json"]
    return world


def test_every_known_secret_fails_wherever_a_change_adds_it(with_secrets):
    world = with_secrets
    secrets = ["correct horse battery", "tok-1234-abcd", "qwertzuiopasdfgh", "s3cret!word", "json-secret-1"]
    leaks = {f"mail{number}.md": f'login("shop", "{secret}")\n' for number, secret in enumerate(secrets)}
    world.write({**leaks, "from-the-shell-1.md": "", "harmless.md": "dev-key-123\n"})
    done = world.remit("check", "HEAD", "--config", world.config_file, "--json")
    [check] = [check for check in done.json["checks"] if check["name"] == "secrets"]
    assert (done.code, check["status"], len(check["output"].splitlines())) == (1, "fail", 6)
    assert "harmless" not in check["output"] and not any(secret in done.out + done.err for secret in secrets)


def test_a_secret_fails_in_an_lfs_file_and_in_the_message_of_a_checked_commit(with_secrets):
    world = with_secrets
    world.provide("git-lfs")
    world.git("lfs", "install", "--local")
    world.commit({".gitattributes": "*.csv filter=lfs\n"})
    for files, message, said in (
        ({"accounts.csv": "shop,tok-1234-abcd\n"}, "Add accounts", "accounts.csv:1: a secret"),
        ({"notes.md": "Notes.\n"}, "Use tok-1234-abcd", "holds a secret"),
    ):
        world.commit(files, message)
        done = world.remit("check", "HEAD^..HEAD", "--config", world.config_file, "--json")
        assert (done.code, said in done.out) == (1, True)


def test_a_secret_in_a_file_or_in_the_message_goes_back_and_never_lands(with_secrets):
    world = with_secrets
    leak = {**FIX, "cart.py": FIXED + "# tok-1234-abcd\n"}
    world.script(
        builder=[
            builds(leak),
            builds(commit_message="Clamp\n\nWith tok-1234-abcd."),
            builds({}, commit_message="Clamp"),
        ]
    )
    assert world.run(*QUICK).code == 0
    assert "cart.py:3: a secret from the owner's" in world.briefs("builder")[1]
    assert "the commit message holds a secret" in world.briefs("builder")[2]
    assert ("tok-1234" in world.git("log", "--all", "--patch"), world.git("log", "-1", "--format=%B")) == (
        False,
        "Clamp",
    )


def test_a_reader_can_tell_a_secret_from_a_placeholder(with_secrets):
    world = with_secrets
    world.script(builder=builds({**FIX, "cart.py": FIXED + "# dev-key-123 [redacted]\n"}))
    assert world.run(*QUICK).code == 0
    [line] = [line for line in world.briefs("quality")[0].splitlines() if line.startswith("+# ")]
    assert line.startswith("+# [redacted secret:") and line.endswith("] [redacted]")


def test_nothing_of_a_landed_item_keeps_a_purged_commit_alive(world):
    purged = world.commit({"oops.txt": "Oops.\n"})
    assert world.run(*QUICK).code == 0
    assert world.remit("review", "HEAD^..HEAD", "--config", world.config_file).code == 0
    assert world.git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/trunk", "refs/notes/remit"]
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "--quiet", "--prune=now")
    assert "+    return max" in shown(world)["diff"]
    world.git("reset", "--quiet", "--hard", f"{purged}^")
    assert purged not in world.git("rev-list", "--all")
