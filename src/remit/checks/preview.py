"""Screenshots of a visual change, before and after, for the gates and the owner."""

import re
from pathlib import Path

from remit.checks.subject import Subject
from remit.rules import paths
from remit.rules.values import CheckResult
from remit.rules.words import counted
from remit.workspace.workspace import workspace

NAME = "preview"
MOST_IMAGES = 12
MOST_BYTES = 5 * 2**20

_IMAGE = re.compile(r"\w[\w .@+-]{0,80}\.(?:png|jpe?g|gif|webp)", re.IGNORECASE)


def wanted(subject: Subject) -> bool:
    project = subject.runner.spec.settings.project
    visual = project.preview_paths or (".",)
    return bool(project.preview) and any(paths.covers(visual, path) for path in subject.change.files)


def check(subject: Subject) -> CheckResult:
    after, output = _take_screenshots(subject, subject.change.head, "after")
    if not after:
        return CheckResult(name=NAME, status="note", detail="the preview command left no images", output=output)
    before, _ = _take_screenshots(subject, subject.change.base, "before")
    detail = f"{counted(len(after), 'image')} of the change, and {len(before)} of the base"
    return CheckResult(name=NAME, status="pass", detail=detail, images={**before, **after})


def _take_screenshots(subject: Subject, commit: str, side: str) -> tuple[dict[str, str], str]:
    spec = subject.runner.spec
    with workspace(spec, commit) as space:
        folder, inside = space.share("preview", writable=True)
        command = spec.settings.project.preview or ""
        seconds = spec.settings.limits.check_seconds
        ran = space.shell_after_setup(command, seconds, env={"REMIT_PREVIEW": str(inside)})
        images = list(filter(_is_image, sorted(folder.iterdir())))[:MOST_IMAGES]
        stored = {f"{side}-{image.name}": subject.runner.ledger.store(image.read_bytes()) for image in images}
    return stored, ran.output[-2000:]


def _is_image(path: Path) -> bool:
    """Whether the path is an image and no link. The change's own code wrote it, and could link to any owner's file."""
    plain = not path.is_symlink() and path.is_file()
    return plain and _IMAGE.fullmatch(path.name) is not None and path.stat().st_size <= MOST_BYTES
