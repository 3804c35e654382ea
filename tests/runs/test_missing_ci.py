"""No merge until the CI that should run has passed. The agents, and the runner of Gitea Actions, are scripted."""

import pytest
from support.pulls import configure, head, look, push, until, waits, with_files
from support.world import builds

pytestmark = pytest.mark.usefixtures("short_story")

LIGHT = ("--pr", "--tier", "light")
WORKFLOW = {".github/workflows/ci.yml": "on: [pull_request]\njobs: {}\n"}


def workflow(on, runner, job="build"):
    return f"on: {on}\njobs:\n  {job}:\n    runs-on: {runner}\n    steps:\n      - run: make\n"


def has_landed(world):
    return until(world, lambda done: done.code == 0).item["state"] == "landed"


@pytest.mark.parametrize("on", ["[push]", "{pull_request: {types: [opened, synchronize]}}"])
def test_neither_another_services_status_nor_a_skipped_job_stands_in_for_a_workflow(world, on_github, on):
    configure(world, merge=True)
    with_files(world, on_github, {".github/workflows/ci.yml": f"on: {on}\njobs: {{}}\n"})
    commit = head(world.run(*LIGHT))
    on_github.repo.statuses[commit].append({"context": "cla", "state": "success"})
    on_github.ci(commit, "unit", "skipped")
    assert "CI that has not run" in look(world).item["why"]


def test_a_licence_bots_status_does_not_stand_in_for_another_services_ci(world, on_gitea):
    configure(world, merge=True)
    with_files(world, on_gitea, {".woodpecker.yml": "steps: {}\n"})
    on_gitea.ci(world.tip(), "ci/woodpecker/push/tests", "success")
    started = world.run(*LIGHT)
    assert "a merge will wait for .woodpecker.yml" in started.err
    commit = head(started)
    on_gitea.ci(commit, "license/cla", "success")
    assert "CI that has not run" in look(world).item["why"]
    on_gitea.ci(commit, "ci/woodpecker/pr/tests", "success")
    assert has_landed(world)


def test_one_workflow_does_not_stand_in_for_another_with_a_job_of_the_same_name(world, on_github):
    configure(world, merge=True)
    paths = [f".github/workflows/{name}.yml" for name in ("lint", "tests", "old", "quiet")]
    with_files(world, on_github, dict.fromkeys(paths, "on: pull_request\njobs: {}\n"))
    on_github.turn_off(paths[2])
    on_github.turn_off(paths[3], "disabled_inactivity")
    commit = head(world.run(*LIGHT))
    on_github.ci(commit, "build", "success", path=f"{paths[0]}@trunk")
    assert f"has not run: {paths[3]}, {paths[1]}. " in look(world).item["why"]
    on_github.ci(commit, "build", "success", suite=2, workflow=2, path=paths[1])
    assert f"has not run: {paths[3]}. " in look(world).item["why"]
    configure(world, merge=True, optional_ci=paths[3])
    world.remit("stop", "1.1")
    world.remit("retry", "1.1")
    assert has_landed(world)


def test_a_workflow_that_gitea_ignores_keeps_the_merge_waiting_until_it_is_turned_off(world, on_gitea):
    configure(world, merge=True)
    steps = "    runs-on: any\n    steps:\n      - run: make\n"
    matrix = "    name: on ${{ matrix.os }}\n    strategy: {matrix: {os: [linux]}}\n"
    workflows = {
        ".gitea/workflows/lint.yml": f"on: pull_request\njobs:\n  lint:\n{steps}",
        ".gitea/workflows/build.yml": f"name: Build\non: pull_request\njobs:\n  build:\n{matrix}{steps}",
        ".gitea/workflows/py/tests.yml": f"on: pull_request\njobs:\n\tunit:\n{steps}",
        ".github/workflows/unused.yml": workflow("pull_request", "any"),
        ".forgejo/workflows/unused.yml": workflow("pull_request", "any"),
    }
    with_files(world, on_gitea, workflows)
    world.run(*LIGHT)
    for _ in range(2):
        on_gitea.end_a_job("any", "RESULT_SUCCESS")
    until(world, waits("has not run: .gitea/workflows/py/tests.yml (its file is invalid). "))
    on_gitea.call("PUT", "/actions/workflows/py%2Ftests.yml/disable")
    assert has_landed(world)


def test_workflows_are_not_waited_for_where_actions_is_turned_off(world, on_gitea):
    configure(world, merge=True)
    on_gitea.call("PATCH", "", has_actions=False)
    with_files(world, on_gitea, WORKFLOW)
    world.run(*LIGHT)
    assert has_landed(world)


def test_nothing_is_merged_until_the_ci_that_should_run_has_passed(world, on_github):
    configure(world, merge=True)
    with_files(world, on_github, WORKFLOW)
    commit = head(world.run(*LIGHT))
    on_github.repo.statuses[commit].append({"context": "cla", "state": "success"})
    assert "CI that has not run: .github/workflows/ci.yml" in look(world).item["why"]
    on_github.workflow_run(commit, status="completed", conclusion="action_required")
    assert "waits for a maintainer to approve it" in look(world).item["why"]
    on_github.ci(commit, "unit", "cancelled", suite=2)
    assert "CI was cancelled (unit)" in look(world).item["why"]
    assert (on_github.pulls()[0]["state"], len(world.seats("builder"))) == ("open", 1)

    on_github.ci(commit, "unit", "success", suite=3)
    assert has_landed(world)


@pytest.mark.parametrize("its_name", ["", "    name: ${{ matrix.python }}\n"])
def test_two_workflows_that_share_a_status_on_gitea_do_not_stand_in_for_each_other(world, on_gitea, its_name):
    configure(world, merge=True)
    files = {f".gitea/workflows/{name}.yml": workflow("pull_request", name) for name in "ab"}
    with_files(world, on_gitea, files | {".gitea/workflows/a.yml": workflow("pull_request", "a") + its_name})
    world.run(*LIGHT)
    on_gitea.end_a_job("a", "RESULT_SUCCESS" if its_name else "RESULT_FAILURE")
    on_gitea.end_a_job("b", "RESULT_SUCCESS")
    until(world, waits("a.yml (its jobs cannot be told from those of .gitea/workflows/b.yml; give each"))


@pytest.mark.parametrize("first_run", ["failure", "success"])
def test_a_workflow_that_a_later_push_does_not_start_keeps_its_result(world, on_github, first_run):
    configure(world, merge=True)
    tests = ".github/workflows/tests.yml"
    with_files(world, on_github, WORKFLOW | {tests: workflow("{push: {paths: ['**.py']}}", "any")})
    first = head(world.run(*LIGHT))
    on_github.ci(first, "unit", first_run, suite=2, workflow=2, path=tests)
    second = push(world, on_github, on_github.pulls()[0]["branch"], {"README.md": "Words.\n"})
    until(world, lambda done: head(done) == second)
    on_github.ci(second, "lint", "success")
    if first_run == "success":
        assert has_landed(world)
    else:
        until(world, waits(f"{tests} (it did not pass on an earlier push)"))


def test_a_change_that_removes_a_workflow_does_not_thereby_pass_it(world, on_github):
    configure(world, merge=True)
    tests = ".github/workflows/tests.yml"
    with_files(world, on_github, WORKFLOW | {tests: workflow("pull_request", "any")})
    world.script(builder=builds(sh=f"rm {tests}"))
    on_github.ci(head(world.run(*LIGHT)), "lint", "success")
    until(world, waits(f"{tests} (this change removes it)"))


def test_the_targets_newest_ci_counts_and_the_branch_is_brought_up_to_it(world, on_gitea):
    configure(world, merge=True)
    with_files(world, on_gitea, {".travis.yml": "language: python\n"})
    first = head(world.run(*LIGHT))
    until(world, waits("has not run: .travis.yml"))
    with_files(world, on_gitea, {".travis.yml": None, ".gitea/workflows/ci.yml": workflow("pull_request", "any")})
    until(world, lambda done: head(done) != first)
    until(world, waits("waits for CI"))
    on_gitea.end_a_job("any", "RESULT_SUCCESS")
    assert has_landed(world)
