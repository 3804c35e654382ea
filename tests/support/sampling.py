"""With no path given, the costly tests are sampled so that CI stays short. `scripts/test tests` runs them all."""

import re
from collections import Counter

import pytest

ONE_IN = {
    "tests/runs/": 4,
    "tests/real/test_cachetools.py": 2,
    "tests/real/test_install.py": 2,
    "tests/checks/test_behaviour.py": 2,
    "tests/checks/test_silent_tests.py": 3,
    "tests/toolchains/test_environments.py": 2,
    "tests/workspace/test_projects.py": 2,
}
"""Of the cases in each file."""
LEFT_OUT = re.compile(r"tests/runs/.*\[(?:on_)?gitlab\]|tests/real/test_toolchains.py.*\[maven\]")
"""Whole runs for which another forge or build tool already stands."""


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs only if a path or -k is given")


def pytest_collection_modifyitems(config, items):
    if config.args_source == pytest.Config.ArgsSource.ARGS or config.option.keyword:
        return
    seen, kept, left_out = Counter(), [], []
    for item in items:
        if LEFT_OUT.match(item.nodeid):
            left_out.append(item)
            continue
        one_in = next((count for start, count in ONE_IN.items() if item.nodeid.startswith(start)), 1)
        is_kept = seen[item.path] % one_in == 0 and not item.get_closest_marker("slow")
        (kept if is_kept else left_out).append(item)
        seen[item.path] += 1
    config.hook.pytest_deselected(items=left_out)
    items[:] = kept


def pytest_terminal_summary(terminalreporter, config):
    if config.args_source != pytest.Config.ArgsSource.ARGS and not config.option.keyword:
        terminalreporter.write_line("The costly tests were sampled. To run them all: scripts/test tests")
