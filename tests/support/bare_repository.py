"""The real git behind the stand-ins for GitHub and GitLab."""

import base64
import os
import subprocess

from support.world import MACHINE_PATH

GIT_ENV = {"PATH": MACHINE_PATH, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
GIT_PATHS = ("/info/refs", "/git-upload-pack", "/git-receive-pack")
HOOK = """#!/bin/sh
while read -r old new ref; do
    while read -r pattern; do
        case "$ref" in refs/heads/$pattern)
            echo "{refusal}" >&2
            exit 1
        esac
    done <protected
done
"""


class BareRepository:
    def __init__(self, folder, committer, own_refs, refusal):
        self.folder, self.committer, self.trials = folder, committer, {}
        (folder / "hooks").mkdir(parents=True)
        self.git("init", "--quiet", "--bare", "--template=", "--initial-branch=trunk")
        self.git("config", "receive.hideRefs", own_refs)
        self.refuse_pushes_to([])
        (folder / "hooks/pre-receive").write_text(HOOK.format(refusal=refusal))
        (folder / "hooks/pre-receive").chmod(0o755)

    def refuse_pushes_to(self, patterns):
        (self.folder / "protected").write_text("".join(f"{pattern}\n" for pattern in patterns))

    def git(self, *args, may_fail=False, by="owner"):
        who = {"GIT_AUTHOR_NAME": by, "GIT_AUTHOR_EMAIL": f"{by}@example.org"}
        env = {**GIT_ENV, **who, "GIT_COMMITTER_NAME": self.committer, "GIT_COMMITTER_EMAIL": "noreply@example.org"}
        done = subprocess.run(["git", *args], cwd=self.folder, env=env, capture_output=True, text=True)
        assert may_fail or done.returncode == 0, done.stderr
        return None if done.returncode else done.stdout.strip()

    def tip(self, branch):
        return self.git("rev-parse", "--verify", f"refs/heads/{branch}", may_fail=True)

    def contains(self, commit, ancestor):
        return self.git("merge-base", "--is-ancestor", ancestor, commit, may_fail=True) is not None

    def trial(self, base, head):
        """The test merge, or None if they conflict."""
        if (base, head) not in self.trials:
            tree = self.git("merge-tree", "--write-tree", base, head, may_fail=True)
            self.trials[base, head] = tree and self.git("commit-tree", tree, "-p", base, "-p", head, "-m", "Trial")
        return self.trials[base, head]


def password_of(request):
    scheme, _, credentials = (request.headers["Authorization"] or "").partition(" ")
    return base64.b64decode(credentials).decode().partition(":")[2] if scheme.lower() == "basic" else None


def serve_git(root, request, path, query, body, login):
    cgi = {
        "GIT_PROJECT_ROOT": str(root),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
        "PATH_INFO": path,
        "QUERY_STRING": query,
        "REQUEST_METHOD": request.command,
        "REMOTE_USER": login,
        "CONTENT_TYPE": request.headers["Content-Type"] or "",
        "HTTP_CONTENT_ENCODING": request.headers["Content-Encoding"] or "",
    }
    done = subprocess.run(["git", "http-backend"], input=body, env=GIT_ENV | cgi, capture_output=True)
    head, _, data = done.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
    return int(headers.pop("Status", "200")[:3]), headers, data
