"""The operations of GitLab's REST API that Remit uses. Each takes only the parameters in its signature."""

import re

from support.gitlab_pipelines import Job
from support.gitlab_project import DEVELOPER, MAINTAINER, ROLES, Refused, ids, user

ROUTES = []
PROJECT = "/projects/:project"
REQUEST = f"{PROJECT}/merge_requests/:request"
FORBIDDEN, NOT_FOUND = (403, "403 Forbidden"), (404, "404 Not found")


def route(method, path, is_public=False):
    def add(operation):
        ROUTES.append((method, re.compile(re.sub(r":(\w+)", r"(?P<\1>[^/]+)", path)), operation, is_public))
        return operation

    return add


def found(value):
    if value is None:
        raise Refused(*NOT_FOUND)
    return value


def by_id(things, id):
    return found(next((thing for thing in things if str(thing["id"]) == str(id)), None))


class Operations:
    """A list is paged by the server. `project` and `request` are those that the path names."""

    def __init__(self, server, login, scopes, project, request):
        self.server, self.login, self.scopes, self.project, self.request = server, login, scopes, project, request

    def require(self, role):
        if self.project.role(self.login) < role:
            raise Refused(*FORBIDDEN)

    @route("GET", "/version")
    def version(self):
        return {"version": "18.0.0", "revision": "0000000"}

    @route("GET", "/user")
    def current_user(self):
        return user(self.login)

    @route("GET", "/users")
    def users(self, username):
        return [user(name) for name in ROLES if name == username.lower()]

    @route("GET", "/personal_access_tokens/self")
    def own_token(self):
        if self.scopes is None:
            raise Refused(400, "400 Bad request - This endpoint requires token type to be a personal access token")
        return {"id": 1, "scopes": self.scopes}

    @route("GET", PROJECT, is_public=True)
    def get_project(self):
        def basics(project):
            return {"id": project.id, "path_with_namespace": project.slug, "web_url": project.web}

        parent = {"forked_from_project": basics(self.project.parent)} if self.project.parent else {}
        return basics(self.project) | parent | (self.project.settings if self.login else {})

    @route("GET", f"{PROJECT}/members/all")
    def members(self, query):
        names = [name for name in self.project.roles if query == f"{name}@example.org" or query in name]
        return [user(name) | {"access_level": self.project.role(name)} for name in names]

    @route("GET", f"{PROJECT}/members/all/:user_id")
    def member(self, user_id):
        return by_id(self.members(""), user_id)

    @route("GET", f"{PROJECT}/labels")
    def labels(self):
        return [{"id": id, "name": name} for id, name in enumerate(self.project.labels, 1)]

    @route("GET", f"{PROJECT}/push_rule")
    def push_rule(self):
        self.require(MAINTAINER)
        return found(self.project.push_rule)

    @route("GET", f"{PROJECT}/protected_branches")
    def protected_branches(self):
        grant = {"user_id": None, "group_id": None}
        levels = {
            "push_access_levels": [grant | {"access_level": 0}],
            "merge_access_levels": [grant | {"access_level": MAINTAINER}],
        }
        return [{"name": pattern, **levels} for pattern in self.project.protected]

    @route("GET", f"{PROJECT}/repository/commits")
    def commits(self, ref_name, path):
        return [self.commit(sha) for sha in self.project.git("rev-list", ref_name, "--", path).split()]

    @route("GET", f"{PROJECT}/repository/commits/:sha")
    def commit(self, sha):
        id, email, *parents = found(self.project.git("log", "-1", "--format=%H %ae %P", sha, may_fail=True)).split()
        return {"id": id, "author_email": email, "parent_ids": parents}

    @route("GET", f"{PROJECT}/repository/commits/:sha/merge_requests")
    def requests_of_commit(self, sha):
        requests = self.project.merge_requests.values()
        heads = {request.iid: [version["head_commit_sha"] for version in request.versions] for request in requests}
        return [self.listed(request) for request in requests if sha in heads[request.iid]]

    @route("GET", f"{PROJECT}/issues/:iid", is_public=True)
    def issue(self, iid):
        issue = found(self.project.issues.get(int(iid)))
        return self.issuable(issue, "issues") | {"confidential": issue.confidential}

    @route("GET", f"{PROJECT}/issues/:iid/discussions")
    def issue_discussions(self, iid):
        return found(self.project.issues.get(int(iid))).discussions

    def issuable(self, issue, kind):
        shown = {key: getattr(issue, key) for key in ("iid", "title", "description", "state")}
        return shown | {
            "id": 1000 + issue.iid,
            "project_id": self.project.id,
            "author": user(issue.author),
            "web_url": f"{self.project.web}/-/{kind}/{issue.iid}",
            "user_notes_count": sum(not note["system"] for note in issue.notes()),
        }

    def listed(self, request):
        keys = ("source_branch", "target_branch", "sha", "draft", "squash", "labels")
        shown = {key: getattr(request, key) for key in (*keys, "merge_commit_sha", "squash_commit_sha")}
        base = self.project.tip(request.target_branch)
        is_checked = request.state != "opened" or request.checked == (base, request.sha)
        shown |= {
            "source_project_id": request.source.id,
            "reviewers": [user(name) for name in request.reviewers],
            "detailed_merge_status": self.project.merge_status(request) if is_checked else "checking",
            "has_conflicts": is_checked and not self.project.trial(base, request.sha),
        }
        return self.issuable(request, "merge_requests") | shown

    def whole(self, request):
        can_merge = self.project.can_merge(self.login, request.target_branch)
        return self.listed(request) | {"merge_error": None, "user": {"can_merge": can_merge}}

    @route("GET", f"{PROJECT}/merge_requests")
    def merge_requests(self, state, source_branch, target_branch):
        return [
            self.listed(request)
            for request in reversed(self.project.merge_requests.values())
            if (request.source_branch, request.target_branch) == (source_branch, target_branch)
            and state in ("all", request.state)
        ]

    @route("POST", f"{PROJECT}/merge_requests")
    def open_request(self, source_branch, target_branch, title, description="", target_project_id=None):
        self.require(DEVELOPER)
        source = self.project
        self.project = self.server.project(target_project_id or source.id)
        return self.whole(self.project.open(source, source_branch, target_branch, title, description, self.login))

    @route("GET", REQUEST, is_public=True)
    def get_request(self, include_diverged_commits_count="false"):
        """It starts the check of whether the request can be merged, which a later look finds done."""
        request, base = self.request, self.project.tip(self.request.target_branch)
        shown = self.whole(request)
        request.checked = (base, request.sha)
        if include_diverged_commits_count.lower() == "true":
            shown["diverged_commits_count"] = int(self.project.git("rev-list", "--count", f"{request.sha}..{base}"))
        return shown

    @route("PUT", REQUEST)
    def update_request(self, add_labels=(), reviewer_ids=None, squash=None):
        """What the author may not set is dropped without a word."""
        request = self.request
        if request.author != self.login:
            self.require(DEVELOPER)
        if squash is not None:
            request.squash = squash
        if self.project.role(self.login) >= DEVELOPER:
            request.labels += [label for label in add_labels if label not in request.labels]
            if reviewer_ids is not None:
                names = [name for name in self.project.roles if user(name)["id"] in reviewer_ids]
                request.reviewers = {name: request.reviewers.get(name, "unreviewed") for name in names}
        return self.whole(request)

    @route("GET", f"{REQUEST}/reviewers")
    def reviewers(self):
        return [{"user": user(name), "state": state} for name, state in self.request.reviewers.items()]

    @route("GET", f"{REQUEST}/approvals")
    def approvals(self):
        approvals = self.request.approvals.items()
        if self.project.is_on_an_older_server:
            return {"approved_by": [{"user": user(name)} for name, _ in approvals]}
        return {"approved_by": [{"user": user(name), "approved_at": time} for name, time in approvals]}

    @route("GET", f"{REQUEST}/versions")
    def versions(self):
        return self.request.versions[::-1]

    @route("GET", f"{REQUEST}/versions/:version_id")
    def get_version(self, version_id):
        version = by_id(self.request.versions, version_id)
        return version | {"diffs": self.project.diffs(version)}

    @route("GET", f"{REQUEST}/discussions")
    def discussions(self):
        return self.request.discussions

    @route("POST", f"{REQUEST}/discussions")
    def start_thread(self, body, position):
        commits = {f"{name}_commit_sha": position[f"{name}_sha"] for name in ("base", "start", "head")}
        version = next((version for version in self.request.versions if commits.items() <= version.items()), None)
        place = tuple(position.get(key) for key in ("old_path", "new_path", "old_line", "new_line"))
        if not version or position["position_type"] != "text" or place not in _places(self.project.diffs(version)):
            raise Refused(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}')
        self.note(body, starts_a_thread=True, position=position)
        return self.request.discussions[-1]

    @route("POST", f"{REQUEST}/discussions/:discussion_id/notes")
    def reply(self, discussion_id, body):
        return self.note(body, discussion=by_id(self.request.discussions, discussion_id))

    @route("POST", f"{REQUEST}/notes")
    def add_note(self, body):
        return self.note(body)

    def note(self, body, **more):
        return self.request.add_note(self.project.without_quick_actions(body), self.login, **more)

    @route("PUT", f"{REQUEST}/notes/:note_id")
    def edit_note(self, note_id, body):
        note = by_id(self.request.notes(), note_id)
        if note["author"]["username"] != self.login:
            raise Refused(*FORBIDDEN)
        note["body"] = self.project.without_quick_actions(body)
        return note

    def require_mergeable(self, sha, status, message):
        if not self.project.can_merge(self.login, self.request.target_branch):
            raise Refused(401, "401 Unauthorized")
        if self.project.merge_status(self.request) != "mergeable":
            raise Refused(status, message)
        if sha and sha != self.request.sha:
            raise Refused(409, f"SHA does not match HEAD of source branch: {self.request.sha}")

    @route("PUT", f"{REQUEST}/merge")
    def merge(self, sha=None, squash=False, merge_commit_message=None, squash_commit_message=None):
        """`squash` can turn squashing on, and not off."""
        self.require_mergeable(sha, 405, "405 Method Not Allowed")
        self.request.squash = self.request.squash or squash
        self.project.merge(self.request, self.login, merge_commit_message, squash_commit_message)
        return self.whole(self.request)

    @route("GET", f"{PROJECT}/merge_trains")
    def cars(self, scope="active", sort="desc"):
        self.require(DEVELOPER)
        train = self.project.train if scope == "active" else []
        return [self.shown_car(request) for request in (train if sort == "asc" else train[::-1])]

    @route("GET", f"{PROJECT}/merge_trains/merge_requests/:request")
    def car(self):
        self.require(DEVELOPER)
        return found(self.shown_car(self.request) if self.request in self.project.train else None)

    def shown_car(self, request):
        named = {"id": request.iid, "merge_request": {"iid": request.iid}, "target_branch": request.target_branch}
        return named | {"status": "idle", "pipeline": None}

    @route("POST", f"{PROJECT}/merge_trains/merge_requests/:request")
    def join_train(self, sha=None):
        self.require_mergeable(sha, 400, "Failed to merge")
        if not self.project.settings.get("merge_trains_enabled") or self.request in self.project.train:
            raise Refused(400, "Failed to merge")
        self.project.join_train(self.request, self.login)
        return self.cars(sort="asc")

    @route("POST", f"{REQUEST}/cancel_merge_when_pipeline_succeeds")
    def leave_train(self):
        if self.request not in self.project.train:
            raise Refused(406, "406 Not Acceptable")
        self.project.leave_train(self.request, self.login)
        return {"status": "success"}

    @route("GET", f"{REQUEST}/pipelines")
    def request_pipelines(self):
        request = self.request
        heads = {version["head_commit_sha"] for version in request.versions}
        branch = [pipeline for head in heads for pipeline in request.source.pipelines_of(head)]
        own = [one for one in self.project.pipelines if one.ref.startswith(f"refs/merge-requests/{request.iid}/")]
        by_number = {pipeline.id: pipeline for pipeline in (*branch, *own) if pipeline.source != "parent_pipeline"}
        return [by_number[id].shown() for id in sorted(by_number, reverse=True)]

    @route("GET", f"{PROJECT}/pipelines")
    def pipelines(self, sha=None):
        if self.project.settings["builds_access_level"] == "disabled":
            raise Refused(*FORBIDDEN)
        return [pipeline.shown() for pipeline in (self.project.pipelines_of(sha) if sha else self.project.pipelines)]

    def pipeline(self, id):
        return found(next((pipeline for pipeline in self.project.pipelines if pipeline.id == int(id)), None))

    @route("GET", f"{PROJECT}/pipelines/:pipeline_id")
    def get_pipeline(self, pipeline_id):
        pipeline = self.pipeline(pipeline_id)
        return pipeline.shown() | {"yaml_errors": pipeline.yaml_errors}

    @route("GET", f"{PROJECT}/pipelines/:pipeline_id/jobs")
    def jobs(self, pipeline_id):
        pipeline = self.pipeline(pipeline_id)
        return [pipeline.shown_job(job) for job in pipeline.jobs("build")]

    @route("GET", f"{PROJECT}/pipelines/:pipeline_id/bridges")
    def bridges(self, pipeline_id):
        pipeline = self.pipeline(pipeline_id)
        return [pipeline.shown_job(job) for job in pipeline.jobs("bridge")]

    @route("GET", f"{PROJECT}/jobs/:job_id/trace")
    def trace(self, job_id):
        jobs = (job for pipeline in self.project.pipelines for job in pipeline.all_jobs if job.kind == "build")
        return found(next((job.log.encode() for job in jobs if job.id == int(job_id)), None))

    @route("GET", f"{PROJECT}/repository/commits/:sha/statuses")
    def statuses(self, sha, pipeline_id=None):
        """Jobs and triggers are among them."""
        self.commit(sha)
        pipelines = [one for one in self.project.pipelines_of(sha) if pipeline_id in (None, str(one.id))]
        return [pipeline.shown_status(job) for pipeline in pipelines for job in pipeline.jobs()]

    @route("POST", f"{PROJECT}/statuses/:sha")
    def set_status(self, sha, state, name="default", description=None, pipeline_id=None):
        """It joins the commit's newest pipeline, or starts one."""
        self.require(DEVELOPER)
        if state not in ("pending", "running", "success", "failed", "canceled", "skipped"):
            raise Refused(400, "state does not have a valid value", "error")
        if len(description or "") > 255:
            raise Refused(400, {"description": ["is too long (maximum is 255 characters)"]})
        matching = [pipeline for pipeline in self.project.pipelines_of(sha) if pipeline_id in (None, pipeline.id)]
        if not matching:
            matching = [self.project.add_pipeline(sha, found(self.project.branch_with(sha)), "external")]
        pipeline = matching[0]
        if state == "pending" and (name, state) in [(job.name, job.status) for job in pipeline.jobs()]:
            raise Refused(400, "Cannot transition status via :enqueue from :pending")
        pipeline.all_jobs.append(Job(next(ids), name, state, "status", description=description))
        return pipeline.shown_status(pipeline.all_jobs[-1])


def _places(diffs):
    """Where a thread can start: both paths, and the line's old and new number, of which a changed line lacks one."""
    for file in diffs:
        paths = (file["old_path"], file["new_path"])
        for old, new, rows in re.findall(r"^@@ -(\d+)\S* \+(\d+).*\n((?:[-+ \\].*\n)*)", file["diff"], re.M):
            marks = [row[0] for row in rows.splitlines() if row[0] != "\\"]
            for place, mark in enumerate(marks):
                old_line = int(old) + place - marks[:place].count("+")
                new_line = int(new) + place - marks[:place].count("-")
                yield *paths, None if mark == "+" else old_line, None if mark == "-" else new_line
