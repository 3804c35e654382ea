"""Whether a version manager picks the same version in a checkout as it does for the owner."""

import shutil

from remit.checks.baseline import IN_CONFIG
from remit.errors import Refusal
from remit.sandbox.process import Watch
from remit.toolchains.machine import VERSION_FILES
from remit.workspace.site import Site
from remit.workspace.workspace import workspace


def require_the_owners(site: Site) -> None:
    """A manager that cannot see its settings falls back on the system's version, without a word."""
    for project in site.projects:
        command = project.toolchain.version
        is_managed = bool(command) and "/shims/" in (shutil.which(command[0]) or "")
        if not is_managed or project.toolchain.environment(project.folder, site.owner):
            continue
        owners = site.owner.ask(command, site.repo.root)
        with workspace(site, site.installed_for) as space:
            ours = space.run(["/usr/bin/env", *command], Watch(60, on_line=lambda _: None))
        if owners and ours.output != owners and not _pins_another(site):
            found = ours.output.strip() or ours.errors.strip()[-300:]
            raise Refusal(
                f"`{' '.join(command)}` prints {owners.strip()} for you, and in a checkout: {found}",
                f"List the settings of your version manager in read under [sandbox] {IN_CONFIG}, "
                "or put that version's bin folder first on your PATH.",
            )


def _pins_another(site: Site) -> bool:
    """The owner's working tree may name another version than the commit does."""
    changed = site.repo.git("diff", "--name-only", site.installed_for, "--", *VERSION_FILES)
    return bool(changed)
