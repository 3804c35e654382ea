"""A project that no toolchain knows, or a file that none makes, may still have a rule in a Makefile or a justfile."""

import fnmatch
import shlex

from remit.toolchains import makefile, written
from remit.toolchains.base import Command, Owner
from remit.toolchains.folder import Folder
from remit.toolchains.runners import shell

_TEST_TARGETS = ("test", "check", "tests")
_GENERATED_CODE = (".py", ".js", ".mjs", ".ts", ".go", ".rs", ".rb", ".php", ".json", ".so")


def tests(project: Folder, owner: Owner) -> list[Command]:
    for program, names, rules in (
        ("make", makefile.MAKEFILES, makefile.make_rules),
        ("just", makefile.JUSTFILES, makefile.just_rules),
    ):
        targets = {rule.target for rule in rules(project)}
        for name in _TEST_TARGETS:
            if name in targets:
                return [Command(f"{program} {name}", project.first(*names) or "")]
    if "configure.ac" in project.files and any("TESTS" in project.text(file) for file in project.named("Makefile.am")):
        generate = "" if "configure" in project.files else "autoreconf --install && "
        return [Command(f"{generate}./configure && make check", "Makefile.am")]
    return _script_that_ci_runs(project)


def _script_that_ci_runs(project: Folder) -> list[Command]:
    for step in written.commands(project):
        script = shell.unquote(step.script)
        is_ours = script.removeprefix("./") in project.files and step.step.folder == "." and "$" not in step.text
        if is_ours and "test" in script and step.task == written.CI:
            return [Command(step.text, step.source)]
    return []


def generate(project: Folder, owner: Owner) -> str | None:
    """Makes anew the ignored code that the owner has made with make."""
    files = [str(path) for path in owner.untracked_in(project) if path.suffix in _GENERATED_CODE]
    rules = [rule for rule in makefile.make_rules(project) if rule.recipe] if files else []
    targets = []
    for file in files:
        if target := _target_for(file, rules):
            targets.append(target)
    return shlex.join(["make", *dict.fromkeys(targets)]) if targets else None


def _target_for(file: str, rules: list[makefile.Rule]) -> str | None:
    """Returns the file itself if a rule makes it, or else the first target whose recipe writes to it."""
    if any("." in rule.target and fnmatch.fnmatchcase(file, rule.target.replace("%", "*")) for rule in rules):
        return file
    for rule in rules:
        if rule.target not in _TEST_TARGETS and any(_writes(line, file) for line in rule.recipe):
            return rule.target
    return None


def _writes(line: str, file: str) -> bool:
    return any(f"{marker}{file}" in line for marker in (">", "> ", "-o ", "--output ", "--output="))
