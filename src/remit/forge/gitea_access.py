"""What a token and a repository's settings on Gitea would refuse later."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

from remit.errors import Refusal
from remit.forge import gitea_ci
from remit.forge.base import Denied, Intent, NoSuchLabels
from remit.forge.gitea_repo import GiteaRepo
from remit.rules.words import listed

ADVICE = "Set GITEA_TOKEN to a token with the scopes write:repository, write:issue and read:user."
_ALLOWS = {"squash": "allow_squash_merge", "merge": "allow_merge_commits", "rebase": "allow_rebase"}


def require_scopes(repo: GiteaRepo) -> None:
    """A token's scopes cannot be read, but they are checked before an empty request is turned down."""
    for path in ("/pulls", "/issues/0/comments"):
        try:
            repo.post(path)
        except Denied as denied:
            if denied.status == 403:
                raise Refusal(f"The token cannot write to {repo.remote.web}: {denied.said}", ADVICE) from None


def require_able(repo: GiteaRepo, intent: Intent, login: str) -> list[str]:
    """Returns warnings."""
    data = repo.get()
    if data["archived"] or not data["has_pull_requests"]:
        raise Refusal(f"{repo.remote.web} takes no pull requests.", "Turn them on in its settings.")
    allowed = [method for method, key in _ALLOWS.items() if data[key]]
    if intent.merge_method and intent.merge_method not in allowed:
        fix = f"Set merge_method under [forge] to one of: {listed(allowed)}"
        raise Refusal(f"The repository does not allow the merge method {intent.merge_method}.", fix)
    if intent.merge_method:
        _require_merging(repo, intent.target, login)
    if intent.branch:
        _require_pushing(repo, intent.branch)
    label_ids(repo, intent.labels)
    if any(job.is_a_workflow for job in gitea_ci.jobs(repo, intent.tip)) and not gitea_ci.can_read_logs(repo):
        return ["only an admin's token can read the logs of Actions, so a builder learns only which job failed"]
    return []


def _require_merging(repo: GiteaRepo, target: str, login: str) -> None:
    branch = repo.get(f"/branches/{quote(target)}")
    if branch["protected"] and not branch["user_can_merge"]:
        fix = "Leave merging to a person, or ask to be among those whom the branch's protection allows to merge."
        raise Refusal(f"{login} may not merge into {target}.", fix)


def _require_pushing(repo: GiteaRepo, branch: str) -> None:
    """Refuses a branch that nobody may push. Only an admin is told the rules, in the order of their priority."""
    rules = []
    with suppress(Denied):
        rules = repo.api.get(f"/repos/{(repo.remote.fork or repo.remote).slug}/branch_protections")
    rule = next((rule for rule in rules if _protects(rule["rule_name"], branch)), None)
    if rule and not rule["enable_push"]:
        cause = f"A branch such as {branch} is protected by the rule {rule['rule_name']}, which lets nobody push."
        raise Refusal(cause, "Set branch under [forge] to a name that the repository allows.")


def _protects(rule: str, branch: str) -> bool:
    """Whether a rule's pattern matches the branch. One star stops at a slash, and two do not."""
    pattern = re.escape(rule).replace(r"\*\*", ".*").replace(r"\*", "[^/]*")
    return re.fullmatch(pattern, branch) is not None


def label_ids(repo: GiteaRepo, names: Sequence[str]) -> list[int]:
    if not names:
        return []
    labels = list(repo.all("/labels"))
    # A person's repository has no organisation.
    with suppress(Denied):
        labels += repo.api.get(f"/orgs/{repo.remote.slug.partition('/')[0]}/labels", limit=repo.page_size)
    ids = {label["name"].casefold(): int(label["id"]) for label in reversed(labels)}
    if unknown := [name for name in names if name.casefold() not in ids]:
        raise NoSuchLabels(repo.remote.web, unknown)
    return [ids[name.casefold()] for name in names]
