"""A run keeps its configuration, but a retry is often the owner's answer to a mistake in it."""

from pathlib import Path

from remit.app.project import Project
from remit.app.serving import workers
from remit.app.starting import forges, preflight
from remit.app.starting.preflight import Line, Say
from remit.app.starting.start import config_name, fingerprint
from remit.charter import files
from remit.rules.facts import Configured
from remit.rules.state import Run


def read_again(
    project: Project, run: Run, config: Path | None, say: Say, without: tuple[str, ...]
) -> Configured | None:
    """The configuration as it is written now, or None if the run already has it."""
    earlier_file = run.configured.config_file
    root = project.repo.working_in(Path(run.started.root)).root
    if config is None and earlier_file and not (root / earlier_file).is_file():
        return None
    file = None
    if config:
        file = config.resolve()
    elif earlier_file:
        file = root / earlier_file
    written = files.read_settings(root, file)
    standards = files.read_standards(root)
    digest = fingerprint(project, written, standards)
    if digest == run.configured.config_hash:
        return None
    forges.keep_the_token_from_seats(project, written, run)
    say(Line("Configuration", f"has changed since run {run.id} read it"))
    settings = workers.for_a_run(project, written, say) if project.exchange else preflight.agents(written, without, say)
    merges = settings.forge.merge or bool(run.pull_requests and run.pull_requests.merges)
    settings = settings.but(owner=settings.owner or run.settings.owner, forge=settings.forge.but(merge=merges))
    tip = project.repo.commit_at(project.target_ref(run)) or preflight.head(project.repo)
    spec = preflight.spec(project, settings, tip, say, run.started.target or None)
    name = config_name(root, file)
    return Configured(settings=spec.settings, config_file=name, config_hash=digest, standards=standards)
