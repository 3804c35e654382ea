"""The GitLab stand-in's HTTP: the API and git, under a path of their own, as a self-managed server may have them."""

import hashlib
import json
import threading
import traceback
from urllib.parse import parse_qsl, unquote, urlencode

from support import gitlab_schema
from support.bare_repository import GIT_PATHS, password_of, serve_git
from support.gitlab_api import ROUTES, Operations, found
from support.gitlab_project import DEVELOPER, ROLES, Refused

ROOT, API = "/gitlab", "/api/v4"
READ_ONLY, OAUTH = "made-up-read-only-token", "made-up-oauth-token"
TOKENS = {f"made-up-token-{number}": (name, ["api"]) for number, name in enumerate(ROLES)}
TOKENS |= {READ_ONLY: ("owner", ["read_api", "write_repository"]), OAUTH: ("owner", None)}
"""Each one's account and scopes."""
PAGE_SIZE = 3


class Server:
    origin = None

    def __init__(self, folder):
        self.folder, self.lock = folder, threading.RLock()
        self.projects, self.violations = [], []
        self.seen = []
        """The names of the operations that were carried out."""
        self.answers_after = {}
        """The status with which an operation will answer once, after it has been carried out."""

    @property
    def url(self):
        return self.origin + ROOT

    def check(self):
        """Tests that share a server call this as each ends, so that the one at fault fails."""
        violations, self.violations = self.violations, []
        assert not violations, "\n".join(violations)

    def project(self, id_or_slug):
        named = (project for project in self.projects if str(id_or_slug) in (str(project.id), project.slug))
        return found(next(named, None))

    def answer(self, request, body):
        path, _, query = request.path.partition("?")
        try:
            with self.lock:
                if path.startswith(f"{ROOT}{API}/"):
                    return self._described(request, path.removeprefix(ROOT + API), dict(parse_qsl(query)), body)
                if path.startswith(f"{ROOT}/") and path.endswith(GIT_PATHS):
                    return self._git(request, path.removeprefix(ROOT), query, body)
                return 302, {"Location": f"{self.url}/users/sign_in"}, b""
        except Refused as refused:
            return refused.answer()
        except Exception:
            # GitLab ignores a misspelt parameter, which is why a test must not.
            self.violations.append(f"{request.command} {request.path}\n{traceback.format_exc()}")
            return 400, {}, b"{}"

    def _described(self, request, path, query, body):
        try:
            status, headers, content = self._api(request, path, query, body)
        except Refused as refused:
            status, headers, content = refused.answer()
        # An answer with no content is "not modified", or a fault that a test has planted.
        if gitlab_schema.FILE and content:
            reply = json.loads(content) if headers["Content-Type"] == "application/json" else content
            exchange = (request.command, API + path, query, json.loads(body or "{}"), status, reply)
            self.violations += gitlab_schema.published().disagreements(*exchange)
        return status, headers, content

    def _api(self, request, path, query, body):
        operation, is_public, named = _route(request.command, path)
        token = request.headers["Private-Token"] or (request.headers["Authorization"] or "").removeprefix("Bearer ")
        login, scopes = TOKENS.get(token, (None, None))
        if not login and (token or not is_public):
            raise Refused(401, "401 Unauthorized")
        if request.command != "GET" and scopes and "api" not in scopes:
            raise Refused(403, "insufficient_scope", "error")
        project = self.project(named.pop("project")) if "project" in named else None
        merge_request = found(project.merge_requests.get(int(named.pop("request")))) if "request" in named else None
        given = {key: value for key, value in query.items() if key not in ("page", "per_page")}
        given |= json.loads(body or "{}")
        data = operation(Operations(self, login, scopes, project, merge_request), **named, **given)

        self.seen.append(operation.__name__)
        if status := self.answers_after.pop(operation.__name__, None):
            return status, {}, b""
        if isinstance(data, bytes):
            return 200, {"Content-Type": "text/plain"}, data
        headers = {"Content-Type": "application/json"}
        if request.command == "GET" and isinstance(data, list):
            size, page = min(int(query.get("per_page", 20)), PAGE_SIZE), int(query.get("page", 1))
            if len(data) > page * size:
                headers["Link"] = f'<{self.url}{API}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
            data = data[(page - 1) * size : page * size]
        content = json.dumps(data).encode()
        if request.command == "GET":
            headers["ETag"] = f'W/"{hashlib.sha256(content).hexdigest()}"'
            if request.headers["If-None-Match"] == headers["ETag"]:
                return 304, headers, b""
        return 201 if request.command == "POST" else 200, headers, content

    def _git(self, request, path, query, body):
        login, _ = TOKENS.get(password_of(request), (None, None))
        if not login:
            return 401, {"WWW-Authenticate": 'Basic realm="GitLab"'}, b"HTTP Basic: Access denied."
        project = self.project(path[1:].partition(".git/")[0])
        if "git-receive-pack" in request.path and project.role(login) < DEVELOPER:
            return 403, {"Content-Type": "text/plain"}, b"You are not allowed to push code to this project."
        answered = serve_git(self.folder, request, path, query, body, login)
        if path.endswith("/git-receive-pack"):
            (project.parent or project).follow_branches()
        return answered


def _route(method, path):
    for its_method, pattern, operation, is_public in ROUTES:
        if its_method == method and (match := pattern.fullmatch(path)):
            return operation, is_public, {key: unquote(value) for key, value in match.groupdict().items()}
    raise LookupError(f"{method} {path} is none of the operations")
