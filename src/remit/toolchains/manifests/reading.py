"""What the readers of every ecosystem share. A reader raises on a text that it does not understand."""

import tomllib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import yaml

_YAML_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
"""Keeps every value as text, so Python 3.10 is not Python 3.1."""
_DEEPEST_YAML = 100


class Meaning(NamedTuple):
    installs: object
    """Equal for two texts that install the same."""
    direct: Iterable[str] = ()


Reader = Callable[[str], Meaning]
"""Each ecosystem's READERS gives one for a regular expression that matches the file's name."""


def pick(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: table[key] for key in keys if table.get(key)}


def without(table: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}


def unordered(value: object) -> object:
    if isinstance(value, dict):
        return {key: unordered(item) for key, item in value.items()}
    return sorted(value, key=repr) if isinstance(value, list) else value


def yaml_documents(text: str) -> list[Any]:
    """Refuses aliases, which can make a comparison endless, and nesting that would overflow libyaml's stack."""
    depth = 0
    for event in yaml.parse(text, _YAML_LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if isinstance(event, yaml.AliasEvent) or depth > _DEEPEST_YAML:
            raise ValueError("the YAML has an alias, or is nested too deeply")
    return list(yaml.load_all(text, _YAML_LOADER))


def whole_text(text: str) -> Meaning:
    return Meaning(text)


def whole_toml(text: str) -> Meaning:
    return Meaning(tomllib.loads(text))


def whole_yaml(text: str) -> Meaning:
    return Meaning(yaml_documents(text))


def uncommented_lines(text: str) -> Meaning:
    return Meaning([line.rstrip() for line in text.splitlines() if line.strip() and line.lstrip()[0] != "#"])
