"""Which pull requests start a workflow, by GitHub's workflow syntax."""

from dataclasses import replace

import pytest

from remit.forge import workflow_files
from remit.forge.workflow_files import Proposal

PROPOSAL = Proposal(
    target="release/v10", branch="remit/1.1", files=["cart.py", "docs/a/b.md"], files_of_the_last_push=["docs/a/b.md"]
)


def read(text):
    return workflow_files.read("ci.yml", text, PROPOSAL)


@pytest.mark.parametrize(
    ("on", "is_due"),
    [
        ("pull_request", True),
        ("[push]", True),
        ("\n  pull_request:\n  schedule:\n    - cron: '0 0 * * *'", True),
        ("pull_request_target", False),
        ("{pull_request: {types: labeled}}", False),
        ("{pull_request: {types: [opened, synchronize, labeled]}}", True),
        ("{pull_request: {branches: ['*']}}", False),
        ("{pull_request: {branches: '**'}}", True),
        ("{pull_request: {branches: ['release/v[0-9]+']}}", True),
        ("{pull_request: {branches: ['release/**', '!release/v1*']}}", False),
        ("{pull_request: {branches: ['release/**', '!release/v1*', '*/v10']}}", True),
        ("{pull_request: {branches-ignore: [main]}}", True),
        ("{pull_request: {paths: ['**/*.py']}}", True),
        ("{pull_request: {paths: ['*.md']}}", False),
        ("{pull_request: {paths: ['*.pyi?']}}", True),
        ("{pull_request: {paths-ignore: ['docs/**']}}", True),
        ("{pull_request: {paths-ignore: ['docs/**', '**.py']}}", False),
        ("{push: {branches: [release/v10]}}", False),
        ("{push: {branches-ignore: [main], tags: ['v*']}}", True),
        ("{push: {paths-ignore: ['docs/**', '*.py']}}", False),
        ("{push: {paths: ['docs/**']}}", True),
    ],
)
def test_a_workflow_is_due_if_its_filters_fit(on, is_due):
    workflow = read(f"on: {on}\njobs: {{}}\n")
    assert (workflow.is_due, workflow.hindrance) == (is_due, "")


@pytest.mark.parametrize("text", ["# on: push\n", "on: workflow_dispatch\n", "on: {push: {tags: ['v*']}}\n"])
def test_one_that_no_pull_request_starts_is_not_expected(text):
    assert read(text) is None


@pytest.mark.parametrize("text", ["on: [push\n", "jobs: {}\n", "on: push\njobs: none\n", "words"])
def test_one_that_cannot_be_understood_is_due(text):
    assert (read(text).is_due, read(text).hindrance) == (True, "its file is invalid")


def test_it_may_be_saved_on_windows():
    assert read("\ufeffon:\r\n  push:\r\njobs: {}\r\n") == read("on: push\njobs: {}\n")


@pytest.mark.parametrize(
    ("on", "ignores_it"),
    [
        ("{push: {paths: ['**.py']}}", True),
        ("{pull_request: {types: [opened]}}", True),
        ("{pull_request: {paths: ['**.py']}}", False),
        ("push", False),
    ],
)
def test_a_workflow_that_fits_the_change_need_not_run_again_for_each_push(on, ignores_it):
    workflow = read(f"on: {on}\njobs: {{}}\n")
    assert (workflow.is_due, workflow.ignores_the_last_push) == (True, ignores_it)


@pytest.mark.parametrize(
    ("condition", "may_skip"),
    [
        ("github.actor == 'dependabot[bot]'", True),
        ("github.actor != 'dependabot[bot]'", False),
        ("github.event.pull_request.draft == false", False),
        ("github.actor != 'dependabot[bot]' && !github.event.pull_request.draft", False),
        ("contains(github.event.pull_request.labels.*.name, 'safe to test')", False),
    ],
)
def test_only_jobs_for_another_author_may_be_skipped(condition, may_skip):
    workflow = read(f"on: pull_request\njobs:\n  one:\n    if: {condition}\n")
    assert workflow.may_skip_its_jobs == may_skip
    assert workflow.jobs_that_skip_drafts == (("one",) if "draft" in condition else ())


def test_a_push_to_a_fork_starts_nothing_upstream():
    from_a_fork = replace(PROPOSAL, is_from_a_fork=True)
    assert "fork" in workflow_files.read("ci.yml", "on: push\njobs: {}\n", from_a_fork).hindrance
    assert not workflow_files.read("ci.yml", "on: [push, pull_request]\njobs: {}\n", from_a_fork).hindrance
