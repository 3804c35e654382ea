"""Remit's comments and commit status. Each comment starts with a mark of its own, so none is posted twice."""

from remit.forge.base import Denied
from remit.jobs.context import Context
from remit.rules import pull_texts
from remit.rules.facts import ItemFact, Posted
from remit.rules.steps import step


def post(context: Context) -> list[ItemFact]:
    item = context.item
    forge = context.forge
    assert item.pull
    number = item.pull.number
    due = pull_texts.of(item, step(item))
    me = forge.me()
    if forge.remote.is_writable:
        forge.set_status(due.head, due.status, due.headline)
    own = {
        _mark(comment.text): comment for comment in forge.comments(number) if comment.author in (me, item.pull.author)
    }
    if (present := own.get(_mark(due.evidence))) is None:
        forge.comment(number, due.evidence)
    elif present.text.split() != due.evidence.split():
        forge.edit(present, due.evidence)
    for to, text in (reply for reply in due.replies if _mark(reply[1]) not in own):
        try:
            forge.reply(number, to, text)
        except Denied:
            # Its thread may have been deleted.
            forge.comment(number, text)
    return [Posted(item=item.id, digest=due.digest)]


def _mark(text: str) -> str:
    return text.strip().partition("\n")[0].strip()
