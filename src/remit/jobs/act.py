"""X1 and X2: a seat that no rule holds but the sandbox, and the command that scores what it made."""

from remit.charter import briefs
from remit.git import changes
from remit.git.repo import Repo
from remit.jobs.context import Context, JobFailed
from remit.jobs.seat import sit
from remit.rules.facts import Acted, Checked, ItemFact
from remit.rules.modes import WithoutCharter
from remit.rules.replies import BuilderReply
from remit.rules.text import one_line
from remit.rules.values import Change, CheckResult, Failure
from remit.workspace.capture import Capture
from remit.workspace.snapshots import Unusable
from remit.workspace.workspace import Workspace, workspace


def act(context: Context) -> list[ItemFact]:
    item = context.item
    repo = context.repo
    without_charter = context.run.mode
    assert isinstance(without_charter, WithoutCharter)
    with context.journal.reading():
        last_head = next((acted.change.head for acted in reversed(context.run.acts) if acted.change), None)
        brief = briefs.for_a_turn(item) if without_charter.shared else item.plan.delivers
    space = context.seat_workspace(last_head if last_head and without_charter.shared else context.run.started.base)
    capture = Capture(space)
    capture.set_up()
    reply = sit(context, space, brief, BuilderReply)
    try:
        tree = capture.take().tree
    except Unusable as unusable:
        raise JobFailed(Failure(kind="invalid", text=f"its files were refused: {unusable}")) from None
    change = changes.describe(repo, space.commit, changes.work_commit(repo, tree, space.commit, "Work"))
    if change:
        _keep(repo, context, change, shared=without_charter.shared)
    return [Acted(item=item.id, reply=reply, change=change, author=_author(space) if without_charter.shared else "")]


def _keep(repo: Repo, context: Context, change: Change, *, shared: bool) -> None:
    ref = context.run.target_ref if shared else f"refs/remit/work/{context.item.id}"
    context.take_the_turn()
    repo.git("update-ref", ref, change.head)


def _author(space: Workspace) -> str:
    """Whom the seat's own last commit names, if it made one."""
    ran = space.shell(f"git log -1 --format=%an {space.commit}..HEAD", 30)
    return one_line(ran.output, 100) if ran.code == 0 else ""


def score(context: Context) -> list[ItemFact]:
    change = context.change
    without_charter = context.run.mode
    assert isinstance(without_charter, WithoutCharter) and without_charter.score
    script = context.journal.ledger.redactor.command(without_charter.score)
    with workspace(context.spec, change.head) as space:
        ran = space.shell_after_setup(script, context.settings.limits.check_seconds)
    if ran.code is None or ran.code >= 126:
        raise JobFailed(Failure(kind="setup", text="the scoring command timed out, or could not run"))
    result = CheckResult(name="score", status="fail" if ran.code else "pass", detail=f"exits {ran.code}")
    return [Checked(item=context.item.id, head=change.head, results=(result.but(output=ran.output[-2000:]),))]
