"""What Remit needs from an agent program. Each kind is a module that fits `Adapter`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from remit.agents.history import Conversation, History
from remit.rules.grants import Grant
from remit.rules.hosts import Host
from remit.rules.settings import Agent, McpServer
from remit.rules.values import Failure, Tokens, ToolCall

Environment = Mapping[str, str]


@dataclass(frozen=True)
class Call:
    """One seat. Its brief arrives on standard input."""

    agent: Agent
    grant: Grant
    schema: dict[str, Any]
    cwd: Path
    """The checkout, as the seat sees it."""
    folder: Path
    """An empty folder on the host, private to this seat and writable by it."""
    folder_inside: Path
    """The same folder, as the seat sees it."""
    host: Environment
    """The owner's environment, from which the adapter picks only what its program needs."""
    budget_usd: float | None = None
    keeps_history: bool = False
    earlier: Conversation | None = None
    """A conversation to go on from. Only an agent of the same kind can have left it."""
    mcp_servers: Mapping[str, McpServer] = field(default_factory=dict)
    """The servers that the owner has granted to this role, with their programs found and their variables filled in."""


def _nothing() -> None:
    pass


@dataclass(frozen=True)
class Launch:
    argv: tuple[str, ...]
    env: dict[str, str]
    """Added to the sandbox's own environment."""
    read: tuple[Path, ...] = ()
    """Host paths that the program needs, shown read-only at the same place."""
    secrets: Sequence[str] = ()
    """The keys and tokens handed over, to be kept out of the record. `tend` adds to them."""
    tend: Callable[[], None] = _nothing
    """To be called often while the seat runs. It keeps the login fresh, and never waits."""
    start_file: Path | None = None
    """If set, the brief's stable start is to be written here, and only the rest goes to standard input."""
    history: History | None = None
    """Where the program leaves the conversation, if it can go on from one."""
    provider: tuple[Host, ...] | None = None
    """The servers that the program talks to. None if Remit cannot know them."""
    proxies: Mapping[str, str] = field(default_factory=dict)
    """Proxy variables from the program's own settings."""


@dataclass
class Progress:
    """What the program has reported so far."""

    reply: dict[str, Any] | None = None
    failure: Failure | None = None
    model: str | None = None
    """The model that really answered, where the program tells."""
    conversation: str = ""
    """The program's id for the conversation."""
    tokens: Tokens | None = None
    cost_usd: float | None = None
    tools: list[ToolCall] = field(default_factory=list)
    failed_servers: tuple[str, ...] = ()
    """The MCP servers that it could not start, where the program tells."""
    busy: bool = False
    """A tool call is running, so silence is not idleness."""
    finished: bool = False
    """The reply or the failure has arrived, so the process may now be ended."""


class Reader(Protocol):
    progress: Progress

    def feed(self, line: str) -> None:
        """Take one line of standard output. Never raises, whatever the line holds."""

    def close(self, exit_code: int | None, stderr: str) -> None:
        """Settle `progress` on either a reply or a failure. The code is None if Remit ended the process."""


class Adapter(Protocol):
    def discover(self, host: Environment) -> dict[str, Agent]:
        """The agents that this kind offers with no configuration, strongest first; none if it is not installed."""

    def login(self, agent: Agent, host: Environment) -> str:
        """How a seat will log in, in a few words. Raises Refusal if it cannot run or log in. Spends nothing."""

    def launch(self, call: Call) -> Launch: ...

    def reader(self, call: Call) -> Reader: ...
