"""The `remit` command."""

import json
import os
import sys
from contextlib import suppress

import typer

from remit.cli.commands import app
from remit.errors import Interrupted, Refusal
from remit.rules import keys
from remit.rules.text import safe


def main() -> None:
    try:
        for argument in sys.argv[1:]:
            if argument.encode(errors="replace").decode() != argument:
                raise Refusal(
                    f"The argument {argument!r} is not UTF-8.", "Set your terminal to UTF-8, and type it again."
                )
        code = app(prog_name="remit", standalone_mode=False)
    except Refusal as refusal:
        code = _refuse(str(refusal), 1 if isinstance(refusal, Interrupted) else 2)
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
        command = getattr(getattr(error, "ctx", None), "command_path", "remit")
        code = _refuse(f"{message}\nSee: {command} --help") if message else 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 1
    except OSError as error:
        code = _refuse(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except (KeyboardInterrupt, typer.Abort):
        code = 1
    sys.exit(code or 0)


def _refuse(message: str, code: int = 2) -> int:
    message = keys.hidden(message)
    with suppress(OSError):
        print(f"remit: {safe(message)}", file=sys.stderr)
        if "--json" in sys.argv:
            print(json.dumps({"error": message}))
    return code
