"""GitHub's published descriptions of its API, fetched once into the ignored `.tools/`, and what they allow."""

import base64
import hashlib
import json
import os
import re
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock
from openapi_schema_validator import OAS30Validator

PACKAGE = "@octokit/openapi@24.0.0"
SHA512 = "KIpEIm6oND1tyTT3m/xyJZVJuduifs9BKLevaIjm+MBheg4ossTzLrx2leNgJoXccoIx5SjGGH/Esu/yecjirg=="
EDITIONS = ("api.github.com", "ghes-3.17")
OPERATIONS = (
    *("meta/get", "users/get-authenticated", "repos/get", "repos/list-commits", "repos/get-branch-rules"),
    *("issues/get", "issues/list-comments", "issues/create-comment", "issues/update-comment"),
    *("pulls/list", "pulls/create", "pulls/get", "pulls/merge", "pulls/request-reviewers"),
    *("pulls/list-reviews", "pulls/create-review"),
    *("pulls/list-review-comments", "pulls/create-reply-for-review-comment"),
    *("repos/create-commit-status", "repos/get-combined-status-for-ref"),
    *("checks/list-for-ref", "checks/get", "checks/list-annotations"),
    *("actions/list-workflow-runs-for-repo", "actions/download-job-logs-for-workflow-run"),
    "actions/list-repo-workflows",
    *("actions/list-jobs-for-workflow-run", "issues/list-labels-for-repo", "issues/add-labels"),
)
ANYWHERE = (304, 401, 403, 404, 429, 500, 502, 503)
"""GitHub's guides describe these for the whole API."""
UNLISTED = {
    ("repos/create-commit-status", 422),
    ("pulls/create-reply-for-review-comment", 422),
    ("actions/download-job-logs-for-workflow-run", 410),
}
"""GitHub gives these errors, though the descriptions do not list them."""
CACHE = Path(__file__).resolve().parents[2] / ".tools" / "github"
# npm needs the machine's environment, which a test may have replaced by the time it is run.
ENVIRONMENT = dict(os.environ)
BLANKS = {"string": "x", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}
FORMATS = {"uri": "http://127.0.0.1/", "date-time": "2020-01-01T00:00:00Z", "email": "someone@example.org"}


class Violation(AssertionError):
    pass


@cache
def editions():
    file = CACHE / f"{hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]}.json"
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(CACHE / "lock"):
        if not file.exists():
            _fetch(file)
    return json.loads(file.read_text())


def _fetch(file):
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        pack = ["npm", "pack", "--prefer-offline", "--loglevel=error", PACKAGE]
        subprocess.run(pack, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL, check=True)
        [archive] = Path(folder).iterdir()
        assert base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode() == SHA512
        names, kept = {f"package/generated/{edition}.json": edition for edition in EDITIONS}, {}
        with tarfile.open(archive, "r|gz") as opened:
            for member in opened:
                if member.name in names:
                    kept[names[member.name]] = _operations(json.load(opened.extractfile(member)))
                if len(kept) == len(names):
                    break
        archive.write_text(json.dumps([kept[edition] for edition in EDITIONS]))
        archive.rename(file)


def _operations(document):
    def whole(node):
        if isinstance(node, list):
            return [whole(one) for one in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            _, _, section, name = node["$ref"].split("/")
            return whole(document["components"][section][name])
        # GitHub means `nullable` to allow null beside the listed choices, where OpenAPI 3.0.3 wants it among them.
        if node.get("nullable") is True:
            null = {"type": "object", "nullable": True, "enum": [None]}
            node = node | {key: [*node[key], one] for key, one in (("enum", None), ("oneOf", null)) if key in node}
        prose = {key for key in ("description", "title") if isinstance(node.get(key), str)} | {"example", "examples"}
        # A discriminator only points at one of the choices in `oneOf`, by a name that is gone.
        return {key: whole(value) for key, value in node.items() if key not in (*prose, "discriminator")}

    found = {
        operation["operationId"]: {"method": method.upper(), "path": path, **whole(operation)}
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
        if operation["operationId"] in OPERATIONS
    }
    return {name: found[name] for name in OPERATIONS}


def _json_schema(part):
    return part.get("content", {}).get("application/json", {}).get("schema")


def _validate(value, schema, what):
    for error in OAS30Validator(schema, format_checker=OAS30Validator.FORMAT_CHECKER).iter_errors(value):
        raise Violation(f"{what}, at {error.json_path}: {error.message[:300]}")


def _closed(schema):
    """GitHub ignores a misspelt field, which is why a test must not."""
    if "items" in schema:
        return {**schema, "items": _closed(schema["items"])}
    if "properties" not in schema:
        return schema
    properties = {name: _closed(one) for name, one in schema["properties"].items()}
    return {**schema, "properties": properties, "additionalProperties": False}


def check_request(method, path, query, body):
    """Returns the operation's id, and the parameters of its path and query with their types."""
    for name, operation in editions()[0].items():
        found = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", operation["path"]), path)
        if found and operation["method"] == method:
            given = {("path", key): unquote(value) for key, value in found.groupdict().items()}
            given |= {("query", key): value for key, value in query.items()}
            return name, [_parameters(name, edition[name], given, body) for edition in editions()][-1]
    raise Violation(f"{method} {path} is none of the operations")


def _parameters(name, operation, given, body):
    known, typed = {(one["in"], one["name"]): one["schema"] for one in operation.get("parameters", ())}, {}
    for (place, key), value in given.items():
        if (place, key) not in known:
            raise Violation(f"{name} has no parameter {key}")
        typed[key] = int(value) if known[place, key].get("type") == "integer" and value.isdigit() else value
        _validate(typed[key], known[place, key], f"{name}, parameter {key}")
    if schema := _json_schema(operation.get("requestBody", {})):
        _validate(body, _closed(schema), f"The request to {name}")
    elif body is not None:
        raise Violation(f"{name} takes no body")
    return typed


@cache
def reply(name, status, text):
    """The JSON with whatever else the descriptions require of it, once it is valid under each of them."""
    data, schemas = json.loads(text), []
    for edition in editions():
        described = edition[name]["responses"].get(str(status))
        if described is None and status not in ANYWHERE and (name, status) not in UNLISTED:
            raise Violation(f"{name} never answers {status}")
        error = _json_schema(edition["repos/get"]["responses"]["404"]) if status >= 400 else None
        if schema := _json_schema(described or {}) or error:
            schemas.append(schema)
            data = _filled(schema, data)
    for schema in schemas:
        _validate(data, schema, f"The {status} from {name}")
    return b"" if data is None else json.dumps(data).encode()


def _filled(schema, value):
    """Only what is missing is made up. What was given stays, right or wrong."""
    for part in schema.get("allOf", ()):
        value = _filled(part, value)
    if choices := schema.get("oneOf") or schema.get("anyOf"):
        tried = (_filled(choice, value) for choice in choices)
        value = next((one for one in tried if OAS30Validator(schema).is_valid(one)), value)
    if isinstance(value, list):
        return [_filled(schema.get("items", {}), one) for one in value]
    if not isinstance(value, dict):
        return value
    properties = schema.get("properties", {})
    value = {key: _blank(properties.get(key, {})) for key in schema.get("required", ())} | value
    return {key: _filled(properties.get(key, {}), one) for key, one in value.items()}


def _blank(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("nullable"):
        return None
    return FORMATS.get(schema.get("format"), BLANKS[schema.get("type", "object")])
