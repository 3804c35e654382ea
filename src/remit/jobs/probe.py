"""G5: Remit runs a finding's probe itself, in a fresh copy."""

from remit.jobs.context import Context, JobFailed
from remit.rules.facts import ItemFact, Probed
from remit.rules.findings import DEFECT_SHOWN
from remit.rules.values import Failure
from remit.sandbox.process import Ran
from remit.workspace.workspace import workspace

KEPT_OUTPUT = 4000


def probe(context: Context) -> list[ItemFact]:
    change, finding = context.change, context.item.findings[context.job.task.removeprefix("probe:")]
    script = finding.claim.probe
    assert script
    ran = _run(context, change.head, script)
    must_ask_the_base = ran.code == DEFECT_SHOWN and finding.claim.path not in change.files
    return [
        Probed(
            item=context.item.id,
            finding=finding.id,
            tree=change.tree,
            script=script,
            code=ran.code,
            output=ran.output[-KEPT_OUTPUT:],
            clean_on_base=must_ask_the_base and _run(context, change.base, script).code == 0,
        )
    ]


def _run(context: Context, commit: str, script: str) -> Ran:
    with workspace(context.site, commit) as space:
        if failed := space.set_up():
            raise JobFailed(Failure(kind="crash", text=f"the setup command failed: {failed.output[-300:]}"))
        return space.shell(script, context.run.settings.limits.probe_seconds)
