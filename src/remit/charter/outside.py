"""T6: the charters for agents that Remit did not start: no sandbox, no private copy, and nobody who runs probes."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files
from tomllib import loads

from remit.charter import limits, texts
from remit.charter.files import CHARTERS
from remit.rules.settings import Settings

_WORDING = loads((files("remit.charter") / "outside.toml").read_text(encoding="utf-8"))
REWORDED: dict[str, str] = _WORDING["reworded"]
QUOTED: list[str] = _WORDING["quoted"]


def parts(role: str, settings: Settings) -> list[texts.Part]:
    """The role's charter, with the packaged parts reworded. The owner's own words stay as they are."""

    def reworded(text: str) -> str:
        for old, new in REWORDED.items():
            text = text.replace(old, new)
        return re.sub(r"(?m)^ +| +$| (?= )", "", text)

    return [part if part.file else texts.Part(part.name, reworded(part.text)) for part in texts.parts(role, settings)]


def mark(role: str) -> str:
    return f"# Written by `remit agents build` for the role {role}."


def agent_file(role: str, settings: Settings, tools: Sequence[str]) -> str:
    """The role as an agent file in Claude Code's format."""
    charter = parts(role, settings)
    own = "\n\n".join(re.sub(r"(?m)^#.*", "", part.text) for part in charter if part.name == role)
    opening = " ".join(" ".join(words) for _, words in list(limits.sentences(own))[:2])
    description = f"Use when asked for Remit's {role} role."
    if opening:
        description += f" Its charter opens: {opening}"
    header = [
        f"{mark(role)} To change it, edit {CHARTERS}/{role}.md and build again.",
        f"name: remit-{role}",
        # A JSON string is also a YAML string.
        f"description: {json.dumps(description, ensure_ascii=False)}",
        f"tools: {', '.join(tools)}",
    ]
    return "\n".join(["---", *header, "---", "", *(f"{part.text}\n" for part in charter), _WORDING["closing"], ""])


def block_body(settings: Settings) -> str:
    """The text of Remit's block. It quotes only what the charters still say, and points to the owner's files."""
    builder = parts("builder", settings)
    charter = " ".join(part.text for part in builder)
    rules = [f"- {rule}" for rule in QUOTED if rule in charter]
    rules += [f"- Read `{part.file}`, and follow it." for part in builder if part.file and part.name != "builder"]
    return "\n\n".join(filter(None, [_WORDING["opening"], "\n".join(rules), _WORDING["ending"]]))
