"""What a token, or a repository's settings, would make GitHub refuse once the work has been paid for."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from remit.errors import Refusal
from remit.forge import github_ci
from remit.forge.base import STATUS, Denied, Intent, NoSuchLabels
from remit.forge.http import Api
from remit.rules.pull_values import MergeMethod, Remote
from remit.rules.words import listed

_ALLOWS: dict[MergeMethod, str] = {
    "squash": "allow_squash_merge",
    "merge": "allow_merge_commit",
    "rebase": "allow_rebase_merge",
}
_MERGE_BY_HAND = "Leave merging to a person."
_NO_COMMIT = "0" * 40
_WORKFLOW_SCOPE = "Add it with: gh auth refresh --scopes workflow"


def rules_of(api: Api, repo: str, branch: str) -> list[Any]:
    try:
        return list(api.pages(f"{repo}/rules/branches/{quote(branch, safe='')}", per_page=100))
    except Denied as denied:
        # Older servers have no rulesets, nor have private repositories on the free plan.
        if denied.status != 404 and "upgrade" not in denied.said.lower():
            raise
        return []


def require_able(api: Api, remote: Remote, intent: Intent) -> Iterator[str]:
    """Yields warnings."""
    repo = f"/repos/{remote.slug}"
    _require_writing(api, remote, intent)
    yield from _require_reading_ci(api, repo, intent.tip)
    yield from _workflow_scope(api, repo, intent)
    if intent.labels:
        known = {label["name"].casefold() for label in api.pages(f"{repo}/labels", per_page=100)}
        if unknown := [label for label in intent.labels if label.casefold() not in known]:
            raise NoSuchLabels(remote.web, unknown)
    if intent.branch and not remote.fork:
        _require_the_branch_name(rules_of(api, repo, intent.branch), intent.branch)
    if intent.merge_method:
        _require_merging(api.get(repo), rules_of(api, repo, intent.target), intent.merge_method, intent.target)


def _require_writing(api: Api, remote: Remote, intent: Intent) -> None:
    """A token's permissions cannot be read, but they are checked before an impossible request is turned down."""
    impossible = {"Pull requests": ("pulls", {"head": intent.target, "base": intent.target, "title": "Nothing"})}
    if not remote.fork or remote.fork.may_write_upstream:
        impossible["Commit statuses"] = (f"statuses/{_NO_COMMIT}", {"state": "pending", "context": STATUS})
    for permission, (path, body) in impossible.items():
        try:
            api.send("POST", f"/repos/{remote.slug}/{path}", body)
        except Denied as denied:
            if denied.status != 422:
                fix = f"Give it write access to {permission}. From a fork, GitHub needs a classic token."
                raise Refusal(
                    f"The token cannot write {permission.lower()} in {remote.web}: {denied.said}", fix
                ) from None


def _require_reading_ci(api: Api, repo: str, commit: str) -> Iterator[str]:
    try:
        github_ci.jobs(api, repo, commit)
    except Denied as denied:
        raise Refusal(f"The token cannot read CI: {denied.said}", "Let it read Actions and Commit statuses.") from None
    if github_ci.check_runs(api, repo, commit) is None:
        yield "this token cannot read check runs, so the builder gets logs only from Actions. A classic token can"


def _workflow_scope(api: Api, repo: str, intent: Intent) -> Iterator[str]:
    """GitHub reports the scopes of a classic token only."""
    scopes = api.request("GET", api.root + repo).headers.get("x-oauth-scopes")
    if scopes is None or "workflow" in re.split(r"[,\s]+", scopes) or not intent.pushes_with_the_token:
        return
    if intent.changes_workflows:
        raise Refusal("The token lacks the scope `workflow`, so it cannot push to .github/workflows.", _WORKFLOW_SCOPE)
    yield f"the token lacks the scope `workflow`, so an item that changes one parks unbuilt. {_WORKFLOW_SCOPE}"


def _require_the_branch_name(rules: list[Any], branch: str) -> None:
    for rule in rules:
        if rule["type"] == "creation" or (
            rule["type"] == "branch_name_pattern" and not _fits_the_pattern(rule, branch)
        ):
            wanted = rule.get("parameters", {})
            why = f" ({wanted['operator']} {wanted['pattern']})" if wanted else ""
            raise Refusal(f"The repository's rules forbid a branch such as {branch}{why}.", "Set branch under [forge].")


def _fits_the_pattern(rule: Any, branch: str) -> bool:
    wanted = rule["parameters"]
    text = re.escape(wanted["pattern"])
    pattern = {"starts_with": f"^{text}", "ends_with": f"{text}$", "contains": text}.get(wanted["operator"])
    try:
        return bool(re.search(pattern or wanted["pattern"], branch)) != bool(wanted.get("negate"))
    except re.error:
        # GitHub's syntax is RE2's, of which Python reads most.
        return True


def _require_merging(repository: Any, rules: list[Any], method: MergeMethod, target: str) -> None:
    kinds = {rule["type"] for rule in rules}
    if "merge_queue" in kinds:
        return
    if "update" in kinds:
        raise Refusal(f"Only those who may bypass the rules of {target} can merge into it.", _MERGE_BY_HAND)
    allowed = {name for name, key in _ALLOWS.items() if repository.get(key, True)}
    for rule in rules:
        allowed &= set(rule.get("parameters", {}).get("allowed_merge_methods") or _ALLOWS)
    if "required_linear_history" in kinds:
        allowed.discard("merge")
    if method not in allowed:
        fix = f"Set merge_method under [forge] to one of: {listed(allowed)}" if allowed else _MERGE_BY_HAND
        raise Refusal(f"The repository does not allow the merge method {method} on {target}.", fix)
