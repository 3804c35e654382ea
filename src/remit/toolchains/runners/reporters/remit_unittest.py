"""Runs a script as Python would, but makes unittest name every test and go on after a failure.

The project's own Python runs this, and may be old. The report gets a line for each module that holds a test.
"""

import os
import runpy
import sys
import unittest
from pathlib import Path

REPORT = Path(os.environ.pop("REMIT_REPORT"))
plain_run = unittest.TextTestRunner.run


def modules_of(test: object) -> "set[str]":
    if isinstance(test, unittest.TestSuite):
        return {module for inner in test for module in modules_of(inner)}
    return {type(test).__module__}


def verbose_run(runner: unittest.TextTestRunner, test: unittest.TestSuite) -> object:
    with REPORT.open("a", encoding="utf-8") as report:
        report.write("started\n")
        for module in modules_of(test):
            file = getattr(sys.modules.get(module), "__file__", None)
            if file:
                report.write(f"{module}\t{Path.cwd() / file}\n")
    runner.verbosity = 2
    runner.failfast = False
    # A test may make a runner of its own, and look at what it prints.
    unittest.TextTestRunner.run = plain_run  # type: ignore[method-assign]
    try:
        return plain_run(runner, test)
    finally:
        unittest.TextTestRunner.run = verbose_run  # type: ignore[method-assign, assignment]


if __name__ == "__main__":
    unittest.TextTestRunner.run = verbose_run  # type: ignore[method-assign, assignment]
    del sys.argv[0]
    if Path(sys.path[0]).resolve() == Path(__file__).resolve().parent:
        sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
    runpy.run_path(str(Path.cwd() / sys.argv[0]), run_name="__main__")
