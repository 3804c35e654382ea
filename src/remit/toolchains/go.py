"""Go modules."""

import re
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_cache_path

from remit.toolchains import written
from remit.toolchains.base import BuildCache, Command, Owner, Toolchain
from remit.toolchains.folder import Folder
from remit.toolchains.runners import go

_TAGS = re.compile(r"""-tags[ =](?:[\w,.]+|"[\w ,.]+"|'[\w ,.]+')""")


def tests(project: Folder, owner: Owner) -> list[Command]:
    if not any(file.endswith("_test.go") for file in project.files):
        return []
    steps = written.for_tests(project, lambda step: go.matches(step) and step.folder == ".")
    tags = written.options_in(steps, _TAGS)
    tagged = [Command(f"go test {option} ./...", source) for option, source in tags.items()]
    return [*tagged[:1], Command("go test ./...", "go.mod")]


def build_cache(project: Folder, owner: Owner) -> BuildCache:
    return BuildCache("GOCACHE", Path(owner.variables.get("GOCACHE") or user_cache_path("go-build")))


def neighbours(project: Folder, owner: Owner) -> Iterator[Path]:
    for path in re.findall(r"=>\s*([./]\S*)", project.text("go.mod")):
        if (owner.place(project) / path / "go.mod").is_file():
            yield (owner.place(project) / path).resolve()


TOOLCHAIN = Toolchain(
    name="Go",
    ecosystem="go",
    marks=("go.mod",),
    sources={"Go": (".go",)},
    tests=tests,
    covers_nested=lambda outer, inner: False,
    install=lambda project, owner, changed: "go mod download",
    build_cache=build_cache,
    generated=lambda project: ("go.work", "go.work.sum"),
    neighbours=neighbours,
    version=("go", "version"),
    dependency_folders=("vendor",),
    downloads=("go/pkg/mod", "$GOPATH/pkg/mod", "$GOMODCACHE"),
    settings=(".config/go/env",),
    variables=("GOFLAGS", "GOTOOLCHAIN", "GOPATH", "GOMODCACHE", "GO111MODULE", "GOEXPERIMENT", "CGO_ENABLED"),
    places=("GOROOT",),
    registries=("proxy.golang.org", "sum.golang.org"),
    registry_variables=("GOPROXY", "GOPRIVATE", "GONOSUMDB", "GONOPROXY", "GOSUMDB"),
)
