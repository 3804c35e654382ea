"""CI that has not run is not green, and no workflow or service stands in for another."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from remit.rules import pull_services
from remit.rules.pull_values import CiJob, ExpectedCi, Workflow
from remit.rules.settings import Forge
from remit.rules.words import listed

_FIX = "Start it, or merge by hand. Or {setting} under [forge], and then stop and retry the item"


def why_to_wait(ci: Sequence[CiJob], expected: ExpectedCi, settings: Forge) -> str | None:
    """None once all that is expected has run. A repository with no CI at all has only Remit's own checks to go by."""
    if settings.needs_ci is False:
        return None
    workflows = [workflow for workflow in expected.workflows if not _is_optional(workflow.path, settings)]
    due = [workflow for workflow in workflows if workflow.is_due]
    services = outside_services(expected, settings)
    reporting = {pull_services.name_of_its_service(job) for job in _that_ran(ci) if not job.is_a_workflow}

    absent = [workflow for workflow in due if not _has_had_its_turn(workflow, ci, expected.on_the_base)]
    names = [f"{workflow.path} (which is invalid)" if workflow.is_invalid else workflow.path for workflow in absent]
    names += [shown for service, shown in services.items() if service not in reporting]
    if names:
        fix = _FIX.format(setting="name it in optional_ci")
        return f"waits for CI that has not run: {listed(names)}. {fix}"

    fix = _FIX.format(setting="set needs_ci = false")
    # What merely reported on the base, such as a licence bot, says nothing about the tests.
    has_outside_ci = not set(services.values()).isdisjoint(expected.outside_files)
    if workflows and not has_outside_ci and not any(_ran(workflow, ci) for workflow in due or workflows):
        return f"waits for CI that has not run: {listed([workflow.path for workflow in due or workflows])}. {fix}"
    if settings.needs_ci and not _that_ran(ci):
        return f"waits for CI that has not run. {fix}"
    return None


def _that_ran(jobs: Sequence[CiJob]) -> list[CiJob]:
    return [job for job in jobs if not job.was_skipped]


def _ran(workflow: Workflow, jobs: Sequence[CiJob]) -> bool:
    return any(map(workflow.made, _that_ran(jobs)))


def _has_had_its_turn(workflow: Workflow, ci: Sequence[CiJob], on_the_base: Sequence[CiJob]) -> bool:
    """A workflow may skip all its jobs, as one for a bot's pull requests does, unless it runs them on the base."""
    return _ran(workflow, ci) or (any(map(workflow.made, ci)) and not _ran(workflow, on_the_base))


def outside_services(expected: ExpectedCi, settings: Forge) -> dict[str, str]:
    """Those that have a file or reported on the base, each with what to call it: its file, or else its name."""
    reported = [job for job in _that_ran(expected.on_the_base) if not job.is_a_workflow]
    services = {name: name for name in map(pull_services.name_of_its_service, reported)}
    for path in reversed(expected.outside_files):
        if service := pull_services.set_up_by(path):
            services[service.name] = path
    return {
        name: shown
        for name, shown in services.items()
        if not (_is_optional(name, settings) or _is_optional(shown, settings))
    }


def _is_optional(name: str, settings: Forge) -> bool:
    optional = {PurePosixPath(typed.strip().casefold()) for typed in settings.optional_ci}
    return PurePosixPath(name.casefold()) in optional
