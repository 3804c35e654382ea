"""The kinds of agent that Remit can run."""

from remit.agents import claude, codex, command
from remit.agents.base import Adapter
from remit.errors import Refusal

ADAPTERS: dict[str, Adapter] = {"claude": claude, "codex": codex, "command": command}


def adapter(kind: str) -> Adapter:
    if kind not in ADAPTERS:
        raise Refusal(f'Agents of kind "{kind}" are not supported yet.', f"Use one of: {', '.join(ADAPTERS)}.")
    return ADAPTERS[kind]
