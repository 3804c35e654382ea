"""Where agents and tests run, and what they can reach from there."""

import sys

from remit.sandbox.base import Sandbox
from remit.sandbox.bubblewrap import Bubblewrap
from remit.sandbox.none import NoSandbox
from remit.sandbox.srt import Srt


def choose(kind: str, platform: str = sys.platform) -> Sandbox:
    """`auto` never falls back to no sandbox: that is the owner's decision."""
    if kind == "none":
        return NoSandbox()
    if kind == "srt" or (kind == "auto" and platform == "darwin"):
        return Srt.find()
    return Bubblewrap.find()
