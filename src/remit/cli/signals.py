"""Ending on SIGTERM and SIGHUP. While a command serves a run, `following.stopping_on_signals` takes them instead."""

import signal
import sys

_ENDINGS = (signal.SIGTERM, signal.SIGHUP)


def exit_in_good_order() -> None:
    """The command then ends its tests and removes its checkouts, where the default would just kill the process."""
    for number in _ENDINGS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _exit)


def _exit(received: int, _: object) -> None:
    # A second signal would cut the clean-up short.
    for number in _ENDINGS:
        signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + received)
