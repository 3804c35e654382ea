"""A stand-in for a self-managed GitLab on loopback, with its projects in a nested group. Its git is real. Its API was
written from GitLab's documentation and source, and python-gitlab is run against it."""

from contextlib import contextmanager

from support.github_server import listening
from support.gitlab_pipelines import Job
from support.gitlab_project import MAINTAINER, Issue, Project, ids, now
from support.gitlab_server import API, TOKENS, Server

from remit.forge.base import STATUS
from remit.rules.pull_values import Remote

GROUP = "team/shop"
STATUSES = {"failure": "failed", "cancelled": "canceled"}


@contextmanager
def serving(folder):
    """On leaving, it fails if a request had a path or a parameter that the stand-in does not know."""
    server = StandIn(folder / "gitlab")
    with listening(server.answer) as server.origin:
        try:
            yield server
        finally:
            server.check()


class StandIn(Server):
    def add_project(self, group, parent=None):
        self.projects.append(Project(self.folder, self.url, f"{group}/cart-{len(self.projects) + 1}", parent))
        return self.projects[-1]

    def repository(self, world):
        self.seen.clear()
        self.answers_after.clear()
        driver = Driver(self, self.add_project(GROUP))
        world.git("remote", "add", "origin", f"{driver.remote.web}.git")
        world.git("push", "--quiet", driver.url_for("owner"), "trunk")
        world.git("update-ref", "refs/remotes/origin/trunk", "trunk")
        world.env |= {driver.token_name: driver.token, "GITLAB_HOST": self.url}
        return driver


class Driver:
    """Acts as people and CI would."""

    token_name = "GITLAB_TOKEN"

    def __init__(self, server, project):
        self.server, self.project, self.token = server, project, self.token_for("owner")
        self.remote = Remote(name="origin", kind="gitlab", api=server.url + API, web=project.web, slug=project.slug)

    def token_for(self, user):
        return next(token for token, (name, _) in TOKENS.items() if name == user)

    def url_for(self, user):
        return f"{self.remote.web}.git".replace("//", f"//oauth2:{self.token_for(user)}@")

    def request(self, number):
        return self.project.merge_requests[number]

    def open_issue(self, title, text, by):
        iid = len(self.project.issues) + 1
        self.project.issues[iid] = Issue(iid, title, text, by)
        return f"{self.remote.web}/-/issues/{iid}"

    def comment(self, number, text, by, path=None, line=None, **more):
        """Issues have numbers of their own, so it goes to one only if no merge request has this number."""
        with self.server.lock:
            issue = self.project.merge_requests.get(number) or self.project.issues[number]
            if path:
                position = {"old_path": path, "new_path": path, "new_line": line}
                threads = (thread for thread in issue.discussions if thread["notes"][0].get("position") == position)
                more |= {"position": position, "starts_a_thread": True, "discussion": next(threads, None)}
            issue.add_note(text, by, **more)

    def open_pull(self, branch, title, by):
        with self.server.lock:
            return self.project.open(self.project, branch, "trunk", title, "", by).iid

    def verdict(self, number, verdict, by):
        request = self.request(number)
        with self.server.lock:
            if verdict == "approved":
                request.reviewers[by], request.approvals[by] = "approved", now()
                request.add_note("approved this merge request", by, system=True)
            else:
                request.reviewers[by] = "requested_changes"
                request.approvals.pop(by, None)

    def close(self, number):
        self.request(number).state = "closed"

    def reopen(self, number):
        with self.server.lock:
            self.request(number).state = "opened"
            self.project.follow_branches()

    def merge(self, number, method):
        """The project's settings decide between a merge commit and a fast-forward."""
        with self.server.lock:
            self.request(number).squash = method == "squash"
            self.project.merge(self.request(number), "owner")

    def pipeline(self, commit, ref=None, source="push", **more):
        with self.server.lock:
            return self.project.add_pipeline(commit, ref or self.project.branch_with(commit), source, **more)

    def ci(self, commit, name, state, log="", pipeline=None, **more):
        """A job in the commit's newest pipeline of GitLab CI. Any of GitLab's statuses will do as the state."""
        with self.server.lock:
            own = [pipeline for pipeline in self.project.pipelines_of(commit) if pipeline.source != "external"]
            pipeline = pipeline or next(iter(own), None) or self.pipeline(commit)
            log = f"\x1b[0Ksection_start:1700000000:step_script\r\x1b[0K{log}\n" if log else ""
            pipeline.all_jobs.append(Job(next(ids), name, STATUSES.get(state, state), log=log, **more))

    def outside_status(self, commit, name, state, description=None):
        pipeline = self.pipeline(commit, source="external")
        self.ci(commit, name, state, pipeline=pipeline, kind="status", description=description)

    def fork(self, world):
        """The owner's own, as the git remote `fork`. They are then no member of the upstream."""
        with self.server.lock:
            fork = self.server.add_project("owner", self.project)
            fork.git("fetch", "--quiet", str(self.project.folder), "trunk:trunk")
            fork.roles = {"owner": MAINTAINER}
            del self.project.roles["owner"]
        world.git("remote", "add", "fork", f"{fork.web}.git")
        return fork

    def add_label(self, name):
        self.project.labels.append(name)

    def labels(self, number):
        return self.request(number).labels

    def allow_only(self, method):
        self.project.settings["squash_option"] = "always" if method == "squash" else "never"
        self.project.settings["merge_method"] = "ff" if method == "rebase" else "merge"

    def turn_on_the_queue(self):
        self.project.settings |= {"merge_pipelines_enabled": True, "merge_trains_enabled": True}

    def queued(self):
        return [request.iid for request in self.project.train]

    def enqueue(self, number):
        self.project.join_train(self.request(number), "reviewer")

    def dequeue(self, number):
        self.project.leave_train(self.request(number), "reviewer")

    def run_queue(self, state, log=""):
        """The first on the train is tested on the target's tip, and is then merged or dropped."""
        with self.server.lock:
            request = self.project.train[0]
            commit = self.project.trial(self.tip("trunk"), request.sha)
            pipeline = self.pipeline(commit, f"refs/merge-requests/{request.iid}/train", "merge_request_event")
            self.ci(commit, "together", state, log, pipeline)
            if state == "success":
                self.project.merge(self.project.train.pop(0), "owner")
            else:
                reason = f"the pipeline did not succeed. [Learn more]({self.server.url}/help/ci/pipelines)."
                self.project.leave_train(request, "owner", reason)

    def protect(self, branch, approvals=0, up_to_date=False):
        """Nobody can push to it, and only maintainers can merge into it."""
        with self.server.lock:
            self.project.protected.append(branch)
            self.project.refuse_pushes_to(self.project.protected)
            self.project.approvals_required = max(approvals, self.project.approvals_required)
            if up_to_date:
                self.project.settings["merge_method"] = "rebase_merge"

    def pulls(self):
        with self.server.lock:
            return [
                {
                    "number": request.iid,
                    "state": "open" if request.state == "opened" else request.state,
                    "title": request.title,
                    "text": request.description,
                    "branch": request.source_branch,
                    "head": request.sha,
                    "requested": [name for name, state in request.reviewers.items() if state == "unreviewed"],
                }
                for request in self.project.merge_requests.values()
            ]

    def comments(self, number):
        return [
            {
                "author": note["author"]["username"],
                "text": note["body"],
                "path": note.get("position", {}).get("new_path"),
                "line": note.get("position", {}).get("new_line"),
            }
            for note in self.request(number).notes()
            if not note["system"]
        ]

    def status(self, commit):
        jobs = [job for pipeline in self.project.pipelines_of(commit) for job in pipeline.jobs("status")]
        status = next((job.status for job in jobs if job.name == STATUS), None)
        return "failure" if status == "failed" else status

    def tip(self, branch):
        return self.project.tip(branch)
