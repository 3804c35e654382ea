"""M7: the lead reads the repository and words the project docs, and Remit makes them the item's change."""

from remit.git import storing
from remit.git.configuration import Configuration
from remit.jobs.context import Context, JobFailed
from remit.jobs.plan import consult
from remit.jobs.seat import asked
from remit.rules import paths
from remit.rules.facts import ItemFact, Supplied
from remit.rules.replies import DocsReply
from remit.rules.text import safe
from remit.rules.values import Failure


def document(context: Context) -> list[ItemFact]:
    item = context.item
    repo = context.repo
    tip = context.tip()
    reply = consult(context, "docs", DocsReply)
    if reply.question:
        return [*asked(context, reply)]
    pages = {paths.tidy(page.path): safe(page.text) + "\n" for page in reply.pages}
    if pages.keys() != set(item.plan.paths):
        raise JobFailed(Failure(kind="invalid", text=f"`pages` must hold exactly {', '.join(item.plan.paths)}"))
    change = context.keep(storing.with_texts(Configuration(repo), tip, pages), tip)
    if change is None:
        raise JobFailed(Failure(kind="invalid", text="the pages are as they were"))
    return [Supplied(item=item.id, change=change, commit=change.head, by="lead")]
