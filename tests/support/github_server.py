"""The GitHub stand-in's HTTP: the API as Enterprise lays it out, git, and a second address that stores logs."""

import hashlib
import json
import threading
import traceback
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode

from support import github_graphql, github_schema
from support.bare_repository import GIT_PATHS, password_of, serve_git
from support.github_api import Listing, Operations
from support.github_repository import PEOPLE, Refused

API = "/api/v3"
TOKENS = {f"made-up-token-{n}": login for n, login in enumerate((*PEOPLE, "reader", "github-actions[bot]", "app[bot]"))}
FINE_GRAINED, NO_WORKFLOW_SCOPE = "made-up-fine-grained-token", "made-up-token-without-workflow"
TOKENS |= {FINE_GRAINED: "owner", NO_WORKFLOW_SCOPE: "owner"}
OPEN_TO_READERS = ("pulls/create", "issues/create-comment", "issues/update-comment", "pulls/create-review")


@dataclass
class Fault:
    """The answer to the next requests for an operation. With `after`, those that take effect, once they have."""

    operation: str
    status: int
    times: int = 1
    after: bool = False
    message: str = "Server Error"
    headers: dict = field(default_factory=dict)
    meanwhile: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Seen:
    operation: str
    status: int
    login: str | None


@contextmanager
def listening(answer, tls=None):
    """`answer` takes a request and its body, and gives a status, headers and bytes, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            if (answered := answer(self, _body(self))) is not None:
                status, headers, data = answered
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _body(request):
    if request.headers["Transfer-Encoding"] != "chunked":
        return request.rfile.read(int(request.headers["Content-Length"] or 0))
    data = b""
    while size := int(request.rfile.readline(), 16):
        data += request.rfile.read(size + 2)[:-2]
    request.rfile.readline()
    return data


class Server:
    page_size = 3
    url = storage_url = None

    def __init__(self, folder):
        self.folder, self.lock = folder, threading.RLock()
        self.repositories, self.faults, self.seen, self.violations = {}, [], [], []

    def answer(self, request, body):
        path, _, query = request.path.partition("?")
        try:
            with self.lock:
                if path.startswith(f"{API}/"):
                    return self._api(request, path.removeprefix(API), dict(parse_qsl(query)), body)
                if path == "/api/graphql":
                    return self._graphql(request, json.loads(body))
                if path.endswith(GIT_PATHS):
                    return self._git(request, path, query, body)
                return 404, {}, b"Not Found"
        except Exception as error:
            self.violations.append(str(error) if isinstance(error, github_schema.Violation) else traceback.format_exc())
            return 400, {}, json.dumps({"message": self.violations[-1]}).encode()

    def stored_log(self, request, body):
        if request.headers["Authorization"]:
            self.violations.append("The token was sent to the host that stores logs")
        _, name, job = request.path.split("/")
        return 200, {"Content-Type": "text/plain"}, self.repositories[name].logs[int(job)]

    def _graphql(self, request, body):
        login = TOKENS.get((request.headers["Authorization"] or "").partition(" ")[2])
        if not login:
            return 401, {}, b'{"message": "Bad credentials"}'
        return 200, {"Content-Type": "application/json"}, json.dumps(github_graphql.answer(self, body)).encode()

    def _api(self, request, path, query, body):
        body = json.loads(body) if body else None
        name, given = github_schema.check_request(request.command, path, query, body)
        token = (request.headers["Authorization"] or "").partition(" ")[2]
        fault = next((one for one in self.faults if one.operation == name and one.times), None)
        if not fault or fault.after:
            status, data = self._carry_out(request.command, name, token, given, body)
            if status >= 400:
                # It took no effect, as with the impossible request that tests a token.
                fault = None
        headers = {"Content-Type": "application/json; charset=utf-8", "X-GitHub-Enterprise-Version": "3.17.0"}
        if token != FINE_GRAINED and "[bot]" not in TOKENS.get(token, "[bot]"):
            headers["X-OAuth-Scopes"] = "read:org, repo" if token == NO_WORKFLOW_SCOPE else "repo, workflow"
        if fault:
            fault.times -= 1
            fault.meanwhile()
            status, data, headers = fault.status, {"message": fault.message}, headers | fault.headers
        if isinstance(data, Listing):
            size, page = min(given.get("per_page", 30), self.page_size), given.get("page", 1)
            if len(data.elements) > page * size:
                headers["Link"] = f'<{self.url}{API}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
            part = data.elements[(page - 1) * size : page * size]
            data = {"total_count": len(data.elements), data.key: part} if data.key else part
        if status == 302:
            headers["Location"] = f"{self.storage_url}/{given['repo']}/{given['job_id']}"
        content = github_schema.reply(name, status, json.dumps(data))
        if request.command == "GET" and status == 200:
            headers["ETag"] = f'W/"{hashlib.sha256(content).hexdigest()}"'
            if request.headers["If-None-Match"] == headers["ETag"]:
                status, content = 304, b""
        self.seen.append(Seen(name, status, TOKENS.get(token)))
        return status, headers, content

    def _carry_out(self, method, name, token, given, body):
        repository, login = self.repositories.get(given.get("repo")), TOKENS.get(token)
        try:
            if not login and (token or method != "GET"):
                raise Refused(401, "Bad credentials" if token else "Requires authentication")
            if "repo" in given and not (repository and given["owner"] == repository.owner):
                raise Refused(404, "Not Found")
            if (method != "GET" and login == "reader") or (token == FINE_GRAINED and name.startswith("checks/")):
                raise Refused(403, "Resource not accessible by personal access token")
            if method != "GET" and login in PEOPLE and login not in repository.writers and name not in OPEN_TO_READERS:
                raise Refused(404, "Not Found")
            return getattr(Operations(repository, login, given, body), name.replace("/", "_").replace("-", "_"))()
        except Refused as refused:
            return refused.status, refused.data

    def _git(self, request, path, query, body):
        login = TOKENS.get(password_of(request))
        if not login:
            return 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b"Invalid username or token."
        repository = self.repositories[path.split("/")[2].removesuffix(".git")]
        if "git-receive-pack" in request.path and login not in repository.writers and "[bot]" not in login:
            return 403, {"Content-Type": "text/plain"}, b"Write access to repository not granted."
        answered = serve_git(self.folder, request, path, query, body, login)
        if path.endswith("/git-receive-pack"):
            (repository.parent or repository).follow_branches()
        return answered
