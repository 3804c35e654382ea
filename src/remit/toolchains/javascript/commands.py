"""Testing, building and installing a JavaScript project."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from remit.rules import paths
from remit.toolchains import runners
from remit.toolchains.base import Command, Owner
from remit.toolchains.folder import Folder
from remit.toolchains.javascript import packages
from remit.toolchains.runners import npm, shell
from remit.toolchains.runners.shell import Step

_TEST_SCRIPTS = ("test", "test:unit", "tests", "unit", "test:ci")
_BUILD_SCRIPTS = ("build", "compile", "prepare", "prepack")
_FANS_OUT = re.compile(
    r"(?:npm|pnpm|yarn|turbo|lerna|nx)\b[^&;|]*(?: --workspaces| -ws| -r| --recursive| workspaces)\b[^&;|]*"
    r"|(?:turbo|lerna) (?:run )?test\b[^&;|]*"
)
_OUTPUT_FOLDERS = ("dist", "lib", "build", "out", "distribution", "cjs", "esm")
_DEEPEST_SCRIPT = 4
_MOST_TESTS_READ = 30


def tests(project: Folder, owner: Owner) -> list[Command]:
    manager = packages.manager(project, owner)
    name = _test_script(project)
    if name is None:
        return _of_each_member(project, manager, None)
    as_typed = Command(_run(manager, name), "package.json")
    script = npm.scripts(project.read)[name]
    if _FANS_OUT.fullmatch(script):
        called = re.search(r"\brun ([\w:.-]+)", script)
        return _of_each_member(project, manager, called[1] if called else None) or [as_typed]
    steps = _flattened(project, name)
    hidden = [step for step in steps[:-1] if runners.is_runner(step)] if steps else []
    is_handed_on = bool(re.search(r"\b(?:run-[sp]|npm-run-all)\b", script))
    # Options for a runner can be handed on only to the last step of a script.
    if steps and (hidden or is_handed_on) and not (owner.place(project) / ".pnp.cjs").exists():
        inline = " && ".join(" ".join(step.lead + step.args) for step in steps)
        return [Command(f'export PATH="$PWD/node_modules/.bin:$PATH" && {inline}', "package.json"), as_typed]
    return [as_typed]


def _test_script(package: Folder) -> str | None:
    scripts = npm.scripts(package.read)
    usable = (name for name in _TEST_SCRIPTS if scripts.get(name, "").strip())
    return next((name for name in usable if "no test specified" not in scripts[name]), None)


def _run(manager: str, script: str) -> str:
    return f"{manager} test" if script == "test" and manager != "bun" else f"{manager} run {shlex.quote(script)}"


def _of_each_member(project: Folder, manager: str, script: str | None) -> list[Command]:
    """Returns one command that tests all packages, since a change to one can break the tests of another."""
    steps = []
    here = project.path
    for member in packages.members(project):
        name = script if script in npm.scripts(member.read) else _test_script(member)
        if name:
            steps += [f"cd {shlex.quote(posixpath.relpath(member.path, here))}", _run(manager, name)]
            here = member.path
    return [Command(" && ".join(steps), "the package.json of each package")] if steps else []


def _flattened(package: Folder, name: str, depth: int = 0) -> list[Step] | None:
    """The steps that a script and its hooks come down to. None if that takes more than following `&&`."""
    scripts = npm.scripts(package.read)
    flattened: list[Step] = []
    for part in (f"pre{name}", name, f"post{name}"):
        if part not in scripts:
            continue
        steps = shell.parse(scripts[part])
        if not steps or depth > _DEEPEST_SCRIPT or "npm_" in scripts[part]:
            return None
        for step in steps:
            if step.then not in ("&&", "") or step.program == "cd":
                return None
            called = _scripts_called(step, scripts)
            if not called:
                flattened.append(step)
            for script in called:
                inner = _flattened(package, script, depth + 1)
                if inner is None:
                    return None
                flattened += inner
    return flattened


def _scripts_called(step: Step, scripts: dict[str, str]) -> list[str]:
    words = [shell.unquote(word) for word in step.args if not word.startswith("-")]
    if len(step.lead) > 1 or "--" in step.args:
        return []
    if step.program in ("run-s", "run-p", "npm-run-all"):
        return [name for pattern in words for name in fnmatch.filter(scripts, pattern)]
    is_a_call = step.program in ("npm", "pnpm", "yarn") and words[:-1] in ([], ["run"], ["run-script"])
    return words[-1:] if is_a_call and words and words[-1] in scripts else []


def build(project: Folder, owner: Owner) -> str | None:
    manager = packages.manager(project, owner)
    members = packages.members(project)
    imported = {name for package in (project, *members) for name in packages.depends_on(package)}
    needed = [package for package in (*members, project) if _tests_load_its_output(package, project, owner, imported)]
    scripts = [(package, _build_script(package)) for package in needed]
    if any(script is None for _, script in scripts):
        scripts = [(project, _build_script(project))]
    if (project, _build_script(project)) not in scripts and packages.is_installed(project, owner):
        scripts += [(project, name) for name in _scripts_that_write_among_the_source(project, owner)]
    commands = (
        f"(cd {shlex.quote(posixpath.relpath(package.path, project.path))} && {_run(manager, script)})"
        for package, script in scripts
        if script
    )
    return " && ".join(commands) or None


def _scripts_that_write_among_the_source(project: Folder, owner: Owner) -> list[str]:
    """Returns the build scripts that write untracked files beside the source, such as a bundled front end."""
    files = [
        str(path)
        for path in owner.untracked_in(project)
        if len(path.parts) > 1 and (owner.place(project) / path).is_file()
    ]
    writing = []
    for name, text in npm.scripts(project.read).items():
        builds = re.match("build|bundle|compile|generate", name)
        watches = re.search(r"watch|\s-w\b", f"{name} {text}")
        words = set(map(paths.tidy, re.split(r"""[\s=>"']+""", text)))
        if builds and not watches and not words.isdisjoint(files):
            writing.append(name)
    return writing


def _build_script(package: Folder) -> str | None:
    return next((name for name in _BUILD_SCRIPTS if name in npm.scripts(package.read)), None)


def _holds_any(folder: Path, files: list[str]) -> bool:
    return any(Path(file).is_relative_to(folder) for file in files)


def _tests_load_its_output(package: Folder, project: Folder, owner: Owner, imported: set[str]) -> bool:
    entries = [entry for entry in packages.entry_points(package) if entry not in package.files]
    untracked = [path for path in owner.untracked_in(package) if path.name != "node_modules"]
    built = [path for path in untracked if _holds_any(path, entries)]
    built += [path for path in untracked if str(path) in _OUTPUT_FOLDERS]
    if not built or _builds_first(project):
        return False
    name = str(package.json("package.json").get("name", ""))
    if entries and name in imported:
        return True
    outputs = "|".join(re.escape(str(path).removesuffix(".js")) for path in built)
    whole_package = rf"""|["'](?:{re.escape(name)}|\.\.?/?|\.\./\.\./?)["']""" if entries else ""
    mention = re.compile(rf"""[/"' ](?:{outputs})(?:[/"' .]|$){whole_package}""")
    return any(map(mention.search, _texts_of_the_tests(package, project)))


def _builds_first(project: Folder) -> bool:
    name = _test_script(project)
    scripts = npm.scripts(project.read)
    text = f"{scripts.get(f'pre{name}', '')} && {scripts.get(name or '', '')}"
    return bool(re.search(r"\b(?:npm|pnpm|yarn)(?: run)? (?:build|compile)(?: |$)", text))


def _texts_of_the_tests(package: Folder, project: Folder) -> Iterator[str]:
    yield from (text for name, text in npm.scripts(package.read).items() if name.startswith("test"))
    for folder in (package, project):
        files = [file for file in sorted(folder.files) if paths.is_test(file) and re.search(r"\.[cm]?[jt]sx?$", file)]
        yield from map(folder.text, files[:_MOST_TESTS_READ])


def install(project: Folder, owner: Owner, changed: Sequence[str]) -> str | None:
    """Returns the install command. A change that outdates its lock file must fail here, as it would in CI."""
    manager = packages.manager(project, owner)
    if manager == "npm":
        has_a_lock = project.first("package-lock.json", "npm-shrinkwrap.json")
        return f"npm {'ci' if has_a_lock else 'install --no-package-lock'} --ignore-scripts --no-audit --no-fund"
    has_a_lock = project.first("pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb")
    if _is_yarn_2(project, manager):
        return f"yarn install --mode=skip-build {'--immutable' if has_a_lock else '--no-immutable'}"
    return f"{manager} install --ignore-scripts" + (" --frozen-lockfile" if has_a_lock else "")


def after_install(project: Folder, owner: Owner) -> str:
    manager = packages.manager(project, owner)
    if manager == "pnpm":
        return "pnpm rebuild --pending --recursive"
    if _is_yarn_2(project, manager):
        return "yarn rebuild"
    return "npm rebuild && npm run --if-present prepare" if owner.has("npm") else f"{manager} install"


def _is_yarn_2(project: Folder, manager: str) -> bool:
    return manager == "yarn" and (".yarnrc.yml" in project.files or "__metadata:" in project.text("yarn.lock"))
