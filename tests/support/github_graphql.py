"""The GitHub stand-in's merge queue. Queries run against GitHub's published schema, fetched once into `.tools/`."""

import base64
import hashlib
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

import graphql
from filelock import FileLock
from support.github_schema import CACHE, ENVIRONMENT, Violation

PACKAGE = "@octokit/graphql-schema@16.0.0"
SHA512 = "PBlyNm5nXoz69XMBygjaotDtUQiv+ekLfDB4ixrpc+8KZ3zLyi8rlTmkx0EQhsTyYJZVKMBAu4+wxPssnvRRHQ=="


@cache
def schema():
    file = CACHE / f"{PACKAGE.rpartition('@')[2]}.graphql"
    with FileLock(CACHE / "lock"), tempfile.TemporaryDirectory(dir=CACHE) as folder:
        if not file.exists():
            pack = ["npm", "pack", "--prefer-offline", "--loglevel=error", PACKAGE]
            subprocess.run(pack, cwd=folder, env=ENVIRONMENT, stdout=subprocess.DEVNULL, check=True)
            [archive] = Path(folder).iterdir()
            assert base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode() == SHA512
            with tarfile.open(archive) as opened:
                text = opened.extractfile("package/schema.graphql").read()
            archive.write_bytes(text)
            archive.rename(file)
    return graphql.build_schema(file.read_text(), assume_valid=True, no_location=True)


def answer(server, body):
    def found(id):
        name, _, number = id.partition("#")
        return server.repositories[name], server.repositories[name].issues[int(number)]

    def pull_request(repo, number):
        pull = repo.issues[number]
        return {
            "id": f"{repo.name}#{number}",
            "baseRefName": pull.base,
            "isMergeQueueEnabled": repo.has_a_queue,
            "mergeQueueEntry": {"position": repo.queue.index(pull) + 1} if pull in repo.queue else None,
            "timelineItems": lambda _, last, **only: {"nodes": pull.queue_events[-last:]},
        }

    def enqueue(_, input):
        repo, pull = found(input["pullRequestId"])
        if (
            input["expectedHeadOid"] != pull.head
            or pull in repo.queue
            or repo.mergeable_state(pull) in ("blocked", "dirty")
        ):
            raise graphql.GraphQLError("Pull request is not mergeable, has moved on, or is already in the queue")
        repo.queue.append(pull)
        pull.queue_events.append(repo.written("", None, "createdAt", __typename="AddedToMergeQueueEvent"))
        return {}

    def dequeue(_, input):
        repo, pull = found(input["id"])
        repo.leave_queue(pull, "manual")
        return {}

    def repository(_, name, **more):
        return {"pullRequest": lambda _, number: pull_request(server.repositories[name], number)}

    if errors := graphql.validate(schema(), graphql.parse(body["query"])):
        raise Violation(f"The GraphQL query: {errors[0].message}")
    root = {"repository": repository, "enqueuePullRequest": enqueue, "dequeuePullRequest": dequeue}
    return graphql.execute_sync(
        schema(), graphql.parse(body["query"]), root, variable_values=body["variables"]
    ).formatted
