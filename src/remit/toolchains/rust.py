"""Rust, with Cargo."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from remit.rules import paths
from remit.toolchains import written
from remit.toolchains.base import BuildCache, Command, Owner, Toolchain
from remit.toolchains.folder import Folder, table, texts
from remit.toolchains.runners import cargo
from remit.toolchains.runners.shell import Step

_FEATURES = re.compile(r"""--all-features|(?:--features|-F)[ =](?:[\w,/-]+|"[\w ,/-]+"|'[\w ,/-]+')""")


def tests(project: Folder, owner: Owner) -> list[Command]:
    sources = (project.text(file) for file in sorted(project.files) if file.endswith(".rs"))
    if not any(re.search(r"#\[[\w:]*test|//[/!] ```", text) for text in sources):
        return []
    # Beside a root package, the other members are tested only on request.
    manifest = project.toml("Cargo.toml")
    plain = "cargo test --workspace" if "workspace" in manifest and "package" in manifest else "cargo test"
    steps = written.for_tests(project, _tests_the_whole_project)
    features = written.options_in(steps, _FEATURES)
    widest = sorted(features, key=lambda option: (option != "--all-features", -len(option)))
    return [*(Command(f"{plain} {option}", features[option]) for option in widest[:2]), Command(plain, "Cargo.toml")]


def _tests_the_whole_project(step: Step) -> bool:
    is_special = re.search(r"\+\w|--no-default-features|--target\b|--package|-p |nightly", " ".join(step.args))
    return cargo.matches(step) and step.folder == "." and not is_special


def covers_nested(outer: Folder, inner: Folder) -> bool:
    workspace = table(outer.toml("Cargo.toml"), "workspace")
    path = posixpath.relpath(inner.path, outer.path)
    return "workspace" in outer.toml("Cargo.toml") and not paths.covers(texts(workspace.get("exclude")), path)


def install(project: Folder, owner: Owner, changed: Sequence[str]) -> str:
    return "cargo fetch --locked" if "Cargo.lock" in project.files else "cargo fetch"


def build(project: Folder, owner: Owner) -> str:
    """Cargo goes by the times of files, and a warm cache may be newer than a checkout although it is of other code."""
    return "find . -name target -prune -o -name '*.rs' -type f -exec touch {} +"


def build_cache(project: Folder, owner: Owner) -> BuildCache:
    return BuildCache("CARGO_TARGET_DIR", owner.place(project) / owner.variables.get("CARGO_TARGET_DIR", "target"))


def neighbours(project: Folder, owner: Owner) -> Iterator[Path]:
    for manifest in project.named("Cargo.toml"):
        for path in re.findall(r"""\bpath *= *["']([^"']+)""", project.text(manifest)):
            folder = (owner.place(project) / manifest).parent / path
            if (folder / "Cargo.toml").is_file():
                yield folder.resolve()


TOOLCHAIN = Toolchain(
    name="Rust",
    ecosystem="rust",
    marks=("Cargo.toml",),
    sources={"Rust": (".rs",)},
    tests=tests,
    covers_nested=covers_nested,
    install=install,
    build=build,
    build_cache=build_cache,
    generated=lambda project: ("Cargo.lock",),
    neighbours=neighbours,
    version=("rustc", "--version"),
    programs=(".rustup", ".cargo/bin"),
    downloads=(".cargo/registry", ".cargo/git", "$CARGO_HOME/registry", "$CARGO_HOME/git"),
    settings=(".cargo/config.toml", ".cargo/config", "$CARGO_HOME/config.toml"),
    credentials=(".cargo/credentials.toml", "$CARGO_HOME/credentials.toml"),
    variables=("RUSTUP_TOOLCHAIN", "CARGO_HOME", "RUSTFLAGS"),
    places=("RUSTUP_HOME",),
    registries=("index.crates.io", "static.crates.io"),
    own_registries={"**/.cargo/config.toml": r"(?:registry|index) *=.*"},
    registry_variables=("CARGO_REGISTRIES_*", "CARGO_HTTP_CAINFO"),
    offline={"CARGO_NET_OFFLINE": "true"},
)
