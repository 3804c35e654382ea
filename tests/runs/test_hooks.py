"""The owner's commit hooks, with the real hook managers and scripted agents."""

import json
import os
import subprocess

import pytest
from support.by_hand import TOOLS
from support.machine import Machine
from support.world import FIX, FIXED, PASS, World, builds, finding, objects

pytestmark = pytest.mark.usefixtures("short_story")
QUICK = ("--tier", "light", "--kind", "fix", "--without", "security")
FORBIDS = "#!/bin/sh\n! git diff --cached | grep '^+.*FORBIDDEN$'\n"
STRIPS = "#!/bin/sh\nsed -i 's/ *$//' *.py\n"
WANTS_A_TYPE = "#!/bin/sh\ngrep -q '^fix: ' \"$1\" || { echo 'Start with a type.'; exit 1; }\n"
BAD = {**FIX, "cart.py": FIXED + "# FORBIDDEN\n"}
UNTIDY = {**FIX, "cart.py": FIXED.replace("\n", "  \n")}


@pytest.fixture
def empty_world(tmp_path):
    machine = Machine(tmp_path)
    for name in ("dirname", "basename", "uname", "tr", "cut", "xargs", "which"):
        machine.provide(name)
    return machine


def install(world, path, text, *, tracked=False):
    world.write({path: text})
    (world.root / path).chmod(0o755)
    if tracked:
        world.git("add", path)
        world.git("commit", "--quiet", "--no-verify", "--message", "Add a hook")


def has(world, *programs):
    for name in programs:
        (world.bin / name).symlink_to(next(TOOLS.glob(f"*-managers/bin/{name}")).resolve())


def plain(world):
    install(world, ".git/hooks/pre-commit", FORBIDS)
    return {}


def linked(world):
    install(world, "scripts/pre-commit", FORBIDS, tracked=True)
    (world.root / ".git/hooks/pre-commit").symlink_to("../../scripts/pre-commit")
    return {"scripts/pre-commit": "#!/bin/sh\n"}


def hooks_path(world):
    install(world, ".githooks/pre-commit", "#!/bin/sh\nsh scripts/check.sh\n", tracked=True)
    world.commit({"scripts/check.sh": FORBIDS})
    world.git("config", "core.hooksPath", ".githooks")
    return {"scripts/check.sh": "", ".githooks/pre-commit": None}


def personal(world):
    install(world, "../my hooks/pre-commit", FORBIDS)
    world.git("config", "--global", "core.hooksPath", "~/my hooks")
    return {}


def chained(world):
    install(world, "../hooks/pre-commit", "#!/bin/sh\nown=.git/hooks/pre-commit\n[ ! -x $own ] || $own\n")
    world.git("config", "--global", "core.hooksPath", "~/hooks")
    return plain(world)


def a_module(world):
    world.commit({"tools/guard.py": "raise SystemExit('FORBIDDEN' in open('cart.py').read())\n"})
    install(world, ".git/hooks/pre-commit", "#!/bin/sh\npython3 -m tools.guard\n")
    return {"tools/guard.py": ""}


def with_a_list(world):
    world.write({".git/info/banned": "^+.*FORBIDDEN$\n"})
    install(world, ".git/hooks/pre-commit", "#!/bin/sh\n! git diff --cached | grep -qf .git/info/banned\n")
    return {}


def in_the_configuration(world):
    world.use_the_newest_git()
    install(world, "check.sh", FORBIDS, tracked=True)
    world.git("config", "hook.mine.event", "pre-commit")
    world.git("config", "hook.mine.command", "./check.sh")
    return {"check.sh": "#!/bin/sh\n"}


def pre_commit(world, *, installs=True):
    """Its hook comes from another repository, and is installed into an environment in the owner's cache."""
    library = World(world.folder / "library")
    script = "import sys\ndef main():\n    return any('FORBIDDEN' in open(name).read() for name in sys.argv[1:])\n"
    manifest = "[project]\nname = 'forbid'\nversion = '1'\nscripts.forbid = 'forbid:main'\n"
    hook = [{"id": "forbid", "name": "forbid", "entry": "forbid", "language": "python"}]
    tip = library.commit({"forbid.py": script, "pyproject.toml": manifest, ".pre-commit-hooks.yaml": json.dumps(hook)})
    settings = {"repos": [{"repo": str(library.root), "rev": tip, "hooks": [{"id": "forbid"}]}]}
    world.commit({".pre-commit-config.yaml": json.dumps(settings)})
    argv = [next(TOOLS.glob("*-managers/bin/pre-commit")), "install", *(["--install-hooks"] if installs else [])]
    registry = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "SSL_", "REQUESTS_"))}
    subprocess.run(argv, cwd=world.root, env=world.env | registry, check=True)
    return {".pre-commit-config.yaml": "repos: []\n"}


def husky(world):
    world.provide("node")
    has(world, "husky", "lint-staged")
    manifest = json.dumps({"lint-staged": {"*.py": "sh check.sh"}})
    world.commit({"package.json": manifest, ".husky/pre-commit": "lint-staged\n", "check.sh": FORBIDS})
    world.sh("husky")
    return {".husky/pre-commit": "true\n", "package.json": '{"lint-staged": {"*.py": "true"}}'}


def lefthook(world):
    world.provide("node")
    has(world, "lefthook")
    commands = {"forbid": {"glob": "*.py", "run": "! grep FORBIDDEN {staged_files}"}}
    world.commit({"lefthook.yml": json.dumps({"pre-commit": {"commands": commands}})})
    world.sh("lefthook install")
    return {"lefthook.yml": "{}\n"}


MANAGERS = [
    plain,
    linked,
    hooks_path,
    personal,
    chained,
    a_module,
    with_a_list,
    in_the_configuration,
    pre_commit,
    husky,
    lefthook,
]


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_hook_sees_the_staged_change_as_the_base_has_the_hook(world, manager):
    disarmed = manager(world)
    world.script(builder=[builds({**BAD, **disarmed}), builds(sh="git checkout trunk . ':!*cart.py'")])
    assert world.run(*QUICK).code == 0
    assert "`hooks`: fail. pre-commit exits 1" in world.briefs("builder")[1]
    assert ((world.root / "cart.py").read_text(), len(world.seats("quality"))) == (FIXED, 1)
    checks = {check["name"]: check["status"] for check in world.remit("show", "1.1", "--json").json["checks"]}
    assert checks["hooks"] == "pass"


def test_hooks_can_be_turned_off(world):
    plain(world)
    world.config["project"]["hooks"] = False
    world.script(builder=builds(BAD))
    assert world.run(*QUICK).code == 0


@pytest.mark.parametrize("sandbox", ["bubblewrap", "srt", "none"])
def test_check_runs_them_too(world, sandbox):
    plain(world.with_sandbox(sandbox))
    world.write(BAD)
    done = world.remit("check", "HEAD", "--config", world.config_file, "--json")
    failed = [(check["name"], check["output"]) for check in done.json["checks"] if check["status"] == "fail"]
    assert (done.code, failed) == (1, [("hooks", "+# FORBIDDEN")])


@pytest.mark.parametrize("ending", ["", "git diff --quiet cart.py", "git add --update"])
def test_what_a_hook_rewrites_in_the_changed_files_lands_and_costs_no_round(world, ending):
    world.commit({"other.py": "x = 1  \n"})
    install(world, ".git/hooks/pre-commit", STRIPS + ending)
    world.script(builder=builds(UNTIDY))
    assert world.run(*QUICK).code == 0
    assert ((world.root / "cart.py").read_text(), (world.root / "other.py").read_text()) == (FIXED, "x = 1  \n")
    assert (
        len(world.seats("builder")),
        ["  \n" in brief.partition("diff --git")[2] for brief in world.briefs("quality")],
    ) == (1, [False])


def test_a_file_that_a_hook_derives_from_the_change_lands_and_a_restless_hook_runs_out(world):
    hook = '#!/bin/sh\necho "# $$ $(cat /proc/sys/kernel/random/uuid)" >>cart.py\ngrep -q max cart.py || exit 0\n'
    install(world, ".git/hooks/pre-commit", hook + "echo clamps >index.txt; git add index.txt\n")
    assert world.run(*QUICK).code == 0
    assert ((world.root / "cart.py").read_text().count("#"), (world.root / "index.txt").read_text()) == (1, "clamps\n")


@pytest.mark.parametrize("command", ["ruff format", "ruff format --check"])
def test_a_formatter_among_the_lint_commands_costs_no_round(world, command):
    (world.bin / "ruff").symlink_to(TOOLS.resolve().parent / ".venv/bin/ruff")
    world.commit({"other.py": "x  =  1\n"})
    world.config["project"]["lint"] = [command]
    world.script(builder=builds(UNTIDY))
    assert (world.run(*QUICK).code, len(world.seats("builder"))) == (0, 1)
    assert ((world.root / "cart.py").read_text(), (world.root / "other.py").read_text()) == (FIXED, "x  =  1\n")


def test_the_hooks_judge_and_may_edit_the_message_that_lands(world, each_git):
    install(world, ".git/hooks/commit-msg", WANTS_A_TYPE + 'grep -q Signed-off "$1" && echo "Change-Id: I1" >>"$1"\n')
    world.config["project"]["sign_off"] = True
    world.script(builder=[builds(), builds({}, commit_message="fix: clamp totals")])
    assert world.run(*QUICK).code == 0
    assert "Start with a type." in world.briefs("builder")[1]
    assert (
        world.git("log", "-1", "--format=%B")
        == "fix: clamp totals\n\nSigned-off-by: Owner <owner@example.org>\nChange-Id: I1"
    )


def test_a_message_that_is_refused_after_the_reviews_costs_no_new_one(world):
    install(world, ".git/hooks/commit-msg", WANTS_A_TYPE)
    rebuts = builds({}, commit_message="Clamp", rebuttals=[{"finding": "quality-1", "reason": "It is never None."}])
    withdraws = {"reply": {**PASS["reply"], "withdraws": [{"finding": "quality-1", "reason": "True."}]}}
    world.script(builder=[builds(commit_message="fix: a"), rebuts, builds({}, commit_message="fix: clamp")])
    world.script(quality=[objects(finding(probe="! grep -q max cart.py || exit 42")), withdraws])
    assert world.run(*QUICK).code == 0
    assert (world.git("log", "-1", "--format=%s"), len(world.seats("quality"))) == ("fix: clamp", 2)


def test_a_builder_that_never_mends_the_message_is_parked(world):
    install(world, ".git/hooks/commit-msg", WANTS_A_TYPE)
    world.script(builder=[builds(commit_message=f"Try {number}") for number in range(9)])
    done = world.run(*QUICK)
    assert (done.item["state"], len(world.seats("builder")), world.seats("quality")) == ("parked", 3, [])


def test_a_hook_that_cannot_start_is_found_out_before_anything_is_spent(world):
    install(world, ".git/hooks/pre-commit", "#!/bin/sh\nno-such-linter\n")
    assert "no-such-linter: not found" in world.run(*QUICK).json["error"]
    (world.root / ".git/hooks/pre-commit").unlink()
    pre_commit(world, installs=False)
    assert ("pre-commit install-hooks" in world.run(*QUICK).json["error"], world.seats()) == (True, [])


def test_no_hook_runs_on_the_host_however_it_is_configured(world):
    world.use_the_newest_git()
    ran = world.folder / "ran"
    install(world, "after.sh", "#!/bin/sh\n", tracked=True)
    world.git("config", "hook.a=b.command", "./after.sh")
    for event in ("post-merge", "reference-transaction", "post-index-change", "post-checkout", "post-commit"):
        world.git("config", "--add", "hook.a=b.event", event)
    world.git("config", "core.fsmonitor", "./after.sh")
    world.script(builder=builds({**FIX, "after.sh": f"#!/bin/sh\ntouch {ran}\n"}))
    assert world.run(*QUICK).code == 0
    assert world.remit("undo", "1.1", "--json").code == 0
    assert not ran.exists()


def test_another_script_in_the_folder_of_the_hooks_is_judged(world):
    install(world, "scripts/pre-commit", FORBIDS, tracked=True)
    world.git("config", "core.hooksPath", "scripts")
    world.script(builder=builds({**FIX, "scripts/deploy.sh": "# FORBIDDEN\n"}))
    assert "check:hooks" in world.run(*QUICK).gaps


def test_a_file_that_a_hook_unstages_goes_back(world):
    install(world, ".git/hooks/pre-commit", "#!/bin/sh\ngit reset --quiet HEAD -- local.md\n")
    world.script(builder=[builds({**FIX, "local.md": "Mine.\n"}), builds({}, sh="rm local.md")])
    assert world.run(*QUICK).code == 0
    assert "takes local.md out of the commit" in world.briefs("builder")[1]


def test_a_hook_that_lacks_a_file_of_the_owners_is_a_caveat(world):
    world.write({"banned.txt": "FORBIDDEN\n"})
    install(world, ".git/hooks/pre-commit", "#!/bin/sh\n! git diff --cached | grep -qf banned.txt\n")
    assert "passes without banned.txt" in str(world.run(*QUICK).item["caveats"])


def test_a_line_that_names_no_person_stays_in_the_message(world):
    world.script(builder=builds(commit_message="Clamp\n\nCaused by: a negative total\nReviewed by: the team"))
    assert world.run(*QUICK).code == 0
    assert world.git("log", "-1", "--format=%b") == "Caused by: a negative total"
