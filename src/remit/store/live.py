"""What a seat under way has done so far, for other processes to show. It is no part of the record."""

import json

from remit.rules.facts import Entry, SeatEnded
from remit.rules.text import one_line
from remit.rules.values import ToolCall, Value
from remit.store.ledger import Ledger

MOST_CALLS = 30


class Progress(Value):
    tool_calls: int | None = None
    tools: tuple[ToolCall, ...] = ()
    cost_usd: float | None = None
    tokens: int | None = None


def show(ledger: Ledger, started: Entry, used: SeatEnded, calls: list[ToolCall]) -> None:
    last = tuple(call.but(summary=one_line(ledger.redactor.text(call.summary), 300)) for call in calls[-MOST_CALLS:])
    tokens = used.tokens.total if used.tokens else None
    progress = Progress(tool_calls=len(calls), tools=last, cost_usd=used.cost_usd, tokens=tokens)
    # An agent's text may hold a lone surrogate, which `json` escapes and pydantic's own JSON refuses.
    ledger.remember(f"live:{started.seq}", json.dumps(progress.model_dump()).encode())


def seen(ledger: Ledger, started: Entry) -> Progress:
    found = ledger.recall(f"live:{started.seq}")
    return Progress.model_validate(json.loads(found)) if found else Progress()
