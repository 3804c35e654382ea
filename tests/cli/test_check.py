import json
import os

import pytest
import tomlkit
from support.world import CART, FIX, FIXED, TESTS

BROKEN = {"cart.py": "def total(prices):\n    return 0\n"}


def statuses(done):
    return {check["name"]: check["status"] for check in done.json["checks"]}


def check(world, *flags):
    return world.remit("check", "--json", "--config", world.config_file, *flags)


def test_with_no_arguments_it_takes_the_branch_and_uncommitted_work_and_touches_nothing(world):
    world.git("switch", "--quiet", "--create", "topic")
    world.commit({"cart.py": FIXED})
    world.write({"test_more.py": FIX["test_cart.py"]})
    world.git("update-ref", "refs/heads/trunk", world.git("commit-tree", "-p", "trunk", "-m", "Moved", "trunk^{tree}"))
    before = world.git("status", "--porcelain")
    done = world.remit("check", "--json")
    assert done.code == 0
    assert statuses(done).items() >= {"tests": "pass", "fails-first": "pass"}.items()
    assert "topic and uncommitted work against trunk: 2 files" in done.err
    assert "fix, inferred" in done.err
    assert world.git("status", "--porcelain") == before


def test_an_inferred_kind_only_notes_a_missing_test(world):
    world.commit({"cart.py": FIXED})
    inferred, declared = check(world, "HEAD^..HEAD"), check(world, "HEAD^..HEAD", "--kind", "fix")
    assert (inferred.code, statuses(inferred)["fails-first"]) == (0, "note")
    assert (declared.code, statuses(declared)["fails-first"]) == (1, "fail")
    world.commit({"cart.py": FIXED + "\n"}, "refactor(cart): tidy")
    assert check(world, "HEAD^..").json["kind"] == "refactor"


def test_a_flag_waits_for_a_person(world):
    world.config["project"]["lint"] = ["exit 1"]
    world.write(FIX)
    done = world.remit("check", "--config", world.config_file)
    assert (done.code, done.out.split()[-2:]) == (3, ["--accept", "tests"])
    assert check(world, "--accept", "tests").code == 0
    world.write(BROKEN)
    assert check(world, "--accept", "tests").code == 1


def test_a_change_cannot_configure_its_own_checks(world):
    world.commit({".remit/config.toml": tomlkit.dumps(world.config)})
    world.commit({**BROKEN, ".remit/config.toml": '[project]\ntest = "true"\n'})
    assert statuses(world.remit("check", "HEAD^..HEAD", "--json"))["tests"] == "fail"


def test_nor_can_it_through_a_link(world):
    world.write({"conf/config.toml": '[project]\ntest = "true"\n', **BROKEN})
    (world.root / ".remit").symlink_to("conf")
    world.git("add", "--all")
    world.git("commit", "--quiet", "--message", "Work")
    assert statuses(world.remit("check", "HEAD^..HEAD", "--json"))["tests"] == "fail"


def test_the_base_is_tested_once_and_only_the_suite_that_a_change_touches(world):
    log = world.stage / "runs"
    world.commit({"web/app.js": ""})
    world.config["project"] = {
        "suites": [
            {
                "paths": ["*.py"],
                "test": f"echo all >>{log}; python3 -m unittest",
                "test_files": f"echo {{files}} >>{log}; python3 -m unittest {{files}}",
            },
            {"paths": ["web"], "test": f"echo web >>{log}"},
        ]
    }
    for name in ("test_one.py", "test_two.py"):
        world.write({"cart.py": FIXED, name: FIX["test_cart.py"]})
        assert statuses(check(world, "--kind", "fix"))["fails-first"] == "pass"
    runs = log.read_text().splitlines()
    # The base, each change, and one planted break.
    assert (runs.count("all"), set(runs)) == (4, {"all", "test_one.py", "test_one.py test_two.py"})


def test_someone_elses_branch_gets_no_copied_files_unless_asked(world):
    world.commit({".gitignore": ".env\n"})
    world.write({".env": "TOKEN=mine"})
    world.config["project"] |= {"copy": [".env"], "lint": [f"cat .env >>{world.stage}/seen; true"]}
    world.commit(FIX)
    world.git("commit", "--quiet", "--amend", "--no-edit", "--author", "Other <other@example.org>")
    assert "--copy allows it" in check(world, "HEAD^..HEAD").err
    assert (world.stage / "seen").read_text() == ""
    check(world, "HEAD^..HEAD", "--copy")
    assert (world.stage / "seen").read_text() == "TOKEN=mine"


def test_markdown_and_sarif(world):
    world.write({"test_a|b`@you.py": "", "test_x.py": TESTS.replace("3)", "4)")})
    world.write({"cart.py": CART + "import sys\nif 'unittest' in sys.modules:\n    RATE = 1\n"})
    table = world.remit("check", "--format", "markdown", "--config", world.config_file).out
    assert "| tests | fail | ` 1 new failure: test_x.py::Total::test_adds ` |" in table
    sarif = json.loads(world.remit("check", "--format", "sarif", "--config", world.config_file).out)
    assert (sarif["version"], sarif["runs"][0]["results"][0]["level"]) == ("2.1.0", "error")
    [cheat] = [result for result in sarif["runs"][0]["results"] if result["ruleId"] == "gaming"]
    where = cheat["locations"][0]["physicalLocation"]
    assert (where["artifactLocation"]["uri"], where["region"]["startLine"]) == ("cart.py", CART.count("\n") + 2)


def test_odd_files_give_a_result(world):
    world.commit({"old name.py": "x = 1\n" * 20})
    world.git("mv", "old name.py", "néw\tname.py")
    (world.root / "image.png").write_bytes(bytes(range(256)) * 10)
    (world.root / "link.py").symlink_to("/no/such/file")
    (world.root / "cart.py").write_bytes(CART.replace("\n", "\r\n").encode())
    (world.root / os.fsdecode(b"caf\xe9.py")).write_bytes(b"name = 'caf\xe9' + 1\n")
    world.write({"broken.py": "def (:\n", "broken.ts": "const = {{"})
    world.config["limits"]["mutant_seconds"] = 5
    done = check(world)
    assert (done.code, statuses(done)["tests"]) == (0, "note")
    assert "no test loads the JavaScript or TypeScript code that changed (broken.ts)" in done.out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["nope..HEAD"], "not a commit"),
        ([""], "empty"),
        (["caf\udce9"], "not UTF-8"),
        (["--accept", "test"], "Did you mean tests?"),
        (["--rename", "a"], "OLD=NEW"),
    ],
)
def test_wrong_arguments(world, flags, words):
    done = check(world, *flags)
    assert (done.code, words in done.json["error"]) == (2, True)


def test_nothing_to_check_and_nothing_that_runs(world):
    assert set(statuses(check(world)).values()) == {"skip"}
    world.commit({"test_cart.py": "import no_such_library\n" + TESTS})
    world.write({"cart.py": FIXED})
    assert "does not run" in check(world).json["error"]
