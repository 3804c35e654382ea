"""Driving runs that land through pull requests."""


def configure(world, **more):
    """Each Remit takes one look, does what that calls for, and leaves."""
    quick = {"trusted": ["reviewer"], "watch_seconds": 0, "ci_seconds": 0}
    world.config["forge"] = world.config.get("forge", {}) | quick | more
    world.config["learning"] = {"retros": False}


def look(world):
    return world.remit("resume", "--json")


def with_files(world, hosted, files):
    world.commit(files)
    world.git("push", "--quiet", hosted.url_for("owner"), "trunk")


def until(world, condition):
    """A forge takes a moment to notice a push."""
    for _ in range(40):
        if condition(done := world.remit("resume", "--json")):
            return done
    raise AssertionError(done.out)


def waits(text):
    return lambda done: text in done.item["why"]


def head(done):
    return done.item["pull_request"]["head"]


def push(world, hosted, branch, files, by="stranger"):
    clone = world.folder / f"clone-{len(list(world.folder.glob('clone-*')))}"
    world.git("clone", "--quiet", "--branch", branch, hosted.url_for(by), str(clone))
    for name, text in files.items():
        (clone / name).write_text(text)
    world.git("add", "--all", cwd=clone)
    world.git("commit", "--quiet", "--message", "By a person", cwd=clone)
    world.git("push", "--quiet", cwd=clone)
    return world.git("rev-parse", "HEAD", cwd=clone)
