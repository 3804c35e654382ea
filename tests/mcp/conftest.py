import anyio
import pytest
import tomlkit
from mcp import Client
from mcp.types import ElicitResult

from remit.app.serving import attention
from remit.mcp.server import build


class Planner:
    """The SDK's client in the place of an agent's program, with the server in this process."""

    def __init__(self, world):
        self.server, self.forms, self.progress, self.mode = build(world.root), [], [], "auto"
        self.reads_on = True

    @property
    def shown(self):
        return " ".join(word for form in self.forms for word in form["description"].split())

    def call(self, tool, owner=None, **arguments):
        """`owner` is the form's content, or a whole reply, or a function that gives one. Without it, no forms."""

        async def fill(_, form):
            field = form.requested_schema["properties"]["decision"]
            self.forms.append(field)
            if field["enum"] == ["Read on"] and self.reads_on:
                return ElicitResult(action="accept", content={"decision": "Read on"})
            reply = owner() if callable(owner) else owner
            return ElicitResult(action="accept", content=reply) if isinstance(reply, dict) else reply

        async def hear(_, __, message):
            self.progress.append(message)

        async def talk():
            callback = None if owner is None else fill
            async with Client(self.server, mode=self.mode, elicitation_callback=callback) as client:
                return await client.call_tool(tool, arguments, progress_callback=hear)

        result = anyio.run(talk)
        return "ERROR " * result.is_error + result.content[0].text


@pytest.fixture
def configured(world):
    world.config["learning"] = {"retros": False}
    world.commit({".remit/config.toml": tomlkit.dumps(world.config)})
    return world


@pytest.fixture
def planner(configured, checking):
    return Planner(configured)


@pytest.fixture
def detached(monkeypatch):
    """The runs that would have gone on in the background."""
    runs = []
    monkeypatch.setattr(attention, "detach", lambda _, run: runs.append(run))
    return runs
