"""Whether a version manager picks the same version in a checkout as it does for the owner."""

import shutil

from remit.checks.baseline import IN_CONFIG
from remit.errors import Refusal
from remit.sandbox.process import Watch
from remit.toolchains.machine import VERSION_FILES
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import workspace


def require_the_owners(spec: WorkspaceSpec) -> None:
    """Refuse a checkout that gets another version. A manager that misses its settings silently takes the system's."""
    for project in spec.projects:
        command = project.toolchain.version
        is_managed = bool(command) and "/shims/" in (shutil.which(command[0]) or "")
        if not is_managed or project.toolchain.environment(project.folder, spec.owner):
            continue
        owners_version = spec.owner.ask(command, spec.repo.root)
        with workspace(spec, spec.installed_for) as space:
            in_checkout = space.run(["/usr/bin/env", *command], Watch(60, on_line=lambda _: None))
        if owners_version and in_checkout.output != owners_version and not _pins_another(spec):
            printed = in_checkout.output.strip() or in_checkout.errors.strip()[-300:]
            raise Refusal(
                f"`{' '.join(command)}` prints {owners_version.strip()} for you, and in a checkout: {printed}",
                f"List the settings of your version manager in read under [sandbox] {IN_CONFIG}, "
                "or put that version's bin folder first on your PATH.",
            )


def _pins_another(spec: WorkspaceSpec) -> bool:
    """The owner's working tree may name another version than the commit does."""
    changed = spec.repo.git("diff", "--name-only", spec.installed_for, "--", *VERSION_FILES)
    return bool(changed)
