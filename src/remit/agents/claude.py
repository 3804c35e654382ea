"""Claude Code."""

import json
from typing import Any

from remit.agents import claude_login, lease, logins, mcp, program
from remit.agents.base import Call, Environment, Launch, Reader
from remit.agents.claude_events import ClaudeReader
from remit.agents.history import History
from remit.rules.grants import Grant
from remit.rules.settings import Agent

FLAGS = (
    "--print",
    "--output-format=stream-json",
    "--verbose",
    # Without these events a long answer looks idle, and an ended seat has no count of its output.
    "--include-partial-messages",
    "--setting-sources=",
    "--strict-mcp-config",
    "--disable-slash-commands",
    # Root may not bypass permissions. This mode allows the listed tools and denies the rest.
    "--permission-mode=dontAsk",
)

ENV = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "6",
}


def _is_part_of_the_conversation(entry: dict[str, Any]) -> bool:
    return entry["type"] in ("user", "assistant", "attachment", "system")


HISTORY = History("claude/projects/*/{}.jsonl", "claude/projects/earlier/{}.jsonl", _is_part_of_the_conversation)


def discover(host: Environment) -> dict[str, Agent]:
    if program.which("claude", host) is None:
        return {}
    return {alias: Agent(kind="claude", model=alias, effort="high") for alias in ("opus", "sonnet")}


def login(agent: Agent, host: Environment) -> str:
    return claude_login.find(agent, host).how


def launch(call: Call) -> Launch:
    located = program.locate(call.agent, call.host)
    access = claude_login.find(call.agent, call.host)
    inside = call.folder_inside / "claude"
    own_variables = {"CLAUDE_CONFIG_DIR": str(inside), "CLAUDE_ENV_FILE": str(inside / "shell.sh")}
    env = ENV | access.variables(inside) | own_variables
    # The shell tool runs this file before each command.
    unset = "".join(f"unset {name}\n" for name in logins.secret_names(access.env))
    # An MCP server inherits all of Claude Code's variables.
    blank = dict.fromkeys(logins.secret_names(access.env), "")
    servers = {name: server.but(env=blank | server.env) for name, server in call.mcp_servers.items()}
    logins.write_private(
        call.folder / "claude",
        access.files | {"shell.sh": unset, "start.md": "", "mcp.json": mcp.as_json(servers)},
    )
    if call.earlier:
        HISTORY.put(call.folder, call.earlier)

    tools = ",".join(tools_for(call.grant))
    options = {
        "tools": tools,
        "allowedTools": ",".join((tools, *(f"mcp__{name}" for name in call.mcp_servers))),
        "mcp-config": str(inside / "mcp.json") if call.mcp_servers else None,
        "json-schema": json.dumps(call.schema),
        # Claude Code marks only the system prompt and the last message for the cache, and puts the git status between.
        "append-system-prompt-file": str(inside / "start.md"),
        "resume": call.earlier.id if call.earlier else None,
        # The copy in the conversation's file was the last seat's to change.
        "system-prompt-snapshot": "off" if call.earlier else None,
        "model": call.agent.model,
        "effort": call.agent.effort,
        # Claude Code refuses a budget of zero.
        "max-budget-usd": None if call.budget_usd is None else f"{max(call.budget_usd, 0.0001):.4f}",
    }
    flags = FLAGS if call.keeps_history else (*FLAGS, "--no-session-persistence")
    argv = (*located.argv, *flags, *(f"--{name}={value}" for name, value in options.items() if value))
    secrets = logins.secrets(access.env, *access.secrets)
    ready = Launch(
        argv,
        env,
        located.read,
        secrets,
        start_file=call.folder / "claude/start.md",
        history=HISTORY,
        provider=access.provider,
        proxies=access.proxies,
    )
    return lease.tended(ready, access.subscription, call.folder / "claude")


def reader(call: Call) -> Reader:
    return ClaudeReader()


def tools_for(grant: Grant) -> list[str]:
    tools = ["Read", "Glob", "Grep"]
    if grant.shell:
        tools += ["Bash"]
    if grant.writes != "nothing":
        tools += ["Edit", "Write", "NotebookEdit"]
    if grant.web:
        tools += ["WebSearch", "WebFetch"]
    return tools
