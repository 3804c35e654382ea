"""Scripts in package.json: the step that a package manager ends up running, and how to reach it."""

import json
from dataclasses import replace

from remit.toolchains.runners import shell
from remit.toolchains.runners.base import Read, join
from remit.toolchains.runners.shell import Step, Words


def scripts(read: Read, folder: str = ".") -> dict[str, str]:
    try:
        declared = json.loads(read(join(folder, "package.json")) or "{}")["scripts"]
        return {name: text for name, text in declared.items() if isinstance(text, str)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {}


def _call(step: Step) -> tuple[str, Words] | None:
    """The script's name, and the arguments that are handed on to it."""
    args = tuple(word for word in step.args if word != "--silent")
    if step.program not in ("npm", "pnpm", "yarn", "bun") or not args:
        return None
    if args[0] in ("run", "run-script") and len(args) > 1:
        args = args[1:]
    # `bun test` is Bun's own runner.
    elif step.program == "bun" or (step.program == "npm" and args[0] != "test"):
        return None
    if step.program == "npm":
        return (args[0], args[2:]) if args[1:2] in ((), ("--",)) else None
    return None if "--" in args else (args[0], args[1:])


def expand(step: Step, read: Read) -> list[Step] | None:
    """The steps of the script that this step calls, with the handed-on arguments on the last."""
    call = _call(step)
    if call is None:
        return None
    name, handed_on = call
    script = scripts(read, step.folder).get(name, "")
    steps = shell.parse(script, step.folder)
    # After a closing `;`, handed-on arguments would be a command of their own.
    if not steps or script.rstrip(" ").endswith((";", "\n")):
        return None
    return [*steps[:-1], steps[-1].with_args(*steps[-1].args, *handed_on)]


def hand_on(step: Step, old: Step, new: Step) -> Step | None:
    """The step, changed so that its script's last step becomes `new`. Variables and last arguments can be added."""
    if new.args[: len(old.args)] != old.args or new.lead[-len(old.lead) :] != old.lead:
        return None
    variables = new.lead[: -len(old.lead)]
    extra = new.args[len(old.args) :]
    if not all("=" in word for word in variables):
        return None
    separator = ("--",) if extra and step.program == "npm" and "--" not in step.args else ()
    return step.with_args(*step.args, *separator, *extra).with_variables(*variables)


def inline(step: Step, inner: Step, read: Read) -> Step | None:
    """The script's only step as a command of its own, if it needs nothing from the package manager but the path."""
    call = _call(step)
    hooked = call is not None and f"pre{call[0]}" in scripts(read, step.folder)
    if hooked or step.program == "yarn" or len(step.lead) > 1 or "npm_" in shell.render([inner]):
        return None
    depth = 0 if step.folder == "." else step.folder.count("/") + 1
    folders = ["$PWD" + "/.." * up for up in range(depth + 1)]
    path = "".join(f"{folder}/node_modules/.bin:" for folder in folders)
    return replace(inner, lead=(f'PATH="{path}$PATH"', *inner.lead))
