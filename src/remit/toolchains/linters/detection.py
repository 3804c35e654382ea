"""Finds the linters that a project runs or configures, and words each as a command that only judges."""

import fnmatch
import re
import shlex
from collections.abc import Callable, Collection, Sequence

from remit.toolchains.linters import pre_commit
from remit.toolchains.linters.commands import Call, recognise
from remit.toolchains.linters.project import Project
from remit.toolchains.linters.table import JAVASCRIPT, LINTERS, PHP, RUBY, Linter

# With one of these, a linter does not end, gives no verdict, or judges only what git has staged.
_NO_VERDICT = {
    *("--version", "-V", "-version", "--help", "-h", "--init", "--watch", "--exit-zero", "--add-noqa", "--add-ignore"),
    *("--print-config", "--show-files", "--show-settings", "--showConfig", "--clean", "--createstub", "--stdin", "-"),
    *("--auto-gen-config", "--regenerate-todo", "--generate-baseline", "--generate-rcfile", "--suppress-all"),
    *("--suppress-rule", "--prune-suppressions", "--staged", "--changed"),
}
_REWRITES = {"--fix", "--write", "-w", "-a", "-A", "--autocorrect", "--autocorrect-all", "--apply"}
_PATH_THAT_IS_NO_TARGET = re.compile(r"-c|--[\w-]*(?:config|exclude|ignore|skip|rcfile|rulesdir|src)[\w-]*")
_SHELL_SYNTAX = re.compile(r"[$`]|\{\{|\{\[|\{\w*\}|\{env:|^\d?[<>|&;]")


def detect(
    files: Collection[str],
    read: Callable[[str], str | None],
    written: Sequence[tuple[str, str]],
    installed: Callable[[str], bool],
) -> list[tuple[str, str]]:
    """Commands for one project folder, each with the file that it came from.

    `written` holds the maintainers' simple commands with their sources, the most trusted source first.
    """
    project = Project(files, read)
    calls = []
    for command, source in written:
        if call := recognise(_unwrapped(command)):
            calls.append((call, source))
    calls += [(call, pre_commit.FILE) for call in pre_commit.calls(project)]
    calls = [(call, source) for call, source in calls if _gives_a_verdict(call)]
    sources: dict[str, str] = {}
    for linter in LINTERS:
        if not project.files_for(linter):
            continue
        chosen = _chosen(linter, calls, project)
        if chosen and installed(_executable(linter, project)):
            for call, source in chosen:
                sources.setdefault(_command(call, project), source)
    return list(sources.items())


def _unwrapped(command: str) -> str:
    """Strips tox's placeholders, a Makefile's `@`, redirections, and the test that gofmt's output is empty."""
    if gofmt := re.search(r"[$<]\((?:shell )?(gofmt [^()|]*)[)|]", command):
        return gofmt[1]
    command = re.sub(r"\{posargs:?([^{}]*)\}", r"\1", command)
    command = re.sub(r"\{(?:toxinidir|tox_root)\}", ".", command)
    return re.sub(r'^@|"?\$@"?|\s2>&1', "", command.strip())


def _gives_a_verdict(call: Call) -> bool:
    options = {arg.partition("=")[0] for arg in call.args}
    watches = "-w" in options and "-w" not in call.linter.dropped
    return not (options & _NO_VERDICT or watches or any(map(_SHELL_SYNTAX.search, (*call.args, *call.variables))))


def _chosen(linter: Linter, calls: list[tuple[Call, str]], project: Project) -> list[tuple[Call, str]]:
    """Returns the linter's calls from the first source that runs it, or else a plain call if it has settings."""
    own = [(call, source) for call, source in calls if call.linter is linter]
    own = [(call, source) for call, source in own if not _REWRITES & set(call.args)] or own
    if own:
        return [(call, source) for call, source in own if source == own[0][1]]
    # `biome check` includes `biome lint`.
    if linter.name == "biome lint" and any(call.linter.name == "biome check" for call, _ in calls):
        return []
    settings = project.settings_file(linter)
    return [(Call(linter), settings)] if settings else []


def _executable(linter: Linter, project: Project) -> str:
    if linter.suffixes == PHP and project.depends_on(linter.package, "composer.json"):
        return f"vendor/bin/{linter.program}"
    return linter.executable


def _launcher(linter: Linter, project: Project) -> list[str]:
    if JAVASCRIPT[0] in linter.suffixes or (linter.package and project.depends_on(linter.package, "package.json")):
        return ["npx", "--no-install", *linter.name.split()]
    if linter.suffixes == RUBY and project.depends_on(linter.package, "Gemfile", "*.gemspec"):
        return ["bundle", "exec", linter.name]
    if linter.suffixes == PHP:
        return [_executable(linter, project), linter.subcommand]
    return linter.name.split()


def _command(call: Call, project: Project) -> str:
    linter = call.linter
    args = _without(call.args, (*linter.dropped, *(option for option in linter.options if option.startswith("-"))))
    options = linter.options
    to_build = _projects_to_build(args, project) if linter.name == "tsc" else None
    if to_build is not None:
        # Projects that refer to each other are checked against what the others emit.
        args = to_build
        options = ("--build", "--pretty", "false")
    if not _has_target(linter, args, project):
        args += _default_target(linter, project)
    assignments = (variable.partition("=") for variable in call.variables)
    variables = [f"{name}={shlex.quote(value)}" for name, _, value in assignments]
    words = [*variables, *_launcher(linter, project), *options, *(_quoted(arg, linter) for arg in args)]
    command = " ".join(words)
    # gofmt exits 0 even when it lists files.
    return f'files=$({command}) && ! echo "$files" | grep .' if linter.name == "gofmt" else command


def _without(args: Sequence[str], options: Collection[str]) -> list[str]:
    kept = []
    rest = list(args)
    while rest:
        arg = rest.pop(0)
        name, equals, _ = arg.partition("=")
        if name not in options and f"{name}=" not in options:
            kept.append(arg)
        elif not equals and (f"{name}=" in options or rest[:1] in (["true"], ["false"])):
            del rest[:1]
    return kept[:-1] if kept[-1:] == ["--"] else kept


def _projects_to_build(args: list[str], project: Project) -> list[str] | None:
    """The arguments for `tsc --build`. None if this is a single project."""
    if args[:1] in (["-b"], ["--build"]):
        return args[1:]
    return [] if not args and project.holds("tsconfig.json", r'"references"\s*:\s*\[\s*\{') else None


def _has_target(linter: Linter, args: list[str], project: Project) -> bool:
    files = project.files_for(linter)
    for before, arg in zip(["", *args], args, strict=False):
        if arg.startswith("-") or _PATH_THAT_IS_NO_TARGET.fullmatch(before):
            continue
        if not before.startswith("-") or "=" in before or before in ("-p", "-m", "--package", "--module"):
            return True
        # After an option, only the files tell a target from that option's value.
        path = arg.removeprefix("./").removesuffix("...").rstrip("/")
        if path in ("", ".") or "*" in path or path in files or fnmatch.filter(files, f"{path}/*"):
            return True
    return False


def _default_target(linter: Linter, project: Project) -> list[str]:
    settings = project.settings_file(linter)
    if linter.names_target and settings and project.holds(settings, linter.names_target):
        return []
    if linter.target == "code":
        return project.python_code()
    return {"none": [], "folder": ["."], "packages": ["./..."]}[linter.target]


def _quoted(arg: str, linter: Linter) -> str:
    """ESLint and Prettier expand globs themselves. The others leave that to the shell."""
    is_glob = re.fullmatch(r"[\w.*][\w./*-]*", arg) and linter.name not in ("eslint", "prettier")
    return arg if is_glob else shlex.quote(arg)
