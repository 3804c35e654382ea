"""Linters, type checkers and formatters: which ones a project uses, how to run them and how to read what they say."""

from remit.toolchains.linters.commands import concerns, folder_of, rewriting, stops_at_first_failure
from remit.toolchains.linters.detection import detect
from remit.toolchains.linters.output import Diagnostic, diagnostics, missing_program, stopped_early
from remit.toolchains.linters.table import JUDGE_ONLY_FORM

__all__ = [
    "JUDGE_ONLY_FORM",
    "Diagnostic",
    "concerns",
    "detect",
    "diagnostics",
    "folder_of",
    "missing_program",
    "rewriting",
    "stopped_early",
    "stops_at_first_failure",
]
