"""For a command that runs sandboxes and serves no run."""

import signal


def end_as_on_ctrl_c() -> None:
    """SIGTERM and SIGHUP then end its tests and remove its checkouts, and do not just kill the process."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
