"""A reply's JSON schema as a brief shows it: like a type in TypeScript, at half the length."""

import json
from typing import Any


def of(schema: dict[str, Any]) -> str:
    parts = [_object("Reply", schema)]
    parts += (_object(name, part) for name, part in schema.get("$defs", {}).items())
    return "\n".join(parts)


def _object(name: str, schema: dict[str, Any]) -> str:
    lines = [f"{name} {{"]
    for field, part in schema["properties"].items():
        optional = "" if field in schema.get("required", ()) else "?"
        comment = f" // {part['description']}" if "description" in part else ""
        lines.append(f" {field}{optional}: {_type(part)}{comment}")
    return "\n".join([*lines, "}"])


def _type(part: dict[str, Any]) -> str:
    if "$ref" in part:
        return str(part["$ref"]).rpartition("/")[2]
    if "enum" in part:
        return "|".join(map(json.dumps, part["enum"]))
    if "anyOf" in part:
        return "|".join(_type(choice) for choice in part["anyOf"] if choice.get("type") != "null")
    return f"{_type(part['items'])}[]" if part["type"] == "array" else str(part["type"])
