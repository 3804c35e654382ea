"""The hosts that a sandbox with an allow-list lets through."""

import ipaddress
import re
from collections.abc import Iterable
from pathlib import Path

REGISTRIES = (
    "pypi.org", "files.pythonhosted.org", "registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com",
    "index.crates.io", "static.crates.io", "proxy.golang.org", "sum.golang.org", "rubygems.org", "index.rubygems.org",
    "repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "conda.anaconda.org",
)  # fmt: skip
_PROVIDERS = {
    "claude": ("api.anthropic.com",),
    "codex": ("api.openai.com", "chatgpt.com"),
    "gemini": ("generativelanguage.googleapis.com",),
}
_URL = re.compile(r"https?://(?:[^/@\s\"']*@)?((?:[\w-]+(?:\.[\w-]+)+|localhost|\[[0-9a-f:]+\])(?::\d+)?)")


def of_agent(kind: str, given: Iterable[str], folder: Path) -> tuple[str, ...]:
    """Its provider, and each server whose address is in its arguments, its variables or its configuration file."""
    settings = (*given, *(file.read_text(encoding="utf-8") for file in folder.rglob("config.toml")))
    return (*_PROVIDERS.get(kind, ()), *(host for text in settings for host in _URL.findall(text)))


def is_local(entry: str) -> bool:
    host = re.sub(r":\d+$", "", entry).strip("[]")
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return host == "localhost"
