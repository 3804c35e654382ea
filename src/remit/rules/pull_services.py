"""CI services outside the forge: which files set one up, and which jobs are its."""

import re
from dataclasses import dataclass

from remit.rules.pull_values import CiJob


@dataclass(frozen=True)
class Service:
    name: str
    """The name, the app or the host of each of its jobs contains this."""
    files: str
    """A regular expression for the whole path."""
    in_its_addresses: str = ""
    """What tells its jobs where the server has a name of its own."""

    def made(self, job: CiJob) -> bool:
        has_its_address = bool(self.in_its_addresses) and self.in_its_addresses in job.url
        return has_its_address or self.name in (job.app or f"{job.name} {_host(job.url)}").casefold()


SERVICES = (
    Service("circleci", r"\.circleci/config\.ya?ml"),
    Service("woodpecker", r"\.woodpecker(?:\.ya?ml|/[^/]+\.ya?ml)"),
    Service("drone", r"\.drone\.yml"),
    Service("jenkins", r"Jenkinsfile", in_its_addresses="/display/redirect"),
    Service("azure-pipelines", r"azure-pipelines\.ya?ml", in_its_addresses="/_build/results"),
    Service("buildkite", r"\.buildkite/.+"),
    Service("travis", r"\.travis\.yml"),
    Service("cirrus", r"\.cirrus\.yml"),
    Service("appveyor", r"\.?appveyor\.yml"),
)


def set_up_by(path: str) -> Service | None:
    return next((service for service in SERVICES if re.fullmatch(service.files, path)), None)


def name_of_its_service(job: CiJob) -> str:
    """A service names a job after the event too, as in `ci/acme/push/test`, so only the start of a name tells it."""
    if known := next((service for service in SERVICES if service.made(job)), None):
        return known.name
    parts = [part.strip() for part in re.split(r"[/:(]| - ", job.name.casefold())]
    return job.app or next((part for part in parts if part not in ("", "ci", "continuous-integration")), job.name)


def _host(url: str) -> str:
    return url.partition("://")[2].partition("/")[0]
