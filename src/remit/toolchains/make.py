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
    found = []
    for program, names, rules in (
        ("make", makefile.MAKEFILES, makefile.make_rules),
        ("just", makefile.JUSTFILES, makefile.just_rules),
    ):
        targets = {rule.target for rule in rules(project) if not rule.target.startswith(".")}
        found += [
            Command(f"{program} {name}", project.first(*names) or "") for name in _TEST_TARGETS if name in targets
        ]
    if (
        not found
        and "configure.ac" in project.files
        and "TESTS" in "".join(map(project.text, project.named("Makefile.am")))
    ):
        generate = "" if "configure" in project.files else "autoreconf --install && "
        found.append(Command(f"{generate}./configure && make check", "Makefile.am"))
    return found[:1] or _script_that_ci_runs(project)


def _script_that_ci_runs(project: Folder) -> list[Command]:
    for step in written.commands(project):
        script = shell.unquote(
            step.step.args[0] if step.step.program in ("sh", "bash") and step.step.args else step.step.lead[-1]
        )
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
        own = [
            file for rule in rules if fnmatch.fnmatchcase(file, rule.target.replace("%", "*")) and "." in rule.target
        ]
        writers = (rule.target for rule in rules if any(_writes(line, file) for line in rule.recipe))
        targets += [*own, *(target for target in writers if target not in _TEST_TARGETS)][:1]
    return shlex.join(["make", *dict.fromkeys(targets)]) if targets else None


def _writes(line: str, file: str) -> bool:
    return any(f"{marker}{file}" in line for marker in (">", "> ", "-o ", "--output ", "--output="))
