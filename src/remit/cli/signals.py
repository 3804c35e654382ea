"""Ending on SIGTERM and SIGHUP. While a command serves a run, `following.stopping_on_signals` takes them instead."""

import signal
import sys


def exit_in_good_order() -> None:
    """The command then ends its tests and removes its checkouts, where the default would just kill the process."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
