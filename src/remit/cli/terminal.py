"""Writing to the terminal. All text passes through `line`, so nobody's words can act as escapes or markup."""

import json
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from pydantic import BaseModel
from rich.console import Console
from rich.text import Text

from remit.rules import keys
from remit.rules.text import safe

if TYPE_CHECKING:
    from remit.app.starting.preflight import Line

LABEL_WIDTH = 12
STATUS_STYLES = {"pass": "green", "skip": "dim", "note": "", "flag": "yellow", "fail": "red"}

out = Console(soft_wrap=True, highlight=False, markup=False, emoji=False)
err = Console(soft_wrap=True, highlight=False, markup=False, emoji=False, stderr=True)


def line(text: str = "", style: str = "", indent: int = 0) -> Text:
    """One line of output. If the text has more, they are indented further, so that they cannot pass for Remit's."""
    return Text(" " * indent + safe(text).replace("\n", "\n" + " " * (indent + 2)), style)


def labelled(notice: "Line") -> Text:
    style = {"ok": "", "warning": "yellow", "problem": "red"}[notice.status]
    text = notice.text if notice.status == "ok" else f"{notice.status}: {notice.text}"
    body = safe(keys.hidden(text)).replace("\n", "\n" + " " * (LABEL_WIDTH + 1))
    return Text.assemble((f"{notice.topic:<{LABEL_WIDTH}} ", "bold"), (body, style))


def say(notice: "Line") -> None:
    progress(labelled(notice))


def progress(text: Text) -> None:
    err.print(text)


def result(lines: Iterable[Text]) -> None:
    for text in lines:
        out.print(text)


def emit(data: object, as_json: bool, for_people: Callable[[], Iterable[Text]]) -> None:
    """`data` is a view, or plain data that may hold views."""
    if as_json:
        print_json(data)
    else:
        result(for_people())


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2, default=_plain))


def _plain(view: BaseModel) -> object:
    return view.model_dump(mode="json")


def attended() -> bool:
    """Whether a person is at the terminal, and can be asked."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{int(seconds // 60)} min {int(seconds % 60):02d} s"
