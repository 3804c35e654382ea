"""Prints the output that docs/first-run.md and docs/steering.md quote.

Remit runs on python-humanize 4.12.3, fetched from PyPI. The agents are scripted, and everything else is real.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tomlkit

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.sdists import sdist
from support.world import PYTHON, World, builds, explains, item, plans, question

LISTS, LISTS_TESTS = "src/humanize/lists.py", "tests/test_lists.py"


def humanize(folder):
    world = World(folder)
    world.echo = False
    shutil.copytree(sdist("humanize", "4.12.3"), world.root, dirs_exist_ok=True)
    world.git("branch", "--move", "main")
    agents = world.config["agents"]
    config = {
        "agents": {"script-a": agents["maker"], "script-b": agents["critic"]},
        "roles": {"default": "script-b", "builder": "script-a"},
        "sandbox": world.config["sandbox"],
    }
    world.write({".remit/config.toml": tomlkit.dumps(config)})
    world.git("add", "--all")
    world.git("commit", "--quiet", "--message", "Start")
    world.git("tag", "4.12.3")
    install = f"{PYTHON} -m venv .venv && .venv/bin/pip install --quiet -e '.[tests]'"
    subprocess.run(install, shell=True, cwd=world.root, check=True)
    return world


def show(world, *arguments):
    print(f"\n$ remit {shlex.join(arguments)}", flush=True)
    command = [sys.executable, "-m", "remit", *arguments]
    done = subprocess.run(command, cwd=world.root, env=world.env, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT)
    print(f"(exit {done.returncode})", flush=True)


def plan(title, kind, delivers, hidden):
    probe = f"python -c 'import humanize; exit(0 if humanize.{hidden} else 42)'"
    examples = [{"about": hidden, "probe": probe}]
    return plans(item(title=title, kind=kind, delivers=delivers, paths=[LISTS, LISTS_TESTS], examples=examples))


def edit(world, replacements, test_name, assertion, message):
    source = (world.root / LISTS).read_text()
    for old, new in replacements.items():
        source = source.replace(old, new)
    test = f"\n\ndef test_{test_name}() -> None:\n    assert humanize.{assertion}\n"
    files = {LISTS: source, LISTS_TESTS: (world.root / LISTS_TESTS).read_text() + test}
    return builds(files, summary=message, commit_message=message)


def first_run(world):
    title = "Return an empty string for an empty list"
    guard = {"    if len(items) == 1:": '    if not items:\n        return ""\n    if len(items) == 1:'}
    world.script(
        lead=plan(title, "fix", "natural_list([]) is an empty string.", 'natural_list(()) == ""'),
        builder=edit(world, guard, "empty", 'natural_list([]) == ""', title),
    )
    show(world, "doctor")
    show(world, "run", "natural_list([]) crashes. It should return an empty string.")
    show(world, "show", "1.1")
    show(world, "verify", "HEAD")


def steering(world):
    title, works = "Let natural_list take a conjunction", 'natural_list([1, 2], conjunction="or") == "1 or 2"'

    def with_default(word):
        parameter = {"items: list[Any]": f'items: list[Any], conjunction: str = "{word}"', " and {": " {conjunction} {"}
        return edit(world, parameter, "conjunction", works, title)

    asks = question(text="Should the new argument be a word or a switch?", options=["Any word", "A switch for 'or'"])
    planned = plan(title, "feature", f"{works}.", 'natural_list([1, 2, 3], conjunction="&") == "1, 2 & 3"')
    wrong = [with_default(word) for word in ("or", "&", "")]
    world.script(
        {
            "lead 2": planned,
            "lead 2.1": {"reply": {"answer": "Keep 'and' as the default.", **planned["reply"]}},
            "builder 2.1": [{"reply": {"outcome": "blocked", "question": asks}}, *wrong, with_default("and")],
        },
        steward=explains("2.1"),
    )
    show(world, "run", "Let natural_list join with 'or'.")
    [asked] = world.finish(world.start("show", "2", "--json")).json["questions"]
    show(world, "answer", asked["id"], "1")
    show(world, "resume")
    show(world, "status")
    show(world, "retry", "2.1", "--note", "The default must stay 'and'.")
    show(world, "resume")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        project = humanize(Path(scratch))
        first_run(project)
        steering(project)
