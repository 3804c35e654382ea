"""The seats and the tokens of briefs for three everyday jobs on python-humanize. The agents are scripted.

Needs the package `tokenizers<0.23`, which fetches the named tokenizer from the Hugging Face hub.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tokenizers import Tokenizer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.sdists import sdist
from support.world import PYTHON, World

JOBS = {
    "a fix": "natural_list([]) crashes. It should give an empty string.",
    "two keyword arguments, two changes of mind": "Let natural_list take a conjunction, and naturalsize a space.",
    "a refactor with a slip": "Simplify ordinal, and keep what it does.",
}
CHANGES_OF_MIND = {"2.1": "call it word, not conjunction", "2.2": "call it sep, not space"}


def humanize(folder, source):
    world = World(folder)
    shutil.copytree(sdist("humanize", "4.12.3"), world.root, dirs_exist_ok=True)
    world.git("add", "--all")
    world.git("commit", "--quiet", "--message", "Start")
    world.git("tag", "4.12.3")
    install = f"{PYTHON} -m venv .venv && .venv/bin/pip install --quiet -e '.[tests]'"
    subprocess.run(install, shell=True, cwd=world.root, check=True)
    agent = shutil.copy(Path(__file__).with_name("jobs_agent.py"), world.stage)
    for settings in world.config["agents"].values():
        settings["command"] = [PYTHON, "-I", "-S", agent, str(world.stage)]
    world.config |= {"project": {"test": "python -m pytest", "lint": []}, "limits": {}}
    if source:
        world.env["PYTHONPATH"] = str(source.resolve())
    return world


def do(world, request, number):
    running = world.start_run(request=request)
    for item, words in CHANGES_OF_MIND.items():
        if item.startswith(f"{number}."):
            while not (world.stage / f"building-{item}").exists() and running.poll() is None:
                time.sleep(0.1)
            world.finish(world.start("tell", item, words))
    done = world.finish(running, 1800)
    assert done.code == 0, done.err
    return [item["verdict"] for item in done.json["items"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", type=Path, help="the folder src of another release, to measure that")
    parser.add_argument("--keep", type=Path, help="copy the briefs into this folder")
    parser.add_argument("--tokenizer", default="openai-community/gpt2")
    options = parser.parse_args()
    tokenizer, World.echo = Tokenizer.from_pretrained(options.tokenizer), False
    print("| Job | Seats | Tokens of briefs | Verdicts |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        world = humanize(Path(folder), options.source)
        for number, (name, request) in enumerate(JOBS.items(), 1):
            earlier = set(world.stage.glob("*.md"))
            verdicts = do(world, request, number)
            briefs = set(world.stage.glob("*.md")) - earlier
            tokens = sum(len(tokenizer.encode(brief.read_text()).ids) for brief in briefs)
            print(f"| {name} | {len(briefs)} | {tokens:,} | {', '.join(verdicts)} |", flush=True)
            if options.keep:
                shutil.copytree(world.stage, options.keep, dirs_exist_ok=True)
