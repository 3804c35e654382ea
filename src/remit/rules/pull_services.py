"""The CI services that Remit can tell apart, both by the files that set them up and by their jobs."""

import re
from dataclasses import dataclass

from remit.rules.pull_values import CiJob


@dataclass(frozen=True)
class Service:
    files: str
    """A regular expression for the whole path."""
    in_its_jobs: str
    """What the name or the address of each of its jobs contains."""

    def is_set_up_by(self, path: str) -> bool:
        return bool(re.fullmatch(self.files, path))

    def ran(self, job: CiJob) -> bool:
        return self.in_its_jobs in f"{job.name} {job.url}".casefold()


ACTIONS = Service(r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml", "/actions/runs/")
GITLAB_CI = Service(r"\.gitlab-ci\.yml", "gitlab")
BUILT_IN = (ACTIONS, GITLAB_CI)
"""Those that are part of a forge."""
SERVICES = (
    *BUILT_IN,
    Service(r"\.circleci/config\.ya?ml", "circleci"),
    Service(r"\.woodpecker(?:\.ya?ml|/.+)", "woodpecker"),
    Service(r"\.drone\.yml", "drone"),
    Service(r"Jenkinsfile", "jenkins"),
    Service(r"azure-pipelines\.ya?ml", "azure"),
    Service(r"\.buildkite/.+", "buildkite"),
    Service(r"\.travis\.yml", "travis"),
    Service(r"\.cirrus\.yml", "cirrus"),
    Service(r"\.?appveyor\.yml", "appveyor"),
)


def set_up_by(path: str) -> Service | None:
    return next((service for service in SERVICES if service.is_set_up_by(path)), None)
