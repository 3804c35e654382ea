"""The manifests of npm, pnpm, Yarn, Bun and Deno."""

import json

from remit.toolchains.manifests.reading import Meaning, Reader, pick, uncommented_lines, whole_text, whole_yaml

_DIRECT = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_OTHER = (
    *("peerDependenciesMeta", "overrides", "resolutions", "workspaces", "pnpm", "packageManager", "catalog"),
    *("catalogs", "bundleDependencies", "bundledDependencies", "trustedDependencies", "patchedDependencies"),
)
_HOOKS = ("preinstall", "install", "postinstall", "prepare")


def _package_json(text: str) -> Meaning:
    data = json.loads(text or "{}")
    installs = pick(data, *_DIRECT, *_OTHER), pick(data.get("scripts", {}), *_HOOKS)
    return Meaning(installs, [name for key in _DIRECT for name in data.get(key, {})])


def _npm_lock(text: str) -> Meaning:
    data = json.loads(text or "{}")
    data.pop("version", None)
    for path, package in data.get("packages", {}).items():
        if "node_modules" not in path.split("/"):
            package.pop("version", None)
    return Meaning(data)


READERS: dict[str, Reader] = {
    r"package\.json": _package_json,
    r"package-lock\.json|npm-shrinkwrap\.json": _npm_lock,
    r"pnpm-(?:lock|workspace)\.yaml": whole_yaml,
    # Yarn 1 has a format of its own, and no Yarn records the project's version.
    r"yarn\.lock": uncommented_lines,
    r"bun\.lockb?|deno\.(?:lock|jsonc?)": whole_text,
}
