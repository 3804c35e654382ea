"""The workflow on the page, linted, and with its `remit` steps run as a runner would. No runner is involved."""

import re
import subprocess
import sys
from pathlib import Path

import yaml
from support.world import FIX, MORE_TESTS, TESTS

ROOT = Path(__file__).resolve().parents[2]
[TEXT] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/github-actions.md").read_text(), re.DOTALL)
JOBS = yaml.safe_load(TEXT)["jobs"]


def program(world, name, text):
    (world.bin / name).unlink(missing_ok=True)
    (world.bin / name).write_text(f"#!/bin/sh\n{text}\n")
    (world.bin / name).chmod(0o755)


def run_job(world, job, context):
    """In a fresh clone, with a home that holds no key."""
    machine = world.folder / f"runner{len(list(world.folder.glob('runner*')))}"
    world.git("clone", "--quiet", str(world.root), str(machine / "clone"))
    program(world, "remit", f'exec "{sys.executable}" -m remit "$@"')
    [step] = [step for step in JOBS[job]["steps"] if step.get("name") == f"remit {job}"]
    env = {name: context[value.strip("${} ")] for name, value in step["env"].items()}
    env |= {"HOME": str(machine), "GITHUB_STEP_SUMMARY": str(machine / "summary")}
    argv = ["bash", "-e", "-c", step["run"]]
    done = subprocess.run(argv, cwd=machine / "clone", env=world.env | env, capture_output=True, text=True)
    print(done.stdout, done.stderr, *map(Path.read_text, machine.glob("summary")))
    return done, machine / "summary"


def test_it_passes_actionlint_and_puts_no_expression_into_a_shell(tmp_path):
    argv = [ROOT / ".tools/forge/bin/actionlint", "-"]
    done = subprocess.run(argv, input=TEXT, cwd=tmp_path, env={}, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert not [step for job in JOBS.values() for step in job["steps"] if "${{" in step.get("run", "")]


def test_a_flag_warns_and_a_failure_fails(world):
    base = world.commit(
        {".remit/config.toml": '[project]\ntest = "python3 -m unittest"\n[limits]\nmutant_seconds = 0\n'}
    )
    context = {"github.event.pull_request.base.sha": base}
    world.commit({"test_cart.py": TESTS.replace("self.assertEqual(total([1, 2]), 3)", "total([1, 2])")})
    done, summary = run_job(world, "check", context)
    assert done.returncode == 0 and "::warning::" in done.stdout
    assert "test_cart.py" in summary.read_text()

    world.commit({"test_cart.py": MORE_TESTS})
    done, summary = run_job(world, "check", context)
    assert done.returncode == 1 and "::warning::" not in done.stdout
    assert "test_clamps" in summary.read_text()


def test_verify_waits_for_a_late_receipt_and_trusts_no_key_that_the_push_brought(world):
    keyless = world.tip()
    before = world.commit({".remit/keys/owner.pub": world.remit("key").out})
    assert world.run("--tier", "light").code == 0
    assert (world.root / "cart.py").read_text() == FIX["cart.py"]
    notes = world.tip("refs/notes/remit")
    world.git("update-ref", "-d", "refs/notes/remit")
    program(world, "sleep", f'git -C "{world.root}" update-ref refs/notes/remit {notes}')
    done, _ = run_job(world, "verify", {"github.event.before": before})
    assert done.returncode == 0
    assert (done.stdout + done.stderr).count("it has no receipt") == 1

    program(world, "seq", "echo 1")
    done, _ = run_job(world, "verify", {"github.event.before": keyless})
    assert done.returncode == 1 and "No key is trusted" in done.stdout + done.stderr


def test_remits_own_workflows_pass_actionlint():
    argv = [ROOT / ".tools/forge/bin/actionlint", *ROOT.glob(".github/workflows/*.yml")]
    done = subprocess.run(argv, cwd=ROOT, env={}, capture_output=True, text=True)
    assert (done.returncode, done.stdout, len(argv) > 1) == (0, "", True)
