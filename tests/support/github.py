"""A stand-in for GitHub Enterprise on loopback. Its git is real. Its API is held to GitHub's published descriptions,
which fix the shape of requests and replies, but not what they do."""

from contextlib import contextmanager

from support import github_schema
from support.github_repository import ORG, Repository
from support.github_server import API, TOKENS, Fault, Server, listening

from remit.forge.base import STATUS
from remit.rules.pull_values import Remote


@contextmanager
def serving(folder):
    """On leaving, it fails if any request or reply broke the descriptions."""
    github_schema.editions()
    server = StandIn(folder / "github")
    with listening(server.answer) as server.url, listening(server.stored_log) as server.storage_url:
        try:
            yield server
        finally:
            server.check()


class StandIn(Server):
    def check(self):
        """Tests that share a server call this as each ends, so that the one at fault fails."""
        found, self.violations = self.violations, []
        assert not found, "\n".join(found)

    def repository(self, world):
        name = f"cart-{len(self.repositories) + 1}"
        self.repositories[name] = Repository(self.folder / ORG / f"{name}.git", self.url, len(self.repositories) + 1)
        self.faults.clear()
        self.seen.clear()
        driver = Driver(self, self.repositories[name])
        world.git("remote", "add", "origin", f"{driver.remote.web}.git")
        world.git("push", "--quiet", driver.url_for("owner"), "trunk")
        world.git("update-ref", "refs/remotes/origin/trunk", "trunk")
        world.env[driver.token_name] = driver.token
        return driver


class Driver:
    """Acts as people and CI would."""

    token_name = "GH_ENTERPRISE_TOKEN"

    def __init__(self, server, repo):
        self.server, self.repo, self.token = server, repo, self.token_for("owner")
        self.remote = Remote(
            name="origin", kind="github", api=server.url + API, web=repo.web, slug=f"{ORG}/{repo.name}"
        )

    def token_for(self, user):
        return next(token for token, login in TOKENS.items() if login == user)

    def url_for(self, user):
        return f"{self.remote.web}.git".replace("//", f"//x-access-token:{self.token_for(user)}@")

    def fail(self, operation, status, **how):
        self.server.faults.append(Fault(operation, status, **how))

    def open_issue(self, title, text, by):
        with self.server.lock:
            return f"{self.remote.web}/issues/{self.repo.add(title, text, by).number}"

    def comment(self, number, text, by, path=None, line=None):
        """On a line that has a thread, it joins the thread."""
        issue = self.repo.issues[number]
        with self.server.lock:
            if path is None:
                issue.comments.append(self.repo.written(text, by))
                return
            firsts = [one["id"] for one in issue.lines if (one["path"], one.get("line")) == (path, line)]
            thread = {"in_reply_to_id": firsts[0]} if firsts else {}
            self.repo.review(issue, "COMMENTED", "", by, [{"text": text, "path": path, "line": line, **thread}])

    def open_pull(self, branch, title, by):
        with self.server.lock:
            return self.repo.open_pull(branch, "trunk", title, "", by).number

    def verdict(self, number, verdict, by):
        state = {"approved": "APPROVED", "changes": "CHANGES_REQUESTED"}[verdict]
        with self.server.lock:
            self.repo.review(self.repo.issues[number], state, "", by)

    def close(self, number):
        self.repo.issues[number].state = "closed"

    def reopen(self, number):
        with self.server.lock:
            self.repo.issues[number].state = "open"
            self.repo.follow_branches()

    def merge(self, number, method):
        with self.server.lock:
            self.repo.merge(self.repo.issues[number], method, self.repo.issues[number].title, "owner")

    def ci(self, commit, name, state, log="", suite=1, workflow=1, app="github-actions", annotations=(), **run_has):
        """An Actions job, unless another app is named. Any of GitHub's conclusions will do as the state."""
        id, actions = next(self.repo.ids), app == "github-actions"
        run = {
            "id": id,
            "name": name,
            "head_sha": commit,
            "html_url": f"{self.remote.web}/runs/{id}",
            "status": "in_progress" if state == "pending" else "completed",
            "conclusion": None if state == "pending" else state,
            "check_suite": {"id": suite if actions else 1000 + suite},
            "app": {"slug": app},
            "output": {"text": None if actions else log, "annotations_count": len(annotations)},
            "annotations": list(annotations),
        }
        with self.server.lock:
            self.repo.check_runs.append(run)
            if actions:
                lines = (f"2024-01-01T00:00:00.1234567Z {line}\n" for line in log.split("\n"))
                self.repo.logs[id] = "".join(lines).encode("utf-8-sig")
                if (commit, suite) not in [(run["head_sha"], run["check_suite_id"]) for run in self.repo.workflow_runs]:
                    self.workflow_run(commit, suite, workflow, **run_has)

    def workflow_run(self, commit, suite=1, workflow=1, **more):
        """With no job of its own so far."""
        place = {"head_sha": commit, "check_suite_id": suite, "workflow_id": workflow, "event": "pull_request"}
        named = {
            "name": "CI",
            "path": ".github/workflows/ci.yml",
            "created_at": self.repo.written("", None)["created_at"],
        }
        self.repo.workflow_runs.append({"id": next(self.repo.ids), **place, **named, **more})

    def turn_off(self, path, state="disabled_manually"):
        self.repo.workflows_turned_off.append({"id": next(self.repo.ids), "path": path, "state": state})

    def fork(self, world):
        """The owner's own, as the git remote `fork`. They can then only read the upstream."""
        name = f"{self.repo.name}-fork"
        with self.server.lock:
            folder = self.server.folder / "owner" / f"{name}.git"
            fork = Repository(folder, self.server.url, len(self.server.repositories) + 1, self.repo)
            fork.git("fetch", "--quiet", str(self.repo.folder), "trunk:trunk")
            self.server.repositories[name] = fork
            self.repo.forks.append(fork)
            self.repo.writers.remove("owner")
        world.git("remote", "add", "fork", f"{fork.web}.git")

    def add_label(self, name):
        self.repo.labels.append(name)

    def labels(self, number):
        return self.repo.issues[number].labels

    def allow_only(self, method):
        self.repo.methods = {method}

    def turn_on_the_queue(self):
        self.repo.rules.append("merge_queue")

    def queued(self):
        return [pull.number for pull in self.repo.queue]

    def enqueue(self, number):
        self.repo.queue.append(self.repo.issues[number])

    def dequeue(self, number):
        self.repo.leave_queue(self.repo.issues[number], "manual")

    def run_queue(self, state, log=""):
        """The first in the queue is tested on the base's tip, and is then merged or ejected."""
        with self.server.lock:
            pull, base = self.repo.queue[0], self.repo.tip("trunk")
            branch = f"gh-readonly-queue/trunk/pr-{pull.number}-{base}"
            self.ci(self.repo.trial(base, pull.head), "together", state, log, event="merge_group", head_branch=branch)
            if state == "success":
                self.merge(pull.number, "squash")
            self.repo.leave_queue(pull, "merged" if state == "success" else "failed_checks")

    def protect(self, branch, approvals=0, up_to_date=False):
        """Nobody can push to it. An admin can still merge a pull request that it blocks."""
        with self.server.lock:
            self.repo.protection[branch] = {"approvals": approvals, "up_to_date": up_to_date}
            self.repo.refuse_pushes_to(self.repo.protection)

    def pulls(self):
        keys = ("number", "state", "title", "text", "branch", "head")
        with self.server.lock:
            pulls = self.repo.pulls()
            return [{key: getattr(one, key) for key in keys} | {"requested": [*one.requested]} for one in pulls]

    def comments(self, number):
        issue = self.repo.issues[number]
        return [
            {"author": one["user"]["login"], "text": one["body"], "path": one.get("path"), "line": one.get("line")}
            for one in sorted(issue.comments + issue.reviews + issue.lines, key=lambda one: one["id"])
            if one["body"]
        ]

    def status(self, commit):
        return {one["context"]: one["state"] for one in self.repo.statuses.get(commit, ())}.get(STATUS)

    def tip(self, branch):
        return self.repo.tip(branch)
