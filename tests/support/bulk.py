"""A repository that has learnt a great deal: 10,000 lessons and 1 MB of project docs, of made-up words."""

import random
from datetime import date, timedelta

from remit.knowledge.memory import Memory, written

LESSON = "Refunds make a cart's total negative, so clamp only after they are applied."
PASSAGE = "A negative total is clamped in the cart, and nowhere else."
WORDS = [
    "account",
    "adapter",
    "address",
    "batch",
    "branch",
    "buffer",
    "cache",
    "client",
    "column",
    "config",
    "cursor",
    "daemon",
    "driver",
    "event",
    "export",
    "field",
    "filter",
    "fixture",
    "handler",
    "header",
    "import",
    "index",
    "invoice",
    "kernel",
    "layout",
    "loader",
    "locale",
    "logger",
    "mapper",
    "module",
    "network",
    "order",
    "parser",
    "payload",
    "plugin",
    "policy",
    "query",
    "queue",
    "record",
    "region",
    "report",
    "request",
    "router",
    "runner",
    "schema",
    "script",
    "server",
    "session",
    "signal",
    "socket",
    "stream",
    "table",
    "template",
    "thread",
    "timeout",
    "token",
    "upload",
    "user",
    "vendor",
    "window",
    "worker",
    "total",
    "price",
]


def sentence(dice):
    one, two, three, four = dice.sample(WORDS, 4)
    verb = dice.choice(["reset", "checked", "loaded", "closed", "renamed", "locked"])
    return f"The {one} {two} must be {verb} before the {three} reads {four} {dice.randrange(10**4)}."


def fill_memory(folder, roles):
    """Each role gets all the lessons, and shelves that are full."""
    dice, memory = random.Random(1), Memory(folder)
    days = {f"log/{date.today() - timedelta(days=n)}": [sentence(dice) for _ in range(100)] for n in range(100)}
    days[min(days)][50] = LESSON
    shelves = days | {
        shelf: [f"{sentence(dice)} {sentence(dice)}" for _ in range(30)] for shelf in ("long-term", "anti-patterns")
    }
    for role in roles:
        for shelf, texts in shelves.items():
            memory.add(role, shelf, [written(role, shelf, "lesson", "0.1", text) for text in texts])


def project_docs():
    dice = random.Random(2)
    names = ["overview", "architecture", "code-map", "stack", *(f"decisions/{n}" for n in range(96))]
    sections = (f"## {dice.choice(WORDS)}\n\n" + "\n".join(sentence(dice) for _ in range(8)) for _ in range(10**4))
    pages = {f".remit/docs/{name}.md": "\n\n".join(next(sections) for _ in range(20)) for name in names}
    pages[".remit/docs/decisions/50.md"] += f"\n\n## Clamping\n\n{PASSAGE}\n"
    assert sum(map(len, pages.values())) > 10**6
    return pages
