"""Holds each exchange with the GitLab stand-in to GitLab's published OpenAPI description.

It checks the path, method and status, and the names, types and allowed values of parameters and fields, but not the
values that a reply's states may have. No package is known to hold the description. Download
https://gitlab.com/gitlab-org/gitlab/-/raw/master/doc/api/openapi/openapi_v3.yaml and run:

    GITLAB_OPENAPI=openapi_v3.yaml scripts/test tests/forge tests/runs -k gitlab

That passes with the description as a public repository copied it on 2 May 2026 (SHA-256 a506dd1c0c73...).

Beside the departures that are explained below, it allows a list where the description gives one entity, null for any
field, 201 for a new status, and plain text for a job's log. `is_admin` in `/user` is not described, so not covered.
"""

import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import yaml

FILE = os.environ.get("GITLAB_OPENAPI")
ANYWHERE = (400, 401, 403, 404)
"""GitLab's guide to status codes gives these for the whole API."""
CANCEL = "/api/v4/projects/{id}/merge_requests/{merge_request_iid}/cancel_merge_when_pipeline_succeeds"
TYPES = {"string": str, "integer": int, "number": int | float, "boolean": bool, "array": list, "object": dict}
UNTYPED = {
    **dict.fromkeys(("id", "access_level", "diverged_commits_count"), "integer"),
    **dict.fromkeys(("has_conflicts", "squash", "merge_pipelines_enabled", "merge_trains_enabled"), "boolean"),
    **dict.fromkeys(("individual_note", "system", "internal", "confidential"), "boolean"),
    **dict.fromkeys(("user", "position"), "object"),
    "labels": "array",
}
"""The description calls a field a string where GitLab's source declares no type. These may have this type there."""


class Description:
    def __init__(self, document):
        self.schemas = document["components"]["schemas"]
        # python-gitlab notes that cancelling an automatic merge answers with this, and not with the merge request.
        cancelled = document["paths"][CANCEL]["post"]["responses"]["201"]
        cancelled["content"]["application/json"]["schema"] = {"properties": {"status": {"type": "string"}}}
        # GitLab's source merges the user's fields into the member's, and the description nests them.
        self.schemas["APIEntitiesMember"]["properties"] |= self.schemas["APIEntitiesUserBasic"]["properties"]
        # `/personal_access_tokens/self` goes before `/personal_access_tokens/{id}`.
        self.paths = dict(sorted(document["paths"].items(), key=lambda entry: entry[0].count("{")))

    def disagreements(self, method, path, query, body, status, reply):
        """`reply` is JSON, or bytes for a plain text."""
        if method != "GET":
            # python-gitlab sends some of a write's parameters in the query, and GitLab reads both.
            body = query | body
            query = {}
        for template, operations in self.paths.items():
            match = re.fullmatch(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(template)), path)
            if match and (operation := operations.get(method.lower())):
                in_the_path = {name: unquote(value) for name, value in match.groupdict().items()}
                found = [
                    *self._of_parameters(operation, "path", in_the_path),
                    *self._of_parameters(operation, "query", query),
                    *self._of_body(operation, body),
                    *self._of_reply(operation, status, reply),
                ]
                return [f"{method} {template}: {disagreement}" for disagreement in found]
        return [f"{method} {path} is not described"]

    def _of_parameters(self, operation, place, given):
        described = [parameter for parameter in operation.get("parameters", ()) if parameter["in"] == place]
        schemas = {parameter["name"]: parameter["schema"] for parameter in described}
        required = [parameter["name"] for parameter in described if parameter.get("required")]
        typed = {name: _typed(text, schemas.get(name, {})) for name, text in given.items()}
        yield from self._of_value(typed, {"properties": schemas, "required": required}, place)

    def _of_body(self, operation, body):
        schema = _json_schema(operation.get("requestBody", {})) or {"properties": {}}
        yield from self._of_value(body, schema, "body")

    def _of_reply(self, operation, status, reply):
        responses = operation["responses"]
        # GitLab's framework answers a POST with 201, also where the description says 200.
        described = responses.get(str(status)) or (responses.get("200") if status == 201 else None)
        if described is None and status not in ANYWHERE:
            yield f"it never answers {status}"
        if described and status < 300 and not isinstance(reply, bytes):
            yield from self._of_value(reply, _json_schema(described), "reply")

    def _of_value(self, value, schema, name):
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            # The description gives a list of entities as one entity.
            for entity in value if isinstance(value, list) else [value]:
                yield from self._of_value(entity, self.schemas[name], name.removeprefix("APIEntities"))
        elif value is None or not schema or _is_untyped(value, schema, name):
            return
        elif "oneOf" in schema:
            if all(any(self._of_value(value, choice, name)) for choice in schema["oneOf"]):
                yield f"{name} fits none of its forms"
        elif not _has_type(value, schema.get("type", "object")):
            yield f"{name} is {type(value).__name__}, not {schema.get('type', 'object')}"
        elif "enum" in schema and value not in schema["enum"]:
            yield f"{name} is {value}, which is none of {schema['enum']}"
        elif isinstance(value, list):
            for element in value:
                yield from self._of_value(element, schema.get("items", {}), name)
        elif "properties" in schema:
            yield from self._of_fields(value, schema, name)

    def _of_fields(self, value, schema, name):
        """GitLab ignores a misspelt field, which is why a test must not."""
        for key, field in value.items():
            if key in schema["properties"]:
                yield from self._of_value(field, schema["properties"][key], f"{name}.{key}")
            else:
                yield f"{name} has no {key}"
        # A reply holds only what Remit or python-gitlab reads.
        if name.startswith(("path", "query", "body", "RequestBody")):
            yield from (f"{name} lacks {key}" for key in schema.get("required", ()) if key not in value)


def _json_schema(part):
    return part.get("content", {}).get("application/json", {}).get("schema")


def _has_type(value, name):
    return isinstance(value, TYPES[name]) and isinstance(value, bool) == (name == "boolean")


def _is_untyped(value, schema, name):
    field = name.rpartition(".")[2]
    return schema == {"type": "string"} and field in UNTYPED and _has_type(value, UNTYPED[field])


def _typed(text, schema):
    if schema.get("type") == "integer" and text.isdigit():
        return int(text)
    if schema.get("type") == "boolean":
        return {"true": True, "false": False}.get(text.lower(), text)
    return text


@cache
def published():
    return Description(yaml.load(Path(FILE).read_text(), yaml.CSafeLoader))
