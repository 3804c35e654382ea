"""Talking to a forge's API: paging, conditional requests, rate limits and retries."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import httpx

from remit.forge import network
from remit.forge.base import TRY_LATER, Denied, Unavailable
from remit.rules.text import one_line

PAUSES = (1, 2, 4)
"""Seconds between tries."""
LONGEST_WAIT = 10
"""The seconds that a call waits for a rate limit to end. A longer limit raises `Unavailable`."""
MOST_PAGES = 100
MOST_CACHED = 500


class Api:
    def __init__(self, root: str, headers: Mapping[str, str], token_advice: str) -> None:
        self.root = root
        self.token_advice = token_advice
        # The error that httpx would give for such a header quotes it.
        if not all(value.isascii() and value.isprintable() and value == value.strip() for value in headers.values()):
            raise Denied(0, "", "The token holds a line break or another character that no token has.", token_advice)
        self.client = network.client(headers={"User-Agent": "remit", **headers}, timeout=30, follow_redirects=True)
        self._cached: dict[str, httpx.Response] = {}
        self._limited_until = 0.0
        # GitHub asks that requests be made one after another.
        self._lock = threading.Lock()

    def get(self, path: str, /, **query: str | int) -> Any:
        return self._json(self._conditional(str(httpx.URL(self.root + path, params=query or None))))

    def pages(self, path: str, key: str | None = None, **query: str | int) -> Iterator[Any]:
        """Each element of a list, or of the list under `key`."""
        url = httpx.URL(self.root + path, params=query or None)
        for _ in range(MOST_PAGES):
            response = self._conditional(str(url))
            page = self._json(response)
            elements = (page[key] if key else page) or ()
            if "next" not in response.links and len(elements) == query.get("per_page"):
                # A full page stays "not modified" when another begins after it.
                self._cached.pop(str(url), None)
            yield from elements
            if "next" not in response.links:
                return
            # Only the query is taken, so that no reply can send the token elsewhere.
            url = url.copy_with(query=httpx.URL(response.links["next"]["url"]).query)
        raise Denied(0, "", f"{path} has more than {MOST_PAGES} pages, which is more than Remit reads.")

    def send(self, method: str, path: str, body: Mapping[str, Any]) -> Any:
        response = self.request(method, self.root + path, json=body)
        if response.request.method != method:
            cause = f"{self.root} redirects to {response.url}, so nothing was written."
            raise Denied(0, "", cause, "Correct the remote's URL, or api under [forge].")
        return self._json(response) if response.content else None

    def tail(self, path: str, most_bytes: int, last_line_with: bytes | None = None) -> str:
        """The end of a text of any length, which is never held whole. It ends early if a line has that mark."""
        end = bytearray()
        marked = bytearray()

        def keep(response: httpx.Response) -> None:
            end.clear()
            marked.clear()
            for chunk in response.iter_bytes():
                # The line that the last chunk ended in is looked at again.
                unseen = end.rfind(b"\n") + 1
                end.extend(chunk)
                if last_line_with and (place := end.rfind(last_line_with, unseen)) >= 0:
                    marked[:] = end[: end.find(b"\n", place) + 1 or None][-most_bytes:]
                del end[:-most_bytes]

        self.request("GET", self.root + path, keep)
        return (marked or end).decode(errors="replace")

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise Denied(0, "", f"{self.root} does not answer with JSON.", "Check api under [forge].") from None

    def _conditional(self, url: str) -> httpx.Response:
        known = self._cached.pop(url, None)
        response = self.request("GET", url, headers={"If-None-Match": known.headers["etag"]} if known else {})
        if known and response.status_code == 304:
            if "link" in response.headers:
                known.headers["link"] = response.headers["link"]
            response = known
        if "etag" in response.headers:
            self._cached = dict([*list(self._cached.items())[-MOST_CACHED:], (url, response)])
        return response

    def request(
        self, method: str, url: str, read: Callable[[httpx.Response], object] = httpx.Response.read, **options: Any
    ) -> httpx.Response:
        """A POST that may have arrived is never repeated. Its caller looks whether it did."""
        host = httpx.URL(url).host
        for pause in (*PAUSES, None):
            if (wait := self._limited_until - time.time()) > LONGEST_WAIT:
                raise Unavailable(f"{host} limits requests for another {wait:.0f} s.", self._limited_until)
            time.sleep(max(0, wait))
            fix = TRY_LATER
            try:
                with self._lock, self.client.stream(method, url, **options) as response:
                    if response.is_success:
                        read(response)
                    else:
                        response.read()
            except httpx.HTTPError as error:
                trouble = f"{host} cannot be reached: {str(error) or type(error).__name__}."
                fix = network.advice(error)
                may_have_arrived = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            else:
                if until := _end_of_rate_limit(response):
                    self._limited_until = until
                    trouble = f"{host} limits requests."
                    may_have_arrived = False
                elif response.is_server_error:
                    trouble = f"{host} answers {response.status_code}."
                    may_have_arrived = True
                elif response.is_client_error:
                    raise self._denied(response)
                else:
                    return response
            if pause is None or (may_have_arrived and method == "POST"):
                break
            if self._limited_until <= time.time():
                time.sleep(pause)
        raise Unavailable(trouble, self._limited_until if self._limited_until > time.time() else None, fix)

    def _denied(self, response: httpx.Response) -> Denied:
        status = response.status_code
        url = response.request.url
        try:
            data = response.json()
            details = map(_detail, data.get("errors") or ())
            # GitLab gives a bad parameter or a missing scope as `error`.
            message = data.get("message") or data.get("error_description") or data.get("error", "")
            said = one_line(" ".join(map(str, [message, *details])), 400)
        except (ValueError, AttributeError):
            said = response.reason_phrase
        if status == 401:
            return Denied(status, said, f"{url.host} does not accept the token: {said}", self.token_advice)
        fixes = {
            403: f"The token may lack access. {self.token_advice}",
            404: f"It may not exist, or the token may lack access. {self.token_advice}",
        }
        fix = fixes.get(status, "")
        return Denied(status, said, f"{url.host} refuses {response.request.method} {url.path} ({status}): {said}", fix)


def _detail(error: object) -> object:
    if isinstance(error, dict):
        return error.get("message") or f"{error.get('field', '')} {error.get('code', '')}"
    return error


def _end_of_rate_limit(response: httpx.Response) -> float | None:
    """The headers are read in the order that GitHub's docs give."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return time.time() + int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return max(time.time() + 1, int(headers["x-ratelimit-reset"]))
    if response.status_code == 429 or "rate limit" in response.text.lower():
        return time.time() + 60
    return None
