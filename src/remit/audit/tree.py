"""The working tree as git lists it: what is tracked, and what is new and not ignored."""

import os
import posixpath
import re
from functools import cached_property

from remit.audit.page import Page, Row
from remit.git.repo import Repo, names, run_git
from remit.knowledge import layout
from remit.rules import paths

NO_DOCS = f"there are no project docs in {layout.OWN.folder}/ or {layout.BEMYAGENT.folder}/"
MOST_BYTES = 2_000_000

_CODE = re.compile(
    r".+\.(?:py|[cm]?[jt]s|[jt]sx|vue|svelte|astro|go|rs|rb|java|kt|scala|swift|c|h|cc|cpp|hpp|cs|php|exs?|dart|lua|sh|bash)"
)
_NOT_OURS = (
    "node_modules/", "vendor/", "_vendor/", "third_party/", "site-packages/", ".venv/", "venv/", "dist/", "/build/",
    "/target/", ".next/", ".remit/", ".bemyagent/", "*.min.js", "*_pb2*.py", "*.pb.go", "generated/", "*.generated.*",
)  # fmt: skip
_BESIDE_THE_PRODUCT = (
    ".*", "docs/", "doc/", "examples/", "example/", "benchmarks/", "benches/", "migrations/", "*.config.*", "*.d.ts",
    "/setup.py", "noxfile.py", "manage.py", "hatch_build.py", "_version.py", "version.py", "__version__.py", "build.rs",
    "Gruntfile.js", "gulpfile.js",
)  # fmt: skip


def is_code(path: str) -> bool:
    return _CODE.fullmatch(path) is not None


def is_ours(path: str) -> bool:
    return not paths.matches(path, _NOT_OURS)


def is_product(path: str) -> bool:
    return is_code(path) and is_ours(path) and not paths.is_test(path) and not paths.matches(path, _BESIDE_THE_PRODUCT)


def folders_above(path: str) -> list[str]:
    """The folders that hold a path, outermost first, without the root."""
    return [path[: slash.start()] for slash in re.finditer("/", path)]


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


class Tree:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.tracked = frozenset(names(repo.raw("ls-files", "-z")))
        # A repository inside this one is listed with a slash.
        new = {name.rstrip("/") for name in names(repo.raw("ls-files", "-z", "--others", "--exclude-standard"))}
        self.files = sorted(path for path in self.tracked | new if os.path.lexists(repo.root / path))
        self.layout = layout.of(self.files)
        self._texts: dict[str, str] = {}

    def text(self, path: str) -> str:
        """A file's text. It is empty if the file is missing, is huge, or is a link that leads out of the repository."""
        if path not in self._texts:
            file = self.repo.root / path
            readable = (
                file.is_file() and file.resolve().is_relative_to(self.repo.root) and file.stat().st_size <= MOST_BYTES
            )
            self._texts[path] = file.read_text("utf-8-sig", errors="replace") if readable else ""
        return self._texts[path]

    @cached_property
    def ours(self) -> list[str]:
        return [path for path in self.files if is_ours(path)]

    @cached_property
    def pages(self) -> dict[str, Page]:
        """The project docs by path, without templates and instructions for agents."""
        inside = (path for path in self.files if path.startswith(f"{self.layout.folder}/"))
        return {
            path: Page(path, self.text(path))
            for path in inside
            if paths.is_project_doc(path) and not posixpath.basename(path).startswith("_template")
        }

    def rows(self, path: str) -> list[Row]:
        """The lines of a page of the project docs, or none if the page does not exist."""
        return self.pages[path].rows if path in self.pages else []

    def ignores(self, path: str) -> bool:
        """Whether a `.gitignore` covers the path. One person's own settings do not count, as other clones lack them."""
        link = next((folder for folder in folders_above(path) if (self.repo.root / folder).is_symlink()), None)
        command = (
            "--no-literal-pathspecs",
            "-c",
            f"core.excludesFile={os.devnull}",
            "check-ignore",
            "--no-index",
            "-vz",
        )
        done = run_git(self.repo.root, *command, "--stdin", stdin=os.fsencode(f"./{link or path}\0"), ok=(0, 1))
        if done.returncode:
            return False
        source, _, pattern, _ = names(done.stdout)
        return posixpath.basename(source) == ".gitignore" and not pattern.startswith("!")
