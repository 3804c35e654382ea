"""A token may be unable to push a change to a workflow. That is found out before a builder is paid for one."""

from remit.errors import Refusal
from remit.forge.base import Intent, Unavailable
from remit.jobs.context import Context, JobFailed
from remit.rules import paths
from remit.rules.values import Failure


def require_leave_to_change_them(context: Context) -> None:
    item = context.item
    run = context.run
    if (
        not run.remote
        or item.change
        or not any(paths.tidy(path).startswith(".github/workflows") for path in item.plan.paths)
    ):
        return
    intent = Intent(
        target=run.started.target,
        tip=run.started.base,
        branch="",
        merge_method=None,
        pushes_with_the_token=context.branch_remote.is_reached_by_http(),
        changes_workflows=True,
    )
    try:
        context.forge.require_able(intent)
    except Unavailable:
        raise
    except Refusal as refusal:
        raise JobFailed(Failure(kind="setup", text=str(refusal))) from None
