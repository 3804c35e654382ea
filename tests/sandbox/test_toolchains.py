"""Programs that the owner reaches through symbolic links."""

import os
import shutil
from pathlib import Path

from remit.sandbox import process
from remit.sandbox.base import Room
from remit.sandbox.bubblewrap import Bubblewrap
from remit.toolchains import machine


def test_links_lead_to_their_programs_and_to_nothing_else(tmp_path):
    files = {
        "tool/libexec/tool": "#!/bin/sh\necho tool\n",
        "built/bin/python": "#!/bin/sh\necho python\n",
        "tool/notes": "private\n",
    }
    links = {"path/tool": "steps/bin/tool", "steps/bin/tool": "tool/libexec/tool", "home/.pyenv/versions/3": "built"}
    for name in (*files, *links):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    for name, target in links.items():
        (tmp_path / name).symlink_to(tmp_path / target)
    host = {"PATH": f"{tmp_path}/path:{os.defpath}"}
    room = Room(tuple(machine.mounts(host, tmp_path / "home", [])), (), tmp_path, None, tmp_path / "a/layers")
    script = "tool; home/.pyenv/versions/3/bin/python; cat tool/notes 2>/dev/null"
    argv = Bubblewrap(shutil.which("bwrap")).wrap(room, ["/bin/sh", "-c", script])
    assert process.run(argv, Path("/"), host, b"", process.Watch(20)).output == "tool\npython\n"
