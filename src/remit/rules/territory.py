"""T2: one writer for each path."""

from functools import lru_cache

from remit.rules import paths
from remit.rules.jobs import JobKind
from remit.rules.stages import Step
from remit.rules.state import Item

Paths = tuple[str, ...]


def one_writer_per_path(active: list[Item], steps: dict[str, Step]) -> dict[str, Step]:
    """An item starts building only once it can take all its paths."""
    # Two can claim the same paths only if the earlier lay dormant while the later took them, so the later keeps them.
    claims = [
        *_holders(active),
        *(one for one in active if not one.holding_since and steps[one.id].stage == "building"),
    ]
    rivals = _rivals(tuple(item.plan.paths for item in claims))
    return {
        claims[number].id: Step("queued", why=f"{claims[rival].id} holds some of its paths")
        for number, rival in rivals
        if not _only_reads(claims[number], steps)
    }


def _only_reads(item: Item, steps: dict[str, Step]) -> bool:
    """A job under way that writes no files, such as a gate's, is left to finish."""
    jobs = steps[item.id].jobs
    return bool(item.intent) or any(job.task in item.running and job.kind is not JobKind.BUILD for job in jobs)


def drifters_wait(active: list[Item], steps: dict[str, Step]) -> dict[str, Step]:
    """Work that strayed onto another's paths waits for it. Nobody waits for one that waits, so none deadlock."""
    holders = _holders(active)
    held: dict[str, Step] = {}
    for item in holders:
        between_jobs = not (item.intent or item.running) and steps[item.id].stage not in ("building", "planning")
        if item.change and between_jobs and (drift := _drift(item.plan.paths, item.change.files)):
            others = (other for other in holders if other is not item and other.id not in held)
            if rival := next((o for o in others if any(paths.covers(_of(o.plan.paths), one) for one in drift)), None):
                held[item.id] = Step("queued", why=f"it changes paths that {rival.id} holds")
    return held


def _holders(active: list[Item]) -> list[Item]:
    return sorted((item for item in active if item.holding_since), key=lambda item: -(item.holding_since or 0))


@lru_cache(maxsize=4096)
def _of(planned: Paths) -> Paths:
    """Prose and lock files are shared, unless they are all that the item is about."""
    own = [path for path in planned if not (paths.in_project_docs(path) or paths.is_shared(paths.tidy(path)))]
    return tuple(map(paths.tidy, own or planned or ["."]))


@lru_cache(maxsize=4096)
def _drift(planned: Paths, changed: Paths) -> Paths:
    return tuple(path for path in paths.drift(_of(planned), changed) if not paths.is_shared(path))


@lru_cache(maxsize=8)
def _rivals(claims: tuple[Paths, ...]) -> list[tuple[int, int]]:
    """Each claim that meets an earlier one that was granted, with that one.

    Plain paths meet only if one lies within the other, so they are looked up. Only globs are tried against all.
    """
    found: list[tuple[int, int]] = []
    granted: list[int] = []
    globs: list[int] = []
    at: dict[str, int] = {}
    within: dict[str, int] = {}
    for number, wanted in enumerate(map(_of, claims)):
        is_glob = any("*" in path or "?" in path for path in wanted)
        near = [
            other for path in wanted for other in (within.get(path), *map(at.get, _folders(path))) if other is not None
        ]
        suspects = granted if is_glob else sorted({*near, *globs})
        rival = next((other for other in suspects if paths.overlap(wanted, _of(claims[other]))), None)
        if rival is not None:
            found.append((number, rival))
            continue
        granted.append(number)
        globs += [number] * is_glob
        for path in wanted:
            at[path] = number
            for folder in _folders(path):
                within.setdefault(folder, number)
    return found


@lru_cache(maxsize=4096)
def _folders(path: str) -> Paths:
    """From the root, which is empty, down to the path itself."""
    parts = path.split("/")
    return tuple("/".join(parts[:depth]) for depth in range(len(parts) + 1))
