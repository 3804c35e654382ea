"""One project on GitLab, as the parts of its client address it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from remit.forge.base import Denied
from remit.forge.http import Api

BOT = "[bot]"
"""Added to the name of an access token's or a service's account, which is how Remit's rules know a shared one."""
HIDDEN = (403, 404)


class Project:
    """Paths are relative to the project's own, and start with a slash."""

    def __init__(self, api: Api, slug_or_id: str | int) -> None:
        self.api = api
        self.path = f"/projects/{quote(str(slug_or_id), safe='')}"

    def get(self, path: str = "", /, **query: str | int) -> Any:
        return self.api.get(self.path + path, **query)

    def find(self, path: str, /, **query: str | int) -> Any:
        """Gets a resource, or None if it does not exist or the token's role or the server's tier hides it."""
        try:
            return self.get(path, **query)
        except Denied as denied:
            if denied.status not in HIDDEN:
                raise
            return None

    def all(self, path: str, /, **query: str | int) -> Iterator[Any]:
        return self.api.pages(self.path + path, None, per_page=100, **query)

    def all_in_small_pages(self, path: str) -> Iterator[Any]:
        """For a list that GitLab's description gives no `per_page`."""
        return self.api.pages(self.path + path)

    def find_all(self, path: str, /, **query: str | int) -> list[Any]:
        """Gets a list, which is empty where `find` would give None."""
        try:
            return list(self.all(path, **query))
        except Denied as denied:
            if denied.status not in HIDDEN:
                raise
            return []

    def send(self, method: str, path: str, body: Mapping[str, Any]) -> Any:
        return self.api.send(method, self.path + path, body)


def login(user: Any) -> str:
    name = str(user["username"]) if user else "ghost"
    return name + BOT if re.match(r"(?:project|group)_\d+_bot|service_account_", name) else name


def has_merge_trains(settings: Any) -> bool:
    """The free tier shows neither field."""
    return bool(settings.get("merge_trains_enabled") and settings.get("merge_pipelines_enabled"))
