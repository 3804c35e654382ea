"""A real Gitea on loopback, and a driver that acts on it as people and CI would."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import httpx
from support.world import MACHINE_PATH

from remit.rules.pull_values import Remote

GITEA = Path(__file__).resolve().parents[2] / ".tools/forge/bin/gitea"
USERS = ("owner", "reviewer", "stranger")
SETTINGS = """\
RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1$32
[api]
; Small pages, so that tests meet them.
MAX_RESPONSE_ITEMS = 5
[cron.update_checker]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[oauth2]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
BATCH_LENGTH = 1
[log]
LEVEL = Warn
"""


def eventually(question):
    deadline = time.monotonic() + 90
    while not (answer := question()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return answer


@contextmanager
def serving(folder):
    assert GITEA.exists(), "gitea is not installed; run scripts/test"
    with socket.socket() as reserved:
        # Bound but not listening, it keeps the port from others and lets Gitea have it.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        server = Server(Path(folder), reserved.getsockname()[1])
        with server.log.open("w") as log:
            process = subprocess.Popen([GITEA, "web"], cwd=folder, env=server.env, stdout=log, stderr=log)
        try:
            eventually(lambda: server.is_up(process))
            server.add_accounts()
            yield server
        finally:
            process.kill()
            process.wait()
            server.client.close()


class Server:
    def __init__(self, folder, port):
        self.folder, self.log, self.url = folder, folder / "gitea.log", f"http://127.0.0.1:{port}"
        self.client = httpx.Client(base_url=f"{self.url}/api/v1", timeout=90, trust_env=False)
        self.tokens, self._numbers = {}, itertools.count(1)
        (folder / "custom/conf").mkdir(parents=True)
        (folder / "custom/conf/app.ini").write_text(SETTINGS.format(port=port))
        path = os.pathsep.join([str(Path(shutil.which("git", path=MACHINE_PATH)).parent), os.defpath])
        self.env = {"PATH": path, "HOME": str(folder), "GITEA_WORK_DIR": str(folder), "USER": "git"}

    def is_up(self, process):
        assert process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return self.client.get("/version").is_success

    def add_accounts(self):
        password = secrets.token_hex()
        first = ["--admin", "--username", "operator", "--email", "operator@example.org", "--password", password]
        done = subprocess.run([GITEA, "admin", "user", "create", *first], env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        for user in USERS:
            account = {"username": user, "email": f"{user}@example.org", "password": password}
            account["must_change_password"] = False
            self.client.post("/admin/users", json=account, auth=("operator", password)).raise_for_status()
        self.password = password
        self.tokens = {user: self.new_token(user, "all") for user in USERS}
        self.call("POST", "/orgs", username="team", visibility="public")

    def new_token(self, user, *scopes):
        wanted = {"name": secrets.token_hex(), "scopes": scopes}
        made = self.client.post(f"/users/{user}/tokens", json=wanted, auth=(user, self.password))
        return made.raise_for_status().json()["sha1"]

    def request(self, method, path, by="owner", /, **body):
        headers = {"Authorization": f"token {self.tokens[by]}"}
        return self.client.request(method, path, json=body or None, headers=headers)

    def call(self, method, path, by="owner", /, **body):
        response = self.request(method, path, by, **body)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def repository(self, world):
        name = f"cart{next(self._numbers)}"
        self.call("POST", "/orgs/team/repos", name=name, default_branch="trunk", private=True)
        driver = Driver(self, f"team/{name}")
        for user in USERS[1:]:
            driver.call("PUT", f"/collaborators/{user}", permission="write")
        world.git("remote", "add", "origin", f"{driver.remote.web}.git")
        world.git("push", "--quiet", driver.url_for("owner"), "trunk")
        world.git("update-ref", "refs/remotes/origin/trunk", "trunk")
        world.env[driver.token_name] = driver.token
        eventually(lambda: not driver.call("GET", "")["empty"])
        return driver


class Driver:
    token_name = "GITEA_TOKEN"

    def __init__(self, server, slug):
        self.server, self.token = server, server.tokens["owner"]
        self.remote = Remote(
            name="origin", kind="gitea", api=f"{server.url}/api/v1", web=f"{server.url}/{slug}", slug=slug
        )

    def call(self, method, path, by="owner", /, **body):
        return self.server.call(method, f"/repos/{self.remote.slug}{path}", by, **body)

    def _all(self, path):
        joined = f"{path}{'&' if '?' in path else '?'}limit=5"
        pages = (self.call("GET", f"{joined}&page={page}") for page in itertools.count(1))
        return [one for page in itertools.takewhile(bool, pages) for one in page]

    def url_for(self, user):
        return self.remote.web.replace("://", f"://{user}:{self.server.tokens[user]}@") + ".git"

    def open_issue(self, title, text, by):
        return self.call("POST", "/issues", by, title=title, body=text)["html_url"]

    def comment(self, number, text, by, path=None, line=None):
        if path:
            self._caught_up(number)
            lines = [{"path": path, "new_position": line, "body": text}]
            self.call("POST", f"/pulls/{number}/reviews", by, event="COMMENT", comments=lines)
        else:
            self.call("POST", f"/issues/{number}/comments", by, body=text)

    def open_pull(self, branch, title, by):
        return self.call("POST", "/pulls", by, head=branch, base="trunk", title=title)["number"]

    def verdict(self, number, verdict, by):
        self._caught_up(number)
        # Gitea takes no request for changes without a text.
        event, text = {"approved": ("APPROVED", ""), "changes": ("REQUEST_CHANGES", "Please change this.")}[verdict]
        self.call("POST", f"/pulls/{number}/reviews", by, event=event, body=text)

    def _caught_up(self, number):
        """Gitea takes a push into a pull request a moment later, as a person would see before reviewing it."""

        def pulled():
            return self.call("GET", f"/git/refs/pull/{number}/head")[0]["object"]["sha"]

        eventually(lambda: pulled() == self.call("GET", f"/pulls/{number}")["head"]["sha"])

    def close(self, number):
        self.call("PATCH", f"/pulls/{number}", "reviewer", state="closed")

    def reopen(self, number):
        self.call("PATCH", f"/pulls/{number}", "reviewer", state="open")

    def merge(self, number, method):
        def tried():
            response = self.server.request(
                "POST", f"/repos/{self.remote.slug}/pulls/{number}/merge", "reviewer", Do=method
            )
            assert response.is_success or "try again later" in response.text, response.text
            return response.is_success

        eventually(tried)

    def ci(self, commit, name, state, log=""):
        """As a CI service outside Gitea, which can leave no more than a description."""
        self.call("POST", f"/statuses/{commit}", "stranger", context=name, state=state, description=log)

    def end_a_job(self, label, result, lines=("Done",)):
        """A scripted runner: it takes the job through Gitea's own protocol, and runs nothing."""

        def call(method, **body):
            url = f"{self.server.url}/api/actions/runner.v1.RunnerService/{method}"
            return httpx.post(url, json=body, headers=headers, timeout=90, trust_env=False).raise_for_status().json()

        headers, token = {}, self.call("POST", "/actions/runners/registration-token")["token"]
        runner = call("Register", name=label, token=token, labels=[label], version="1")["runner"]
        headers = {"x-runner-uuid": runner["uuid"], "x-runner-token": runner["token"]}
        task, now = eventually(lambda: call("FetchTask").get("task"))["id"], datetime.now(UTC).isoformat()
        call("UpdateLog", taskId=task, rows=[{"time": now, "content": line} for line in lines], noMore=True)
        call("UpdateTask", state={"id": task, "result": result, "stoppedAt": now})

    def fork(self, world):
        """The stranger's own, as the git remote `fork`. Remit then has their token, and can only read the upstream."""
        self.call("PUT", "/collaborators/stranger", permission="read")
        world.git("remote", "add", "fork", self.call("POST", "/forks", "stranger", name=None)["clone_url"])
        world.env[self.token_name] = self.server.tokens["stranger"]

    def add_label(self, name):
        self.call("POST", "/labels", name=name, color="#336699")

    def labels(self, number):
        return [label["name"] for label in self.call("GET", f"/issues/{number}/labels")]

    def allow_only(self, method):
        keys = {"squash": "allow_squash_merge", "merge": "allow_merge_commits", "rebase": "allow_rebase"}
        allowed = {key: name == method for name, key in keys.items()}
        self.call("PATCH", "", has_pull_requests=True, default_merge_style=method, **allowed)

    def protect(self, branch, approvals=0, up_to_date=False):
        rule = {"rule_name": branch, "required_approvals": approvals, "block_on_outdated_branch": up_to_date}
        self.call("POST", "/branch_protections", enable_push=False, **rule)

    def pulls(self):
        return [
            {
                "number": pull["number"],
                "state": "merged" if pull["merged"] else pull["state"],
                "title": pull["title"],
                "text": pull["body"],
                "branch": pull["head"]["label"],
                "head": pull["head"]["sha"],
                "requested": [
                    review["user"]["login"] if review["user"] else f"team/{review['team']['name']}"
                    for review in self._all(f"/pulls/{pull['number']}/reviews")
                    if review["state"] == "REQUEST_REVIEW"
                ],
            }
            for pull in sorted(self._all("/pulls?state=all"), key=lambda pull: pull["number"])
        ]

    def comments(self, number):
        found = self.call("GET", f"/issues/{number}/comments")
        if self.call("GET", f"/issues/{number}")["pull_request"]:
            for review in self._all(f"/pulls/{number}/reviews"):
                if review["state"] not in ("PENDING", "REQUEST_REVIEW"):
                    found += [review] if review["body"] else []
                    found += self.call("GET", f"/pulls/{number}/reviews/{review['id']}/comments")
        return [
            {"author": one["user"]["login"], "text": one["body"], "path": one.get("path"), "line": one.get("position")}
            for one in sorted(found, key=lambda one: int(one["html_url"].rpartition("-")[2]))
        ]

    def status(self, commit):
        ours = [one for one in self._all(f"/commits/{commit}/statuses") if one["context"] == "remit"]
        return max(ours, key=lambda one: one["id"])["status"] if ours else None

    def tip(self, branch):
        refs = self.server.request("GET", f"/repos/{self.remote.slug}/git/refs/heads/{branch}")
        found = [] if refs.status_code == 404 else refs.raise_for_status().json()
        return next((ref["object"]["sha"] for ref in found if ref["ref"] == f"refs/heads/{branch}"), None)
