"""`check` on changes that real projects make."""

import io
import json
import subprocess
import tarfile

from support.world import CART, TESTS


def statuses(done):
    return {check["name"]: check["status"] for check in done.json["checks"]}


def pack(folder, version):
    files = {
        "package.json": json.dumps({"name": "rate", "version": f"{version}.0.0"}),
        "index.js": f"module.exports = {version}",
    }
    with tarfile.open(folder / f"rate-{version}.tgz", "w:gz") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))


def test_a_dependency_upgrade_is_tested_on_the_new_version(empty_world):
    world = empty_world
    world.provide("node")
    world.provide("npm")
    world.write({".gitignore": "node_modules\n", ".npmrc": "offline=true\naudit=false\nupdate-notifier=false\n"})
    world.write({"package.json": json.dumps({"name": "shop", "scripts": {"test": "node --test"}})})
    world.write({"a.test.js": "require('node:test')('rate', () => require('assert').equal(require('rate'), 1))\n"})
    for version, flags in ((1, []), (2, ["--package-lock-only"])):
        pack(world.root, version)
        subprocess.run(
            [world.bin / "npm", "install", f"./rate-{version}.tgz", *flags], cwd=world.root, env=world.env, check=True
        )
        world.git("add", "--all")
        world.git("commit", "--quiet", "--message", f"Use rate {version}")
    done = world.remit("check", "HEAD^..HEAD", "--kind", "chore", "--json")
    assert (done.code, done.json["checks"][0]["detail"]) == (1, "1 new failure: a.test.js::rate")
    assert (world.root / "node_modules/rate/index.js").read_text().endswith("1")


def test_a_rename_across_forty_files_needs_no_alias(world):
    old = {"cart.py": CART, "test_cart.py": TESTS, **{f"test_cart_{number}.py": TESTS for number in range(38)}}
    world.commit(old)
    world.write({name: text.replace("total", "cart_sum") for name, text in old.items()})
    flags = ("check", "--kind", "refactor", "--json", "--config", world.config_file)
    assert statuses(world.remit(*flags))["old-tests"] == "flag"
    assert world.remit(*flags, "--rename", "total=cart_sum").code == 0
