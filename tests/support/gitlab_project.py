"""What the GitLab stand-in keeps of one project: a real bare repository, and its issues and merge requests."""

import itertools
import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase

from support.bare_repository import BareRepository
from support.gitlab_pipelines import Pipeline

REPORTER, DEVELOPER, MAINTAINER = 20, 30, 40
BOT = "project_1_bot_0a1b2c"
ROLES = {"owner": MAINTAINER, "reviewer": DEVELOPER, "stranger": DEVELOPER, "reader": REPORTER, BOT: MAINTAINER}
QUICK_ACTION = re.compile(r"^/(merge|approve|close|label|assign|draft)(?: .*)?(?:\s*\n|$)", re.I | re.M)
CLOSING = re.compile(r"\b(?:clos(?:e|es|ed|ing)|fix(?:es|ed|ing)?|resolv(?:e|es|ed|ing)|implement\w*):? +#(\d+)", re.I)
REFUSAL = "GitLab: You are not allowed to push code to protected branches on this project."
ids = itertools.count(100)


class Refused(Exception):
    def __init__(self, status, message, key="message"):
        self.status, self.data = status, {key: message}

    def answer(self):
        return self.status, {"Content-Type": "application/json"}, json.dumps(self.data).encode()


def user(name):
    return {"id": list(ROLES).index(name) + 1, "username": name, "name": name.title(), "state": "active"}


def now():
    """Each is a later second than the one before."""
    return datetime.fromtimestamp(1_700_000_000 + next(ids), UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")


@dataclass
class Issue:
    iid: int
    title: str
    description: str | None
    author: str
    state: str = "opened"
    confidential: bool = False
    discussions: list = field(default_factory=list)
    """As the API shows them."""

    def notes(self):
        notes = [note for discussion in self.discussions for note in discussion["notes"]]
        return sorted(notes, key=lambda note: note["id"])

    def add_note(self, body, by, discussion=None, starts_a_thread=False, **more):
        note = {"id": next(ids), "body": body, "author": user(by), "created_at": now()}
        note |= {"system": False, "internal": False, "confidential": False} | more
        if discussion:
            discussion["individual_note"] = False
            discussion["notes"].append(note)
        else:
            self.discussions.append(
                {"id": f"{note['id']:040x}", "individual_note": not starts_a_thread, "notes": [note]}
            )
        return note


@dataclass(kw_only=True)
class MergeRequest(Issue):
    source: "Project"
    source_branch: str
    target_branch: str
    squash: bool
    versions: list = field(default_factory=list)
    labels: list = field(default_factory=list)
    reviewers: dict = field(default_factory=dict)
    """Each one's state."""
    approvals: dict = field(default_factory=dict)
    """Each one's time. They outlast a push, as on the free tier."""
    checked: tuple = ()
    """The target's commit and the head for which it is known whether they merge."""
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None

    @property
    def sha(self):
        return self.versions[-1]["head_commit_sha"]

    @property
    def draft(self):
        return bool(re.match(r"draft:|\[draft\]|\(draft\)", self.title, re.I))


class Project(BareRepository):
    def __init__(self, root, site, slug, parent=None):
        super().__init__(root / f"{slug}.git", "GitLab", "refs/merge-requests", REFUSAL)
        self.id, self.slug, self.web, self.parent = next(ids), slug, f"{site}/{slug}", parent
        self.roles = dict(ROLES)
        self.settings = {
            "visibility": "public",
            "archived": False,
            "merge_requests_enabled": True,
            "merge_requests_access_level": "enabled",
            "builds_access_level": "enabled",
            "merge_method": "merge",
            "squash_option": "default_off",
            "only_allow_merge_if_pipeline_succeeds": False,
            "only_allow_merge_if_all_discussions_are_resolved": False,
        }
        self.issues, self.merge_requests = {}, {}
        self.pipelines, self.labels, self.protected, self.train, self.quick_actions = [], [], [], [], []
        self.approvals_required, self.push_rule = 0, None
        self.is_on_an_older_server = False

    def role(self, name):
        return self.roles.get(name, 0)

    def can_merge(self, name, branch):
        is_protected = any(fnmatchcase(branch, pattern) for pattern in self.protected)
        return self.role(name) >= (MAINTAINER if is_protected else DEVELOPER)

    def without_quick_actions(self, text):
        """They are recorded, and not carried out."""
        text = text.replace("\r", "")
        self.quick_actions += QUICK_ACTION.findall(text)
        return QUICK_ACTION.sub("", text).rstrip()

    def add_pipeline(self, sha, ref, source="push", **more):
        id = next(ids)
        self.pipelines.append(Pipeline(id, self.id, f"{self.web}/-/pipelines/{id}", sha, ref, source, **more))
        return self.pipelines[-1]

    def pipelines_of(self, sha):
        """Newest first, and without child pipelines."""
        found = [pipeline for pipeline in self.pipelines if pipeline.sha == sha]
        return [pipeline for pipeline in reversed(found) if pipeline.source != "parent_pipeline"]

    def branch_with(self, sha):
        branches = self.git("branch", "--format=%(refname:short)", "--contains", sha, may_fail=True)
        return next(iter((branches or "").split()), None)

    def open(self, source, source_branch, target_branch, title, description, by):
        if not (source.tip(source_branch) and self.tip(target_branch)):
            raise Refused(400, {"source_branch": ["does not exist"]})
        for other in self.merge_requests.values():
            same = (other.source, other.source_branch, other.target_branch) == (source, source_branch, target_branch)
            if same and other.state == "opened":
                raise Refused(409, [f"Another open merge request already exists for this source branch: !{other.iid}"])
        iid = len(self.merge_requests) + 1
        branches = {"source": source, "source_branch": source_branch, "target_branch": target_branch}
        squash = self.settings["squash_option"] in ("always", "default_on")
        description = self.without_quick_actions(description)
        self.merge_requests[iid] = MergeRequest(iid, title, description, by, squash=squash, **branches)
        self.follow_branches()
        return self.merge_requests[iid]

    def follow_branches(self):
        for request in self.merge_requests.values():
            head = request.state == "opened" and request.source.tip(request.source_branch)
            if not head or (request.versions and head == request.sha):
                continue
            refspec = f"+{request.source_branch}:refs/merge-requests/{request.iid}/head"
            self.git("fetch", "--quiet", str(request.source.folder), refspec)
            start = self.tip(request.target_branch)
            commits = {"head_commit_sha": head, "start_commit_sha": start}
            commits["base_commit_sha"] = self.git("merge-base", start, head)
            request.versions.append({"id": next(ids), "created_at": now(), **commits})
            if request in self.train:
                self.leave_train(request, request.author, "source branch was updated")

    def diffs(self, version):
        commits = (version["base_commit_sha"], version["head_commit_sha"])
        found = []
        for line in self.git("diff", "--find-renames", "--name-status", *commits).splitlines():
            _, *paths = line.split("\t")
            _, mark, hunks = self.git("diff", "--find-renames", *commits, "--", *paths).partition("@@")
            found.append({"old_path": paths[0], "new_path": paths[-1], "diff": f"{mark}{hunks}\n"})
        return found

    def merge_status(self, request):
        """The first obstacle."""
        base = self.tip(request.target_branch)
        statuses = [pipeline.status for pipeline in request.source.pipelines_of(request.sha)]
        obstacles = {
            "not_open": request.state != "opened",
            "draft_status": request.draft,
            "ci_must_pass": self.settings["only_allow_merge_if_pipeline_succeeds"] and statuses[:1] != ["success"],
            "not_approved": len(request.approvals) < self.approvals_required,
            "requested_changes": "requested_changes" in request.reviewers.values(),
            "conflict": not self.trial(base, request.sha),
            "need_rebase": self.settings["merge_method"] != "merge" and not self.contains(request.sha, base),
        }
        return next((name for name, holds in obstacles.items() if holds), "mergeable")

    def merge(self, request, by, merge_message=None, squash_message=None):
        """Unless the project fast-forwards, even a squashed commit gets a merge commit on top."""
        base, tip = self.tip(request.target_branch), request.sha
        if {"always": True, "never": False}.get(self.settings["squash_option"], request.squash):
            start, message = self.git("merge-base", base, tip), squash_message or request.title
            tip = request.squash_commit_sha = self.git("commit-tree", f"{tip}^{{tree}}", "-p", start, "-m", message)
        if self.settings["merge_method"] != "ff":
            tree, message = f"{self.trial(base, tip)}^{{tree}}", merge_message or f"Merge {request.source_branch}"
            tip = request.merge_commit_sha = self.git("commit-tree", tree, "-p", base, "-p", tip, "-m", message, by=by)
        self.git("update-ref", f"refs/heads/{request.target_branch}", tip, base)
        request.state = "merged"
        said = "\n".join((request.title, request.description, self.git("log", "--format=%B", f"{base}..{tip}")))
        for iid in self.issues.keys() & map(int, CLOSING.findall(said)):
            self.issues[iid].state = "closed"

    def join_train(self, request, by):
        place = len(self.train) + 1
        said = f"added this merge request to the merge train at position {place}" if self.train else None
        request.add_note(said or "started a merge train", by, system=True)
        self.train.append(request)

    def leave_train(self, request, by, reason=None):
        self.train.remove(request)
        because = f" because {reason}" if reason else ""
        request.add_note(f"removed this merge request from the merge train{because}", by, system=True)
