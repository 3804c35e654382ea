"""No sandbox: the process has a checkout and an environment of its own, and otherwise all the owner's powers."""

from collections.abc import Sequence

from remit.sandbox.base import Room


class NoSandbox:
    name = "none"
    isolates = False

    def wrap(self, room: Room, argv: Sequence[str]) -> list[str]:
        return list(argv)
