"""Which pull requests start a workflow, by GitHub's workflow syntax."""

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
        ("{push: {paths-ignore: ['docs/**']}}", False),
        ("{push: {paths: ['docs/**']}}", True),
    ],
)
def test_a_workflow_is_due_if_its_filters_fit(on, is_due):
    workflow = read(f"on: {on}\njobs: {{}}\n")
    assert (workflow.is_due, workflow.is_invalid) == (is_due, False)


@pytest.mark.parametrize("text", ["# on: push\n", "on: workflow_dispatch\n", "on: {push: {tags: ['v*']}}\n"])
def test_one_that_no_pull_request_starts_is_not_expected(text):
    assert read(text) is None


@pytest.mark.parametrize("text", ["on: [push\n", "jobs: {}\n", "on: push\njobs: none\n", "words"])
def test_one_that_cannot_be_understood_is_due(text):
    assert (read(text).is_due, read(text).is_invalid) == (True, True)


def test_it_may_be_saved_on_windows():
    assert read("\ufeffon:\r\n  push:\r\njobs: {}\r\n") == read("on: push\njobs: {}\n")
