"""P1 and O2: a decision reaches the owner as a form, which the model neither sees nor fills in."""

import hashlib
import json
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from anyio.to_thread import run_sync
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult

from remit.errors import Refusal
from remit.rules import markdown
from remit.rules.text import safe

NOT_NOW = "Not now"
READ_ON = "Read on"

# Claude Code and Codex both cut off a form that is taller than the terminal, so a long text takes several.
COLUMNS = 58
ROWS = 16
MOST_FORMS = 8

Call = Context[Any, Any]
ToolResult = str | InputRequiredResult


@dataclass(frozen=True)
class Decision:
    title: str
    lines: Sequence[str]
    """The text to show. Lines that start with `> ` are an agent's."""
    choices: Mapping[str, Callable[[str], str]]
    """What each choice does, given the owner's words. It returns the report for the model."""
    commands: str
    """The same decision, to type in a terminal."""
    words: str | None = None
    """What a field for the owner's own words is for."""
    about: str = ""
    """Whatever else must stay as it is while the owner thinks."""

    @property
    def forms(self) -> list[ElicitRequestFormParams]:
        """The text is a field's description, because Claude Code shows only the first lines of a message."""
        rows = []
        for line in self.lines:
            indent = "> " if line.startswith(">") else "  "
            rows += textwrap.wrap(safe(line), COLUMNS, subsequent_indent=indent)
        *earlier, last = ["\n".join(rows[first : first + ROWS]) for first in range(0, len(rows), ROWS)]
        fields_by_form = [
            {"decision": _field("Next", text) | {"enum": [READ_ON], "default": READ_ON}} for text in earlier
        ]
        # Some clients accept a form by themselves, with no content. So a yes is a required value with no default,
        # and the value under the cursor is a no.
        fields_by_form.append({"decision": _field("Decision", last) | {"enum": [NOT_NOW, *self.choices]}})
        if self.words:
            fields_by_form[-1]["words"] = _field("Words", self.words)
        return [
            ElicitRequestFormParams(
                message=f"{self.title} ({number} of {len(fields_by_form)})" if earlier else self.title,
                requested_schema={"type": "object", "properties": fields, "required": ["decision"]},
            )
            for number, fields in enumerate(fields_by_form, 1)
        ]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.title, self.lines, self.commands, self.about)).encode()).hexdigest()


def _field(title: str, description: str) -> dict[str, object]:
    return {"type": "string", "title": title, "description": description}


async def put(call: Call, prepare: Callable[[], Decision]) -> ToolResult:
    """Show the owner the decision, form by form, and carry out their choice."""
    decision = await run_sync(prepare)
    elicitation = call.client_capabilities.elicitation if call.client_capabilities else None
    if elicitation is None or (elicitation.url is not None and elicitation.form is None):
        return _nothing_done(decision, "This client cannot show the owner a form.")
    if len(decision.forms) > MOST_FORMS:
        return _nothing_done(decision, "The text is too long to show the owner in forms.")
    # Since protocol 2026-07-28 a server cannot ask. The client repeats the call, with the reply and our sealed state.
    forms_shown, digest = json.loads(call.request_state) if call.request_state else (0, decision.digest)
    reply: object = (call.input_responses or {}).get("owner")
    while True:
        if forms_shown:
            content = _accepted_content(reply)
            choice = str(content.get("decision"))
            words = str(content.get("words") or "").strip()
            if digest != decision.digest:
                raise Refusal("Things changed while the form was open, so nothing was done.", "Ask the owner again.")
            if forms_shown == len(decision.forms) and choice in decision.choices:
                return await run_sync(decision.choices[choice], words)
            if forms_shown == len(decision.forms) or choice != READ_ON:
                return _nothing_done(
                    decision, "The owner said no, or the client answered without showing them the form."
                )
        form = decision.forms[forms_shown]
        forms_shown = forms_shown + 1
        if not call.session.can_send_request:
            asking = ElicitRequest(params=form)
            return InputRequiredResult(
                input_requests={"owner": asking}, request_state=json.dumps([forms_shown, digest])
            )
        try:
            reply = await call.session.elicit_form(form.message, form.requested_schema, call.request_id)
        except MCPError:
            return _nothing_done(decision, "This client failed to show the owner a form.")
        decision = await run_sync(prepare)


def _accepted_content(reply: object) -> Mapping[str, object]:
    if isinstance(reply, ElicitResult) and reply.action == "accept" and reply.content:
        return reply.content
    return {}


def _nothing_done(decision: Decision, why: str) -> str:
    return (
        f"Nothing was done. {why}\n"
        "If they want it, they can type this in their own terminal. Show it to them, and never run it yourself.\n\n"
        + markdown.fenced(decision.commands)
    )
