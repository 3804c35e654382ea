"""Gitea, and Forgejo, which has the same API."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import quote

from remit.errors import Refusal
from remit.forge import gitea_access, gitea_ci
from remit.forge.base import (
    STATUS,
    Denied,
    Intent,
    LineComment,
    Pull,
    Queue,
    Repository,
    Verdict,
)
from remit.forge.gitea_access import ADVICE
from remit.forge.gitea_repo import GiteaRepo
from remit.forge.http import Api
from remit.rules.pull_values import CiJob, CiState, Comment, Issue, MergeMethod, Remote
from remit.rules.text import one_line

SETTLING = (0.25, 0.25, 0.5, 1, 2, 2)
"""Seconds between looks at a pull request that may still be being checked for conflicts."""
_VERDICTS: dict[str, Verdict] = {"APPROVED": "approved", "REQUEST_CHANGES": "changes"}
_BRIEFLY = {"limit": "20", "stat": "false", "verification": "false", "files": "false"}
"""Asks for a few commits, without the parts that are costly to work out."""
MOST_PATHS = 20
MOST_CLOSED_PULLS = 100


class Gitea:
    def __init__(self, remote: Remote, token: str | None) -> None:
        self.remote = remote
        self._organisation = remote.slug.partition("/")[0]
        self._api = Api(remote.api, {"Authorization": f"token {token}"} if token else {}, ADVICE)
        self._repo = GiteaRepo(self._api, remote)
        self._conflicts: set[tuple[str, str]] = set()
        """Each head and base that were seen to conflict."""
        self._bases_that_refuse_outdated_branches: set[str] = set()

    @cached_property
    def _login(self) -> str:
        return str(self._api.get("/user")["login"])

    def me(self) -> str:
        return self._login

    def require_push(self) -> None:
        login = self.me()
        if not self.repository().can_push:
            raise Refusal(f"{login} cannot push to {self.remote.web}.", f"Ask for write access. {ADVICE}")
        gitea_access.require_scopes(self._repo)

    def repository(self) -> Repository:
        data = self._repo.get()
        can_push = data["permissions"]["push"] and not data["archived"]
        return Repository(can_push=can_push, parent=data["parent"]["full_name"] if data.get("parent") else None)

    def require_able(self, intent: Intent) -> list[str]:
        return gitea_access.require_able(self._repo, intent, self.me())

    def label(self, number: int, labels: Sequence[str]) -> None:
        self._repo.post(f"/issues/{number}/labels", labels=gitea_access.label_ids(self._repo, labels))

    def issue(self, number: int) -> Issue:
        issue = self._repo.get(f"/issues/{number}")
        comments = tuple(map(_comment, self._repo.get(f"/issues/{number}/comments")))
        return Issue(
            url=issue["html_url"],
            number=number,
            title=issue["title"],
            text=issue["body"],
            author=_author(issue),
            comments=comments,
        )

    def pulls_from(self, branch: str, base: str) -> list[Pull]:
        recently_closed = islice(self._repo.all("/pulls", state="closed", sort="recentupdate"), MOST_CLOSED_PULLS)
        source = self._api.get(f"/repos/{(self.remote.fork or self.remote).slug}")["id"]
        numbers = {
            pull["number"]
            for pull in (*self._repo.all("/pulls", state="open"), *recently_closed)
            # The label, unlike the ref, outlives the branch.
            if (pull["head"]["repo_id"], pull["head"]["label"], pull["base"]["ref"]) == (source, branch, base)
        }
        return [self.pull(number) for number in sorted(numbers, reverse=True)]

    def open_pull(self, branch: str, base: str, title: str, text: str, *, draft: bool = False) -> Pull:
        head = f"{self.remote.fork.slug.partition('/')[0]}:{branch}" if self.remote.fork else branch
        # To Gitea, a draft is a pull request whose title says so.
        return self._pull(
            self._repo.post("/pulls", head=head, base=base, title=f"WIP: {title}" if draft else title, body=text)
        )

    def pull(self, number: int) -> Pull:
        """Gitea says "not mergeable" both of a conflict and while it checks, so only what lasts is a conflict."""
        for pause in (0, *SETTLING):
            time.sleep(pause)
            data = self._repo.get(f"/pulls/{number}")
            is_a_known_conflict = _head_and_base(data) in self._conflicts
            if data["mergeable"] or data["state"] != "open" or data.get("draft") or is_a_known_conflict:
                return self._pull(data)
        self._conflicts.add(_head_and_base(data))
        return self._pull(data)

    def _pull(self, data: Any) -> Pull:
        # `requested_reviewers` also lists everyone who has reviewed.
        asked = [request for request in self._reviews(data["number"]) if request["state"] == "REQUEST_REVIEW"]
        return Pull(
            number=data["number"],
            url=data["html_url"],
            state="merged" if data["merged"] else data["state"],
            title=data["title"],
            author=_author(data),
            head=data["head"]["sha"],
            base_branch=data["base"]["ref"],
            mergeable=data["mergeable"] or (False if _head_and_base(data) in self._conflicts else None),
            behind=data["state"] == "open" and self._is_behind(data),
            draft=data.get("draft", False),
            merge_commit=data["merge_commit_sha"] if data["merged"] else None,
            requested=tuple(
                f"{self._organisation}/{request['team']['name']}" if request["team"] else _author(request)
                for request in asked
            ),
        )

    def _is_behind(self, data: Any) -> bool:
        head, tip = _head_and_base(data)
        base = data["base"]["ref"]
        if not tip or data["merge_base"] == tip:
            return False
        if base not in self._bases_that_refuse_outdated_branches:
            # Only an admin is told the rule. Anyone else learns of it when a merge is refused.
            rule = quote(self._repo.get(f"/branches/{quote(base)}")["effective_branch_protection_name"], "")
            if not rule or not self._repo.get(f"/branch_protections/{rule}")["block_on_outdated_branch"]:
                return False
        # `merge_base` lags behind a push.
        return bool(self._repo.get("/commits", sha=tip, **{"not": head}, **_BRIEFLY))

    def recent_authors(self, paths: Sequence[str], commit: str) -> list[str]:
        authors = []
        for path in paths[:MOST_PATHS]:
            # A new file has no history, which is a 404.
            with suppress(Denied):
                commits = self._repo.get("/commits", sha=commit, path=path, **_BRIEFLY)
                authors += [
                    entry["author"]["login"] for entry in commits if entry["author"] and entry["author"]["id"] > 0
                ]
        # The API does not say which accounts are bots.
        return [name for name, _ in Counter(authors).most_common() if not re.search(r"(?i)(^|[-_.])bot$", name)]

    def request_reviews(self, number: int, names: Sequence[str]) -> list[str]:
        asked = []
        for name in names:
            organisation, _, user_or_team = name.rpartition("/")
            if organisation.lower() not in ("", self._organisation.lower()):
                continue
            whom = {"team_reviewers" if organisation else "reviewers": [user_or_team]}
            try:
                self._repo.post(f"/pulls/{number}/requested_reviewers", **whom)
                asked.append(name)
            except Denied as denied:
                if denied.status not in (404, 422):
                    raise
        return asked

    def _reviews(self, number: int) -> list[Any]:
        return list(self._repo.all(f"/pulls/{number}/reviews"))

    def _line_comments(self, number: int, reviews: Sequence[Any]) -> list[Any]:
        comments = []
        for review in reviews:
            if review["state"] != "PENDING" and review["comments_count"]:
                comments += self._repo.get(f"/pulls/{number}/reviews/{review['id']}/comments")
        return sorted(comments, key=lambda comment: comment["id"])

    def comments(self, number: int) -> list[Comment]:
        """All kinds of comment draw their ids from one sequence. A thread is whatever is on the same line."""
        reviews = self._reviews(number)
        conversation = self._repo.get(f"/issues/{number}/comments")
        numbered = [(data["id"], _comment(data)) for data in conversation]
        for review in reviews:
            if review["body"] and review["state"] != "PENDING":
                anchor = re.search(r"#issuecomment-(\d+)$", review["html_url"])
                numbered.append((int(anchor[1]) if anchor else 0, _comment(review, "review-")))
        threads: dict[tuple[str, int, int], str] = {}
        for data in self._line_comments(number, reviews):
            thread = threads.setdefault((data["path"], data["position"], data["original_position"]), str(data["id"]))
            comment = _comment(data).but(thread=thread, path=data["path"], line=data["position"] or None)
            numbered.append((data["id"], comment))
        return [comment for _, comment in sorted(numbered, key=lambda pair: pair[0])]

    def verdicts(self, number: int, commits: Sequence[str]) -> dict[str, Verdict]:
        reviews = sorted(self._reviews(number), key=lambda review: review["id"])
        standing = [review for review in reviews if review["state"] in _VERDICTS and not review["dismissed"]]
        latest = {_author(review): review for review in standing}
        return {
            login: _VERDICTS[review["state"]]
            for login, review in latest.items()
            if review["state"] != "APPROVED" or review["commit_id"] in commits
        }

    def comment(self, number: int, text: str) -> None:
        self._repo.post(f"/issues/{number}/comments", body=text)

    def edit(self, comment: Comment, text: str) -> None:
        self._api.send("PATCH", f"{self._repo.path}/issues/comments/{comment.id}", {"body": text})

    def _has_unsubmitted_review(self, reviews: Sequence[Any]) -> bool:
        """Whether the token's account has a draft review, which a new review would publish."""
        return any(review["state"] == "PENDING" and _author(review) == self.me() for review in reviews)

    def reply(self, number: int, to: Comment, text: str) -> None:
        reviews = self._reviews(number) if to.path else []
        first = next((comment for comment in self._line_comments(number, reviews) if str(comment["id"]) == to.id), None)
        if first is None or self._has_unsubmitted_review(reviews):
            self.comment(number, text)
        else:
            place = {"path": to.path, "new_position": first["position"], "old_position": first["original_position"]}
            self._repo.post(f"/pulls/{number}/reviews", event="COMMENT", comments=[{**place, "body": text}])

    def review(self, number: int, commit: str, text: str, lines: Sequence[LineComment]) -> None:
        if self._has_unsubmitted_review(self._reviews(number)):
            raise Refusal(
                f"{self.me()} has an unsubmitted review of #{number}, which another review would publish.",
                f"Submit or delete it at {self.remote.web}/pulls/{number}/files",
            )
        comments = [{"path": comment.path, "new_position": comment.line, "body": comment.text} for comment in lines]
        self._repo.post(f"/pulls/{number}/reviews", event="COMMENT", commit_id=commit, body=text, comments=comments)

    def set_status(self, commit: str, state: CiState, description: str) -> None:
        self._repo.post(f"/statuses/{commit}", context=STATUS, state=state, description=one_line(description, 255))

    def ci(self, commit: str) -> list[CiJob]:
        return gitea_ci.jobs(self._repo, commit)

    def workflows_among(self, files: Sequence[str]) -> list[str]:
        return gitea_ci.workflows_among(self._repo, files)

    def log(self, job: CiJob) -> str:
        return gitea_ci.log(self._repo, job)

    def merge(self, number: int, commit: str, method: MergeMethod, title: str, text: str) -> str | None:
        """Protection binds an admin too, unless `force_merge` is sent."""
        pull = self.pull(number)
        if pull.head != commit:
            return f"its head is now {pull.head[:7]}, not {commit[:7]}"
        if pull.state == "merged":
            return None
        if pull.state == "closed":
            return "it is closed"
        if pull.behind:
            return f"it is behind {pull.base_branch}"
        if pull.mergeable is False:
            return f"it conflicts with {pull.base_branch}"
        try:
            message = {"MergeTitleField": title, "MergeMessageField": text}
            self._repo.post(f"/pulls/{number}/merge", Do=method, head_commit_id=commit, **message)
        except Denied as denied:
            if denied.status not in (405, 409, 422):
                raise
            if "behind the base" in denied.said:
                self._bases_that_refuse_outdated_branches.add(pull.base_branch)
            return denied.said or "Gitea refused, and gave no reason"
        return None

    def queue(self, number: int) -> Queue | None:
        return None

    def join_queue(self, number: int, commit: str) -> str | None:
        return "Gitea has no merge queue"

    def leave_queue(self, number: int) -> None:
        return None


def _head_and_base(pull: Any) -> tuple[str, str]:
    return pull["head"]["sha"], pull["base"]["sha"]


def _author(data: Any) -> str:
    """What was imported from another forge is filed under the importer's account, and must not be trusted as theirs."""
    if data.get("original_author"):
        return f"{data['original_author']} (imported)"
    return str(data["user"]["login"]) if data["user"] else "Ghost"


def _comment(data: Any, prefix: str = "") -> Comment:
    return Comment(id=f"{prefix}{data['id']}", thread=f"{prefix}{data['id']}", author=_author(data), text=data["body"])
