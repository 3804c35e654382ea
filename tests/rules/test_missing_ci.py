"""No workflow or service stands in for one that has not run."""

import pytest

from remit.rules import missing_ci
from remit.rules.pull_values import CiJob, ExpectedCi, Workflow
from remit.rules.settings import Forge


def status(name, **more):
    return CiJob(name=name, state="success", **more)


def job_of(path, **more):
    return status("build", is_a_workflow=True, workflow=path, **more)


def absent(head, base=(), due=(), other=(), files=(), for_bots=(), **settings):
    """What the merge is said to wait for."""
    workflows = [Workflow(path=path, is_due=path in due, may_skip_its_jobs=path in for_bots) for path in (*due, *other)]
    expected = ExpectedCi(workflows=workflows, outside_files=files, on_the_base=base)
    why = missing_ci.why_to_wait(head, expected, Forge(**settings))
    return why and why.removeprefix("waits for CI that has not run").removeprefix(": ").partition(". Start it")[0]


PREVIEW = status("deploy/preview")
TESTS, LINT, LABELLER = job_of("tests.yml"), job_of("lint.yml"), job_of("label.yml")
SKIPPED = job_of("tests.yml", was_skipped=True)


def test_each_workflow_that_is_due_must_have_run():
    assert absent([LINT, PREVIEW], due=["tests.yml", "lint.yml"]) == "tests.yml"
    assert absent([LINT, TESTS], due=["tests.yml", "lint.yml"], other=["docs.yml"]) is None
    assert absent([LINT], due=["tests.yml", "lint.yml"], optional_ci="tests.yml") is None


def test_a_workflow_may_skip_its_jobs_only_if_they_are_for_others_and_another_ran():
    assert absent([SKIPPED, LINT], due=["tests.yml", "lint.yml"], for_bots=["tests.yml"]) is None
    assert absent([SKIPPED, LINT], due=["tests.yml", "lint.yml"]) == "tests.yml (it skipped its jobs)"
    assert absent([SKIPPED, LABELLER], due=["tests.yml"], other=["label.yml"], for_bots=["tests.yml"]) == "tests.yml"


@pytest.mark.parametrize("name", ["unit (3.12)", "CI / unit (pull_request)"])
def test_a_job_that_was_skipped_for_a_draft_must_run_again(name):
    expected = ExpectedCi(workflows=[Workflow(path="tests.yml", is_due=True, jobs_that_skip_drafts=["unit"])])
    assert "not for drafts" in missing_ci.why_to_wait([TESTS, SKIPPED.but(name=name)], expected, Forge())
    assert missing_ci.why_to_wait([TESTS.but(name=name), SKIPPED.but(name="deploy")], expected, Forge()) is None


def test_a_labeller_does_not_stand_in_where_no_workflow_fits():
    assert absent([LABELLER], other=["label.yml", "tests.yml"]) == "label.yml, tests.yml"


def test_a_service_is_optional_only_if_all_its_files_are():
    files = [".woodpecker/deploy.yml", ".woodpecker/test.yml"]
    assert absent([], files=files, optional_ci=files[0]) == files[1]
    assert absent([], files=files, optional_ci=files) is None


def test_where_no_workflow_is_due_another_services_status_is_no_ci():
    assert absent([PREVIEW], base=[PREVIEW], other=["tests.yml"]) == "tests.yml"
    assert absent([PREVIEW], base=[PREVIEW], other=["tests.yml"], needs_ci=False) is None
    assert absent([status("ci/circleci: unit")], other=["tests.yml"], files=[".circleci/config.yml"]) is None


@pytest.mark.parametrize(
    ("file", "its_job"),
    [
        (".travis.yml", status("continuous-integration/travis-ci/pr")),
        (".circleci/config.yml", status("unit", app="circleci-checks")),
        ("azure-pipelines.yml", status("team.cart", app="azure-pipelines")),
        ("Jenkinsfile", status("cart/pipeline/head", url="https://ci.example.org/job/cart/1/display/redirect")),
        (".buildkite/pipelines/unit.yml", status("buildkite/cart")),
        (".drone.yml", status("unit", url="https://drone.example.org/team/cart/1")),
    ],
)
def test_a_service_that_has_its_file_must_have_run(file, its_job):
    others = [PREVIEW, LABELLER, status("cla", url="https://cla.example.org/team/drone-jenkins-travis")]
    assert absent(others, base=others, files=[file]) == file
    assert absent([*others, its_job], base=others, files=[file]) is None
    assert absent(others, base=[its_job], files=[file], optional_ci=[file]) is None


@pytest.mark.parametrize(
    ("on_the_base", "on_the_head", "name"),
    [
        (status("ci/acme/push/unit"), status("ci/acme/pr/unit"), "acme"),
        (status("Acme - Branch"), status("Acme - Pull Request"), "acme"),
        (status("deploy", app="acme"), status("unit", app="acme"), "acme"),
        (status("ci"), status("ci"), "ci"),
    ],
)
def test_each_service_that_reported_on_the_base_must_report(on_the_base, on_the_head, name):
    base = [on_the_base, PREVIEW, TESTS]
    assert absent([PREVIEW, TESTS], base, due=["tests.yml"]) == name
    assert absent([PREVIEW, TESTS, on_the_head], base, due=["tests.yml"]) is None
    assert absent([PREVIEW, TESTS], base, due=["tests.yml"], optional_ci=[name.upper()]) is None


def test_ci_that_ran_on_the_base_must_run_though_no_file_here_sets_it_up():
    pipeline = job_of(".gitlab-ci.yml")
    assert absent([], base=[pipeline]) == absent([PREVIEW], base=[pipeline]) == absent([SKIPPED]) == ""
    assert absent([pipeline], base=[pipeline]) is None
    assert absent([], base=[pipeline], optional_ci=".gitlab-ci.yml") is None


def test_a_repository_without_ci_waits_only_if_told_to():
    assert absent([]) is None
    assert absent([], needs_ci=True) == ""
