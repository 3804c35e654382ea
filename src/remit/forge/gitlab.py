"""gitlab.com and self-managed GitLab, through the REST API. A pull request is a merge request there."""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from remit.errors import Refusal
from remit.forge import gitlab_access, gitlab_ci, gitlab_notes
from remit.forge.base import Denied, Intent, LineComment, Pull, Queue, Repository, Unavailable, Verdict
from remit.forge.gitlab_project import BOT, Project, has_merge_trains, login
from remit.forge.http import Api
from remit.rules.pull_values import CiJob, CiState, Comment, Issue, MergeMethod, Remote

MOST_PATHS = 20
COMMITS_PER_PATH = 10
MOST_AUTHORS = 10
SETTLING = (0, 0.5, 1, 2)
"""Seconds before each look at whether a merge request can be merged."""
UNSETTLED = ("preparing", "unchecked", "checking", "approvals_syncing")
OBSTACLES = {
    "ci_must_pass": "The project wants a pipeline that has succeeded.",
    "ci_still_running": "Its pipeline is still running.",
    "conflict": "It conflicts with the base.",
    "discussions_not_resolved": "The project wants every thread resolved.",
    "draft_status": "It is a draft.",
    "merge_request_blocked": "It depends on another merge request.",
    "need_rebase": "The project wants the branch brought up to date first.",
    "not_approved": "The project's approval rules are not met.",
    "not_open": "It is closed.",
    "requested_changes": "A reviewer has asked for changes.",
}
MOVED = "The branch has moved on from the commit that was reviewed."
STATES: dict[str, Literal["open", "closed", "merged"]] = {
    "opened": "open",
    "locked": "open",  # It is being merged.
    "closed": "closed",
    "merged": "merged",
}


class GitLab:
    def __init__(self, remote: Remote, token: str | None) -> None:
        self.remote = remote
        # Unlike GitLab's own PRIVATE-TOKEN, this header is left out on a redirect to another host.
        self.api = Api(remote.api, {"Authorization": f"Bearer {token}"} if token else {}, gitlab_access.ADVICE)
        self.project = Project(self.api, remote.slug)
        self.source = Project(self.api, remote.fork.slug) if remote.fork else self.project
        self._has_token = bool(token)
        self._login: str | None = None

    def me(self) -> str:
        if self._login is None:
            self._login = login(self.api.get("/user"))
        return self._login

    def require_push(self) -> None:
        gitlab_access.require_push(self.source)

    def repository(self) -> Repository:
        parent = self.project.get().get("forked_from_project")
        can_push = gitlab_access.role(self.project) >= gitlab_access.DEVELOPER
        return Repository(can_push=can_push, parent=parent and parent["path_with_namespace"])

    def require_able(self, intent: Intent) -> list[str]:
        return gitlab_access.require_able(self.project, self.source, intent)

    def issue(self, number: int) -> Issue:
        data = self.project.get(f"/issues/{number}")
        if data["confidential"] and self.project.get()["visibility"] != "private":
            raise Refusal(
                f"{data['web_url']} is confidential, and agents could repeat it where others can read it.",
                "Save what may be shown in a file, and give that with --file.",
            )
        if data["user_notes_count"] and not self._has_token:
            raise Refusal(f"GitLab shows the comments on {data['web_url']} only with a token.", gitlab_access.ADVICE)
        return Issue(
            url=data["web_url"],
            number=number,
            title=data["title"],
            text=data["description"] or "",
            author=login(data["author"]),
            comments=tuple(gitlab_notes.of_issue(self.project, number)) if self._has_token else (),
        )

    def pulls_from(self, branch: str, base: str) -> list[Pull]:
        source = self.source.get()["id"]
        found = self.project.all("/merge_requests", state="all", source_branch=branch, target_branch=base)
        # This list does not work out whether an entry can be merged, so each is read again.
        return [self.pull(entry["iid"]) for entry in found if entry["source_project_id"] == source]

    def open_pull(self, branch: str, base: str, title: str, text: str, *, draft: bool = False) -> Pull:
        body = {
            "source_branch": branch,
            "target_branch": base,
            "target_project_id": self.project.get()["id"],
            "title": f"Draft: {title}" if draft else title,
            "description": gitlab_notes.without_quick_actions(text),
        }
        return self._pull(self.source.send("POST", "/merge_requests", body))

    def label(self, number: int, labels: Sequence[str]) -> None:
        if labels:
            self.project.send("PUT", f"/merge_requests/{number}", {"add_labels": list(labels)})

    def pull(self, number: int) -> Pull:
        return self._pull(self.project.get(f"/merge_requests/{number}", include_diverged_commits_count="true"))

    def recent_authors(self, paths: Sequence[str], commit: str) -> list[str]:
        """A commit names no account, so its address is looked for among the project's members."""
        emails = Counter(
            entry["author_email"]
            for path in paths[:MOST_PATHS]
            for entry in self.project.get("/repository/commits", ref_name=commit, path=path, per_page=COMMITS_PER_PATH)
            if entry["author_email"]
        )
        found = (self.project.get("/members/all", query=email) for email, _ in emails.most_common(MOST_AUTHORS))
        names = [login(members[0]) for members in found if len(members) == 1 and members[0]["state"] == "active"]
        return [name for name in dict.fromkeys(names) if not name.endswith(BOT)]

    def request_reviews(self, number: int, names: Sequence[str]) -> list[str]:
        """A group cannot be a reviewer. GitLab drops those who lack access, and all but one on its free tier."""
        path = f"/merge_requests/{number}"
        data = self.project.get(path)
        users = {name: user["id"] for name in names for user in self.api.get("/users", username=name)}
        wanted = [id for id in users.values() if id != data["author"]["id"]]
        if not wanted:
            return []
        # The list replaces the one that is there.
        ids = list(dict.fromkeys([*(user["id"] for user in data["reviewers"]), *wanted]))
        kept = {user["id"] for user in self.project.send("PUT", path, {"reviewer_ids": ids})["reviewers"]}
        return [name for name, id in users.items() if id in kept]

    def comments(self, number: int) -> list[Comment]:
        return gitlab_notes.of_merge_request(self.project, number)

    def verdicts(self, number: int, commits: Sequence[str]) -> dict[str, Verdict]:
        verdicts: dict[str, Verdict] = {
            name: "approved" for name, commit in self._approved_commits(number).items() if commit in commits
        }
        for name in self._reviewers(number, "requested_changes"):
            verdicts[name] = "changes"
        return verdicts

    def comment(self, number: int, text: str) -> None:
        gitlab_notes.comment(self.project, number, text)

    def edit(self, comment: Comment, text: str) -> None:
        gitlab_notes.edit(self.project, comment, text)

    def reply(self, number: int, to: Comment, text: str) -> None:
        gitlab_notes.reply(self.project, number, to, text)

    def review(self, number: int, commit: str, text: str, lines: Sequence[LineComment]) -> None:
        gitlab_notes.review(self.project, number, commit, text, lines)

    def set_status(self, commit: str, state: CiState, description: str) -> None:
        settings = self.project.get()
        # A pipeline that the status started would become the merge request's, in place of a merged result's.
        could_mislead = settings["only_allow_merge_if_pipeline_succeeds"] or settings.get("merge_pipelines_enabled")
        gitlab_ci.set_status(self.source, commit, state, description, may_start_pipeline=not could_mislead)

    def ci(self, commit: str) -> list[CiJob]:
        return gitlab_ci.jobs(self.project, commit)

    def workflows_among(self, files: Sequence[str]) -> list[str]:
        return gitlab_ci.workflows_among(self.project, files)

    def log(self, job: CiJob) -> str:
        return gitlab_ci.log(self.api, job)

    def merge(self, number: int, commit: str, method: MergeMethod, title: str, text: str) -> str | None:
        path = f"/merge_requests/{number}"
        settings = self.project.get()
        data = self._settled(number)
        if (data["state"], data["sha"]) == ("merged", commit):
            return None
        if obstacle := _obstacle(data, commit) or gitlab_access.method_obstacle(settings, method):
            return obstacle
        if has_merge_trains(settings):
            # The call below would go past the train.
            return "The project has merge trains, and the merge request has to join one."
        squash = method == "squash"
        message = f"{title}\n\n{text}".strip()
        if data["squash"] and not squash:
            # The call below can turn squashing on, but not off.
            self.project.send("PUT", path, {"squash": False})
        body = {"sha": commit, "squash": squash, "merge_commit_message": message, "squash_commit_message": message}
        try:
            self.project.send("PUT", f"{path}/merge", body)
        except Denied as denied:
            if denied.status not in (405, 406, 409, 422):
                raise
            # An earlier try may have worked, and its answer been lost.
            now = self.project.get(path)
            if (now["state"], now["sha"]) != ("merged", commit):
                return f"GitLab declines: {now['merge_error'] or denied.said}"
        return None

    def queue(self, number: int) -> Queue | None:
        if not has_merge_trains(self.project.get()):
            return None
        data = self.project.get(f"/merge_requests/{number}")
        if data["state"] == "locked":
            return Queue(position=1)
        # Only members may see the trains.
        cars = self.project.all("/merge_trains", scope="active", sort="asc") if data["user"]["can_merge"] else ()
        train = [car["merge_request"]["iid"] for car in cars if car["target_branch"] == data["target_branch"]]
        if number in train:
            return Queue(position=train.index(number) + 1)
        ejection = gitlab_notes.last_ejection(self.project, number)
        if ejection and "pipeline" in ejection.reason:
            ejection = ejection.but(commit=gitlab_ci.last_train_commit(self.project, number))
        return Queue(position=None, ejection=ejection)

    def join_queue(self, number: int, commit: str) -> str | None:
        data = self._settled(number)
        if data["sha"] == commit and (data["state"] == "merged" or self._is_on_train(number)):
            return None
        if obstacle := _obstacle(data, commit):
            return obstacle
        try:
            self.project.send("POST", f"/merge_trains/merge_requests/{number}", {"sha": commit})
        except Denied as denied:
            if denied.status not in (400, 409):
                raise
            return f"GitLab declines: {denied.said}"
        return None

    def leave_queue(self, number: int) -> None:
        if not self._is_on_train(number):
            return
        try:
            self.project.send("POST", f"/merge_requests/{number}/cancel_merge_when_pipeline_succeeds", {})
        except Denied as denied:
            # It has left in the meantime.
            if denied.status not in (405, 406):
                raise

    def _is_on_train(self, number: int) -> bool:
        queue = self.queue(number)
        return queue is not None and queue.position is not None

    def _settled(self, number: int) -> Any:
        """The first look only starts the job that works out whether it can be merged."""
        for pause in SETTLING:
            time.sleep(pause)
            data = self.project.get(f"/merge_requests/{number}")
            if data["state"] in ("closed", "merged"):
                return data
            if data["state"] == "opened" and data["detailed_merge_status"] not in UNSETTLED:
                return data
        raise Unavailable("GitLab is still working out whether the merge request can be merged.")

    def _pull(self, data: Any) -> Pull:
        number = data["iid"]
        state = STATES[data["state"]]
        is_settled = data["state"] == "opened" and data["detailed_merge_status"] not in UNSETTLED
        return Pull(
            number=number,
            url=data["web_url"],
            state=state,
            title=data["title"],
            author=login(data["author"]),
            head=data["sha"] or "",
            base_branch=data["target_branch"],
            mergeable=not data["has_conflicts"] if is_settled else None,
            behind=state == "open" and self._is_behind(data),
            draft=data["draft"],
            merge_commit=self._merge_commit(data) if state == "merged" else None,
            requested=tuple(self._reviewers(number, "unreviewed", "review_started")) if data["reviewers"] else (),
        )

    def _is_behind(self, data: Any) -> bool:
        """`detailed_merge_status` names only the first obstacle, so a missing approval would hide this one."""
        if not data.get("diverged_commits_count"):
            return False
        settings = self.project.get()
        return settings["merge_method"] != "merge" and not has_merge_trains(settings)

    def _merge_commit(self, data: Any) -> str:
        """With no merge commit, the base moved to the squashed commit, the train's commit or the head."""
        if made := data["merge_commit_sha"] or data["squash_commit_sha"]:
            return str(made)
        car = self.project.find(f"/merge_trains/merge_requests/{data['iid']}")
        if car and car["status"] == "merged" and car["pipeline"]:
            return str(car["pipeline"]["sha"])
        return str(data["sha"])

    def _reviewers(self, number: int, *states: str) -> list[str]:
        reviewers = self.project.all_in_small_pages(f"/merge_requests/{number}/reviewers")
        return [login(reviewer["user"]) for reviewer in reviewers if reviewer["state"] in states]

    def _approved_commits(self, number: int) -> dict[str, str]:
        """An approval names no commit, and may outlast a push. It is of the head that the diff had at its time."""
        approvals = self.project.get(f"/merge_requests/{number}/approvals")["approved_by"]
        if not approvals:
            return {}
        times = {login(approval["user"]): approval.get("approved_at") for approval in approvals}
        if not all(times.values()):
            # Older servers give the time only in a system note.
            noted = gitlab_notes.approval_times(self.project, number)
            times = {name: at or noted.get(name) for name, at in times.items()}
        versions = sorted(self.project.all(f"/merge_requests/{number}/versions"), key=lambda version: version["id"])
        return {
            name: version["head_commit_sha"]
            for version in versions
            for name, at in times.items()
            if at and datetime.fromisoformat(version["created_at"]) < datetime.fromisoformat(at)
        }


def _obstacle(data: Any, commit: str) -> str | None:
    if data["sha"] != commit:
        return MOVED
    if (status := data["detailed_merge_status"]) != "mergeable":
        return OBSTACLES.get(status, f"GitLab gives its state as {status}.")
    # GitLab would answer 401, as it does to a bad token.
    return None if data["user"]["can_merge"] else "The token's account may not merge into the base."
