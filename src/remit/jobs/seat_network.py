"""What a seat may reach."""

from dataclasses import replace

from remit.agents.base import Call, Launch
from remit.agents.mcp import Granted
from remit.rules import hosts
from remit.sandbox.host import PROXIES
from remit.sandbox.reach import Reach
from remit.workspace.spec import WorkspaceSpec


def reach(spec: WorkspaceSpec, call: Call, launch: Launch, mcp: Granted) -> Reach:
    """An address in the agent's own command or variables is taken for its server, such as a local model's."""
    passed = (launch.env.get(name, "") for name in call.agent.pass_env if name not in PROXIES)
    agents_hosts = (*(launch.provider or ()), *hosts.in_urls((*call.agent.command, *passed)), *mcp.hosts)
    allowed = spec.reach(agents_hosts, "public hosts" if call.grant.web or launch.provider is None else "nothing")
    return replace(allowed, proxies={**allowed.proxies, **launch.proxies})
