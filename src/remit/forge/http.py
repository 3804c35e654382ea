"""Talking to a forge's API: paging, conditional requests, rate limits and retries."""

import threading
import time
from collections.abc import Iterator, Mapping
from typing import Any

import httpx

from remit.forge.base import Denied, Unavailable
from remit.rules.text import one_line

PAUSES = (1, 2, 4)
"""Seconds between tries."""
LONGEST_WAIT = 10
"""For a rate limit, within one call. The caller hears of a longer one."""
MOST_PAGES, MOST_CACHED = 100, 500


class Api:
    def __init__(self, root: str, headers: Mapping[str, str], token_advice: str) -> None:
        self.root, self.token_advice = root, token_advice
        # On a redirect to another host, httpx leaves the token out.
        self.client = httpx.Client(headers={"User-Agent": "remit", **headers}, timeout=30, follow_redirects=True)
        self._cached: dict[str, httpx.Response] = {}
        self._limited_until = 0.0
        # GitHub asks that requests be made one after another.
        self._lock = threading.Lock()

    def get(self, path: str, **query: str | int) -> Any:
        return self._json(self._conditional(str(httpx.URL(self.root + path, params=query or None))))

    def pages(self, path: str, key: str | None = None, **query: str | int) -> Iterator[Any]:
        """Each element of a list, or of the list under `key`."""
        url = httpx.URL(self.root + path, params=query or None)
        for _ in range(MOST_PAGES):
            response = self._conditional(str(url))
            yield from (self._json(response)[key] if key else self._json(response)) or ()
            if "next" not in response.links:
                return
            # Only the query is taken, so that no reply can send the token elsewhere.
            url = url.copy_with(query=httpx.URL(response.links["next"]["url"]).query)
        raise Denied(0, "", f"{path} has more than {MOST_PAGES} pages, which is more than Remit reads.")

    def send(self, method: str, path: str, body: Mapping[str, Any]) -> Any:
        response = self.request(method, self.root + path, json=body)
        return self._json(response) if response.content else None

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise Denied(0, "", f"{self.root} does not answer with JSON.", "Check api under [forge].") from None

    def _conditional(self, url: str) -> httpx.Response:
        known = self._cached.pop(url, None)
        response = self.request("GET", url, headers={"If-None-Match": known.headers["etag"]} if known else {})
        response = known if known and response.status_code == 304 else response
        if "etag" in response.headers:
            self._cached = dict([*list(self._cached.items())[-MOST_CACHED:], (url, response)])
        return response

    def request(self, method: str, url: str, **options: Any) -> httpx.Response:
        """A POST that may have arrived is never repeated. Its caller looks whether it did."""
        host = httpx.URL(url).host
        for pause in (*PAUSES, None):
            if (wait := self._limited_until - time.time()) > LONGEST_WAIT:
                raise Unavailable(f"{host} limits requests for another {wait:.0f} s.", self._limited_until)
            time.sleep(max(0, wait))
            try:
                with self._lock:
                    response = self.client.request(method, url, **options)
            except httpx.HTTPError as error:
                trouble = f"{host} cannot be reached: {error or type(error).__name__}."
                may_have_arrived = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            else:
                if until := _limit(response):
                    self._limited_until, trouble, may_have_arrived = until, f"{host} limits requests.", False
                elif response.is_server_error:
                    trouble, may_have_arrived = f"{host} answers {response.status_code}.", True
                elif response.is_client_error:
                    raise self._denied(response)
                else:
                    return response
            if pause is None or (may_have_arrived and method == "POST"):
                break
            time.sleep(0 if self._limited_until > time.time() else pause)
        raise Unavailable(trouble, self._limited_until if self._limited_until > time.time() else None)

    def _denied(self, response: httpx.Response) -> Denied:
        status, url = response.status_code, response.request.url
        try:
            data = response.json()
            details = (one.get("message", "") if isinstance(one, dict) else one for one in data.get("errors") or ())
            said = one_line(" ".join(map(str, [data.get("message", ""), *details])), 400)
        except (ValueError, AttributeError):
            said = response.reason_phrase
        if status == 401:
            return Denied(status, said, f"{url.host} does not accept the token: {said}", self.token_advice)
        fix = f"The token may lack access. {self.token_advice}" if status in (403, 404) else ""
        return Denied(status, said, f"{url.host} refuses {response.request.method} {url.path} ({status}): {said}", fix)


def _limit(response: httpx.Response) -> float | None:
    """When a rate limit ends, in the order that GitHub's docs give."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return time.time() + int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return max(time.time() + 1, int(headers["x-ratelimit-reset"]))
    return time.time() + 60 if response.status_code == 429 or "rate limit" in response.text.lower() else None
