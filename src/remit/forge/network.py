"""Reaching a forge as the owner's git does: through their proxy, and trusting the same certificates."""

import os
import ssl
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import truststore

from remit.forge.base import TRY_LATER
from remit.git.repo import GitError, run_git
from remit.rules.hosts import Host
from remit.sandbox import upstream


def client(**options: Any) -> httpx.Client:
    """On a redirect to another host, httpx leaves the token out."""
    return httpx.Client(transport=_ByHost(), trust_env=False, **options)


def advice(error: Exception) -> str:
    """What the owner can do about a forge that cannot be reached."""
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "If your company signs its own certificates, name its authority with: git config http.sslCAInfo FILE"
    return TRY_LATER


class _ByHost(httpx.BaseTransport):
    """httpx's own reading of NO_PROXY fails on a range of addresses."""

    def __init__(self) -> None:
        self._transports: dict[tuple[str, str | None], httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        port = url.port or (443 if url.scheme == "https" else 80)
        chosen = upstream.owners_proxy(os.environ, Host(url.host, port), url.scheme)
        proxy = chosen.geturl() if chosen else None
        origin = f"{url.scheme}://{url.netloc.decode()}"
        if (origin, proxy) not in self._transports:
            try:
                self._transports[origin, proxy] = httpx.HTTPTransport(verify=_trust(origin), proxy=proxy)
            except OSError as error:
                raise httpx.TransportError(f"a file of certificates cannot be read ({error})") from None
            except (ValueError, httpx.InvalidURL):
                # The error would quote the proxy's password.
                raise httpx.ProxyError("your proxy's address must begin with http, https or socks5") from None
        return self._transports[origin, proxy].handle_request(request)

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()


def _trust(origin: str) -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    files = [os.environ.get("GIT_SSL_CAINFO") or _authority_in_gits_settings(origin)]
    files += [os.environ.get(variable) for variable in ("SSL_CERT_FILE", "CURL_CA_BUNDLE")]
    for file in filter(None, files):
        context.load_verify_locations(file)
    return context


def _authority_in_gits_settings(origin: str) -> str | None:
    if origin.startswith("https://"):
        # Git fails if the setting is absent.
        with suppress(GitError):
            found = run_git(Path(), "config", "--type=path", "--get-urlmatch", "http.sslCAInfo", origin)
            return os.fsdecode(found.stdout).strip()
    return None
