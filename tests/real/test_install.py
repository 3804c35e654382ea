"""Remit installed outside its checkout, as users install it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.world import PYTHON

ROOT = Path(__file__).resolve().parents[2]
UV = Path(sys.executable).with_name("uv")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_passes(empty_world, source):
    world, folder = empty_world, empty_world.folder
    shutil.copytree(ROOT / "src", world.root / "src")
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, world.root)
    world.git("add", "--all")
    world.git("commit", "--quiet", "--message", "Remit")
    wanted = f"git+{shutil.move(world.root, folder / 'source').as_uri()}"
    if source == "wheel":
        subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder / "dist", folder / "source"], check=True)
        [wanted] = (folder / "dist").glob("*.whl")
    subprocess.run([UV, "venv", "--quiet", "--python", PYTHON, folder / "venv"], check=True)
    install = [UV, "pip", "install", "--quiet", "--python", folder / "venv"]
    subprocess.run([*install, "--constraint", ROOT / "requirements-dev.txt", wanted], check=True)
    shutil.rmtree(folder / "source")

    done = subprocess.run(
        [folder / "venv/bin/remit", "demo"], cwd=world.home, env=world.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "The agents are scripted" in done.stdout + done.stderr
    [sample] = folder.glob("remit-demo-*/bills")
    assert "def split" in world.git("show", "main:bill.py", cwd=sample)
