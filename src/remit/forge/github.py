"""github.com and GitHub Enterprise, through the REST API."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from remit.errors import Refusal
from remit.forge import github_access, github_ci
from remit.forge.base import STATUS, Denied, Intent, LineComment, Pull, Queue, Repository, Unavailable, Verdict
from remit.forge.github_queue import MergeQueue
from remit.forge.http import Api
from remit.rules.pull_values import CiJob, CiState, Comment, Issue, MergeMethod, Remote
from remit.rules.text import one_line

ADVICE = (
    "Run `gh auth login`, or set GH_TOKEN (GH_ENTERPRISE_TOKEN for Enterprise Server) to a token that can write"
    " contents, pull requests and commit statuses, and read issues and Actions."
)
ACTIONS = "github-actions[bot]"
MOST_PATHS = 20
COMMITS_PER_PATH = 10
SETTLING = (0, 0, 1, 2)
"""Seconds before each look at whether a pull request can be merged."""
# In `unstable`, what is not green is not required either.
NOTHING_BLOCKS = ("clean", "unstable", "has_hooks")
BLOCKING_STATES = {
    "behind": "The base's protection wants the branch brought up to date first.",
    "blocked": "The base's protection blocks it: a required review or check is missing, or a thread is unresolved.",
    "dirty": "It conflicts with the base.",
    "draft": "It is a draft.",
}
BLOCKING_RULES = {
    "merge_queue": "The base has a merge queue.",
    "update": "Only those who may bypass the base's rules can merge into it.",
}


class GitHub:
    def __init__(self, remote: Remote, token: str | None) -> None:
        self.remote = remote
        self._repo = f"/repos/{remote.slug}"
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        self.api = Api(remote.api, headers | ({"Authorization": f"Bearer {token}"} if token else {}), ADVICE)
        self._queue = MergeQueue(self.api, remote.slug)
        self._login: str | None = None

    def me(self) -> str:
        """REST does not tell an app's token its name. It counts as Actions' until a write shows who made it."""
        if self._login is None:
            try:
                self._login = str(self.api.get("/user")["login"])
            except Denied as denied:
                if denied.status != 403 or "integration" not in denied.said:
                    raise
                self._login = ACTIONS
        return self._login

    def require_push(self) -> None:
        if not self.repository().can_push:
            raise Refusal(f"{self.me()} cannot push to {self.remote.web}.", f"Ask for write access. {ADVICE}")

    def repository(self) -> Repository:
        # An app's token is shown no permissions, whatever it may do.
        is_app = self.me().endswith("[bot]")
        data = self.api.get(self._repo)
        if data["archived"]:
            raise Refusal(f"{self.remote.web} is archived.", "Unarchive it, or choose another remote under [forge].")
        can_push = is_app or data.get("permissions", {}).get("push", True)
        return Repository(can_push=can_push, parent=data["parent"]["full_name"] if data.get("parent") else None)

    def require_able(self, intent: Intent) -> list[str]:
        warnings = list(github_access.require_able(self.api, self.remote, intent))
        if self.me() == ACTIONS:
            warnings.append("if this is a workflow's GITHUB_TOKEN, GitHub runs no CI by itself on its pull requests")
        return warnings

    def issue(self, number: int) -> Issue:
        data = self.api.get(f"{self._repo}/issues/{number}")
        return Issue(
            url=data["html_url"],
            number=number,
            title=data["title"],
            text=data.get("body") or "",
            author=_author(data),
            comments=tuple(_comment("comment", comment) for comment in self._all(f"issues/{number}/comments")),
        )

    def pulls_from(self, branch: str, base: str) -> list[Pull]:
        # After a transfer the old address still leads here, but the filter knows only the new owner.
        repository = self.api.get(f"/repos/{(self.remote.fork or self.remote).slug}")
        found = self._all("pulls", state="all", head=f"{repository['owner']['login']}:{branch}", base=base)
        return [_pull(pull) for pull in found if (pull["head"]["repo"] or {}).get("id") == repository["id"]]

    def open_pull(self, branch: str, base: str, title: str, text: str, *, draft: bool = False) -> Pull:
        body = {"head": branch, "base": base, "title": title, "body": text, "draft": draft}
        if self.remote.fork:
            fork = self.api.get(f"/repos/{self.remote.fork.slug}")
            owner = fork["owner"]["login"]
            # Only a person's fork can be opened to maintainers, and one of the same owner must be named in full.
            body |= {"head": f"{owner}:{branch}", "maintainer_can_modify": owner == self.me()}
            if owner.casefold() == self.remote.slug.partition("/")[0].casefold():
                body["head_repo"] = fork["full_name"]
        return _pull(self._post("pulls", body))

    def label(self, number: int, labels: Sequence[str]) -> None:
        self.api.send("POST", f"{self._repo}/issues/{number}/labels", {"labels": list(labels)})

    def pull(self, number: int) -> Pull:
        return _pull(self.api.get(f"{self._repo}/pulls/{number}"))

    def recent_authors(self, paths: Sequence[str], commit: str) -> list[str]:
        authors = (
            entry["author"] or {}
            for path in paths[:MOST_PATHS]
            for entry in self.api.get(f"{self._repo}/commits", sha=commit, path=path, per_page=COMMITS_PER_PATH)
        )
        counts = Counter(author["login"] for author in authors if author.get("type") == "User")
        return [login for login, _ in counts.most_common()]

    def request_reviews(self, number: int, names: Sequence[str]) -> list[str]:
        asked = []
        # One at a time, since one bad name fails a whole request.
        for name in names:
            org, _, team = name.rpartition("/")
            if org and org.lower() != self.remote.slug.partition("/")[0].lower():
                continue
            body = {"team_reviewers": [team]} if org else {"reviewers": [name]}
            try:
                self.api.send("POST", f"{self._repo}/pulls/{number}/requested_reviewers", body)
            except Denied as denied:
                if denied.status != 422:
                    raise
            else:
                asked.append(name)
        return asked

    def comments(self, number: int) -> list[Comment]:
        dated = [(data["created_at"], _comment("comment", data)) for data in self._all(f"issues/{number}/comments")]
        lines = list(self._all(f"pulls/{number}/comments"))
        reviews = {review["id"]: review for review in self._all(f"pulls/{number}/reviews")}
        # The token's user is shown their own unsubmitted review, and its comments.
        submitted = {id: review["submitted_at"] for id, review in reviews.items() if review["state"] != "PENDING"}
        dated += [(at, _comment("review", reviews[id])) for id, at in submitted.items() if reviews[id]["body"]]
        for data in lines:
            if (review := data["pull_request_review_id"]) is None or review in submitted:
                line = data.get("line") or data.get("original_line")
                comment = _comment("line", data).but(path=data["path"], line=line)
                dated.append((submitted.get(review, data["created_at"]), comment))
        return [comment for _, comment in sorted(dated, key=lambda pair: pair[0])]

    def verdicts(self, number: int, commits: Sequence[str]) -> dict[str, Verdict]:
        # A dismissal does not bring back what the reviewer said before it.
        reviews = self._all(f"pulls/{number}/reviews")
        latest = {_author(review): review for review in reviews if review["state"] not in ("COMMENTED", "PENDING")}
        return {
            login: "approved" if review["state"] == "APPROVED" else "changes"
            for login, review in latest.items()
            if review["state"] == "CHANGES_REQUESTED"
            or (review["state"] == "APPROVED" and review["commit_id"] in commits)
        }

    def comment(self, number: int, text: str) -> None:
        self._post(f"issues/{number}/comments", {"body": text})

    def edit(self, comment: Comment, text: str) -> None:
        self.api.send("PATCH", f"{self._repo}/issues/comments/{comment.id.removeprefix('comment-')}", {"body": text})

    def reply(self, number: int, to: Comment, text: str) -> None:
        if to.path:
            self._post(f"pulls/{number}/comments/{to.thread.removeprefix('line-')}/replies", {"body": text})
        else:
            self.comment(number, text)

    def review(self, number: int, commit: str, text: str, lines: Sequence[LineComment]) -> None:
        comments = [
            {"path": comment.path, "line": comment.line, "side": "RIGHT", "body": comment.text} for comment in lines
        ]
        body = {"commit_id": commit, "event": "COMMENT", "body": text, "comments": comments}
        self._post(f"pulls/{number}/reviews", body)

    def set_status(self, commit: str, state: CiState, description: str) -> None:
        # GitHub takes 140 characters, none of four bytes, and 1,000 statuses of one name on a commit.
        short = one_line(re.sub("[\U00010000-\U0010ffff]", "", description), 140)
        status = {"context": STATUS, "state": state, "description": short}
        if not any(status.items() <= posted.items() for posted in github_ci.statuses(self.api, self._repo, commit)):
            self.api.send("POST", f"{self._repo}/statuses/{commit}", status)

    def ci(self, commit: str) -> list[CiJob]:
        return github_ci.jobs(self.api, self._repo, commit)

    def workflows_among(self, files: Sequence[str]) -> list[str]:
        return github_ci.workflows_among(self.api, self._repo, files)

    def log(self, job: CiJob) -> str:
        return github_ci.log(self.api, self._repo, job)

    def merge(self, number: int, commit: str, method: MergeMethod, title: str, text: str) -> str | None:
        data = self._settled(number)
        if data["head"]["sha"] != commit:
            return "The branch has moved on from the commit that was reviewed."
        if data["merged"]:
            return None
        if obstacle := self._obstacle(data):
            return obstacle
        body = {"sha": commit, "merge_method": method, "commit_title": title, "commit_message": text}
        try:
            self.api.send("PUT", f"{self._repo}/pulls/{number}/merge", body)
        except Denied as denied:
            if denied.status not in (405, 409, 422):
                raise
            # An earlier try may have worked, and its answer been lost.
            now = self.pull(number)
            return None if (now.state, now.head) == ("merged", commit) else f"GitHub declines: {denied.said}"
        return None

    def queue(self, number: int) -> Queue | None:
        return self._queue.standing(number)

    def join_queue(self, number: int, commit: str) -> str | None:
        return self._queue.join(number, commit)

    def leave_queue(self, number: int) -> None:
        self._queue.leave(number)

    def _settled(self, number: int) -> Any:
        """The first look only starts the job that works out whether it can be merged."""
        for pause in SETTLING:
            time.sleep(pause)
            data = self.api.get(f"{self._repo}/pulls/{number}")
            if data["state"] != "open" or (data["mergeable"] is not None and data["mergeable_state"] != "unknown"):
                return data
        raise Unavailable("GitHub is still working out whether the pull request can be merged.")

    def _obstacle(self, data: Any) -> str | None:
        """GitHub lets an admin's token past protection without being asked to, so its refusal cannot be relied on."""
        if data["state"] != "open":
            return "It is closed."
        state = "draft" if data.get("draft") else data["mergeable_state"]
        if state not in NOTHING_BLOCKS:
            return BLOCKING_STATES.get(state, f"GitHub gives its state as {state}.")
        rules = github_access.rules_of(self.api, self._repo, data["base"]["ref"])
        if blocking := [BLOCKING_RULES[rule["type"]] for rule in rules if rule["type"] in BLOCKING_RULES]:
            return blocking[0]
        if state == "unstable" and github_ci.check_runs(self.api, self._repo, data["head"]["sha"]) is None:
            return "A check that this token cannot read is not green."
        return None

    def _all(self, path: str, **query: str) -> Iterator[Any]:
        return self.api.pages(f"{self._repo}/{path}", None, per_page=100, **query)

    def _post(self, path: str, body: Mapping[str, Any]) -> Any:
        try:
            made = self.api.send("POST", f"{self._repo}/{path}", body)
        except Denied as denied:
            if "one pending review" not in denied.said:
                raise
            cause = f"{self.me()} has an unsubmitted review on this pull request, so GitHub takes no other."
            raise Denied(denied.status, denied.said, cause, "Submit or discard it on GitHub.") from None
        self._login = _author(made)
        return made


def _author(data: Any) -> str:
    """GitHub's own pages call a deleted account `ghost`."""
    return str(data["user"]["login"]) if data["user"] else "ghost"


def _comment(kind: str, data: Any) -> Comment:
    id = data["id"]
    first = data.get("in_reply_to_id") or id
    return Comment(id=f"{kind}-{id}", thread=f"{kind}-{first}", author=_author(data), text=data.get("body") or "")


def _pull(data: Any) -> Pull:
    org = data["base"]["repo"]["owner"]["login"]
    users = [user["login"] for user in data.get("requested_reviewers") or ()]
    return Pull(
        number=data["number"],
        url=data["html_url"],
        state="merged" if data["merged_at"] else data["state"],
        title=data["title"],
        author=_author(data),
        head=data["head"]["sha"],
        base_branch=data["base"]["ref"],
        mergeable=data.get("mergeable"),
        behind=data.get("mergeable_state") == "behind",
        draft=data.get("draft", False),
        # Until then it names a trial merge, which is on no branch.
        merge_commit=data["merge_commit_sha"] if data["merged_at"] else None,
        requested=(*users, *(f"{org}/{team['slug']}" for team in data.get("requested_teams") or ())),
    )
