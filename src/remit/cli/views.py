"""Runs and items, for people."""

import time
from collections.abc import Iterator

from rich.text import Text

from remit.app.views.report import AT_REST, Data
from remit.cli.terminal import STATUS_STYLES, duration, line
from remit.rules.words import dollars, short

_STYLES = {"landed": "green", "waiting": "yellow", "parked": "red", "stopped": "red"}


def cost(spending: Data) -> str:
    seats, unpriced = spending["seats_run"], spending["seats_unpriced"]
    if not seats:
        return "nothing spent"
    count = f"{seats} seat{'s' * (seats != 1)}"
    if spending["seats_uncounted"] < seats:
        count += f", {'at least ' * (spending['tokens'] is None)}{spending['known_tokens']:,} tokens"
    if 0 < unpriced < seats:
        return f"{count}, {dollars(spending['known_cost_usd'])} and {unpriced} of unknown cost"
    return f"{count}, {dollars(spending['cost_usd'])}"


def place(finding: Data) -> str:
    return f"{finding['path']}:{finding['line']}" if finding["line"] else str(finding["path"])


def _running(data: Data) -> Iterator[Text]:
    for one in data["running"]:
        on = f" on {one['agent']}" if one["agent"] else ""
        yield line(f"{one['task']}{on}, for {duration(time.time() - one['since'])}", "cyan", 6)


def item(data: Data, *, in_full: bool) -> Iterator[Text]:
    state = data["state"]
    commit = f"  {data['commit'][:7]}" if data["commit"] else ""
    yield Text.assemble(
        line(f"{data['id']:<5} {state:<9}", _STYLES.get(state, "")), line(f" {short(data['title'])}{commit}")
    )
    if pull := data["pull_request"]:
        stale = "; it has gone stale" * pull["stale"]
        yield line(f"{pull['url']} is {pull['state']}{stale}", "yellow" if stale else "", 6)
        if pull["not_heard"] and pull["state"] == "open":
            yield line(f"not acted on: comments by {', '.join(pull['not_heard'])} (see forge.trusted)", "dim", 6)
        if pull["not_posted"]:
            yield line(f"its evidence could not be posted: {short(pull['not_posted'], 400)}", "yellow", 6)
    if data["why"]:
        yield line(short(data["why"], 600), indent=6)
    yield from _running(data)
    if data["has_work"]:
        unjudged = [gap["id"] for gap in data["gaps"] if gap["text"] == "has not reviewed this change"]
        for gap in data["gaps"]:
            if gap["id"] not in unjudged:
                yield line(f"lacks {gap['id']}: {short(gap['text'], 300)}", indent=6)
        if unjudged:
            yield line(f"lacks {', '.join(unjudged)}", indent=6)
        if data["branch"] and state in ("parked", "stopped", "waiting"):
            yield line(f"The work is on the branch {data['branch']}.", "dim", 6)
    if in_full and state == "landed":
        yield line(f"{data['verdict']}, after {data['rounds']} review round{'s' * (data['rounds'] != 1)}", indent=6)
        for caveat in data["caveats"]:
            yield line(f"caveat: {short(caveat)}", "dim", 6)
        for one in data["follow_ups"]:
            yield line(f"follow-up {one['id']}, {one['severity']}, {place(one)}: {short(one['title'])}", "dim", 6)
        if data["follow_ups"]:
            yield line(f"To run them: remit run --follow-up {data['id']}", "dim", 6)


def question(data: Data) -> Iterator[Text]:
    on = f" on {data['item']}" if data["item"] else ""
    yield line(f"{data['id']}, from {data['by']}{on} ({data['class']}): {data['text']}", "yellow")
    for number, option in enumerate(data["options"], 1):
        yield line(f"{number}. {short(option, 400)}{'  (recommended)' * (number == data['recommended'])}", indent=2)


def run(data: Data, *, in_full: bool) -> Iterator[Text]:
    landed = sum(one["state"] == "landed" for one in data["items"])
    target = f"{data['remote']}/{data['target']}" if data["remote"] else data["target"]
    tally = f"{landed} of {len(data['items'])} landed on {target}" if data["items"] else data["state"]
    budget = f" (budget {dollars(data['budget_usd'])})" if data["budget_usd"] else ""
    tally = tally if data["target"] else "a talk" if data["talk"] else "a review"
    yield line(f"Run {data['run']}: {tally}; {cost(data)}{budget}", "bold")
    if not data["items"]:
        yield line(short(data["why"] or data["request"], 600), indent=2)
    for one in data["items"]:
        yield from item(one, in_full=in_full)
    yield from _running(data)
    if data["retro"]["state"] == "missing":
        why = short(data["retro"]["why"]).rstrip(".")
        yield line(f"Its retrospective is missing ({why}). Run it with: remit retro {data['run']}", "yellow")
    if in_full:
        yield from proposals(data["retro"]["proposals"])
    for asked in data["questions"]:
        yield from question(asked)


def proposals(waiting: list[Data]) -> Iterator[Text]:
    for one in waiting:
        what = "to remove" if one["remove"] else f"for {', '.join(one['roles']) or 'every role'}"
        yield line(f"{one['id']}, a proposed standard {what}: {one['text']}", "yellow")
        if one["why"]:
            yield line(short(one["why"], 400), "dim", 2)
    if waiting:
        yield line("Decide with: remit standards promote ID, or: remit standards dismiss ID", "dim")


def _interrupted(data: Data) -> bool:
    return data["state"] not in AT_REST and not data["followed"]


def next_lines(runs: list[Data], otherwise: str | None = None) -> Iterator[Text]:
    ways = [way for data in runs for scope in (data, *data["items"]) for way in scope["next"]]
    ways += [f"remit answer {asked['id']} CHOICE" for data in runs for asked in data["questions"]]
    if any(map(_interrupted, runs)):
        ways.insert(0, "remit resume")
    for number, way in enumerate(dict.fromkeys(ways or filter(None, [otherwise]))):
        yield Text.assemble("Next: " if number == 0 else "  or: ", line(way, "bold"))


def endings(runs: list[Data]) -> Iterator[Text]:
    for data in runs:
        yield line()
        yield from run(data, in_full=True)
    last = runs[-1]
    yield from next_lines(runs, f"remit show {last['items'][0]['id'] if len(last['items']) == 1 else last['run']}")


def status(runs: list[Data]) -> Iterator[Text]:
    if not runs:
        yield line('No runs yet. Start one with: remit run "..."')
    for data in runs:
        yield from run(data, in_full=False)
        if _interrupted(data):
            yield line("No Remit is working on this run.", "yellow")
        yield from next_lines([data])
        if data is not runs[-1]:
            yield line()


def checks(results: list[Data]) -> Iterator[Text]:
    for check in results:
        status = (f"{check['status']:<5}", STATUS_STYLES[check["status"]])
        detail = check["detail"] + " (accepted)" * check.get("accepted", False)
        yield Text.assemble(f"  {check['name']:<12} ", status, " ", line(short(detail, 600)))
        for image in check["images"]:
            yield line(image, "dim", 4)
        if check["status"] != "pass":
            for text in check["output"].strip().splitlines()[-20:]:
                yield line(f"| {text}", "dim", 4)


def findings(found: list[Data]) -> Iterator[Text]:
    for one in found:
        yield line(f"{place(one)}: {one['severity']}: {short(one['title'])}", "red" if one["blocks"] else "", 2)
        shown = "shown" if one["shown"] else "not shown"
        yield line(f"{one['id']}, {shown}, {one['standing']}: {short(one['why'])}", "dim", 4)
        if one["harm"]:
            yield line(one["harm"], indent=4)
