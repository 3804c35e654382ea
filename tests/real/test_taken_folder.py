"""O7: the project's tests run in the folder that `take` opens, and on its source."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.owner import decide
from support.world import PYTHON, builds, finding, item, objects, plans, question

TEST = "import shop._version\nfrom shop import total\n\n\ndef test_total():\n    assert total([1]) == 1\n"


@pytest.mark.parametrize("conftest", [{}, {"conftest.py": "from __future__ import annotations\nimport shop\n"}])
def test_pytest_there_tests_the_owners_edits_and_the_builder_is_told_of_them(empty_world, conftest):
    world = empty_world
    source = {"src/shop/__init__.py": "def total(prices):\n    return sum(prices)\n", "tests/test_shop.py": TEST}
    world.commit({**source, **conftest, "pyproject.toml": "", ".gitignore": "_version.py\n__pycache__/\n.venv/\n"})
    world.write({"src/shop/_version.py": "VERSION = 1\n"})
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", world.root / ".venv"], check=True)
    [packages] = world.root.glob(".venv/lib/*/site-packages")
    (packages / "shop.pth").write_text(f"{world.root / 'src'}\n")
    (packages / "tools.pth").write_text(
        f"import site; site.addsitedir({str(next(Path(sys.prefix).glob('lib/*/site-packages')))!r})\n"
    )
    (owners_pytest := world.root / ".venv/bin/pytest").write_text(
        f"#!{PYTHON}\nimport pytest\nraise SystemExit(pytest.main())\n"
    )
    owners_pytest.chmod(0o755)
    world.config["project"] = {"test": "python -m pytest -p no:xdist", "copy": ["src/shop/_version.py"]}
    world.config["sandbox"]["read"].append(sys.prefix)
    world.script(
        lead=plans(item(kind="chore", paths=["src"])), builder=builds({}, outcome="blocked", question=question())
    )
    asked = world.run().json["questions"][0]["id"]

    folder = Path(decide(world, "take", "1.1", "--json").json["path"])

    def passes(command):
        return (
            subprocess.run(["bash", "-c", f"{command} -qp no:cacheprovider"], cwd=folder, env=world.env).returncode == 0
        )

    ways = (". .venv/bin/activate && pytest", f"'{world.root}/.venv/bin/python' -m pytest")
    assert list(map(passes, ways)) == [True, True]
    (folder / "src/shop/__init__.py").write_text("def total(prices):\n    return 0\n")
    assert list(map(passes, ways)) == [False, False]

    (folder / "src/shop/__init__.py").write_text("def total(prices):\n    return 0 + sum(prices)\n")
    world.git("stash", "--include-untracked", cwd=folder)
    world.git("stash", "pop", cwd=folder)
    world.git("add", "--all", cwd=folder)
    decide(world, "return", "1.1")
    world.remit("answer", asked, "1")
    world.script(quality=objects(finding(severity="critical")), builder=builds({}, outcome="blocked"))
    world.remit("resume")
    assert world.git("diff", "--name-only", "trunk", "remit/1.1") == "src/shop/__init__.py"
    assert "+    return 0 + sum(prices)" in world.briefs("builder")[-1].partition("by hand")[2]
