"""Each gets the cause, the fix and exit 2, and no seat is started."""

import pytest
from support import programs


def refused(world, done, *words):
    assert done.code == 2
    assert list(done.json) == ["error"]
    assert all(word in done.json["error"] for word in words), done.json
    assert not world.seats()


def test_not_a_repository(world):
    refused(world, world.run(cwd=world.home), "not in a git repository", "git init")


def test_no_commits(empty_world):
    refused(empty_world, empty_world.run(), "no commits", "git commit")


def test_no_agent(world):
    refused(world, world.remit("run", "Do it", "--json"), "No coding agent", "npm install", "remit demo")


def test_not_logged_in(world):
    programs.link(world.bin, "claude")
    refused(world, world.remit("run", "Do it", "--json"), "not logged in", "claude")


def test_no_identity(world):
    (world.home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    refused(world, world.run(), "who you are", "user.email")


def test_detached_head(world):
    world.git("checkout", "--quiet", "--detach")
    refused(world, world.run(), "detached", "--onto")


@pytest.mark.parametrize(
    "command", ["no-such-runner", "python3 -m no_such_runner", "python3 -c 'import no_such_library'"]
)
def test_a_test_command_that_does_not_run(world, command):
    world.config["project"]["test"] = command
    refused(world, world.run("--onto", "new"), "does not run", "[project]")
    assert world.git("branch", "--list", "new") == ""


def test_an_unknown_agent(world):
    world.config["roles"]["quality"] = "critc"
    refused(world, world.run(), "Did you mean critic?")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--kind", "bugfix"], "Did you mean fix?"),
        (["--tier", "heavy"], "light, standard, full"),
        (["--without", "securty"], "Did you mean security?"),
        (["--onto", "a..b"], "not a valid branch name"),
        (["--onto", "remit/1.1"], "The name remit/1.1 is reserved"),
        (["--plan", "missing.json"], "cannot be read"),
        (["--budget", "lots"], "remit run --help"),
        (["--no-such-flag"], "remit run --help"),
    ],
)
def test_wrong_flags(world, flags, words):
    refused(world, world.run(*flags), words)


def test_an_empty_request(world):
    refused(world, world.run(request=" \n"), "empty")


def test_unknown_ids(world):
    for command in (["show", "7.1"], ["log", "x"], ["retry", "1"], ["answer", "q1", "1"]):
        refused(world, world.remit(*command, "--json"), "There is no", "remit status")
