"""Whole runs on the stand-in for GitLab, and the CI jobs of the manual. The agents are scripted."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.pulls import configure, head, push, until, waits
from support.world import FIX, FIXED, MORE_TESTS, PASS, TESTS, builds, finding, item, objects, plans

pytestmark = pytest.mark.usefixtures("short_story")

LIGHT = ("--pr", "--tier", "light")
[JOBS] = re.findall(r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/gitlab.md").read_text(), re.DOTALL)


def test_from_an_issue_to_a_squashed_merge_no_text_sets_anything_off(world, on_gitlab):
    configure(world, merge=True)
    template = "## What\n\nImplements #2\n/assign me\n"
    base = world.commit({".gitlab/merge_request_templates/Default.md": template})
    world.git("push", "--quiet", on_gitlab.url_for("owner"), "trunk")
    for title in ("Negative totals", "Another"):
        on_gitlab.open_issue(title, "total([-1]) is -1.", "stranger")
    hostile = "Clamp totals\n\n/merge\nImplementing #2"
    world.script(lead=plans(item(delivers=hostile)), builder=builds(commit_message=hostile))
    world.remit("run", "--issue", "1", *LIGHT, "--config", world.config_file)
    until(world, lambda done: done.code == 0)
    assert [issue.state for issue in on_gitlab.project.issues.values()] == ["closed", "opened"]
    assert ("/assign me" in on_gitlab.pulls()[0]["text"], on_gitlab.project.quick_actions) == (True, [])
    verified = world.remit("verify", f"{base}..{on_gitlab.tip('trunk')}", "--json")
    assert (verified.code, len(verified.json["receipts"])) == (0, 2)


def test_invalid_yaml_goes_to_the_builder_and_nothing_is_merged_before_a_pipeline_passes(world, on_gitlab):
    configure(world, merge=True)
    world.commit({".gitlab-ci.yml": "unit:\n  script: make\n"})
    world.git("push", "--quiet", on_gitlab.url_for("owner"), "trunk")
    world.script(builder=[builds(), builds({"cart.py": FIXED + "# Mended.\n"})])
    first = head(world.run(*LIGHT))
    until(world, waits("CI that has not run: .gitlab-ci.yml"))
    on_gitlab.pipeline(first, yaml_errors="unknown keys: scrip")
    second = head(until(world, lambda done: head(done) != first))
    assert "unknown keys: scrip" in world.briefs("builder")[1]
    on_gitlab.ci(second, "unit", "manual")
    until(world, waits("unit (it waits for a person to start it)"))
    on_gitlab.ci(second, "unit", "success")
    assert until(world, lambda done: done.code == 0).item["commit"] == on_gitlab.tip("trunk")


def run_job(world, site, name, number):
    """As a runner has it: a fresh clone at a detached head, with a read-only password in the remote's URL."""
    clone, request = world.folder / f"job-{len(list(world.folder.glob('job-*')))}", site.request(number)
    world.git("clone", "--quiet", site.url_for("reader"), str(clone))
    world.git("switch", "--quiet", "--detach", request.sha, cwd=clone)
    world.save_config()
    (world.bin / "remit").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m remit "$@" --config "{world.config_file}"')
    (world.bin / "remit").chmod(0o755)
    env = {name: value for name, value in world.env.items() if name != "GITLAB_HOST"} | {
        "GITLAB_TOKEN": site.token_for("reader"),
        "CI_SERVER_URL": site.server.url,
        "CI_MERGE_REQUEST_IID": str(number),
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": request.versions[-1]["base_commit_sha"],
        "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
    }
    script = "\n".join(yaml.safe_load(JOBS)[name]["script"])
    return subprocess.run(["bash", "-e", "-c", script], cwd=clone, env=env).returncode


def test_the_manuals_jobs_check_and_review_a_merge_request(world, on_gitlab):
    world.git("push", "--quiet", on_gitlab.url_for("owner"), "trunk:refs/heads/theirs")
    weakened = TESTS.replace("self.assertEqual(total([1, 2]), 3)", "total([1, 2])")
    push(world, on_gitlab, "theirs", {"test_cart.py": weakened})
    number = on_gitlab.open_pull("theirs", "Clamp totals", "stranger")
    allowed = yaml.safe_load(JOBS)["remit-check"]["allow_failure"]["exit_codes"]
    assert run_job(world, on_gitlab, "remit-check", number) == allowed
    push(world, on_gitlab, "theirs", {"test_cart.py": MORE_TESTS})
    assert run_job(world, on_gitlab, "remit-check", number) == 1

    push(world, on_gitlab, "theirs", FIX)
    world.script(quality=objects(finding(severity="critical")), security=PASS)
    assert run_job(world, on_gitlab, "remit-review", number) == 1
    assert [(comment["author"], comment["line"]) for comment in on_gitlab.comments(number)] == [
        ("reader", 2),
        ("reader", None),
    ]
