"""M7: how a `.bemyagent/` workspace shapes a run."""

from remit.app.starting.preflight import Line, Say
from remit.charter import files
from remit.errors import Refusal
from remit.git.repo import Repo
from remit.knowledge import bemyagent
from remit.rules.words import counted, listed


def settings(repo: Repo, commit: str, say: Say) -> bemyagent.Settings:
    """The workspace's settings. Without a workspace they are the defaults, which change nothing."""
    workspace = bemyagent.read(repo, commit)
    if workspace is None:
        if (repo.root / bemyagent.FOLDER).is_dir():
            say(Line("Workspace", f"{bemyagent.FOLDER} is not committed, so it is not used", "warning"))
        return bemyagent.Settings()
    ids = [task.id for task in workspace.tasks if task.open]
    given = workspace.settings
    effects = {
        "stops for your approval": given.interactive_mode,
        "is at least standard": given.strict_verification,
        "keeps its builder's model": not given.auto_model_switching,
    }
    tasks = f"{counted(len(ids), 'open task')} for --task: {listed(ids, 8)}" if ids else "no open task"
    summary = f"{bemyagent.FOLDER}, with {tasks}"
    if in_force := [text for text, holds in effects.items() if holds]:
        summary += f". By its settings a run {' and '.join(in_force)}"
    say(Line("Workspace", summary))
    for problem in workspace.problems:
        say(Line("Workspace", problem, "warning"))
    return given


def request(repo: Repo, commit: str, id: str, more: str | None) -> str:
    workspace = bemyagent.read(repo, commit)
    if workspace is None:
        raise Refusal(f"--task needs a committed {bemyagent.FOLDER} folder.", 'Say what you want: remit run "..."')
    waiting = {task.id: task for task in workspace.tasks if task.open}
    task = waiting.get(id.strip())
    if task is None:
        raise Refusal(f"{id!r} is not an open task.", files.suggest(id, waiting) if waiting else "None is open.")
    where = f"This is task {task.id} of the project's plan. It is described in {', '.join(task.where)}."
    done = f"Mark it as done in {bemyagent.PLAN}." if bemyagent.PLAN in task.where else ""
    return "\n\n".join(filter(None, (task.title, more, f"{where} {done}".strip())))
