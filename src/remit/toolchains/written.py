"""The commands that a project's maintainers wrote down: in task runners, tox, nox, package scripts and CI."""

import ast
import configparser
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from remit.toolchains import makefile
from remit.toolchains.folder import Folder, children, table, texts
from remit.toolchains.runners import npm, shell
from remit.toolchains.runners.base import join
from remit.toolchains.runners.shell import Step

CI = "ci"
TEST_TASKS = ("test", "tests", "testenv", "pytest", "spec", "check", "unit", "unittest", "test-unit", "run", CI)
"""The names under which maintainers keep their tests, the surest first."""

_CI_FILE = re.compile(r"\.(?:(?:github|gitea|forgejo)/workflows/[^/]+|gitlab-ci|travis|circleci/config)\.ya?ml")
_MOST_CI_ENTRIES = 20_000


class _Script(NamedTuple):
    text: str
    source: str
    task: str
    folder: str = "."
    env: dict[str, str] = {}


@dataclass(frozen=True)
class Written:
    step: Step
    """The command. Its folder is relative to the project's."""
    source: str
    task: str
    env: dict[str, str] = field(hash=False)

    @property
    def text(self) -> str:
        return " ".join((*self.step.lead, *self.step.args))

    @property
    def script(self) -> str:
        """The word that names what runs: the program, or the file that `sh` or `bash` is given."""
        if self.step.program in ("sh", "bash") and self.step.args:
            return self.step.args[0]
        return self.step.lead[-1]


def commands(project: Folder) -> list[Written]:
    """Returns every simple command. Those that people type come before those that only machines run."""
    scripts = (
        *_task_runners(project),
        *_python_tasks(project),
        *_tox_ini(project),
        *_tox_toml(project),
        *_nox(project),
        *_ci(project),
    )
    steps = []
    for script in scripts:
        folder = script.folder
        for line in re.sub(r"\\\n\s*", " ", script.text).splitlines():
            for step in shell.parse(re.sub(r"\s+#.*", "", line), folder) or ():
                if step.program == "cd":
                    folder = join(step.folder, shell.unquote(step.args[0]))
                elif not step.folder.startswith(".."):
                    steps.append(Written(step, script.source, script.task, script.env))
    return steps


def for_tests(project: Folder, is_runner: Callable[[Step], bool]) -> list[Written]:
    """The steps that run tests in the first task that has any."""
    running = [written for written in commands(project) if is_runner(written.step) and written.task in TEST_TASKS]
    if not running:
        return []
    source = running[0].source
    task = min((written.task for written in running if written.source == source), key=TEST_TASKS.index)
    return [written for written in running if written.task == task and (task == CI or written.source == source)]


def options_in(steps: Iterable[Written], option: re.Pattern[str]) -> dict[str, str]:
    """Maps each spelling of the option in the steps to the file that has it."""
    sources = {}
    for step in steps:
        if match := option.search(step.text):
            sources[match[0]] = step.source
    return sources


def _task_runners(project: Folder) -> Iterator[_Script]:
    for names, rules in ((makefile.MAKEFILES, makefile.make_rules), (makefile.JUSTFILES, makefile.just_rules)):
        if source := project.first(*names):
            by_target = {rule.target: rule for rule in rules(project) if rule.recipe or rule.prerequisites}
            for rule in by_target.values():
                before = [by_target[name] for name in rule.prerequisites if name in by_target]
                for step in (*before, rule):
                    yield from (_Script(line, source, rule.target) for line in step.recipe)
    yield from (_Script(text, "package.json", name) for name, text in npm.scripts(project.read).items())
    for name, script in table(project.json("composer.json"), "scripts").items():
        yield from (_Script(text.removeprefix("@"), "composer.json", name) for text in texts(script))


def _python_tasks(project: Folder) -> Iterator[_Script]:
    tool = table(project.toml("pyproject.toml"), "tool")
    pixi = {"pyproject.toml": table(tool, "pixi"), "pixi.toml": project.toml("pixi.toml")}
    hatch = {"pyproject.toml": table(tool, "hatch"), "hatch.toml": project.toml("hatch.toml")}
    tables = [
        ("Pipfile", table(project.toml("Pipfile"), "scripts")),
        ("pyproject.toml", table(tool, "pdm", "scripts")),
        ("pyproject.toml", table(tool, "poe", "tasks")),
        ("pyproject.toml", table(tool, "taskipy", "tasks")),
    ]
    for source, data in pixi.items():
        tables += [(source, table(part, "tasks")) for part in (data, *table(data, "feature").values())]
    for source, data in hatch.items():
        tables += [(source, table(env, "scripts")) for env in table(data, "envs").values()]
    for source, tasks in tables:
        for name, task in tasks.items():
            lines = texts(task) or [" ".join(texts(table(task).get("cmd") or table(task).get("shell")))]
            yield _Script(_with_defaults("\n".join(lines)), source, name, env=_literal(table(task, "env")))


def _with_defaults(command: str) -> str:
    """Fills in the placeholders of tox, Hatch and PDM as they are when no argument is given."""
    command = re.sub(r"\{(?:toxinidir|tox_root|root)\}", ".", re.sub(r"\{env_?python\}", "python", command))
    command = re.sub(r"\{env_?bin_?dir\}(?:/|\{/\})", "", command).replace("{/}", "/")
    command = re.sub(
        r"\{(?:posargs|args|env:\w+)(?::([^{}]*))?\}|\[\]", lambda placeholder: placeholder[1] or "", command
    )
    return re.sub(r"\{[^{}]*\}", "$UNKNOWN", command)


def _literal(variables: dict[str, Any]) -> dict[str, str]:
    values = {name: _with_defaults(value) for name, value in variables.items() if isinstance(value, str)}
    return {name: value for name, value in values.items() if name.isidentifier() and "$" not in value}


def _tox_ini(project: Folder) -> Iterator[_Script]:
    for source in ("tox.ini", "setup.cfg"):
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        with suppress(configparser.Error):
            parser.read_string(project.text(source))
        for name in parser.sections():
            if not name.startswith("testenv"):
                continue
            section = parser[name]
            set_env = section.get("setenv", section.get("set_env", ""))
            assignments = (line.partition("=") for line in set_env.split("\n"))
            env = _literal({variable.strip(): value.strip() for variable, _, value in assignments})
            folder = join(_with_defaults(section.get("changedir", section.get("change_dir", "."))))
            # A line such as `py312: pytest` holds only for some environments, and `!lint: pytest` for most.
            text = re.sub(r"^(?:![\w-]+|py[\w{},.]*|tests?): ", "", section.get("commands", ""), flags=re.M)
            yield _Script(_with_defaults(text), source, name.rpartition(":")[2], folder, env)


def _tox_toml(project: Folder) -> Iterator[_Script]:
    settings = {
        "tox.toml": project.toml("tox.toml"),
        "pyproject.toml": table(project.toml("pyproject.toml"), "tool", "tox"),
    }
    for source, data in settings.items():
        for name, section in {"testenv": table(data, "env_run_base"), **table(data, "env")}.items():
            lines = table(section).get("commands")
            if not isinstance(lines, list):
                continue
            env = _literal(table(section, "set_env"))
            yield from (_Script(_tox_command(line), source, name, env=env) for line in lines if isinstance(line, list))


def _tox_command(parts: list[object]) -> str:
    """Each part is a word, or a table such as the one for `posargs`, which counts as its default."""
    words: list[str] = []
    for part in parts:
        words += map(_with_defaults, texts(table(part).get("default", part)))
    return shlex.join(word for word in words if word)


def _nox(project: Folder) -> Iterator[_Script]:
    with suppress(SyntaxError, ValueError, RecursionError):
        for session in ast.parse(project.text("noxfile.py")).body:
            if not isinstance(session, ast.FunctionDef):
                continue
            for call in ast.walk(session):
                if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.attr == "run":
                    words = [str(word.value) for word in call.args if isinstance(word, ast.Constant)]
                    yield _Script(shlex.join(words), "noxfile.py", session.name)


def _ci(project: Folder) -> Iterator[_Script]:
    root = Folder(project.all_files, project.read_from_root)
    for source in sorted(filter(_CI_FILE.fullmatch, project.all_files)):
        for script in _ci_steps(root.yaml(source), source):
            inside = f"{script.folder}/".removeprefix(f"{project.path}/") if project.holds(script.folder) else ".."
            yield script._replace(folder=join(inside))


def _ci_steps(workflow: dict[str, Any], source: str) -> Iterator[_Script]:
    """A step inherits the folder and the variables of its job. Aliases can make a small file vast, hence the limit."""
    waiting: list[tuple[Any, str, dict[str, str]]] = [(workflow, ".", {})]
    for _ in range(_MOST_CI_ENTRIES):
        if not waiting:
            return
        entry, folder, env = waiting.pop()
        if isinstance(entry, dict):
            named = entry.get("working-directory") or table(entry, "defaults", "run").get("working-directory")
            if isinstance(named, str):
                folder = join(named)
            env = env | _for_any_machine(table(entry, "env") | table(entry, "variables"))
            for key in ("run", "script", "command"):
                text = re.sub(r"\$\{\{.*?\}\}", "$UNKNOWN", "\n".join(texts(entry.get(key))))
                yield _Script(text, source, CI, folder, env)
        waiting += [(child, folder, env) for child in reversed(children(entry))]


def _for_any_machine(variables: dict[str, Any]) -> dict[str, str]:
    """Keeps the CI variables that hold on any machine. The rest name CI's own services and secrets."""
    return {
        name: value for name, value in _literal(variables).items() if name in ("DJANGO_SETTINGS_MODULE", "PYTHONPATH")
    }
