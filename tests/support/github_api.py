"""The GitHub stand-in's operations, named after their ids. They give the fields that mean something here."""

from dataclasses import dataclass

from support.github_repository import ORG, PEOPLE, Refused, Repository, user

TEAMS = ("core",)


def label(name):
    """The description gives `archived_by` no null."""
    return {"name": name, "archived_by": user("owner")}


@dataclass
class Listing:
    """To be cut into pages, and put under `key` if there is one."""

    elements: list
    key: str | None = None


@dataclass
class Operations:
    repo: Repository | None
    login: str | None
    given: dict
    body: dict | None

    def meta_get(self):
        return 200, {"installed_version": "3.17.0"}

    def users_get_authenticated(self):
        if not self.login:
            raise Refused(401, "Requires authentication")
        if self.login.endswith("[bot]"):
            raise Refused(403, "Resource not accessible by integration")
        return 200, user(self.login)

    def repos_get(self):
        permissions = {"admin": self.login == "owner", "push": self.login in self.repo.writers, "pull": True}
        keys = {"squash": "allow_squash_merge", "merge": "allow_merge_commit", "rebase": "allow_rebase_merge"}
        methods = {key: method in self.repo.methods for method, key in keys.items() if permissions["push"]}
        parent = {"parent": self._repository(self.repo.parent)} if self.repo.parent else {}
        return 200, self._repository() | {"archived": self.repo.archived, "permissions": permissions} | methods | parent

    def issues_list_labels_for_repo(self):
        return 200, Listing([label(name) for name in self.repo.labels])

    def issues_add_labels(self):
        self._issue().labels = list(dict.fromkeys([*self._issue().labels, *self.body["labels"]]))
        return 200, [label(name) for name in self._issue().labels]

    def repos_list_commits(self):
        log = self.repo.git("log", "--format=%H %ae", self.given["sha"], "--", self.given["path"], may_fail=True)
        if log is None:
            raise Refused(404, "Not Found")
        commits = [line.partition("@")[0].split() for line in log.splitlines()]
        return 200, Listing(
            [{"sha": sha, "author": user(by) if by in PEOPLE or "[bot]" in by else None} for sha, by in commits]
        )

    def repos_get_branch_rules(self):
        return 200, Listing([{"type": rule} if isinstance(rule, str) else rule for rule in self.repo.rules])

    def issues_get(self):
        return 200, self._summary(self._issue(), "issues")

    def issues_list_comments(self):
        return 200, Listing(self._issue().comments)

    def issues_create_comment(self):
        self._issue().comments.append(self.repo.written(self._text(), self.login))
        return 201, self._issue().comments[-1]

    def issues_update_comment(self):
        comment = self._by_id((one for issue in self.repo.issues.values() for one in issue.comments), "comment_id")
        comment["body"] = self._text()
        return 200, comment

    def pulls_list(self):
        def wanted(pull):
            has = {"head": f"{(pull.source or self.repo).owner}:{pull.branch}", "base": pull.base}
            state = self.given.get("state", "open") in ("all", "open" if pull.state == "open" else "closed")
            return state and all(self.given.get(key, value) == value for key, value in has.items())

        return 200, Listing([self._shown(pull) for pull in reversed(self.repo.pulls()) if wanted(pull)])

    def pulls_create(self):
        pull = self.repo.open_pull(self.body["head"], self.body["base"], self.body["title"], self._text(), self.login)
        pull.draft = self.body.get("draft", False)
        return 201, self._shown(pull) | {"merged": False, "mergeable": None, "mergeable_state": "unknown"}

    def pulls_get(self):
        pull = self._pull()
        shown = {"merged": pull.state == "merged", "mergeable": None, "mergeable_state": "unknown"}
        before, pull.worked_out = pull.worked_out, (self.repo.tip(pull.base), pull.head)
        if pull.state == "open" and before == pull.worked_out:
            state = self.repo.mergeable_state(pull)
            shown |= {"mergeable": state != "dirty", "mergeable_state": state}
        return 200, self._shown(pull) | shown

    def pulls_merge(self):
        pull = self._pull()
        if self.body.get("sha", pull.head) != pull.head:
            raise Refused(409, "Head branch was modified. Review and try the merge again.")
        message = f"{self.body.get('commit_title', pull.title)}\n\n{self.body.get('commit_message', '')}"
        made = self.repo.merge(pull, self.body.get("merge_method", "merge"), message, self.login)
        return 200, {"sha": made, "merged": True, "message": "Pull Request successfully merged"}

    def pulls_request_reviewers(self):
        pull, users, teams = self._pull(), self.body.get("reviewers", []), self.body.get("team_reviewers", [])
        if pull.author in users:
            raise Refused(422, "Review cannot be requested from pull request author.")
        if not {*users} <= {*PEOPLE} or not {*teams} <= {*TEAMS}:
            raise Refused(422, "Reviews may only be requested from collaborators.")
        pull.requested = list(dict.fromkeys([*pull.requested, *users, *(f"{ORG}/{team}" for team in teams)]))
        return 201, self._shown(pull)

    def pulls_list_reviews(self):
        return 200, Listing(self._visible_reviews())

    def pulls_list_review_comments(self):
        visible = {review["id"] for review in self._visible_reviews()}
        return 200, Listing([one for one in self._pull().lines if one["pull_request_review_id"] in visible])

    def pulls_create_review(self):
        pull, comments = self._pull_without_pending_review(), self.body.get("comments", [])
        commit = self.body.get("commit_id", pull.head)
        if not all(self.repo.in_diff(pull, commit, one["path"], one["line"]) for one in comments):
            raise Refused(422, "Unprocessable Entity: Line could not be resolved")
        states = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
        lines = [{"text": one["body"], "path": one["path"], "line": one["line"]} for one in comments]
        return 200, self.repo.review(
            pull, states.get(self.body.get("event"), "PENDING"), self._text(), self.login, lines
        )

    def pulls_create_reply_for_review_comment(self):
        pull = self._pull_without_pending_review()
        first = self._by_id((one for one in pull.lines if "in_reply_to_id" not in one), "comment_id")
        place = {key: first[key] for key in ("path", "line", "original_line") if key in first}
        reply = {"text": self._text(), "in_reply_to_id": first["id"], **place}
        self.repo.review(pull, "COMMENTED", "", self.login, [reply])
        return 201, pull.lines[-1]

    def repos_create_commit_status(self):
        commit, description = self.given["sha"], self.body.get("description") or ""
        if self.repo.git("cat-file", "-t", commit, may_fail=True) != "commit":
            raise Refused(422, f"No commit found for SHA: {commit}")
        if len(description) > 140 or any(ord(one) > 0xFFFF for one in description):
            raise Refused(422, "Validation Failed", "description is too long, or has 4-byte Unicode")
        statuses = self.repo.statuses.setdefault(commit, [])
        if sum(one["context"] == self.body["context"] for one in statuses) >= 1000:
            raise Refused(422, "Validation Failed", "This SHA and context has reached the maximum number of statuses.")
        statuses.append(self.body)
        return 201, self.body

    def repos_get_combined_status_for_ref(self):
        latest = {one["context"].lower(): one for one in self.repo.statuses.get(self.given["ref"], ())}
        return 200, Listing(list(latest.values()), "statuses")

    def checks_list_for_ref(self):
        runs = [run for run in self.repo.check_runs if run["head_sha"] == self.given["ref"]]
        latest = {(run["check_suite"]["id"], run["name"]): run for run in runs}
        return 200, Listing(sorted(latest.values(), key=lambda run: -run["id"]), "check_runs")

    def checks_get(self):
        return 200, self._by_id(self.repo.check_runs, "check_run_id")

    def checks_list_annotations(self):
        return 200, Listing(self._by_id(self.repo.check_runs, "check_run_id")["annotations"])

    def actions_list_workflow_runs_for_repo(self):
        wanted = {key: self.given[key] for key in ("head_sha", "event") if key in self.given}
        runs = [self._as_it_stands(run) for run in reversed(self.repo.workflow_runs) if wanted.items() <= run.items()]
        return 200, Listing(runs, "workflow_runs")

    def actions_list_repo_workflows(self):
        return 200, Listing(self.repo.workflows_turned_off, "workflows")

    def actions_list_jobs_for_workflow_run(self):
        keys = ("id", "name", "status", "conclusion", "html_url")
        jobs = self._jobs_of(self._by_id(self.repo.workflow_runs, "run_id"))
        return 200, Listing([{key: job[key] for key in keys} for job in jobs], "jobs")

    def _jobs_of(self, run):
        own = (run["head_sha"], {"id": run["check_suite_id"]}, {"slug": "github-actions"})
        jobs = (one for one in self.repo.check_runs if (one["head_sha"], one["check_suite"], one["app"]) == own)
        return list({job["name"]: job for job in jobs}.values())

    def _as_it_stands(self, run):
        """Unless a test has said how it stands, its jobs do."""
        ended = [job["conclusion"] for job in self._jobs_of(run)]
        worst = next((one for one in ("failure", "timed_out", "cancelled") if one in ended), "success")
        if None in ended:
            return {"status": "in_progress", "conclusion": None} | run
        return {"status": "completed", "conclusion": worst} | run

    def actions_download_job_logs_for_workflow_run(self):
        self._by_id([run for run in self.repo.check_runs if run["app"]["slug"] == "github-actions"], "job_id")
        if self.given["job_id"] not in self.repo.logs:
            raise Refused(410, "Gone")
        return 302, None

    def _by_id(self, elements, parameter):
        for one in elements:
            if one["id"] == self.given[parameter]:
                return one
        raise Refused(404, "Not Found")

    def _issue(self):
        if issue := self.repo.issues.get(self.given.get("issue_number") or self.given["pull_number"]):
            return issue
        raise Refused(404, "Not Found")

    def _pull(self):
        if self._issue().branch:
            return self._issue()
        raise Refused(404, "Not Found")

    def _visible_reviews(self):
        return [one for one in self._pull().reviews if one["state"] != "PENDING" or one["user"] == user(self.login)]

    def _pull_without_pending_review(self):
        if any(one["state"] == "PENDING" for one in self._visible_reviews()):
            raise Refused(422, "Validation Failed: user_id can only have one pending review per pull request")
        return self._pull()

    def _text(self):
        if len(self.body.get("body", "")) > 65536:
            raise Refused(422, "Validation Failed", "Body is too long (maximum is 65536 characters)")
        return self.body.get("body", "")

    def _repository(self, repo=None):
        repo = repo or self.repo
        owner = {"login": repo.owner, "type": "Organization" if repo.owner == ORG else "User"}
        return {"id": repo.id, "owner": owner, "full_name": f"{repo.owner}/{repo.name}"}

    def _summary(self, issue, kind):
        return {
            "number": issue.number,
            "html_url": f"{self.repo.web}/{kind}/{issue.number}",
            "state": "open" if issue.state == "open" else "closed",
            "title": issue.title,
            "body": issue.text or None,
            "user": user(issue.author),
        }

    def _shown(self, pull):
        source = self._repository(pull.source) | ({"id": 0} if pull.fork and not pull.source else {})
        return self._summary(pull, "pull") | {
            "head": {"ref": pull.branch, "sha": pull.head, "repo": source},
            "base": {"ref": pull.base, "repo": self._repository()},
            "draft": pull.draft,
            "merged_at": "2024-01-01T00:00:00Z" if pull.state == "merged" else None,
            "merge_commit_sha": pull.merge_commit or self.repo.trials.get(pull.worked_out),
            "requested_reviewers": [user(name) for name in pull.requested if "/" not in name],
            "requested_teams": [{"slug": name.partition("/")[2]} for name in pull.requested if "/" in name],
        }
