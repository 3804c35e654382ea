"""A builder's conversation, on its way from one seat to the next through the ledger."""

import time
from dataclasses import dataclass

from remit.agents.history import Conversation
from remit.jobs.context import Context
from remit.rules import conversations
from remit.rules.conversations import Label


class CannotContinue(Exception):
    """The program did not take up the earlier conversation, and has done nothing."""


@dataclass(frozen=True)
class Thread:
    """Given to a seat whose conversation is to be kept."""

    terms: str
    earlier: Conversation | None = None
    news: str = ""
    """What the seat is told in place of its brief, if it goes on from `earlier`."""


def keep(context: Context, terms: str, conversation: Conversation | None) -> str | None:
    if conversation is None or len(conversation.text.encode(errors="replace")) > conversations.LONGEST_BYTES:
        return None
    label = Label(id=conversation.id, terms=terms, ended_at=time.time())
    return context.journal.ledger.store(f"{label.model_dump_json()}\n{conversation.text}")


def earlier(context: Context, terms: str) -> Conversation | None:
    """The conversation of the item's last builder, if the next one is to go on from it."""
    last = context.item.last_seat("builder")
    if last is None or last.conversation is None:
        return None
    first, _, text = context.journal.ledger.blob(last.conversation).partition("\n")
    try:
        label = Label.model_validate_json(first)
    except ValueError:
        # A secret of a few digits can match part of its time, which is then redacted.
        return None
    goes_on = conversations.goes_on(label, len(text.encode()), terms, time.time())
    return Conversation(label.id, text) if goes_on else None
