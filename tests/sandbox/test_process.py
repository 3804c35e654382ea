import os
import time

from remit.sandbox import process


def test_what_is_printed_just_before_a_cancel_is_read(tmp_path):
    def cancelled():
        (tmp_path / "go").touch()
        while not (tmp_path / "printed").exists():
            time.sleep(0.01)
        return True

    lines = []
    watch = process.Watch(60, cancelled, on_line=lines.append, spool=tmp_path / "spool")
    script = "until [ -e go ]; do sleep 0.01; done; echo reply; : >printed; sleep 60"
    ran = process.run(["sh", "-c", script], tmp_path, {"PATH": os.defpath}, b"", watch)
    assert (ran.ending, lines) == ("cancelled", ["reply"])
