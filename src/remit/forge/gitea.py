"""Gitea, and Forgejo, which has the same API."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, Literal
from urllib.parse import quote, urljoin, urlsplit

from remit.errors import Refusal
from remit.forge.base import STATUS, Denied, Intent, LineComment, Pull, Queue, Repository
from remit.forge.http import MOST_PAGES, Api
from remit.rules.pull_values import CiJob, CiState, Comment, Issue, MergeMethod, Remote
from remit.rules.text import one_line
from remit.rules.words import listed

ADVICE = "Set GITEA_TOKEN to a token with the scopes write:repository, write:issue and read:user."
SETTLING = (0.25, 0.25, 0.5, 1, 2, 2)
"""Seconds between looks at a pull request that may still be being checked for conflicts."""
_STATES: dict[str, CiState] = {"pending": "pending", "success": "success", "skipped": "success", "warning": "success"}
_VERDICTS: dict[str, Literal["approved", "changes"]] = {"APPROVED": "approved", "REQUEST_CHANGES": "changes"}
_ALLOWS = {"squash": "allow_squash_merge", "merge": "allow_merge_commits", "rebase": "allow_rebase"}
_CANCELLED = re.compile(r"Has been cancelled|Cancell?ed after .*")
"""Gitea Actions reports a cancelled job as a failure. Only its description, which differs between releases, tells."""
_SKIPPED = "Has been skipped"
"""Older releases report a skipped job as a success with this description."""
_FEW = {"limit": "20", "stat": "false", "verification": "false", "files": "false"}


class Gitea:
    def __init__(self, remote: Remote, token: str | None) -> None:
        self.remote = remote
        self._repo = f"/repos/{remote.slug}"
        self._api = Api(remote.api, {"Authorization": f"token {token}"} if token else {}, ADVICE)
        self._conflicts: set[tuple[str, str]] = set()
        self._refused_as_behind: set[str] = set()

    @cached_property
    def _login(self) -> str:
        return str(self._api.get("/user")["login"])

    @cached_property
    def _page_size(self) -> int:
        return min(50, int(self._api.get("/settings/api")["max_response_items"]))

    def _list(self, path: str, key: str | None = None, **query: str) -> Iterator[Any]:
        """Some lists have no Link header, and other people's drafts leave holes in a page of reviews."""
        for page in range(1, MOST_PAGES + 1):
            params = {**query, "page": page, "limit": self._page_size}
            response = self._api.request("GET", f"{self.remote.api}{self._repo}{path}", params=params)
            found = (response.json()[key] if key else response.json()) or ()
            yield from filter(None, found)
            if len(found) < self._page_size and page * self._page_size >= int(response.headers.get("x-total-count", 0)):
                return
        raise Denied(0, "", f"{path} has more than {MOST_PAGES} pages, which is more than Remit reads.")

    def _post(self, path: str, **body: Any) -> Any:
        return self._api.send("POST", self._repo + path, body)

    def me(self) -> str:
        return self._login

    def require_push(self) -> None:
        login = self.me()
        if not self.repository().can_push:
            raise Refusal(f"{login} cannot push to {self.remote.web}.", f"Ask for write access. {ADVICE}")
        # A token's scopes cannot be read, but they are checked before an empty request is turned down.
        for path in ("/pulls", "/issues/0/comments"):
            try:
                self._post(path)
            except Denied as denied:
                if denied.status == 403:
                    raise Refusal(f"The token cannot write to {self.remote.web}: {denied.said}", ADVICE) from None

    def repository(self) -> Repository:
        data = self._api.get(self._repo)
        can_push = data["permissions"]["push"] and not data["archived"]
        return Repository(can_push=can_push, parent=data["parent"]["full_name"] if data.get("parent") else None)

    def require_able(self, intent: Intent) -> list[str]:
        data = self._api.get(self._repo)
        web = self.remote.web
        if data["archived"] or not data["has_pull_requests"]:
            raise Refusal(f"{web} takes no pull requests.", "Turn them on in its settings.")
        allowed = [method for method, key in _ALLOWS.items() if data[key]]
        if intent.merge_method and intent.merge_method not in allowed:
            fix = f"Set merge_method under [forge] to one of: {listed(allowed)}"
            raise Refusal(f"The repository does not allow the merge method {intent.merge_method}.", fix)
        self._label_ids(intent.labels)
        self.ci(intent.tip)
        return []

    def _label_ids(self, names: Sequence[str]) -> list[int]:
        labels = list(self._list("/labels")) if names else []
        if names:
            # A person's repository has no organisation.
            with suppress(Denied):
                labels += self._api.get(f"/orgs/{self.remote.slug.partition('/')[0]}/labels", limit=self._page_size)
        ids = {label["name"].casefold(): int(label["id"]) for label in reversed(labels)}
        if unknown := [name for name in names if name.casefold() not in ids]:
            fix = "Make it there, or mend labels under [forge]."
            raise Refusal(f"{self.remote.web} has no label {listed(unknown)}.", fix)
        return [ids[name.casefold()] for name in names]

    def label(self, number: int, labels: Sequence[str]) -> None:
        self._post(f"/issues/{number}/labels", labels=self._label_ids(labels))

    def issue(self, number: int) -> Issue:
        issue = self._api.get(f"{self._repo}/issues/{number}")
        comments = tuple(map(_comment, self._api.get(f"{self._repo}/issues/{number}/comments")))
        title = issue["title"]
        text = issue["body"]
        return Issue(url=issue["html_url"], number=number, title=title, text=text, author=_by(issue), comments=comments)

    def pulls_from(self, branch: str, base: str) -> list[Pull]:
        recently_closed = islice(self._list("/pulls", state="closed", sort="recentupdate"), 100)
        source = self._api.get(f"/repos/{(self.remote.fork or self.remote).slug}")["id"]
        own = [
            pull
            for pull in (*self._list("/pulls", state="open"), *recently_closed)
            if pull["head"]["repo_id"] == source
        ]
        # The label, unlike the ref, outlives the branch.
        ours = {pull["number"] for pull in own if (pull["head"]["label"], pull["base"]["ref"]) == (branch, base)}
        return [self.pull(number) for number in sorted(ours, reverse=True)]

    def open_pull(self, branch: str, base: str, title: str, text: str, *, draft: bool = False) -> Pull:
        head = f"{self.remote.fork.slug.partition('/')[0]}:{branch}" if self.remote.fork else branch
        # To Gitea, a draft is a pull request whose title says so.
        return self._pull(
            self._post("/pulls", head=head, base=base, title=f"WIP: {title}" if draft else title, body=text)
        )

    def pull(self, number: int) -> Pull:
        """Gitea says "not mergeable" both of a conflict and while it checks, so only what lasts is a conflict."""
        for pause in (*SETTLING, None):
            data = self._api.get(f"{self._repo}/pulls/{number}")
            if data["mergeable"] or data["state"] != "open" or data.get("draft") or _ends(data) in self._conflicts:
                break
            if pause is None:
                self._conflicts.add(_ends(data))
            time.sleep(pause or 0)
        return self._pull(data)

    def _pull(self, data: Any) -> Pull:
        # `requested_reviewers` also lists everyone who has reviewed.
        asked = [request for request in self._reviews(data["number"]) if request["state"] == "REQUEST_REVIEW"]
        organisation = self.remote.slug.partition("/")[0]
        return Pull(
            number=data["number"],
            url=data["html_url"],
            state="merged" if data["merged"] else data["state"],
            title=data["title"],
            author=_by(data),
            head=data["head"]["sha"],
            base_branch=data["base"]["ref"],
            mergeable=data["mergeable"] or (False if _ends(data) in self._conflicts else None),
            behind=data["state"] == "open" and self._is_behind(data),
            draft=data.get("draft", False),
            merge_commit=data["merge_commit_sha"] if data["merged"] else None,
            requested=tuple(
                f"{organisation}/{request['team']['name']}" if request["team"] else _by(request) for request in asked
            ),
        )

    def _is_behind(self, data: Any) -> bool:
        (head, tip) = _ends(data)
        base = data["base"]["ref"]
        if not tip or data["merge_base"] == tip:
            return False
        if base not in self._refused_as_behind:
            # Only an admin is told the rule. Anyone else learns of it when a merge is refused.
            rule = quote(self._api.get(f"{self._repo}/branches/{quote(base)}")["effective_branch_protection_name"], "")
            if not rule or not self._api.get(f"{self._repo}/branch_protections/{rule}")["block_on_outdated_branch"]:
                return False
        # `merge_base` lags behind a push.
        return bool(self._api.get(f"{self._repo}/commits", sha=tip, **{"not": head}, **_FEW))

    def recent_authors(self, paths: Sequence[str], commit: str) -> list[str]:
        authors = []
        for path in paths[:20]:
            # A new file has no history, which is a 404.
            with suppress(Denied):
                commits = self._api.get(f"{self._repo}/commits", sha=commit, path=path, **_FEW)
                authors += [
                    entry["author"]["login"] for entry in commits if entry["author"] and entry["author"]["id"] > 0
                ]
        # The API does not say which accounts are bots.
        return [name for name, _ in Counter(authors).most_common() if not re.search(r"(?i)(^|[-_.])bot$", name)]

    def request_reviews(self, number: int, names: Sequence[str]) -> list[str]:
        asked = []
        ours = self.remote.slug.partition("/")[0].lower()
        for name in names:
            organisation, _, last = name.rpartition("/")
            if organisation.lower() not in ("", ours):
                continue
            whom = {"team_reviewers" if organisation else "reviewers": [last]}
            try:
                self._post(f"/pulls/{number}/requested_reviewers", **whom)
                asked.append(name)
            except Denied as denied:
                if denied.status not in (404, 422):
                    raise
        return asked

    def _reviews(self, number: int) -> list[Any]:
        return list(self._list(f"/pulls/{number}/reviews"))

    def _on_lines(self, number: int, reviews: Sequence[Any]) -> list[Any]:
        submitted = (review["id"] for review in reviews if review["state"] != "PENDING" and review["comments_count"])
        found = (
            comment
            for id in submitted
            for comment in self._api.get(f"{self._repo}/pulls/{number}/reviews/{id}/comments")
        )
        return sorted(found, key=lambda comment: comment["id"])

    def comments(self, number: int) -> list[Comment]:
        """All kinds draw their numbers from one sequence. A thread is whatever is on the same line."""
        reviews = self._reviews(number)
        threads = dict[tuple[str, int, int], str]()
        found = [
            (comment["id"], _comment(comment)) for comment in self._api.get(f"{self._repo}/issues/{number}/comments")
        ]
        for review in reviews:
            if review["body"] and review["state"] != "PENDING":
                place = re.search(r"#issuecomment-(\d+)$", review["html_url"])
                found.append((int(place[1]) if place else 0, _comment(review, "review-")))
        for on_a_line in self._on_lines(number, reviews):
            thread = threads.setdefault(
                (on_a_line["path"], on_a_line["position"], on_a_line["original_position"]), str(on_a_line["id"])
            )
            found.append(
                (
                    on_a_line["id"],
                    _comment(on_a_line).but(thread=thread, path=on_a_line["path"], line=on_a_line["position"] or None),
                )
            )
        return [comment for _, comment in sorted(found, key=lambda pair: pair[0])]

    def verdicts(self, number: int, commits: Sequence[str]) -> dict[str, Literal["approved", "changes"]]:
        reviews = sorted(self._reviews(number), key=lambda review: review["id"])
        latest = {_by(review): review for review in reviews if review["state"] in _VERDICTS and not review["dismissed"]}
        counting = {
            who: review
            for who, review in latest.items()
            if review["state"] != "APPROVED" or review["commit_id"] in commits
        }
        return {who: _VERDICTS[review["state"]] for who, review in counting.items()}

    def comment(self, number: int, text: str) -> None:
        self._post(f"/issues/{number}/comments", body=text)

    def edit(self, comment: Comment, text: str) -> None:
        self._api.send("PATCH", f"{self._repo}/issues/comments/{comment.id}", {"body": text})

    def _has_draft(self, reviews: Sequence[Any]) -> bool:
        """A new review would publish it."""
        return any(review["state"] == "PENDING" and _by(review) == self.me() for review in reviews)

    def reply(self, number: int, to: Comment, text: str) -> None:
        reviews = self._reviews(number) if to.path else []
        first = next((comment for comment in self._on_lines(number, reviews) if str(comment["id"]) == to.id), None)
        if first is None or self._has_draft(reviews):
            self.comment(number, text)
        else:
            place = {"path": to.path, "new_position": first["position"], "old_position": first["original_position"]}
            self._post(f"/pulls/{number}/reviews", event="COMMENT", comments=[{**place, "body": text}])

    def review(self, number: int, commit: str, text: str, lines: Sequence[LineComment]) -> None:
        if self._has_draft(self._reviews(number)):
            raise Refusal(
                f"{self.me()} has an unsubmitted review of #{number}, which another review would publish.",
                f"Submit or delete it at {self.remote.web}/pulls/{number}/files",
            )
        comments = [{"path": comment.path, "new_position": comment.line, "body": comment.text} for comment in lines]
        self._post(f"/pulls/{number}/reviews", event="COMMENT", commit_id=commit, body=text, comments=comments)

    def set_status(self, commit: str, state: CiState, description: str) -> None:
        self._post(f"/statuses/{commit}", context=STATUS, state=state, description=one_line(description, 255))

    def ci(self, commit: str) -> list[CiJob]:
        """Gitea Actions reports each job as a status too."""
        return [
            CiJob(
                name=status["context"],
                state=_state(status),
                was_skipped=status["status"] == "skipped" or status["description"] == _SKIPPED,
                description=status["description"],
                url=urljoin(self.remote.web, link) if (link := status["target_url"]).startswith("/") else link,
                id=commit,
            )
            for status in self._list(f"/commits/{commit}/status", "statuses")
            if status["context"] != STATUS
        ]

    def log(self, job: CiJob) -> str:
        if job.url.startswith(f"{self.remote.web}/actions/runs/"):
            # Logs expire, and not every version serves them.
            with suppress(Denied, KeyError):
                for run in self._list("/actions/runs", "workflow_runs", head_sha=job.id):
                    for of_the_run in self._list(f"/actions/runs/{run['id']}/jobs", "jobs"):
                        if urlsplit(of_the_run["html_url"]).path == urlsplit(job.url).path:
                            return self._api.tail(f"{self._repo}/actions/jobs/{of_the_run['id']}/logs", 200_000)
        return job.description

    def merge(self, number: int, commit: str, method: MergeMethod, title: str, text: str) -> str | None:
        """Protection binds an admin too, unless `force_merge` is sent."""
        pull = self.pull(number)
        if pull.head != commit:
            return f"its head is now {pull.head[:7]}, not {commit[:7]}"
        if pull.state == "merged":
            return None
        if pull.state == "closed":
            return "it is closed"
        if pull.mergeable is False or pull.behind:
            return f"it {'is behind' if pull.behind else 'conflicts with'} {pull.base_branch}"
        try:
            message = {"MergeTitleField": title, "MergeMessageField": text}
            self._post(f"/pulls/{number}/merge", Do=method, head_commit_id=commit, **message)
        except Denied as denied:
            if denied.status not in (405, 409, 422):
                raise
            if "behind the base" in denied.said:
                self._refused_as_behind.add(pull.base_branch)
            return denied.said or "Gitea refused, and gave no reason"
        return None

    def queue(self, number: int) -> Queue | None:
        return None

    def join_queue(self, number: int, commit: str) -> str | None:
        return "Gitea has no merge queue"

    def leave_queue(self, number: int) -> None:
        return None


def _state(status: Any) -> CiState:
    return "cancelled" if _CANCELLED.fullmatch(status["description"]) else _STATES.get(status["status"], "failure")


def _ends(pull: Any) -> tuple[str, str]:
    return pull["head"]["sha"], pull["base"]["sha"]


def _by(data: Any) -> str:
    """What was imported from another forge is filed under the importer's account, and must not be trusted as theirs."""
    if data.get("original_author"):
        return f"{data['original_author']} (imported)"
    return str(data["user"]["login"]) if data["user"] else "Ghost"


def _comment(data: Any, prefix: str = "") -> Comment:
    return Comment(id=f"{prefix}{data['id']}", thread=f"{prefix}{data['id']}", author=_by(data), text=data["body"])
