"""The shepherd's seat: each comment of a named reviewer gets a fix, an answer with evidence, or a question."""

import re

from remit.charter import briefs
from remit.jobs.context import Context, JobFailed
from remit.jobs.seat import sit
from remit.rules import markdown, paths, questions
from remit.rules.facts import Asked, ItemFact, Shepherded
from remit.rules.replies import Decision, ShepherdReply
from remit.rules.values import Failure

MOST_COMMENTS, MOST_QUOTED, LONGEST_QUOTE = 20, 5, 20


def shepherd(context: Context) -> list[ItemFact]:
    item = context.item
    assert item.pull
    comments = item.pull.unanswered[:MOST_COMMENTS]
    space = context.seat_workspace(context.change.head)
    reply = sit(context, space, briefs.for_shepherd(context.repo, item, comments), ShepherdReply)
    decided = {one.comment: one for one in reply.comments}
    if len(comments) == len(reply.comments) == 1:
        decided = {comments[0].id: reply.comments[0].but(comment=comments[0].id)}
    if lacking := [one.id for one in comments if one.id not in decided]:
        raise JobFailed(Failure(kind="invalid", text=f"`comments` has no entry for {', '.join(lacking)}"))
    decisions = tuple(decided[one.id] for one in comments)
    quoted = {one.comment: _evidence(context, one) for one in decisions if one.action == "answer"}
    asked = [
        Asked(item=item.id, question=questions.comment(one, why), by="shepherd", about=questions.COMMENT + one.id)
        for one in comments
        if decided[one.id].action == "ask" and (why := decided[one.id].text)
    ]
    return [Shepherded(item=item.id, reply=reply.but(comments=decisions), quoted=quoted), *asked]


def _evidence(context: Context, decision: Decision) -> str:
    """Remit quotes the lines and the results itself, so an answer cannot make its evidence up."""
    checks, found = {check.name: check for check in context.item.checks or ()}, []
    for named in decision.evidence[:MOST_QUOTED]:
        if check := checks.get(named):
            found.append(f"{check.name}: {check.status}. {check.detail}")
        elif place := re.fullmatch(r"(.+):([1-9]\d{0,6})(?:-(\d{1,7}))?", named):
            path, first = paths.tidy(place[1]), int(place[2])
            last = min(int(place[3] or first), first + LONGEST_QUOTE - 1)
            lines = (context.repo.read(context.change.head, path) or "").splitlines()[first - 1 : last]
            found += [f"{path}:{first}\n" + "\n".join(line[:200] for line in lines)] if lines else []
    if not found:
        wanted = "PATH:LINE, PATH:FIRST-LAST or a check's name"
        raise JobFailed(Failure(kind="invalid", text=f"the answer to {decision.comment} needs `evidence`: {wanted}"))
    return markdown.fenced(markdown.defused("\n\n".join(found)))
