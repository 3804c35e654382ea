"""Run in a repository: prints the seconds of a builder's checkouts, each with a short script and the clean-up."""

import json
import sys
import time
from pathlib import Path

from remit import sandbox
from remit.git.repo import Repo
from remit.rules.settings import Settings
from remit.workspace.capture import Capture
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import workspace

SEAT = "echo changed >>d1/f1.txt && rm d2/f2.txt && mkdir build && echo new >build/new.txt"


def main(count: int) -> None:
    repo = Repo.find(Path.cwd())
    commits = [repo.git("rev-parse", name) for name in ("HEAD", "HEAD^")]
    spec = WorkspaceSpec(repo, Settings(), sandbox.choose("auto"), commits[0])
    times = []
    for number in range(count):
        began = time.monotonic()
        with workspace(spec, commits[number % 2]) as space:
            Capture(space)
            if (ran := space.shell(SEAT, 60)).code != 0:
                sys.exit(f"The checkout was not fresh: {ran.output}")
        times.append(time.monotonic() - began)
    print(json.dumps(times))


if __name__ == "__main__":
    main(int(sys.argv[1]))
