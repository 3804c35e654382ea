"""What `check`, `review` and `verify` print."""

import json
import shlex
from collections.abc import Callable, Iterable, Iterator

from rich.text import Text

from remit.app.views.report import Data
from remit.cli import formats, terminal, views
from remit.cli.terminal import line
from remit.rules.words import short


def emit(data: Data, form: str, for_people: Callable[[], Iterable[Text]]) -> None:
    if form == "markdown":
        print(formats.markdown(data))
    elif form == "sarif":
        print(json.dumps(formats.sarif(data), indent=2))
    else:
        terminal.emit(data, form == "json", for_people)


def check_ending(data: Data) -> Iterator[Text]:
    failed = [one["name"] for one in data["checks"] if one["status"] == "fail"]
    flags = [one for one in data["checks"] if one["status"] == "flag" and not one["accepted"]]
    if data["kind"] is None:
        yield line("There is nothing to check.")
    elif failed:
        yield line(f"Failed: {', '.join(failed)}.", "red")
    elif flags:
        few = [[f"{one['name']}:{path}" for path in one["paths"]] if len(one["paths"]) <= 3 else [] for one in flags]
        accepts = [accept for one, each in zip(flags, few, strict=True) for accept in each or [one["name"]]]
        yield line("A person must look at the flags. To accept them, add:", "yellow")
        yield line(" ".join(f"--accept {shlex.quote(accept)}" for accept in accepts), "bold", 2)
    else:
        yield line("Nothing failed.", "green")


def review(data: Data) -> Iterator[Text]:
    for item in data["items"]:
        yield line()
        yield line(item["title"], "bold")
        yield from views.checks([one for one in data["checks"] if one["item"] == item["id"]])
        yield from views.findings([one for one in data["findings"] if one["item"] == item["id"]])
        for gap in item["gaps"]:
            if gap["id"].startswith("gate:"):
                yield line(f"{gap['id']}: {short(gap['text'])}", "red", 2)
    for asked in data["questions"]:
        yield from views.question(asked)
    blocking = sum(one["blocks"] for one in data["findings"])
    tally = f"{blocking} of {len(data['findings'])} findings block; {views.cost(data)}"
    yield line(f"{'Passes' if data['ok'] else 'Does not pass'}: {tally}.", "green" if data["ok"] else "red")
    yield from views.next_lines([data])


def verification(data: Data) -> Iterator[Text]:
    for receipt in data.get("receipts", ()):
        gates = ", ".join(f"{gate['role']} ({gate['model']})" for gate in receipt["gates"]) or "none"
        yield line(f"{receipt['commit'][:7]}: verified; {receipt['verdict']}. {short(receipt['title'])}", "green")
        yield line(f"gates: {short(gates)}", indent=2)
        for caveat in receipt["caveats"]:
            yield line(f"caveat: {short(caveat)}", "dim", 2)
    for problem in data["problems"]:
        yield line(problem, "red")
    if data["ok"] and "facts" in data:
        yield line(f"The ledger is whole: {data['facts']} facts. Receipts that agree: {data['anchors']}.", "green")
