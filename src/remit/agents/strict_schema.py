"""Rewrites pydantic's JSON Schema in the subset that OpenAI's strict structured output takes."""

from typing import Any

NULL = {"type": "null"}


def strict(schema: dict[str, Any]) -> dict[str, Any]:
    """Every property becomes required, and one that was optional may be null instead."""
    if "$ref" in schema:
        reference = {"$ref": schema["$ref"]}
        return {"anyOf": [reference], "description": schema["description"]} if "description" in schema else reference
    result = {key: value for key, value in schema.items() if key not in ("default", "title")}
    if "$defs" in schema:
        result["$defs"] = {name: strict(part) for name, part in schema["$defs"].items()}
    if "anyOf" in schema:
        result["anyOf"] = [strict(part) for part in schema["anyOf"]]
    if "items" in schema:
        result["items"] = strict(schema["items"])
    if "properties" in schema:
        required = schema.get("required", ())
        result["properties"] = {
            name: strict(part) if name in required else _nullable(strict(part))
            for name, part in schema["properties"].items()
        }
        result |= {"required": list(schema["properties"]), "additionalProperties": False}
    return result


def _nullable(schema: dict[str, Any]) -> dict[str, Any]:
    description = {key: value for key, value in schema.items() if key == "description"}
    choices = schema.get("anyOf") or [{key: value for key, value in schema.items() if key not in description}]
    return description | {"anyOf": choices if NULL in choices else [*choices, NULL]}
