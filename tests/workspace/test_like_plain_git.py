"""The rule itself: the same edits give the same tree in a checkout as in the owner's own clone."""

import os
import random
import shlex
import shutil
import subprocess

import pytest
from support.world import World

from remit.git.repo import Repo
from remit.rules.settings import Settings
from remit.sandbox.bubblewrap import Bubblewrap
from remit.workspace.capture import Capture
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import workspace

FOLDERS = ("", "", "a/", "a/b/", "with space/", "é/")
STEMS = ("one", "Two", "-dash", 'q"uote', "star*", "[x]", "new\nline", "back\\slash", "caf\udce9", ":colon", " lead")
SUFFIXES = (".txt", ".bat", ".bin", ".id", ".up", ".log", ".l1")
ATTRIBUTES = (
    "* text=auto", "*.txt text", "*.txt -text", "*.bat text eol=crlf", "*.bat eol=lf", "*.bin binary", "*.id ident",
    "*.up filter=upper", "*.l1 working-tree-encoding=ISO-8859-1", "a/** text=auto eol=crlf",
)  # fmt: skip
IGNORES = ("*.log", "a/b/", "/one.*", "!one.log", "Two*")
SETTINGS = (("core.autocrlf", "true"), ("core.autocrlf", "input"), ("core.eol", "crlf"))
TEXTS = (b"a\nb\n", b"a\r\nb\r\n", b"a\r\nb\n", b"$Id$\nc\n", b"\0\1\r\n", b"", b"no end", b"caf\xe9\n", b"a\rb\r")


def name(chance):
    return chance.choice(FOLDERS) + chance.choice(STEMS) + chance.choice(SUFFIXES)


def some(chance, lines):
    return "".join(f"{line}\n" for line in lines if chance.random() < 0.35)


def printf(content):
    return "printf '" + "".join(f"\\{byte:03o}" for byte in content) + "'"


def make_a_history(world, chance):
    """Some files are committed before the rules that would have changed them."""
    world.git("config", "filter.upper.clean", "sed s/a/A/")
    world.git("config", "filter.upper.smudge", "cat")
    rules = {
        ".gitattributes": some(chance, ATTRIBUTES),
        "a/.gitattributes": some(chance, ATTRIBUTES[:5]),
        ".git/info/attributes": some(chance, ATTRIBUTES[:3]),
        "../.config/git/attributes": some(chance, ATTRIBUTES),
        ".gitignore": some(chance, IGNORES),
        ".git/info/exclude": some(chance, IGNORES[:1]),
    }
    files = []
    for is_early in (True, False):
        for path in (name(chance) for _ in range(6)):
            if not (is_early and path.endswith(".l1")):
                (world.root / path).parent.mkdir(parents=True, exist_ok=True)
                (world.root / path).write_bytes(chance.choice(TEXTS))
                (world.root / path).chmod(chance.choice((0o644, 0o644, 0o755)))
                files.append(path)
        quietly(world, world.root, "git add --all --force && git commit --message Files")
        if is_early:
            world.write(rules)
            for key, value in chance.sample(SETTINGS, chance.randint(0, 1)):
                world.git("config", key, value)
    return list(dict.fromkeys(files))


def edits(chance, files):
    """Shell commands, and the paths that they edit."""
    commands, edited = [], []
    for old in chance.sample(files, min(7, len(files))):
        new = f"{chance.choice(FOLDERS)}{len(commands)}{name(chance).rpartition('/')[2]}"
        path, other, text = shlex.quote(f"./{old}"), shlex.quote(f"./{new}"), printf(b"more" + chance.choice(TEXTS))
        folder = f"mkdir -p {shlex.quote('./' + new.rpartition('/')[0])}"
        command, paths = chance.choice(
            (
                (f"{text} >>{path}", [old]),
                (f"{text} >{path}", [old]),
                (f"rm {path}", [old]),
                (f"{folder}; mv {path} {other}", [old, new]),
                (f"{folder}; {text} >{other}", [new]),
                (f"{folder}; {text} >{other}; chmod +x {other}", [new]),
                (f"{folder}; ln -s nowhere {other}", [new]),
                (f"rm {path}; ln -s nowhere {path}", [old]),
                (f"rm {path}; mkdir {path}; {text} >{path}/in.txt", [old, f"{old}/in.txt"]),
                (f"{text} >>{path}; chmod +x {path}", [old]),
                (f"touch {path}", []),
            )
        )
        commands.append(command)
        edited += paths
    if chance.random() < 0.3:
        commands.append(f"echo {shlex.quote(chance.choice(ATTRIBUTES[:7]))} >>.gitattributes")
        edited.append(".gitattributes")
    return "\n".join(commands), edited


def quietly(world, folder, script):
    done = subprocess.run(["sh"], input=os.fsencode(script), cwd=folder, env=world.env, capture_output=True)
    return done.stdout.decode().strip()


def by_plain_git(world, script, edited):
    quietly(world, world.root, "git ls-files -z | xargs -0 rm --; git checkout --force")
    adds = (f"git --literal-pathspecs add --all -- {shlex.quote(path)}" for path in edited)
    return quietly(world, world.root, "\n".join((script, *adds, "git write-tree")))


@pytest.mark.parametrize("seed", range(int(os.environ.get("REMIT_SEEDS", "30"))))
def test_the_same_edits_give_the_same_tree(tmp_path, monkeypatch, seed):
    world, chance, bwrap = World(tmp_path), random.Random(seed), shutil.which("bwrap")
    world.provide("xargs")
    if seed % 2:
        world.use_the_newest_git()
    monkeypatch.setattr(os, "environ", world.env)
    script, edited = edits(chance, make_a_history(world, chance))
    with workspace(
        WorkspaceSpec(Repo.find(world.root), Settings(), Bubblewrap(bwrap), world.tip()), world.tip()
    ) as space:
        capture = Capture(space)
        outside, inside = space.share("edits", writable=False)
        (outside / "script").write_bytes(os.fsencode(script))
        assert space.shell(f"sh -e {inside}/script", 20).code == 0
        ours = capture.take().tree
    theirs = by_plain_git(world, script, edited)
    assert ours == theirs, (script, world.git("diff-tree", "-r", theirs, ours))
    assert ours != world.git("rev-parse", "HEAD^{tree}")
