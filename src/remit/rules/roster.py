"""T4 and G4: which agent takes a seat."""

from remit.rules import rounds
from remit.rules.facts import BY_THE_TABLE, Seat
from remit.rules.settings import Agent, Settings
from remit.rules.state import Item, Run, run_of
from remit.rules.values import TIERS, Tier


def agent_for(settings: Settings, role: str, tier: Tier) -> str:
    """The agent's name, from a table of roles that `complete` has filled."""
    entry = settings.roles.get(role) or settings.roles["default"]
    return entry if isinstance(entry, str) else entry[tier]


def model_of(settings: Settings, name: str) -> str:
    agent = settings.agents[name]
    return agent.model or agent.preset or " ".join(agent.command) or agent.kind


def complete(settings: Settings, offered: dict[str, Agent]) -> Settings:
    """Fill what the owner left open from the agents on offer, which come strongest first within each kind."""
    known = settings.but(agents={**offered, **settings.agents})
    defaults = _defaults(known, list(offered)) if offered else {}

    def cell(role: str, tier: Tier) -> str:
        for entry in (settings.roles.get(role), settings.roles.get("default")):
            name = entry.get(tier) if isinstance(entry, dict) else entry
            if name:
                return name
        return defaults.get(role, defaults["default"])[tier]

    table = {role: {tier: cell(role, tier) for tier in TIERS} for role in ("default", *settings.all_roles)}
    if "quality" not in settings.roles and "default" not in settings.roles:
        table["quality"] = {tier: _second_model(known, list(offered), table["builder"][tier]) for tier in TIERS}
    used = {name for row in table.values() for name in row.values()}
    agents = {name: agent for name, agent in known.agents.items() if name in used or name in offered}
    return settings.but(agents=agents, roles=table)


def _defaults(settings: Settings, offered: list[str]) -> dict[str, dict[Tier, str]]:
    strong = offered[0]
    kind = settings.agents[strong].kind
    family = [name for name in offered if settings.agents[name].kind == kind and kind != "command"]
    quick = family[1] if len(family) > 1 else strong
    return {
        "default": dict.fromkeys(TIERS, strong),
        "builder": {"light": quick, "standard": quick, "full": strong},
        **{gate: {"light": quick, "standard": strong, "full": strong} for gate in ("security", "contrarian")},
    }


def _second_model(settings: Settings, offered: list[str], builder: str) -> str:
    """Another maker's model if there is one, since its mistakes differ most."""
    candidates = [name for name in offered if model_of(settings, name) != model_of(settings, builder)]
    candidates.sort(key=lambda name: settings.agents[name].kind == settings.agents[builder].kind)
    return candidates[0] if candidates else builder


def seat(scope: Run | Item, role: str) -> Seat:
    settings = run_of(scope).settings
    if isinstance(scope, Run):
        return _seat(settings, role, scope.options.tier or "full", BY_THE_TABLE)
    tier = scope.seat_tier
    why = BY_THE_TABLE
    if role in ("security", "contrarian"):
        # Their cheaper model is for a diff that has really stayed light.
        tier = max(scope.tier, scope.plan.tier, key=TIERS.index)
    if role == "builder" and scope.plan.agent in settings.agents:
        return _seat(settings, role, tier, f"the plan: {scope.plan.agent_reason}", scope.plan.agent)
    if role == "builder" and tier == scope.plan.tier and scope.run.options.steps_up and rounds.after_failed_fix(scope):
        present = agent_for(settings, role, tier)
        from_here_up = TIERS[TIERS.index(tier) :]
        tier = next((higher for higher in from_here_up if agent_for(settings, role, higher) != present), tier)
    if role == "builder" and tier != scope.plan.tier:
        why = "stepped up after a failed fix"
    return _seat(settings, role, tier, why)


def _seat(settings: Settings, role: str, tier: Tier, why: str, name: str | None = None) -> Seat:
    name = name or agent_for(settings, role, tier)
    agent = settings.agents[name]
    return Seat(role=role, agent=name, model=agent.model, effort=agent.effort, tier=tier, why=why)


def lacks_second_model(settings: Settings, gates: list[str], tier: Tier) -> bool:
    builder = model_of(settings, agent_for(settings, "builder", tier))
    return all(model_of(settings, agent_for(settings, gate, tier)) == builder for gate in gates)
