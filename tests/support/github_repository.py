"""What the GitHub stand-in keeps of one repository: a real bare one, and the issues and pull requests beside it."""

import itertools
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from support.bare_repository import BareRepository

ORG = "team"
PEOPLE = ("owner", "reviewer", "stranger")
"""Those who may push."""


class Refused(Exception):
    def __init__(self, status, message, *details):
        errors = [{"resource": "Request", "code": "custom", "message": one} for one in details]
        self.status, self.data = status, {"message": message, **({"errors": errors} if errors else {})}


def user(login):
    return login and {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


@dataclass
class Issue:
    """With a branch, it is a pull request. Comments and reviews are kept as the API shows them."""

    number: int
    title: str
    text: str | None
    author: str | None
    branch: str | None = None
    base: str = "trunk"
    head: str | None = None
    state: str = "open"
    draft: bool = False
    fork: bool = False
    source: "Repository | None" = None
    """The fork, where the stand-in holds it."""
    labels: list = field(default_factory=list)
    queue_events: list = field(default_factory=list)
    merge_commit: str | None = None
    worked_out: tuple = ()
    """The base and the head for which it is known whether they merge."""
    requested: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    reviews: list = field(default_factory=list)
    lines: list = field(default_factory=list)


class Repository(BareRepository):
    def __init__(self, folder, host, id, parent=None):
        super().__init__(folder, "GitHub", "refs/pull", "error: GH006: Protected branch update failed for $ref.")
        self.name, self.owner, self.id, self.parent = folder.stem, folder.parent.name, id, parent
        self.web = f"{host}/{self.owner}/{self.name}"
        self.writers, self.labels, self.queue, self.forks = set(PEOPLE), [], [], []
        self.issues, self.protection = {}, {}
        self.statuses, self.check_runs, self.workflow_runs, self.logs, self.rules = {}, [], [], {}, []
        self.workflows_turned_off = []
        self.methods, self.archived = {"squash", "merge", "rebase"}, False
        self.ids = itertools.count(1)

    def written(self, text, by, at="created_at", **more):
        """Each gets a later second than the one before."""
        id = next(self.ids)
        time = datetime.fromtimestamp(1_700_000_000 + id, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return {"id": id, "body": text, "user": user(by), at: time, **more}

    def add(self, title, text, by, **more):
        number = len(self.issues) + 1
        self.issues[number] = Issue(number, title, text, by, **more)
        self.follow_branches()
        return self.issues[number]

    def pulls(self):
        return [one for one in self.issues.values() if one.branch]

    def open_pull(self, branch, base, title, text, by):
        owner, _, branch = branch.rpartition(":")
        if source := next((fork for fork in self.forks if fork.owner == owner), None):
            return self.add(title, text, by, branch=branch, base=base, fork=True, source=source)
        if not (self.tip(branch) and self.tip(base)):
            raise Refused(422, "Validation Failed", "The head or the base is invalid")
        if any((one.branch, one.base, one.state, one.fork) == (branch, base, "open", False) for one in self.pulls()):
            raise Refused(422, "Validation Failed", f"A pull request already exists for {ORG}:{branch}.")
        if self.contains(self.tip(base), self.tip(branch)):
            raise Refused(422, "Validation Failed", f"No commits between {base} and {branch}")
        return self.add(title, text, by, branch=branch, base=base)

    def follow_branches(self):
        for pull in self.pulls():
            if pull.state == "open" and (tip := (pull.source or self).tip(pull.branch)) != pull.head:
                if pull.source and tip:
                    self.git("fetch", "--quiet", str(pull.source.folder), pull.branch)
                pull.head, pull.state = tip or pull.head, "open" if tip else "closed"
                self.git("update-ref", f"refs/pull/{pull.number}/head", pull.head)

    @property
    def has_a_queue(self):
        return "merge_queue" in self.rules

    def leave_queue(self, pull, reason):
        self.queue.remove(pull)
        left = self.written("", None, "createdAt", reason=reason, beforeCommit={"oid": pull.head})
        pull.queue_events.append(left | {"__typename": "RemovedFromMergeQueueEvent"})

    def review(self, pull, state, text, by, lines=()):
        review = self.written(text, by, "submitted_at", state=state, commit_id=pull.head)
        if state == "PENDING":
            del review["submitted_at"]
        pull.reviews.append(review)
        pull.lines += [self.written(by=by, pull_request_review_id=review["id"], **line) for line in lines]
        if state != "PENDING" and by in pull.requested:
            pull.requested.remove(by)
        return review

    def in_diff(self, pull, commit, path, line):
        diff = self.git("diff", f"{self.tip(pull.base)}...{commit}", "--", path)
        hunks = re.findall(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", diff, re.MULTILINE)
        return any(0 <= line - int(start) < int(count or 1) for start, count in hunks)

    def mergeable_state(self, pull):
        base = self.tip(pull.base)
        rule = next((rule for pattern, rule in self.protection.items() if fnmatchcase(pull.base, pattern)), None)
        said = {one["user"]["login"]: one["state"] for one in pull.reviews if one["state"] != "COMMENTED"}
        verdicts = [state for who, state in said.items() if who in PEOPLE]
        if not self.trial(base, pull.head):
            return "dirty"
        if rule and rule["up_to_date"] and not self.contains(pull.head, base):
            return "behind"
        if (
            rule
            and rule["approvals"]
            and (verdicts.count("APPROVED") < rule["approvals"] or "CHANGES_REQUESTED" in verdicts)
        ):
            return "blocked"
        results = {one["context"]: one["state"] for one in self.statuses.get(pull.head, ())}
        results |= {one["name"]: one["conclusion"] for one in self.check_runs if one["head_sha"] == pull.head}
        return "clean" if set(results.values()) <= {"success", "neutral", "skipped"} else "unstable"

    def merge(self, pull, method, message, by):
        """`owner` is an admin, whom protection does not stop."""
        state = self.mergeable_state(pull) if pull.state == "open" else "closed"
        if state in ("closed", "dirty") or pull.draft:
            raise Refused(405, "Pull Request is not mergeable")
        if by != "owner" and (state in ("behind", "blocked") or self.rules):
            raise Refused(405, "Repository rule violations found")
        if method not in self.methods:
            raise Refused(405, f"{method.title()} merges are not allowed on this repository.")
        base = self.tip(pull.base)
        if method == "rebase":
            made = self._rebased(pull.head, base)
        else:
            parents = ["-p", base, *(["-p", pull.head] if method == "merge" else [])]
            made = self.git("commit-tree", f"{self.trial(base, pull.head)}^{{tree}}", *parents, "-m", message, by=by)
        self.git("update-ref", f"refs/heads/{pull.base}", made, base)
        pull.state, pull.merge_commit = "merged", made
        return made

    def _rebased(self, head, base):
        """GitHub makes new commits even where the base could have been fast-forwarded."""
        tree = str(self.folder / "rebasing")
        self.git("worktree", "add", "--detach", tree, head)
        try:
            if self.git("-C", tree, "rebase", "--force-rebase", base, may_fail=True) is None:
                raise Refused(405, "This branch can't be rebased")
            return self.git("-C", tree, "rev-parse", "HEAD")
        finally:
            self.git("worktree", "remove", "--force", tree)
