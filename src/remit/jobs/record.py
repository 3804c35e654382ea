"""Jobs whose result the rules have worked out already."""

from remit.jobs.context import Context
from remit.rules.facts import ItemFact


def record(context: Context) -> list[ItemFact]:
    assert context.job.records
    return [context.job.records]
