"""Reaching a forge as the owner's git does: through their proxy, and trusting their machine's certificates."""

import os
import ssl
from typing import Any

import httpx
import truststore

from remit.rules.hosts import Host
from remit.sandbox import upstream


def client(**options: Any) -> httpx.Client:
    """On a redirect to another host, httpx leaves the token out."""
    return httpx.Client(transport=_ByHost(), trust_env=False, **options)


class _ByHost(httpx.BaseTransport):
    """httpx's own reading of NO_PROXY fails on a range of addresses."""

    def __init__(self) -> None:
        self._by_proxy: dict[str | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        port = url.port or (443 if url.scheme == "https" else 80)
        chosen = upstream.owners_proxy(os.environ, Host(url.host, port), url.scheme)
        proxy = chosen.geturl() if chosen else None
        if proxy not in self._by_proxy:
            try:
                self._by_proxy[proxy] = httpx.HTTPTransport(verify=_trust(), proxy=proxy)
            except OSError as error:
                raise httpx.TransportError(f"a file of certificates cannot be read ({error})") from None
            except (ValueError, httpx.InvalidURL):
                # The error would quote the proxy's password.
                raise httpx.ProxyError("your proxy's address must begin with http, https or socks5") from None
        return self._by_proxy[proxy].handle_request(request)

    def close(self) -> None:
        for transport in self._by_proxy.values():
            transport.close()


def _trust() -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    for file in filter(None, map(os.environ.get, ("GIT_SSL_CAINFO", "SSL_CERT_FILE", "CURL_CA_BUNDLE"))):
        context.load_verify_locations(file)
    return context
