"""Counts the tokens of real briefs, before and after 10,000 lessons and 1 MB of project docs. The agents are scripted.

Needs the package `tokenizers<0.23`, which fetches the named tokenizer from the Hugging Face hub.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tokenizers import Tokenizer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import bulk
from support.world import CART, TESTS, World

ROLES = ("lead", "builder", "quality", "security", "contrarian")


def briefs(learnt):
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        world.commit({"cart.py": CART, "test_cart.py": TESTS, **(bulk.project_docs() if learnt else {})})
        bulk.fill_memory(world.root / ".git/remit/memory", ROLES if learnt else ())
        assert world.run().code == 0
        return {role: world.briefs(role)[0] for role in ROLES}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokenizer", default="openai-community/gpt2")
    tokenizer = Tokenizer.from_pretrained(parser.parse_args().tokenizer)
    World.echo = False
    fresh = briefs(False)
    learnt = briefs(True)
    print("| Role | New repository | After learning | Holds the planted lesson |\n|---|---|---|---|")
    for role in ROLES:
        before = len(tokenizer.encode(fresh[role]).ids)
        after = len(tokenizer.encode(learnt[role]).ids)
        print(f"| {role} | {before:,} | {after:,} | {'yes' if bulk.LESSON in learnt[role] else 'no'} |")
