"""The `remit` command."""

import gc
import os
import sys
from contextlib import suppress

from remit.cli import usage
from remit.errors import Interrupted, Refusal


def main() -> None:
    # Imports make a few hundred thousand objects that stay. At its usual pace the collector walks them again and again.
    gc.set_threshold(400_000)
    try:
        code = _run(sys.argv[1:])
    except Refusal as refusal:
        code = _refuse(str(refusal), 1 if isinstance(refusal, Interrupted) else 2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 1
    except OSError as error:
        code = _refuse(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except KeyboardInterrupt:
        code = 1
    # Nor need it walk them on the way out.
    gc.freeze()
    sys.exit(code)


def _run(arguments: list[str]) -> int:
    if arguments in ([], ["-h"], ["--help"]):
        print(usage.text(), flush=True)
        return 0 if arguments else 2
    for argument in arguments:
        if argument.encode(errors="replace").decode() != argument:
            raise Refusal(f"The argument {argument!r} is not UTF-8.", "Set your terminal to UTF-8, and type it again.")

    import typer

    from remit.cli import signals
    from remit.cli.commands import app_for

    # The MCP server could not exit before its client sends another line, since a thread of it waits for that.
    if arguments[0] != "mcp":
        signals.exit_in_good_order()
    try:
        return app_for(arguments[0])(prog_name="remit", standalone_mode=False) or 0
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
        command = getattr(getattr(error, "ctx", None), "command_path", "remit")
        return _refuse(f"{message}\nSee: {command} --help") if message else 2
    except typer.Abort:
        return 1


def _refuse(message: str, code: int = 2) -> int:
    import json

    from remit.rules import keys
    from remit.rules.text import safe

    message = keys.hidden(message)
    with suppress(OSError):
        print(f"remit: {safe(message)}", file=sys.stderr)
        if "--json" in sys.argv:
            print(json.dumps({"error": message}))
    return code
