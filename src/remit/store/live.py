"""What a seat under way has done so far, for other processes to show. It is no part of the record."""

import json
from typing import Any

from remit.rules.facts import Entry, SeatEnded
from remit.rules.text import one_line
from remit.rules.values import ToolCall
from remit.store.ledger import Ledger

MOST_CALLS = 30


def show(ledger: Ledger, started: Entry, used: SeatEnded, calls: list[ToolCall]) -> None:
    hidden = ledger.redactor.text
    last = [{"name": call.name, "summary": one_line(hidden(call.summary), 300)} for call in calls[-MOST_CALLS:]]
    tokens = used.tokens.total if used.tokens else None
    data = {"tool_calls": len(calls), "tools": last, "cost_usd": used.cost_usd, "tokens": tokens}
    ledger.remember(f"live:{started.seq}", json.dumps(data).encode())


def seen(ledger: Ledger, started: Entry) -> dict[str, Any]:
    nothing: dict[str, Any] = {"tool_calls": None, "tools": [], "cost_usd": None, "tokens": None}
    return json.loads(found) if (found := ledger.recall(f"live:{started.seq}")) else nothing
