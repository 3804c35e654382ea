"""CI that has not run is not green, and no workflow or service stands in for another."""

from collections.abc import Sequence

from remit.rules import paths, pull_services
from remit.rules.pull_values import CiJob, ExpectedCi, Workflow
from remit.rules.settings import Forge
from remit.rules.words import listed

_FIX = "Start it, or merge by hand. Or {setting} under [forge], and then stop and retry the item"


def why_to_wait(ci: Sequence[CiJob], expected: ExpectedCi, settings: Forge) -> str | None:
    """None once all that is expected has run. A repository with no CI at all has only Remit's own checks to go by."""
    if settings.needs_ci is False:
        return None
    workflows = [workflow for workflow in expected.workflows if not _is_optional(workflow.path, settings)]
    due = {workflow: _last_run(workflow, ci, expected) for workflow in workflows if workflow.is_due}
    services = outside_services(expected, settings)
    reporting = {pull_services.name_of_its_service(job) for job in _that_ran(ci) if not job.is_a_workflow}

    absent = [_described(workflow, jobs) for workflow, jobs in due.items() if not _has_passed(workflow, jobs)]
    absent += [shown for service, shown in services.items() if service not in reporting]
    if absent:
        return f"waits for CI that has not run: {listed(absent)}. {_FIX.format(setting='name it in optional_ci')}"

    fix = _FIX.format(setting="set needs_ci = false")
    # What merely reported on the base, such as a licence bot, says nothing about the tests.
    has_outside_ci = not set(services.values()).isdisjoint(expected.outside_files)
    if workflows and not has_outside_ci and not any(map(_that_ran, due.values())):
        return f"waits for CI that has not run: {listed([workflow.path for workflow in due or workflows])}. {fix}"
    lacks_unseen_ci = not has_outside_ci and _is_set_up_elsewhere(expected, settings) and not _own_jobs(ci)
    if lacks_unseen_ci or ((ci or settings.needs_ci) and not _that_ran(ci)):
        return f"waits for CI that has not run. {fix}"
    return None


def _is_set_up_elsewhere(expected: ExpectedCi, settings: Forge) -> bool:
    """Whether the forge's own CI ran on the base with no file for it. GitLab can take one from another project."""
    needed = [job for job in _own_jobs(expected.on_the_base) if not _is_optional(job.workflow, settings)]
    return bool(needed) and not expected.workflows


def _own_jobs(jobs: Sequence[CiJob]) -> list[CiJob]:
    return [job for job in _that_ran(jobs) if job.is_a_workflow]


def _that_ran(jobs: Sequence[CiJob]) -> list[CiJob]:
    return [job for job in jobs if not job.was_skipped]


def _last_run(workflow: Workflow, ci: Sequence[CiJob], expected: ExpectedCi) -> list[CiJob]:
    """The workflow's jobs on the head. If the last push was not to start it, those of the newest push that did."""
    for jobs in (ci, *(expected.on_earlier_heads if workflow.ignores_the_last_push else ())):
        if own := list(filter(workflow.made, jobs)):
            return own
    return []


def _has_passed(workflow: Workflow, jobs: Sequence[CiJob]) -> bool:
    has_run = bool(jobs if workflow.may_skip_its_jobs else _that_ran(jobs))
    return has_run and all(job.state == "success" for job in jobs) and not _skipped_a_draft(workflow, jobs)


def _skipped_a_draft(workflow: Workflow, jobs: Sequence[CiJob]) -> bool:
    # On Gitea, the workflow's name comes first.
    skipped = [f"/ {job.name}" for job in jobs if job.was_skipped]
    return any(f"/ {start}" in name for name in skipped for start in workflow.jobs_that_skip_drafts)


def _described(workflow: Workflow, jobs: Sequence[CiJob]) -> str:
    if _skipped_a_draft(workflow, jobs):
        return f"{workflow.path} (it skipped a job that is not for drafts)"
    if _that_ran(jobs):
        return f"{workflow.path} (it did not pass on an earlier push)"
    if jobs:
        return f"{workflow.path} (it skipped its jobs)"
    return f"{workflow.path} ({workflow.hindrance})" if workflow.hindrance else workflow.path


def outside_services(expected: ExpectedCi, settings: Forge) -> dict[str, str]:
    """Those that have a file or reported on the base, each with what to call it: a file of its, or else its name."""
    reported = [job for job in _that_ran(expected.on_the_base) if not job.is_a_workflow]
    labels = {name: [name] for name in map(pull_services.name_of_its_service, reported)}
    for service in pull_services.SERVICES:
        if files := [path for path in expected.outside_files if pull_services.set_up_by(path) == service]:
            labels[service.name] = files
    services = {}
    for name, own in labels.items():
        needed = [label for label in own if not _is_optional(label, settings)]
        if needed and not _is_optional(name, settings):
            services[name] = needed[0]
    return services


def _is_optional(name: str, settings: Forge) -> bool:
    return name.casefold() in {paths.tidy(typed.strip()).casefold() for typed in settings.optional_ci}
