"""The MCP servers that the owner has granted to a role. A program among them starts inside the seat's sandbox."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from remit.agents import program
from remit.agents.base import Environment
from remit.errors import Refusal
from remit.rules import hosts
from remit.rules.hosts import Host
from remit.rules.settings import Agent, McpServer, Settings


@dataclass(frozen=True)
class Granted:
    servers: dict[str, McpServer]
    read: tuple[Path, ...]

    @property
    def hosts(self) -> list[Host]:
        named = (entry for server in self.servers.values() for entry in server.allow_domains)
        return [*hosts.in_urls(server.url or "" for server in self.servers.values()), *map(hosts.parse, named)]

    @property
    def secrets(self) -> list[str]:
        return [secret for server in self.servers.values() for secret in server.secrets]


def granted(settings: Settings, role: str, host: Environment) -> Granted:
    """The servers of this role, ready to start. Raises Refusal if a program or a variable is missing."""
    servers: dict[str, McpServer] = {}
    read: list[Path] = []
    for name, server in settings.mcp.items():
        if role not in server.roles:
            continue
        if unset := [variable for variable in server.pass_env if variable not in host]:
            fix = f"Set it, or take it out of pass_env under [mcp.{name}]."
            raise Refusal(f"The MCP server {name} needs {', '.join(unset)}, which your environment lacks.", fix)
        servers[name] = server.but(env={variable: host[variable] for variable in server.pass_env} | server.env)
        if server.command:
            if program.which(server.command[0], host) is None:
                fix = f"Install it on PATH, or give its absolute path in command under [mcp.{name}]."
                raise Refusal(f"The MCP server {name} needs {server.command[0]}, which was not found.", fix)
            located = program.locate(Agent(kind="command", command=server.command), host)
            servers[name] = servers[name].but(command=located.argv)
            read += located.read
    return Granted(servers, tuple(read))


def as_json(servers: Mapping[str, McpServer]) -> str:
    """The servers in the form of `.mcp.json`."""
    return json.dumps({"mcpServers": {name: _entry(server) for name, server in servers.items()}})


def _entry(server: McpServer) -> dict[str, object]:
    if server.url:
        return {"type": "http", "url": server.url}
    return {"command": server.command[0], "args": server.command[1:], "env": server.env}


def for_acp(servers: Mapping[str, McpServer]) -> str:
    """The servers in the form that ACP's `session/new` takes."""
    listed = []
    for name, server in servers.items():
        entry = {"name": name, **_entry(server)}
        if server.url:
            entry["headers"] = []
        else:
            entry["env"] = [{"name": variable, "value": value} for variable, value in server.env.items()]
        listed.append(entry)
    return json.dumps(listed)
