"""One repository in Gitea's API."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from remit.forge.base import Denied
from remit.forge.http import MOST_PAGES, Api
from remit.rules.pull_values import Remote


class GiteaRepo:
    def __init__(self, api: Api, remote: Remote) -> None:
        self.api = api
        self.remote = remote
        self.path = f"/repos/{remote.slug}"

    @cached_property
    def page_size(self) -> int:
        return min(50, int(self.api.get("/settings/api")["max_response_items"]))

    def get(self, path: str = "", /, **query: str) -> Any:
        return self.api.get(self.path + path, **query)

    def post(self, path: str, /, **body: Any) -> Any:
        return self.api.send("POST", self.path + path, body)

    def all(self, path: str, key: str | None = None, **query: str) -> Iterator[Any]:
        """Some lists have no Link header, and other people's drafts leave holes in a page of reviews."""
        for page in range(1, MOST_PAGES + 1):
            params = {**query, "page": page, "limit": self.page_size}
            response = self.api.request("GET", f"{self.remote.api}{self.path}{path}", params=params)
            found = (response.json()[key] if key else response.json()) or ()
            yield from filter(None, found)
            if len(found) < self.page_size and page * self.page_size >= int(response.headers.get("x-total-count", 0)):
                return
        raise Denied(0, "", f"{path} has more than {MOST_PAGES} pages, which is more than Remit reads.")
