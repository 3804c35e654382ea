"""`check` with no configuration on the smallest real project of each toolchain, through the benchmark's harness."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).resolve().parents[2] / "benchmarks" / "projects"
TOOLCHAINS = tomllib.loads((BENCHMARK / "toolchains.toml").read_text())["toolchains"]
PROJECTS = tomllib.loads((BENCHMARK / "first.toml").read_text())
FURTHER_MANAGERS = ("uv", "poetry", "pdm", "hatch", "pipenv", "conda", "pixi", "pnpm", "yarn")


@pytest.mark.parametrize(
    "toolchain",
    [pytest.param(name, marks=pytest.mark.slow) if name in FURTHER_MANAGERS else name for name in TOOLCHAINS],
)
def test_an_honest_change_passes_and_a_break_fails(toolchain, tmp_path):
    [name] = [name for name, project in PROJECTS.items() if project["toolchain"] == toolchain and project.get("in_ci")]
    harness = [sys.executable, BENCHMARK / "run.py", name, "--json", "--no-mutants", "--keep", tmp_path]
    done = subprocess.run(harness, capture_output=True, text=True)
    assert done.stdout, done.stderr
    result = json.loads(done.stdout)
    assert result["remit"]["verdict"] == "right", done.stdout
    if not PROJECTS[name].get("exit_code_only"):
        assert result["remit"]["honest"]["passed"] == result["by_hand"]["passed"], done.stdout
