"""Cargo's manifests."""

import tomllib

from remit.toolchains.manifests.reading import Meaning, Reader, pick

_DIRECT = ("dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies", "build_dependencies")


def _cargo_toml(text: str) -> Meaning:
    data = tomllib.loads(text)
    workspace = data.get("workspace", {})
    tables = [pick(table, *_DIRECT) for table in (data, workspace, *data.get("target", {}).values())]
    names = []
    for table in tables:
        for group in table.values():
            names += [spec.get("package", name) if isinstance(spec, dict) else name for name, spec in group.items()]
    rest = pick(data, "target", "features", "patch", "replace"), pick(workspace, "members", "exclude", "resolver")
    return Meaning((tables, rest), list(map(str, names)))


def _cargo_lock(text: str) -> Meaning:
    data = tomllib.loads(text)
    for package in data.get("package", []):
        # Only the project's own packages have no source.
        if "source" not in package:
            package.pop("version", None)
    return Meaning(data)


READERS: dict[str, Reader] = {r"Cargo\.toml": _cargo_toml, r"Cargo\.lock": _cargo_lock}
