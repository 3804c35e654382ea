"""Running one process to its end, within limits, and leaving nothing of it behind."""

import contextlib
import os
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from remit.sandbox import lifeline
from remit.sandbox.lifeline import Lifeline
from remit.sandbox.limits import Allowance, Meter, OverLimit

Ending = Literal["exited", "timeout", "idle", "finished", "cancelled", "flood"]

KEPT_BYTES = 8 * 2**20
LONGEST_LINE = 16 * 2**20
MOST_SPOOLED = 256 * 2**20
GRACE_SECONDS = 3


@dataclass(frozen=True)
class Watch:
    seconds: float
    cancelled: Callable[[], bool] = lambda: False
    idle_seconds: float | None = None
    on_line: Callable[[str], None] | None = None
    """With this, standard error is kept apart from standard output."""
    busy: Callable[[], bool] = lambda: False
    finished: Callable[[], bool] = lambda: False
    spool: Path | None = None
    """A file that takes standard output directly, so that what was printed outlives Remit."""
    allowance: Allowance | None = None


@dataclass(frozen=True)
class Ran:
    code: int | None
    """None if Remit ended the process."""
    ending: Ending
    output: str
    errors: str
    seconds: float


class _Stream:
    """Keeps the end of a stream, however much it carries."""

    def __init__(self, on_line: Callable[[str], None] | None) -> None:
        self.kept = bytearray()
        self.line = bytearray()
        self.on_line = on_line

    def take(self, data: bytes) -> None:
        """Take more of the stream. Empty data marks its end, and passes on a last line that has no line end."""
        self.kept += data
        del self.kept[:-KEPT_BYTES]
        if self.on_line is None:
            return
        if not data and self.line:
            data = b"\n"
        *ends, rest = data.split(b"\n")
        for end in ends:
            self.on_line((self.line + end).decode(errors="replace"))
            self.line.clear()
        if len(self.line) < LONGEST_LINE:
            self.line += rest

    @property
    def text(self) -> str:
        return self.kept.decode(errors="replace")


def run(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    stdin: bytes,
    watch: Watch,
    line: Lifeline | None = None,
    inherited: Sequence[int] = (),
) -> Ran:
    """Run the process to its end. If it passes its allowance, end it and raise OverLimit."""
    env = {**env, lifeline.MARK: line.mark} if line else env
    began = time.monotonic()
    meter = Meter(watch.allowance) if watch.allowance else None
    output = _Stream(watch.on_line)
    errors = _Stream(None)
    # A file cannot fill up as a pipe does, and it ends, so nothing waits for more input.
    with tempfile.TemporaryFile() as source, contextlib.ExitStack() as files:
        source.write(stdin)
        source.seek(0)
        stdout = files.enter_context(watch.spool.open("wb")) if watch.spool else subprocess.PIPE
        spooled = files.enter_context(watch.spool.open("rb")) if watch.spool else None
        stderr = subprocess.PIPE if watch.on_line else subprocess.STDOUT
        with subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=source,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            pass_fds=inherited,
        ) as process:
            try:
                if line:
                    line.hold(process.pid)
                pipes = {process.stdout: output, process.stderr: errors}
                ending = _follow(process, pipes, watch, lambda: _catch_up(spooled, output), meter)
            except OverLimit:
                # It may have said what it spent since the last look.
                _catch_up(spooled, output)
                raise
            finally:
                if line:
                    lifeline.end(line.mark, process.pid)
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        # A reply can arrive between the last look and the end.
        while spooled and ending != "flood" and spooled.tell() <= MOST_SPOOLED and _catch_up(spooled, output):
            pass
    output.take(b"")
    if meter:
        meter.look_at_the_disk([])
    code = process.returncode if ending == "exited" else None
    return Ran(code, ending, output.text, errors.text, time.monotonic() - began)


def replay(watch: Watch) -> Ran:
    """Read the spool of a process that ended with an earlier Remit."""
    assert watch.spool
    output = _Stream(watch.on_line)
    watch.spool.touch()
    with watch.spool.open("rb") as spooled:
        while spooled.tell() <= MOST_SPOOLED and _catch_up(spooled, output):
            pass
    output.take(b"")
    return Ran(None, "cancelled", output.text, "", 0)


def _catch_up(spooled: IO[bytes] | None, output: _Stream) -> bool:
    data = spooled.read(2**20) if spooled else b""
    if data:
        output.take(data)
    return bool(data)


def _follow(
    process: subprocess.Popen[bytes],
    streams: dict[IO[bytes] | None, _Stream],
    watch: Watch,
    catch_up: Callable[[], bool],
    meter: Meter | None,
) -> Ending:
    began = time.monotonic()
    last_output = began
    exited_at: float | None = None
    with selectors.DefaultSelector() as selector:
        for pipe, stream in streams.items():
            if pipe:
                selector.register(pipe, selectors.EVENT_READ, stream)
        while True:
            if more := catch_up():
                last_output = time.monotonic()
            ready = selector.select(0 if exited_at or more else 0.1) if selector.get_map() else []
            for key, _ in ready:
                if data := os.read(key.fd, 2**16):
                    key.data.take(data)
                    last_output = time.monotonic()
                else:
                    selector.unregister(key.fileobj)
            if not selector.get_map() and not more:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(0.1)
            now = time.monotonic()
            if watch.spool and watch.spool.stat().st_size > MOST_SPOOLED:
                return "flood"
            if exited_at and not more and (not ready or now - exited_at > GRACE_SECONDS):
                return "exited"
            if exited_at or process.poll() is not None:
                exited_at = exited_at or now
            elif watch.cancelled():
                return "cancelled"
            elif now - began > watch.seconds:
                return "timeout"
            elif watch.finished() and now - last_output > GRACE_SECONDS:
                return "finished"
            elif watch.idle_seconds and not watch.busy() and now - last_output > watch.idle_seconds:
                return "idle"
            elif meter:
                meter.look(process.pid)
