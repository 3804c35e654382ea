"""Composer's manifests."""

import json

from remit.toolchains.manifests.reading import Meaning, Reader, pick, without

_DIRECT = ("require", "require-dev")
_OTHER = (
    *("repositories", "replace", "conflict", "provide", "minimum-stability", "prefer-stable", "config"),
    # Installing writes the autoloader.
    *("autoload", "autoload-dev"),
)
_HOOKS = ("pre-install-cmd", "post-install-cmd", "pre-autoload-dump", "post-autoload-dump")


def _composer_json(text: str) -> Meaning:
    data = json.loads(text or "{}")
    names = []
    for key in _DIRECT:
        names += [name.lower() for name in data.get(key, {}) if "/" in name]
    for_plugins = without(data.get("extra") or {}, "branch-alias")
    return Meaning((pick(data, *_DIRECT, *_OTHER), pick(data.get("scripts") or {}, *_HOOKS), for_plugins), names)


def _composer_lock(text: str) -> Meaning:
    # The hash covers the project's own version.
    return Meaning(without(json.loads(text or "{}"), "_readme", "content-hash", "plugin-api-version"))


READERS: dict[str, Reader] = {r"composer\.json": _composer_json, r"composer\.lock": _composer_lock}
