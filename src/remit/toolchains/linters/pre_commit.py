"""The linters that `.pre-commit-config.yaml` runs."""

import re
from dataclasses import replace
from typing import Any

import yaml

from remit.toolchains.linters.commands import Call, recognise
from remit.toolchains.linters.project import Project, covering
from remit.toolchains.linters.table import GO, LINTERS, RUST

FILE = ".pre-commit-config.yaml"

# What the published hooks pass themselves: always, or unless the project gives `args`.
_ALWAYS = {
    "ruff": ("--force-exclude",),
    "isort": ("--filter-files",),
    "prettier": ("--ignore-unknown",),
    "rubocop": ("--force-exclusion",),
}
_BY_DEFAULT = {"mypy": ("--ignore-missing-imports", "--scripts-are-modules"), "clippy": ("--", "-D", "warnings")}


def calls(project: Project) -> list[Call]:
    if FILE not in project.files:
        return []
    try:
        config = yaml.safe_load(project.read(FILE) or "")
        hooks = [hook for repo in config["repos"] for hook in repo.get("hooks", [])]
        candidates = [_call(hook, config, project) for hook in hooks]
        return [call for call in candidates if call]
    # pre-commit cannot run from such a file either.
    except (yaml.YAMLError, re.error, TypeError, AttributeError, LookupError, ValueError, RecursionError):
        return []


def _call(hook: dict[str, Any], config: dict[str, Any], project: Project) -> Call | None:
    if hook.get("stages", config.get("default_stages")) == ["manual"]:
        return None
    call = recognise(hook["entry"]) if "entry" in hook else _published(hook["id"])
    if call is None:
        return None
    by_default = () if "entry" in hook else _BY_DEFAULT.get(hook["id"], ())
    call = replace(call, args=(*call.args, *map(str, hook.get("args", by_default))))
    # The tools of Go and Rust take packages, whatever files changed.
    if hook.get("pass_filenames") is False or call.linter.suffixes in (GO, RUST):
        return call
    everything = project.files_for(call.linter)
    chosen = [file for file in everything if _selects(config, file) and _selects(hook, file)]
    if not chosen:
        return None
    if chosen == everything and call.linter.target != "code":
        return call
    return replace(call, args=(*call.args, *covering(chosen, everything)))


def _published(hook_id: str) -> Call | None:
    return next((Call(linter, _ALWAYS.get(linter.program, ())) for linter in LINTERS if hook_id in linter.hooks), None)


def _selects(table: dict[str, Any], file: str) -> bool:
    return bool(re.search(table.get("files", ""), file)) and not re.search(table.get("exclude", "^$"), file)
