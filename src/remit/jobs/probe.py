"""G5: Remit runs a finding's probe itself, in a fresh copy."""

from remit.jobs.context import Context, JobFailed
from remit.rules.facts import ItemFact, Probed
from remit.rules.values import DEFECT_SHOWN, Failure
from remit.sandbox.process import Ran
from remit.store.redaction import LITERAL, REDACTED, SecretLost, SecretMissing
from remit.workspace.workspace import workspace

KEPT_OUTPUT = 4000
CANNOT_EXECUTE = 126


def probe(context: Context) -> list[ItemFact]:
    change = context.change
    finding = context.item.findings[context.job.task.removeprefix("probe:")]
    recorded = finding.claim.probe
    assert recorded
    probed = Probed(item=context.item.id, finding=finding.id, tree=change.tree, script=recorded, code=CANNOT_EXECUTE)
    try:
        script = _as_written(context, recorded)
    except SecretLost as lost:
        # As a broken probe it goes back to its gate, which can write it again.
        return [probed.but(output=str(lost))]
    except SecretMissing as missing:
        raise JobFailed(Failure(kind="setup", text=str(missing))) from None
    ran = _run(context, change.head, script)
    must_ask_the_base = ran.code == DEFECT_SHOWN and finding.claim.path not in change.files
    clean_on_base = must_ask_the_base and _run(context, change.base, script).code == 0
    return [probed.but(code=ran.code, output=_end_of(context, ran, KEPT_OUTPUT), clean_on_base=clean_on_base)]


def _as_written(context: Context, recorded: str) -> str:
    redactor = context.journal.ledger.redactor
    spec = context.spec
    # A worker's own secrets may be the ones that the probe refers to.
    redactor.learn_from(spec.settings.project.env)
    earlier = (run.probed.script for finding in context.item.findings.values() for run in finding.probes)
    if any(REDACTED in script for script in earlier):
        # The gate was shown a probe whose secret is lost, and has copied the mark from there.
        recorded = recorded.replace(LITERAL, REDACTED)
    return redactor.command(recorded)


def _run(context: Context, commit: str, script: str) -> Ran:
    with workspace(context.spec, commit) as space:
        if failed := space.set_up():
            raise JobFailed(Failure(kind="crash", text=f"{failed.why}: {_end_of(context, failed.ran, 300)}"))
        return space.shell(script, context.run.settings.limits.probe_seconds)


def _end_of(context: Context, ran: Ran, length: int) -> str:
    """The end of the output. It is redacted before it is cut, since half a secret would not be recognised."""
    return context.journal.ledger.redactor.text(ran.output)[-length:]
