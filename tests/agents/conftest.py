import json
import pickle
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import programs
from support.offline import URL, Result, run_offline

from remit.agents import adapter
from remit.agents.base import Call, Launch, Progress
from remit.rules.grants import GRANTS
from remit.rules.replies import BuilderReply
from remit.rules.settings import Agent

# Whatever a program sends past its base URL ends at the scripted server too.
PROXY = {"HTTPS_PROXY": URL, "NO_PROXY": "127.0.0.1"}

APPLY = """
import pathlib, pickle, sys
file = pathlib.Path(sys.argv[1])
function, arguments = pickle.loads(file.read_bytes())
file.write_bytes(pickle.dumps(function(*arguments)))
"""


@dataclass
class Seat:
    launch: Launch
    result: Result
    progress: Progress
    was_busy: bool

    @property
    def sent(self):
        return json.dumps([request["body"] for request in self.result.requests])

    @property
    def offered(self):
        body = self.result.requests[0]["body"]
        tools = [*body.get("tools", []), *(tool for item in body.get("input", []) for tool in item.get("tools", []))]
        # Codex lists most tools as headings in the description of `exec`.
        return {"".join(names) for names in re.findall(r'"name": "(\w+)"|### `(\w+)`', json.dumps(tools))}


class Owner:
    """A made-up owner with a home, a checkout, and the pinned programs on PATH."""

    def __init__(self, root):
        self.root, self.home, self.checkout = root, root / "home", root / "checkout"
        self.home.mkdir()
        (self.checkout / ".git").mkdir(parents=True)
        self.bin = programs.link(root / "bin", *programs.PATTERNS)
        self.host = {"HOME": str(self.home), "PATH": f"{self.bin}:/usr/bin:/bin", **PROXY}

    def write(self, name, content, mode=0o644):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        path.chmod(mode)
        return path

    def use_keys(self):
        self.host |= {"ANTHROPIC_API_KEY": "made-up-key", "ANTHROPIC_BASE_URL": URL}
        self.host |= {"OPENAI_API_KEY": "made-up-key", "OPENAI_BASE_URL": f"{URL}/v1"}
        self.host |= {"GEMINI_API_KEY": "made-up-key", "GOOGLE_GEMINI_BASE_URL": URL}
        options = {"baseURL": f"{URL}/v1", "apiKey": "{env:OPENAI_API_KEY}"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"coder": {}}}
        self.write("home/.config/opencode/opencode.json", {"model": "local/coder", "provider": {"local": provider}})

    def call(self, kind, role="builder", reply=BuilderReply, budget=None, **agent):
        folder = Path(tempfile.mkdtemp(dir=self.root))
        agent, schema = Agent(kind=kind, **agent), reply.model_json_schema()
        return Call(agent, GRANTS[role], schema, self.checkout, folder, Path("/seat"), self.host, budget)

    def offline(self, function, *arguments, conversations=()):
        """For the functions that start a real program themselves."""
        file = self.root / "call.pickle"
        file.write_bytes(pickle.dumps((function, arguments)))
        done = run_offline([sys.executable, "-c", APPLY, file], cwd=self.root, env={}, conversations=conversations)
        assert done.code == 0, done.stderr
        self.paths_asked = [request["path"] for request in done.requests]
        return pickle.loads(file.read_bytes())

    def run(self, call, *steps, **conversation):
        """Run a seat in a sandbox that shows only the system, its own folders and `Launch.read`."""
        kind = adapter(call.agent.kind)
        starts_codex = call.agent.kind == "codex" and call.grant.writes == "nothing"
        launch = self.offline(kind.launch, call) if starts_codex else kind.launch(call)
        argv = ["bwrap", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--tmpfs", self.home]
        for path in ("/usr", "/etc", "/bin", "/lib", "/lib64", *launch.read):
            argv += ["--ro-bind-try", path, path]
        argv += ["--bind", call.cwd, call.cwd, "--bind", call.folder, call.folder_inside, "--chdir", call.cwd]
        env = {name: self.host[name] for name in ("HOME", "PATH", *PROXY)} | launch.env
        script = [{"when": ["the brief"], "steps": steps, **conversation}]
        result = run_offline([*argv, *launch.argv], cwd=self.root, env=env, conversations=script, stdin="the brief")
        reader, was_busy = kind.reader(call), False
        for line in result.stdout.splitlines():
            reader.feed(line)
            was_busy |= reader.progress.busy
        reader.close(result.code, result.stderr)
        return Seat(launch, result, reader.progress, was_busy)


@pytest.fixture
def owner(tmp_path):
    return Owner(tmp_path)
