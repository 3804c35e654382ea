"""GitHub's merge queue, which only its GraphQL API knows."""

from typing import Any

from remit.forge.base import Denied, Ejection, Queue, Unavailable
from remit.forge.http import Api
from remit.rules.text import one_line

_STANDING = """
query($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      id
      baseRefName
      isMergeQueueEnabled
      mergeQueueEntry { position }
      timelineItems(last: 2, itemTypes: [ADDED_TO_MERGE_QUEUE_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT]) {
        nodes {
          ... on AddedToMergeQueueEvent { addedAt: createdAt }
          ... on RemovedFromMergeQueueEvent { removedAt: createdAt reason beforeCommit { oid } }
        }
      }
    }
  }
}"""
_JOIN = """
mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId }
}"""
_LEAVE = "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }"


class MergeQueue:
    def __init__(self, api: Api, slug: str) -> None:
        self._api = api
        self._slug = slug
        # On Enterprise Server it is /api/graphql, beside /api/v3.
        self._url = f"{api.root.removesuffix('/v3')}/graphql"

    def standing(self, number: int) -> Queue | None:
        try:
            pull = self._pull(number)
        except Denied as denied:
            # A server that is older than merge queues.
            if "doesn't exist on type" not in denied.said:
                raise
            return None
        if not pull["isMergeQueueEnabled"]:
            return None
        if entry := pull["mergeQueueEntry"]:
            return Queue(position=max(1, entry["position"]))
        events = pull["timelineItems"]["nodes"]
        if not events or "removedAt" not in events[-1]:
            return Queue(position=None)
        trial = self._trial_commit(number, pull["baseRefName"], events[0].get("addedAt", ""))
        before = (events[-1]["beforeCommit"] or {}).get("oid")
        reason = (events[-1]["reason"] or "no reason was given").replace("_", " ")
        return Queue(position=None, ejection=Ejection(reason=one_line(reason, 200), commit=trial or before))

    def join(self, number: int, commit: str) -> str | None:
        try:
            self._ask(_JOIN, id=self._pull(number)["id"], head=commit)
        except Denied as denied:
            if denied.status == 401:
                raise
            # An earlier try may have worked, and its answer been lost.
            return None if self._pull(number)["mergeQueueEntry"] else f"GitHub declines: {denied.said}"
        return None

    def leave(self, number: int) -> None:
        if (pull := self._pull(number))["mergeQueueEntry"]:
            self._ask(_LEAVE, id=pull["id"])

    def _trial_commit(self, number: int, base: str, since: str) -> str | None:
        """The queue tests each pull request on a branch of its own. The event may name only the pull request's head."""
        listed = self._api.get(f"/repos/{self._slug}/actions/runs", event="merge_group", per_page=100)
        prefix = f"gh-readonly-queue/{base}/pr-{number}-"
        runs = [run for run in listed["workflow_runs"] if (run["head_branch"] or "").startswith(prefix)]
        newest = max((run for run in runs if run["created_at"] >= since), key=lambda run: run["id"], default=None)
        return str(newest["head_sha"]) if newest else None

    def _pull(self, number: int) -> Any:
        owner, _, name = self._slug.partition("/")
        return self._ask(_STANDING, owner=owner, name=name, number=number)["repository"]["pullRequest"]

    def _ask(self, query: str, **variables: str | int) -> Any:
        """GraphQL reports an error, and a rate limit, with the status 200."""
        reply = self._api.request("POST", self._url, json={"query": query, "variables": variables}).json()
        if errors := reply.get("errors"):
            said = one_line(" ".join(error["message"] for error in errors), 400)
            if any(error.get("type") == "RATE_LIMITED" for error in errors):
                raise Unavailable(said)
            raise Denied(0, said, f"GitHub refuses a request about the merge queue: {said}", self._api.token_advice)
        return reply["data"]
