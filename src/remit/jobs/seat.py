"""One agent process in one role: a brief goes in, and one typed reply comes out."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from remit.agents import adapter, mcp
from remit.agents.base import Call, Launch, Progress
from remit.charter import briefs
from remit.charter.files import explain
from remit.errors import Refusal
from remit.jobs import conversation, seat_network
from remit.jobs.context import Context, JobFailed, MustAsk
from remit.jobs.conversation import CannotContinue, Thread
from remit.jobs.seat_minder import SeatMinder
from remit.rules import budget, keys, questions, rounds
from remit.rules.facts import Asked
from remit.rules.grants import grant
from remit.rules.jobs import JobKind
from remit.rules.replies import Reply
from remit.rules.state import Item
from remit.rules.values import Failure
from remit.sandbox import process
from remit.sandbox.limits import OverLimit
from remit.sandbox.process import Ran, Watch
from remit.store.redaction import LITERAL, REDACTED, REFERENCE
from remit.workspace.workspace import Cancelled, Workspace

LONGEST_REPLY = 2**20
LONGEST_QUOTED_REPLY = 20_000

R = TypeVar("R", bound=Reply)


def sit(context: Context, space: Workspace, brief: str, reply: type[R], thread: Thread | None = None) -> R:
    """Run one seat and return its reply, or raise JobFailed. Either way, the seat is put on the record."""
    seat = context.seat
    settings = context.settings
    assert seat
    agent = settings.agents[seat.agent]
    schema = briefs.schema(reply, seat.role)
    schema_folder, schema_folder_inside = space.share("given", writable=False)
    (schema_folder / "schema.json").write_text(json.dumps(schema))
    folder, folder_inside = space.share("agent", writable=True)
    call = Call(
        agent=agent,
        grant=grant(seat.role, settings),
        schema=schema,
        cwd=space.root,
        folder=folder,
        folder_inside=folder_inside,
        host=os.environ,
        budget_usd=budget.allowance(context.run),
        keeps_history=thread is not None,
        earlier=thread.earlier if thread else None,
    )
    try:
        servers = mcp.granted(settings, seat.role, os.environ)
        call = replace(call, mcp_servers=servers.servers)
        launch = adapter(agent.kind).launch(call)
        reader = adapter(agent.kind).reader(call)
    except Refusal as refusal:
        raise JobFailed(Failure(kind="login", text=str(refusal))) from None
    progress = reader.progress
    context.progress = progress
    minder = SeatMinder(context, launch, progress, tuple(servers.servers))
    watch = Watch(
        settings.limits.seat_seconds,
        minder.must_end,
        settings.limits.idle_seconds,
        reader.feed,
        busy=lambda: progress.busy,
        finished=lambda: progress.finished,
        spool=space.folder / "output",
    )
    ledger = context.journal.ledger
    ledger.redactor.learn((*launch.secrets, *servers.secrets))
    if space.left:
        ran = process.replay(watch)
        brief = (space.folder / "brief").read_text()
    else:
        start, brief = _final_brief(context, space, brief, reply, thread)
        (space.folder / "brief").write_text(brief, errors="replace")
        context.label(space)
        env = {**launch.env, **_variables(context, schema_folder_inside / "schema.json")}
        network = seat_network.reach(space.spec, call, launch, servers)
        stdin = _hand_over(launch, start, brief)
        try:
            ran = space.run(
                launch.argv, watch, network=network, read=(*launch.read, *servers.read), stdin=stdin, env=env
            )
        except OverLimit:
            reader.close(None, "")
            output = process.replay(replace(watch, on_line=None)).output
            context.facts.append(minder.used().but(brief=ledger.store(brief), transcript=ledger.store(output)))
            raise
        minder.lookout.look()
    reader.close(ran.code, ran.errors)
    # A login that was renewed meanwhile has added a token.
    ledger.redactor.learn(launch.secrets)

    context.facts.append(
        minder.used().but(
            tool_calls=None if agent.kind == "command" else len(progress.tools),
            brief=ledger.store(brief),
            tools=ledger.store(json.dumps([dict(tool) for tool in progress.tools])),
            transcript=ledger.store(ran.output + ran.errors),
        )
    )
    if minder.lookout.saw_a_change or (space.left and space.left.terms != context.job.terms_hash):
        raise Cancelled
    crashed = ran.ending == "exited" and progress.failure and progress.failure.kind == "crash"
    if call.earlier and crashed and not progress.tools:
        raise CannotContinue
    if progress.failure or progress.reply is None or ran.ending == "flood":
        raise JobFailed(_failure(context, ran, progress, call.budget_usd))
    valid = _validated(json.dumps(progress.reply), reply)
    kept_conversation = None
    if thread and launch.history:
        kept_conversation = conversation.keep(context, thread.terms, launch.history.take(folder, progress.conversation))
    context.facts[-1] = context.facts[-1].but(lessons=valid.lessons, conversation=kept_conversation)
    return valid


def _variables(context: Context, schema_file: Path) -> dict[str, str]:
    """What a scripted agent needs to know of its seat."""
    assert context.seat
    role = context.seat.role
    scope = context.scope
    return {
        "REMIT_ROLE": role,
        "REMIT_ITEM": scope.id,
        "REMIT_ROUND": str(rounds.number(scope, role) if isinstance(scope, Item) else 1),
        "REMIT_SCHEMA": str(schema_file),
    }


def _final_brief(
    context: Context, space: Workspace, brief: str, reply: type[R], thread: Thread | None
) -> tuple[str, str]:
    """The brief's stable start, and the whole text that the seat gets, both without secrets."""
    assert context.seat
    start, rest = briefs.split(brief, reply, context.seat.role)
    text = thread.news if thread and thread.earlier else start + rest
    text += _attached(context, space)
    return _without_secrets(context, start), _without_secrets(context, text) + _legend(context, text)


def _attached(context: Context, space: Workspace) -> str:
    """Shows the seat the files that came with the request, and says where they are."""
    attachments = context.run.started.attachments
    if not attachments or context.job.kind is JobKind.RETRO:
        return ""
    folder, inside = space.share("attached", writable=False)
    for name, blob in attachments.items():
        (folder / name).write_bytes(context.journal.ledger.data(blob))
    listed = "".join(f"- {inside / name}\n" for name in attachments)
    return f"\nThe owner attached these to the request. Open them; they are no part of the repository:\n{listed}"


def _without_secrets(context: Context, text: str) -> str:
    return context.journal.ledger.redactor.text(text).replace(LITERAL, REDACTED)


def _legend(context: Context, brief: str) -> str:
    """Explains the marks that stand for secrets in this brief, if it has any."""
    notes = []
    if keys.MARK.search(context.journal.ledger.redactor.text(brief)):
        notes.append(
            "`[redacted secret:...]` stands where the real text has a real secret, and no placeholder. "
            "In a command, use the real text from the files."
        )
    if REFERENCE.search(brief):
        notes.append(
            "`[vault:...]` stands for a secret, which Remit puts back when it runs the command. "
            "Keep it as it is if you repeat the command in your reply. It means nothing in a file or in your shell."
        )
    for variable, value in context.run.settings.project.env.items():
        if REFERENCE.fullmatch(value) and value in brief:
            notes.append(f"`{value}` is the value of `${variable}`.")
    return "\n\n" + " ".join(notes) + "\n" if notes else ""


def _hand_over(launch: Launch, start: str, brief: str) -> bytes:
    """Write the brief's start to its file, if the program takes one. Returns what is left for standard input."""
    if launch.start_file:
        launch.start_file.write_bytes(start.encode(errors="replace"))
        brief = brief.removeprefix(start)
    return brief.encode(errors="replace")


def _failure(context: Context, ran: Ran, progress: Progress, allowance: float | None) -> Failure:
    limits = context.run.settings.limits
    assert context.used
    if not context.cancelled() and (reached := budget.seat_limit_reached(context.used, limits)):
        if context.job.kind in (JobKind.RETRO, JobKind.TALK):
            return Failure(kind="setup", text=f"it reached the limit for one seat, {reached}")
        question = questions.seat_budget(context.job.role, reached)
        raise MustAsk(Asked(item=context.item_id, question=question, by=context.job.role, about=questions.SEAT_BUDGET))
    if ran.ending == "cancelled" or (allowance is not None and (progress.cost_usd or 0) >= allowance):
        raise Cancelled
    if ran.ending == "flood":
        return Failure(kind="invalid", text=f"it printed more than {process.MOST_SPOOLED // 2**20} MB")
    if ran.ending == "timeout":
        return Failure(kind="timeout", text=f"no reply within {limits.seat_seconds:g} s (limits.seat_seconds)")
    if ran.ending == "idle":
        return Failure(kind="timeout", text=f"silent for {limits.idle_seconds:g} s (limits.idle_seconds)")
    return progress.failure or Failure(kind="invalid", text="it gave no reply")


def _validated(text: str, reply: type[R]) -> R:
    if len(text) > LONGEST_REPLY:
        raise JobFailed(Failure(kind="invalid", text="its reply is larger than 1 MB"))
    try:
        return reply.model_validate_json(text)
    except ValidationError as error:
        why = f"its reply does not fit the schema: {explain(error)}"
        raise JobFailed(Failure(kind="invalid", text=why, reply=text[:LONGEST_QUOTED_REPLY])) from None


def asked(context: Context, reply: Reply, about: str | None = None) -> list[Asked]:
    if reply.question is None:
        return []
    return [Asked(item=context.item_id, question=reply.question, by=context.job.role, about=about)]
