"""P1 and O2: a decision reaches the owner as a form, which the model neither sees nor fills in."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from anyio import to_thread
from mcp.server.mcpserver import Context
from mcp.shared.exceptions import MCPError
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult

from remit.errors import Refusal
from remit.rules import markdown
from remit.rules.text import safe

NOT_NOW = "Not now"

Call = Context[Any, Any]
Outcome = str | InputRequiredResult


@dataclass(frozen=True)
class Decision:
    message: str
    choices: Mapping[str, Callable[[str], str]]
    """What each choice does, given the owner's words. It returns the report for the model."""
    commands: str
    """The same decision, to type in a terminal."""
    words: str | None = None
    """The title of a field for the owner's own words."""
    about: str = ""
    """Whatever else must stay as it is while the owner thinks."""

    @property
    def form(self) -> ElicitRequestFormParams:
        # Some clients accept a form by themselves, with no content. So a yes is a required value with no default,
        # and the value under the cursor is a no.
        fields: dict[str, object] = {
            "decision": {"type": "string", "title": "Your decision", "enum": [NOT_NOW, *self.choices]}
        }
        if self.words:
            fields["words"] = {"type": "string", "title": self.words}
        schema = {"type": "object", "properties": fields, "required": ["decision"]}
        return ElicitRequestFormParams(message=safe(self.message), requested_schema=schema)

    @property
    def digest(self) -> str:
        return hashlib.sha256((self.form.model_dump_json() + self.about).encode()).hexdigest()


async def put(call: Call, prepare: Callable[[], Decision]) -> Outcome:
    decision = await to_thread.run_sync(prepare)
    can = call.client_capabilities.elicitation if call.client_capabilities else None
    if can is None or (can.url is not None and can.form is None):
        return _left(decision, "This client cannot show the owner a form.")
    reply: object
    if call.session.can_send_request:
        shown, form = decision.digest, decision.form
        try:
            reply = await call.session.elicit_form(form.message, form.requested_schema, call.request_id)
        except MCPError:
            return _left(decision, "This client failed to show the owner a form.")
        decision = await to_thread.run_sync(prepare)
    elif call.request_state is None:
        # Since protocol 2026-07-28 a server cannot ask. The client repeats the call, with the reply and this state.
        asking = ElicitRequest(params=decision.form)
        return InputRequiredResult(input_requests={"owner": asking}, request_state=decision.digest)
    else:
        shown, reply = call.request_state, (call.input_responses or {}).get("owner")

    content = (reply.content or {}) if isinstance(reply, ElicitResult) and reply.action == "accept" else {}
    choice, words = content.get("decision"), content.get("words")
    if not isinstance(choice, str) or choice not in decision.choices:
        return _left(decision, "The owner said no, or the client answered without showing them the form.")
    if shown != decision.digest:
        raise Refusal("Things changed while the form was open, so nothing was done.", "Put it to the owner again.")
    return await to_thread.run_sync(decision.choices[choice], words.strip() if isinstance(words, str) else "")


def _left(decision: Decision, why: str) -> str:
    return (
        f"Nothing was done. {why}\n"
        "If they want it, they can type this in their own terminal. Show it to them, and never run it yourself.\n\n"
        + markdown.fenced(decision.commands)
    )
