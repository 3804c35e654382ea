"""`remit chat` at a terminal."""

from collections.abc import Iterator
from pathlib import Path

from rich.text import Text

from remit.app import talk
from remit.app.project import Project
from remit.app.serving import attention
from remit.app.starting.order import Order
from remit.app.starting.start import start
from remit.cli import asking, follow, terminal
from remit.cli.terminal import line
from remit.errors import Refusal
from remit.rules.facts import RunStarted
from remit.rules.words import dollars


def turn(project: Project, so_far: RunStarted | int, text: str, config: Path | None) -> talk.Answer:
    number = talk.add(project, so_far, text)
    follow.serve(project, [number], quietly=True)
    return talk.answer(project, number, config)


def reply(answer: talk.Answer) -> Iterator[Text]:
    """The planner's words are indented, so that they cannot pass for a prompt of Remit's."""
    if answer.text is None:
        yield line(f"The planner did not answer: {answer.why}", "red")
        return
    parts = [answer.text]
    if answer.question:
        parts.append(answer.question.text)
        parts += [f"- {option}" for option in answer.question.options]
    for text in "\n".join(parts).strip().split("\n"):
        yield line(text, indent=2)
    if answer.request:
        yield line()
        yield line("The planner proposes this request:", "bold")
        yield from (line(f"| {text}", "cyan", 2) for text in answer.request.split("\n"))


def converse(project: Project, first: str | None, config: Path | None) -> None:
    so_far: RunStarted | int = talk.prepare(project, config, terminal.say)
    terminal.result([line("Talk starts no work until you confirm a request. Leave with Ctrl-D.", "dim")])
    answer: talk.Answer | None = None
    text = first or _read()
    while text is not None:
        try:
            answer = turn(project, so_far, text, config)
            so_far = answer.run
            terminal.result(reply(answer))
            if answer.request and asking.confirm("Start it?", by_default=False):
                number = start(project, Order(answer.request, config=config, detach=True), terminal.say)
                attention.detach(project, number)
                terminal.result([line(f"Run {number} goes on in the background. See it with: remit status", "green")])
        except Refusal as refusal:
            terminal.result([line(str(refusal), "red")])
        text = _read()
    if answer:
        terminal.result([line(f"This talk: {dollars(answer.cost_usd)}. See it with: remit show {answer.run}", "dim")])


def _read() -> str | None:
    """The owner's next message, or None if they leave. Lines that were pasted together are one message."""
    text = ""
    try:
        while not text:
            text = "\n".join([input("\nyou: "), *asking.typed_ahead()]).strip()
    except (EOFError, KeyboardInterrupt):
        print()
        return None
    return None if text.lower() in ("exit", "quit") else text
