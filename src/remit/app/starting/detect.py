"""Fills in the agents that the owner has not configured."""

import os

from remit.agents import ADAPTERS
from remit.charter.files import suggest
from remit.errors import OtherProvider, Refusal
from remit.rules import roster
from remit.rules.settings import Agent, Settings
from remit.rules.values import TIERS

NO_AGENT = (
    "Install Claude Code (npm install -g @anthropic-ai/claude-code) or Codex (npm install -g @openai/codex),\n"
    "or name an agent under [agents] in .remit/config.toml. To see Remit without one: remit demo"
)


def with_agents(settings: Settings) -> tuple[Settings, list[str]]:
    """The settings with a whole table of roles, and why any installed program was left out."""
    named = {
        name for entry in settings.roles.values() for name in ([entry] if isinstance(entry, str) else entry.values())
    }
    default = settings.roles.get("default")
    has_default = isinstance(default, str) or len(default or ()) == len(TIERS)
    offered = {name: agent for name, agent in settings.agents.items() if name not in named}
    left_out: list[str] = []
    if named - settings.agents.keys() or not (has_default or offered):
        found, left_out = installed(named - settings.agents.keys())
        offered = {**offered, **found}
        if not found and not settings.agents:
            raise Refusal("\n".join(left_out)) if left_out else Refusal("No coding agent was found on PATH.", NO_AGENT)
    offered = {name: settings.agents.get(name, agent) for name, agent in offered.items()} or settings.agents
    for name in sorted(named - offered.keys() - settings.agents.keys()):
        raise Refusal(f"[roles] names the unknown agent {name!r}.", suggest(name, {**offered, **settings.agents}))
    return roster.complete(settings, offered), left_out


def installed(wanted: set[str]) -> tuple[dict[str, Agent], list[str]]:
    agents: dict[str, Agent] = {}
    left_out = []
    for kind in ADAPTERS.values():
        found: dict[str, Agent] = {}
        try:
            if found := kind.discover(os.environ):
                kind.login(next(iter(found.values())), os.environ)
            agents |= found
        except Refusal as refusal:
            if wanted & found.keys() or isinstance(refusal, OtherProvider):
                raise
            left_out.append(str(refusal))
    return agents, left_out
