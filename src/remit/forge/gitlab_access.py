"""What a token's scopes, its role and a project's settings allow on GitLab, found out before anything is spent."""

import re
from contextlib import suppress
from typing import Any

from remit.errors import Refusal
from remit.forge.base import Denied, Intent, NoSuchLabels
from remit.forge.gitlab_project import Project, has_merge_trains
from remit.rules.pull_values import MergeMethod

ADVICE = (
    "Set GITLAB_TOKEN to a personal, project or group access token with the scope api and at least the role Developer."
    " CI_JOB_TOKEN cannot open merge requests or comment."
)
# GitLab's numbers for roles.
DEVELOPER = 30
ADMINISTRATOR = 60


def role(project: Project) -> int:
    """The token's highest role in the project, whether it is direct, inherited or through an invited group."""
    user = project.api.get("/user")
    if user.get("is_admin"):
        return ADMINISTRATOR
    member = project.find(f"/members/all/{user['id']}")
    return int(member["access_level"]) if member else 0


def require_push(project: Project) -> None:
    settings = project.get()
    _require_not_archived(settings)
    if role(project) < DEVELOPER:
        raise Refusal(f"The token cannot push to {settings['web_url']}.", f"Ask for write access. {ADVICE}")


def require_able(project: Project, source: Project, intent: Intent) -> list[str]:
    """`source` gets the branches, and `project` the merge requests. This and its parts return warnings."""
    settings = project.get()
    _require_not_archived(settings)
    if settings.get("merge_requests_access_level") == "disabled" or not settings.get("merge_requests_enabled"):
        raise Refusal(
            f"The token cannot open merge requests in {settings['web_url']}.",
            "Turn them on in the project's settings, or ask to become a member.",
        )
    warnings = _require_scopes(project)
    if intent.branch:
        warnings += _require_pushing(source, intent.branch)
    if settings["builds_access_level"] != "disabled" and project.find("/pipelines", per_page=1) is None:
        raise Refusal(f"The token cannot read the pipelines of {settings['web_url']}.", "Ask to become a member.")
    if intent.labels:
        _require_labels(project, settings, intent.labels)
    if intent.merge_method:
        warnings += _require_merging(project, settings, intent.target, intent.merge_method)
    return warnings


def method_obstacle(settings: Any, method: MergeMethod) -> str | None:
    """The project decides between a merge commit and a fast-forward. A merge request decides only on squashing."""
    unsquashed: MergeMethod = "rebase" if settings["merge_method"] == "ff" else "merge"
    forced: dict[str, list[MergeMethod]] = {"always": ["squash"], "never": [unsquashed]}
    allowed = forced.get(settings["squash_option"], ["squash", unsquashed])
    if method in allowed:
        return None
    return f"The project's settings allow only {' or '.join(allowed)} as merge_method, and not {method}."


def _require_not_archived(settings: Any) -> None:
    if settings.get("archived"):
        raise Refusal(f"{settings['web_url']} is archived.", "Unarchive it, or choose another remote under [forge].")


def _require_scopes(project: Project) -> list[str]:
    try:
        scopes = project.api.get("/personal_access_tokens/self")["scopes"]
    except Denied:
        # An OAuth token has no such entry.
        scopes = None
    if scopes is None or "granular" in scopes:
        return ["GitLab does not say what this token may do, so it may be refused later."]
    if "api" not in scopes:
        raise Refusal(f"The token lacks the scope api. It has: {', '.join(scopes)}.", ADVICE)
    return []


def _require_pushing(source: Project, branch: str) -> list[str]:
    fix = "Set branch under [forge] to a name that the project allows."
    if not _is_allowed(source, branch, "push_access_levels"):
        raise Refusal(f"A branch such as {branch} is protected, and the token may not push to it.", fix)
    rule = source.find("/push_rule") or {}
    pattern = rule.get("branch_name_regex")
    # GitLab's regular expressions are RE2's, and Python cannot read all of them.
    with suppress(re.error):
        if pattern and not re.search(pattern, branch):
            raise Refusal(f"The project's push rule wants branch names that match {pattern}, unlike {branch}.", fix)
    warnings = []
    if messages := rule.get("commit_message_regex"):
        warnings.append(f"The project's push rule refuses a commit whose message does not match {messages}.")
    if rule.get("reject_unsigned_commits"):
        warnings.append("The project's push rule refuses unsigned commits, so git must be set up to sign yours.")
    return warnings


def _is_allowed(project: Project, branch: str, action: str) -> bool:
    """Of the protections that match, the most generous counts. A grant to a user or a group may be to this token."""
    rules = project.find_all("/protected_branches")
    matching = [rule for rule in rules if re.fullmatch(re.escape(rule["name"]).replace(r"\*", ".*"), branch)]
    if not matching:
        return True
    tokens_role = role(project)
    return any(
        grant.get("user_id") or grant.get("group_id") or 0 < (grant["access_level"] or 0) <= tokens_role
        for rule in matching
        for grant in rule[action]
    )


def _require_labels(project: Project, settings: Any, labels: tuple[str, ...]) -> None:
    """GitLab would make a label of a misspelt name, even of one that differs only in case."""
    known = {label["name"] for label in project.all("/labels")}
    if unknown := [label for label in labels if label not in known]:
        raise NoSuchLabels(settings["web_url"], unknown)


def _require_merging(project: Project, settings: Any, target: str, method: MergeMethod) -> list[str]:
    if role(project) < DEVELOPER or not _is_allowed(project, target, "merge_access_levels"):
        raise Refusal(
            f"The token may not merge into {target}.",
            "Leave the merge to a person, or use a token whose role the branch's protection allows to merge.",
        )
    warnings = []
    if has_merge_trains(settings):
        warnings.append("The project has merge trains, so its own settings decide how to merge, and not merge_method.")
    elif obstacle := method_obstacle(settings, method):
        raise Refusal(obstacle, "Set merge_method under [forge].")
    if settings.get("only_allow_merge_if_all_discussions_are_resolved"):
        warnings.append("The project merges only once every thread is resolved, which Remit leaves to people.")
    return warnings
