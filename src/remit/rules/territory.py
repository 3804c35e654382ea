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
    newcomers = [item for item in active if not item.holding_since and steps[item.id].stage == "building"]
    claims = [*_holders(active), *newcomers]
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


def hold_back_strayed_work(active: list[Item], steps: dict[str, Step]) -> dict[str, Step]:
    """Work that strayed onto another's paths waits for it. Nobody waits for one that waits, so none deadlock."""
    holders = _holders(active)
    held: dict[str, Step] = {}
    for item in holders:
        between_jobs = not (item.intent or item.running) and steps[item.id].stage not in ("building", "planning")
        if not (item.change and between_jobs):
            continue
        drift = _drift(item.plan.paths, item.change.files)
        if not drift:
            continue
        for holder in holders:
            if holder is not item and holder.id not in held and _claims_any(holder, drift):
                held[item.id] = Step("queued", why=f"it changes paths that {holder.id} holds")
                break
    return held


def _claims_any(item: Item, files: Paths) -> bool:
    return any(paths.covers(_exclusive(item.plan.paths), file) for file in files)


def _holders(active: list[Item]) -> list[Item]:
    return sorted((item for item in active if item.holding_since), key=lambda item: -(item.holding_since or 0))


@lru_cache(maxsize=4096)
def _exclusive(planned: Paths) -> Paths:
    """The paths that an item holds alone. Prose and lock files are shared, unless the item has no others."""
    own = [path for path in planned if not (paths.in_project_docs(path) or paths.is_shared(paths.tidy(path)))]
    return tuple(map(paths.tidy, own or planned or ["."]))


@lru_cache(maxsize=4096)
def _drift(planned: Paths, changed: Paths) -> Paths:
    return tuple(path for path in paths.drift(_exclusive(planned), changed) if not paths.is_shared(path))


@lru_cache(maxsize=8)
def _rivals(claims: tuple[Paths, ...]) -> list[tuple[int, int]]:
    """Grants the claims in order. For each that is refused, gives its index and that of the claim in its way.

    Plain paths meet only if one lies within the other, so they are looked up. Only globs are tried against all.
    """
    refused: list[tuple[int, int]] = []
    granted: list[int] = []
    granted_globs: list[int] = []
    claim_at: dict[str, int] = {}
    first_claim_within: dict[str, int] = {}
    for number, wanted in enumerate(map(_exclusive, claims)):
        is_glob = any("*" in path or "?" in path for path in wanted)
        inside = {first_claim_within[path] for path in wanted if path in first_claim_within}
        around = {claim_at[folder] for path in wanted for folder in _folders(path) if folder in claim_at}
        suspects = granted if is_glob else sorted({*inside, *around, *granted_globs})
        rival = next((suspect for suspect in suspects if paths.overlap(wanted, _exclusive(claims[suspect]))), None)
        if rival is not None:
            refused.append((number, rival))
            continue
        granted.append(number)
        if is_glob:
            granted_globs.append(number)
        for path in wanted:
            claim_at[path] = number
            for folder in _folders(path):
                first_claim_within.setdefault(folder, number)
    return refused


@lru_cache(maxsize=4096)
def _folders(path: str) -> Paths:
    """The root, which is empty, each folder below it, and last the path itself."""
    parts = path.split("/")
    return tuple("/".join(parts[:depth]) for depth in range(len(parts) + 1))
