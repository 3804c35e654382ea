"""Why no job may run for an item or a run. An open question is no hold, since other jobs go on beside it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Stopped:
    why: str


@dataclass(frozen=True)
class Quarantined:
    """M3: stopped by Remit, and the seat's files are not kept as the item's."""

    why: str


@dataclass(frozen=True)
class Taken:
    folder: str


Hold = Stopped | Quarantined | Taken | None
