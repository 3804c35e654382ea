"""M7: how a `.bemyagent/` workspace shapes a run."""

from remit.app.starting.preflight import Line, Say
from remit.charter import files
from remit.errors import Refusal
from remit.git.repo import Repo
from remit.knowledge import bemyagent
from remit.rules.words import counted, listed


def settings(repo: Repo, commit: str, say: Say) -> bemyagent.Settings:
    """The defaults, which change nothing, where there is no workspace."""
    found = bemyagent.read(repo, commit)
    if found is None:
        if (repo.root / bemyagent.FOLDER).is_dir():
            say(Line("Workspace", f"{bemyagent.FOLDER} is not committed, so it is not used", "warning"))
        return bemyagent.Settings()
    ids, given = [task.id for task in found.tasks if task.open], found.settings
    effects = {
        "stops for your approval": given.interactive_mode,
        "is at least standard": given.strict_verification,
        "keeps its builder's model": not given.auto_model_switching,
    }
    tasks = f"{counted(len(ids), 'open task')} for --task: {listed(ids, 8)}" if ids else "no open task"
    run = " and ".join(text for text, holds in effects.items() if holds)
    say(Line("Workspace", f"{bemyagent.FOLDER}, with {tasks}" + f". By its settings a run {run}" * bool(run)))
    for problem in found.problems:
        say(Line("Workspace", problem, "warning"))
    return given


def request(repo: Repo, commit: str, id: str, more: str | None) -> str:
    found = bemyagent.read(repo, commit)
    if found is None:
        raise Refusal(f"--task needs a committed {bemyagent.FOLDER} folder.", 'Say what you want: remit run "..."')
    waiting = {task.id: task for task in found.tasks if task.open}
    if (task := waiting.get(id.strip())) is None:
        raise Refusal(f"{id!r} is not an open task.", files.suggest(id, waiting) if waiting else "None is open.")
    where = f"This is task {task.id} of the project's plan. It is described in {', '.join(task.where)}."
    done = f"Mark it as done in {bemyagent.PLAN}." if bemyagent.PLAN in task.where else ""
    return "\n\n".join(filter(None, (task.title, more, f"{where} {done}".strip())))
