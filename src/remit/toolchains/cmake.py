"""C and C++, with CMake and ctest."""

import re
import shlex
from pathlib import Path

from remit.toolchains.base import Command, Owner, Toolchain
from remit.toolchains.folder import Folder

_BUILD = '"$TMPDIR/build"'
_TEST_OPTION = re.compile(r"(?i:option)\s*\(\s*(\w*TEST(?:S|ING)?)\b")
_KEPT = re.compile(r"^((?!CMAKE_|FETCHCONTENT_)\w+(?=:BOOL=)|CMAKE_BUILD_TYPE):\w+=(\w+)$", re.M)


def tests(project: Folder, owner: Owner) -> list[Command]:
    lists = "\n".join(map(project.text, project.named("CMakeLists.txt")))
    if not re.search(r"enable_testing|include\s*\(\s*CTest|add_test", lists, re.I):
        return []
    options = dict.fromkeys(_TEST_OPTION.findall(lists), "ON")
    source = "CMakeLists.txt"
    if build := _owners_build(project, owner):
        cache = (build / "CMakeCache.txt").read_text(errors="replace")
        options = dict(_KEPT.findall(cache))
        source = f"{build.relative_to(owner.root)}/CMakeCache.txt"
        for downloaded in _downloaded(build):
            options[f"FETCHCONTENT_SOURCE_DIR_{downloaded.name.removesuffix('-src').upper()}"] = str(downloaded)
    defines = "".join(f" {shlex.quote(f'-D{name}={value}')}" for name, value in options.items())
    steps = (f"cmake -S . -B {_BUILD}{defines}", f"cmake --build {_BUILD} --parallel 4")
    return [Command(" && ".join((*steps, f"ctest --test-dir {_BUILD} --output-on-failure")), source)]


def _owners_build(project: Folder, owner: Owner) -> Path | None:
    """The newest of the folders in which the owner has configured the tests."""
    folders = [owner.place(project) / path for path in owner.untracked_in(project)]
    test_files: list[Path] = []
    for folder in folders:
        test_files += [*folder.glob("CTestTestfile.cmake"), *folder.glob("*/CTestTestfile.cmake")]
    builds = [file.parent for file in test_files if file.with_name("CMakeCache.txt").is_file()]
    return max(builds, key=lambda build: (build / "CMakeCache.txt").stat().st_mtime, default=None)


def _downloaded(build: Path) -> list[Path]:
    return sorted(build.glob("_deps/*-src"))


def neighbours(project: Folder, owner: Owner) -> list[Path]:
    build = _owners_build(project, owner)
    return _downloaded(build) if build else []


TOOLCHAIN = Toolchain(
    name="CMake",
    marks=("CMakeLists.txt",),
    sources={"C or C++": (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp")},
    tests=tests,
    version=("cmake", "--version"),
    neighbours=neighbours,
    variables=("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CMAKE_GENERATOR"),
    places=("CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", "CPATH", "LIBRARY_PATH", "VCPKG_ROOT"),
)
