"""Where agents and tests run, and what they can reach from there."""

from remit.errors import Refusal
from remit.sandbox.base import Sandbox
from remit.sandbox.bubblewrap import Bubblewrap
from remit.sandbox.none import NoSandbox


def choose(kind: str) -> Sandbox:
    """`auto` never falls back to no sandbox: that is the owner's decision."""
    if kind == "none":
        return NoSandbox()
    if kind == "srt":
        raise Refusal("The srt sandbox is not supported yet.", 'Set kind under [sandbox] to "auto" or "none".')
    return Bubblewrap.find()
