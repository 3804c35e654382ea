"""A real Postgres on a socket in a scratch folder, and machines that share only it and a git remote."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.world import MACHINE_PATH, World


def programs():
    found = shutil.which("initdb", path=MACHINE_PATH) or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    assert found, "Postgres is not installed; run scripts/test"
    return Path(found).resolve().parent


@contextmanager
def serving(*options):
    """Yields its URL. Postgres refuses to run as root."""
    folder = Path(tempfile.mkdtemp(prefix="remit-pg-", dir="/tmp"))
    user = "nobody" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)

    def run(program, *args):
        argv = [programs() / program, "-D", folder / "data", *args]
        subprocess.run(argv, user=user, cwd=folder, env={"PATH": os.defpath}, check=True, stdout=subprocess.DEVNULL)

    run("initdb", "--auth=trust", "--username=remit", "--no-sync", "--encoding=UTF8")
    settings = " ".join([f"-k {folder} -c listen_addresses= -c fsync=off", *options])
    run("pg_ctl", "--wait", "--log", folder / "log", "-o", settings, "start")
    try:
        yield f"postgresql://remit:private-word@/postgres?host={folder}"
    finally:
        run("pg_ctl", "--mode=immediate", "stop")
        shutil.rmtree(folder)


def share(world, url, **more):
    """Give the owner's repository a remote, and its configuration the database."""
    world.git("init", "--quiet", "--bare", "--initial-branch=trunk", str(world.folder / "remote.git"))
    world.git("remote", "add", "origin", (world.folder / "remote.git").as_uri())
    world.git("push", "--quiet", "origin", "trunk")
    world.config["workers"] = {"database": url, **more}


def machine(owner, name):
    """It has its own home, clone, checkouts and signing key. Only the test's script is the owner's."""
    world = World(owner.folder / name)
    shutil.rmtree(world.root)
    world.git("clone", "--quiet", (owner.folder / "remote.git").as_uri(), str(world.root), cwd=world.folder)
    world.config = owner.config
    return world
