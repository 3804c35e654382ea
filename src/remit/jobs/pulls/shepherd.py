"""The shepherd's seat: each comment of a named reviewer gets a fix, an answer with evidence, or a question."""

import re

from remit.charter import briefs
from remit.jobs.context import Context, JobFailed
from remit.jobs.seat import sit
from remit.rules import markdown, paths, questions
from remit.rules.facts import Asked, ItemFact, Shepherded
from remit.rules.replies import Decision, ShepherdReply
from remit.rules.values import Failure

MOST_COMMENTS = 20
MOST_QUOTED = 5
LONGEST_QUOTE = 20


def shepherd(context: Context) -> list[ItemFact]:
    item = context.item
    assert item.pull
    comments = item.pull.unanswered[:MOST_COMMENTS]
    space = context.seat_workspace(context.change.head)
    reply = sit(context, space, briefs.for_shepherd(context.repo, item, comments), ShepherdReply)
    decided = {decision.comment: decision for decision in reply.comments}
    if len(comments) == len(reply.comments) == 1:
        decided = {comments[0].id: reply.comments[0].but(comment=comments[0].id)}
    if lacking := [comment.id for comment in comments if comment.id not in decided]:
        raise JobFailed(Failure(kind="invalid", text=f"`comments` has no entry for {', '.join(lacking)}"))
    decisions = tuple(decided[comment.id] for comment in comments)
    quoted = {decision.comment: _evidence(context, decision) for decision in decisions if decision.action == "answer"}
    asked = [
        Asked(
            item=item.id, question=questions.comment(comment, why), by="shepherd", about=questions.COMMENT + comment.id
        )
        for comment in comments
        if decided[comment.id].action == "ask" and (why := decided[comment.id].text)
    ]
    return [Shepherded(item=item.id, reply=reply.but(comments=decisions), quoted=quoted), *asked]


def _evidence(context: Context, decision: Decision) -> str:
    """Remit quotes the lines and the results itself, so an answer cannot make its evidence up."""
    checks = {check.name: check for check in context.item.checks or ()}
    found = []
    for named in decision.evidence[:MOST_QUOTED]:
        if check := checks.get(named):
            found.append(f"{check.name}: {check.status}. {check.detail}")
        elif place := re.fullmatch(r"(.+):([1-9]\d{0,6})(?:-(\d{1,7}))?", named):
            path = paths.tidy(place[1])
            first = int(place[2])
            last = min(int(place[3] or first), first + LONGEST_QUOTE - 1)
            lines = (context.repo.read(context.change.head, path) or "").splitlines()[first - 1 : last]
            found += [f"{path}:{first}\n" + "\n".join(line[:200] for line in lines)] if lines else []
    if not found:
        wanted = "PATH:LINE, PATH:FIRST-LAST or a check's name"
        raise JobFailed(Failure(kind="invalid", text=f"the answer to {decision.comment} needs `evidence`: {wanted}"))
    return markdown.fenced(markdown.defused("\n\n".join(found)))
