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
    named = named_in_roles(settings)
    undefined = named - settings.agents.keys()
    default = settings.roles.get("default")
    has_default = isinstance(default, str) or len(default or ()) == len(TIERS)
    offered = {name: agent for name, agent in settings.agents.items() if name not in named}
    left_out: list[str] = []
    if undefined or not (has_default or offered):
        discovered, left_out = installed(undefined)
        offered |= discovered
        if not discovered and not settings.agents:
            if left_out:
                raise Refusal("\n".join(left_out))
            raise Refusal("No coding agent was found on PATH.", NO_AGENT)
    offered = {name: settings.agents.get(name, agent) for name, agent in offered.items()}
    if not offered:
        offered = settings.agents
    if unknown := sorted(undefined - offered.keys()):
        noun = "agent" if len(unknown) == 1 else "agents"
        fix = suggest(unknown[0], {**offered, **settings.agents})
        raise Refusal(f"[roles] names the unknown {noun} {', '.join(map(repr, unknown))}.", fix)
    return roster.complete(settings, offered), left_out


def named_in_roles(settings: Settings) -> set[str]:
    """The agents that [roles] names, for a whole role or for one tier of it."""
    names = set()
    for entry in settings.roles.values():
        if isinstance(entry, str):
            names.add(entry)
        else:
            names.update(entry.values())
    return names


def installed(wanted: set[str]) -> tuple[dict[str, Agent], list[str]]:
    """The agents on PATH that can log in, and why the others cannot. For one that is `wanted`, that is a refusal."""
    agents: dict[str, Agent] = {}
    left_out = []
    for adapter in ADAPTERS.values():
        discovered: dict[str, Agent] = {}
        try:
            if discovered := adapter.discover(os.environ):
                adapter.login(next(iter(discovered.values())), os.environ)
            agents |= discovered
        except Refusal as refusal:
            if wanted & discovered.keys() or isinstance(refusal, OtherProvider):
                raise
            left_out.append(str(refusal))
    return agents, left_out
