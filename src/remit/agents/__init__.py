"""The kinds of agent that Remit can run.

For the programs that Remit knows, hooks, settings and MCP servers are turned off, because a builder could change them
for its reviewers. So are skills, subagents and the loading of `CLAUDE.md` and `AGENTS.md`, because a seat's
instructions come from its brief.

Logins are kept out of their shell tools' environment. That stops only accidents, since a seat can still read its own
copy of the login.
"""

from remit.agents import acp, claude, codex, command
from remit.agents.base import Adapter

ADAPTERS: dict[str, Adapter] = {"claude": claude, "codex": codex, "acp": acp, "command": command}


def adapter(kind: str) -> Adapter:
    return ADAPTERS[kind]
