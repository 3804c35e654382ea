"""One row for each linter."""

from dataclasses import dataclass
from typing import Literal

PYTHON = (".py", ".pyi")
TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", *TYPESCRIPT, ".vue", ".svelte")
GO = (".go",)
RUST = (".rs",)
RUBY = (".rb",)
PHP = (".php",)
STYLES = (".css", ".scss", ".less")
SOURCES = (*PYTHON, *JAVASCRIPT, *GO, *RUST, *RUBY, *PHP, *STYLES)
PROSE = (".md", ".mdx", ".rst")


@dataclass(frozen=True)
class Linter:
    name: str
    """The program, and its subcommand if it has one."""
    suffixes: tuple[str, ...]
    """The files that it judges."""
    configured_by: tuple[str, ...] = ()
    """Globs, each with an optional `:` and a pattern that the file must hold.

    A formatter has none, since its settings may be there only for editors.
    """
    hooks: tuple[str, ...] = ()
    """Its ids in pre-commit."""
    options: tuple[str, ...] = ()
    """Always given: they keep it from writing files, and make it name all that it finds in a known format."""
    dropped: tuple[str, ...] = ()
    """Never given. One that ends in `=` takes a value."""
    target: Literal["none", "folder", "packages", "code"] = "none"
    """What to name if the maintainers name nothing: `.`, `./...`, or the folders that hold the code."""
    names_target: str = ""
    """A pattern that its settings hold if they name the files themselves."""
    other_subcommands: tuple[str, ...] = ()
    """Names for the same job. An empty one means that the subcommand is optional."""
    package: str = ""
    """The dependency that brings it through npm, Bundler or Composer."""
    also_reads: tuple[str, ...] = ()
    """Files that it judges only with a plugin or a setting."""
    builds: bool = False

    @property
    def program(self) -> str:
        return self.name.split()[0]

    @property
    def subcommand(self) -> str:
        return self.name.partition(" ")[2]

    @property
    def executable(self) -> str:
        return f"cargo-{self.subcommand}" if self.program == "cargo" else self.program


_ESLINT_REWRITES = ("--fix", "--fix-dry-run", "--fix-type=")

LINTERS = (
    Linter(
        "ruff check",
        (*PYTHON, ".ipynb"),
        configured_by=("ruff.toml", ".ruff.toml", r"pyproject.toml:^\[tool\.ruff\b(?!\.format)"),
        hooks=("ruff", "ruff-check"),
        options=("--no-fix", "--no-fix-only", "--output-format=concise"),
        dropped=(
            *("--fix", "--fix-only", "--unsafe-fixes", "--show-fixes", "--exit-non-zero-on-fix", "--diff"),
            *("--statistics", "--output-format=", "--output-file=", "-o=", "--silent", "-s"),
        ),
        also_reads=PROSE,
    ),
    Linter(
        "ruff format",
        (*PYTHON, ".ipynb"),
        hooks=("ruff-format",),
        options=("--check",),
        dropped=("--diff", "--exit-non-zero-on-format", "--output-format=", "--quiet", "-q"),
        also_reads=PROSE,
    ),
    Linter(
        "flake8",
        PYTHON,
        configured_by=(".flake8", r"setup.cfg:^\[flake8\]", r"tox.ini:^\[flake8\]"),
        hooks=("flake8",),
        options=("--format=default",),
        dropped=("--format=", "--output-file=", "--quiet", "-q"),
        target="code",
    ),
    Linter(
        "mypy",
        PYTHON,
        configured_by=("mypy.ini", ".mypy.ini", r"pyproject.toml:^\[tool\.mypy\]", r"setup.cfg:^\[mypy\]"),
        hooks=("mypy",),
        options=("--no-pretty",),
        dropped=("--pretty", "--install-types", "--non-interactive", "--output=", "-O="),
        target="code",
        names_target=r"^\[(?:tool\.)?mypy\].*\n(?:(?!\[).*\n)*?\s*(?:files|packages|modules)\s*=",
    ),
    Linter(
        "pyright",
        PYTHON,
        configured_by=("pyrightconfig.json", r"pyproject.toml:^\[tool\.pyright\]"),
        hooks=("pyright",),
        dropped=("--outputjson",),
        package="pyright",
    ),
    Linter(
        "pylint",
        PYTHON,
        configured_by=("pylintrc", ".pylintrc", r"pyproject.toml:^\[tool\.pylint\b", r"setup.cfg:^\[pylint\b"),
        hooks=("pylint",),
        options=("--recursive=y", "--output-format=text"),
        dropped=("--recursive=", "--output-format=", "-f=", "--output=", "--msg-template="),
        target="code",
    ),
    Linter(
        "black",
        PYTHON,
        hooks=("black", "black-jupyter"),
        options=("--check",),
        dropped=("--diff", "--quiet", "-q"),
        target="folder",
    ),
    Linter(
        "isort",
        PYTHON,
        hooks=("isort",),
        options=("--check",),
        dropped=("--check-only", "-c", "--diff", "--df", "--apply", "--interactive"),
        target="folder",
    ),
    Linter(
        "eslint",
        JAVASCRIPT,
        configured_by=("eslint.config.*", ".eslintrc*", 'package.json:"eslintConfig"'),
        hooks=("eslint",),
        dropped=(*_ESLINT_REWRITES, "--format=", "-f=", "--output-file=", "-o="),
        target="folder",
        package="eslint",
        also_reads=(*PROSE, *STYLES),
    ),
    Linter(
        "tsc",
        JAVASCRIPT,
        configured_by=("tsconfig.json",),
        options=("--noEmit", "--emitDeclarationOnly", "false", "--pretty", "false"),
        dropped=("--pretty", "--emitDeclarationOnly", "--noEmit"),
        package="typescript",
        also_reads=STYLES,
        builds=True,
    ),
    Linter(
        "biome check",
        (*JAVASCRIPT, *STYLES),
        hooks=("biome-check", "biome-ci"),
        options=("--max-diagnostics=10000",),
        dropped=("--write", "--fix", "--apply", "--apply-unsafe", "--unsafe", "--reporter=", "--max-diagnostics="),
        target="folder",
        other_subcommands=("ci",),
        package="@biomejs/biome",
    ),
    Linter(
        "biome lint",
        (*JAVASCRIPT, *STYLES),
        configured_by=("biome.json", "biome.jsonc"),
        hooks=("biome-lint",),
        options=("--max-diagnostics=10000",),
        dropped=("--write", "--fix", "--apply", "--apply-unsafe", "--unsafe", "--reporter=", "--max-diagnostics="),
        target="folder",
        package="@biomejs/biome",
    ),
    Linter(
        "biome format",
        (*JAVASCRIPT, *STYLES),
        hooks=("biome-format",),
        options=("--max-diagnostics=10000",),
        dropped=("--write", "--fix", "--reporter=", "--max-diagnostics="),
        target="folder",
        package="@biomejs/biome",
    ),
    Linter(
        "prettier",
        (*JAVASCRIPT, *STYLES, ".md", ".mdx", ".json", ".yaml", ".yml", ".html"),
        hooks=("prettier",),
        options=("--check",),
        dropped=("--write", "-w", "--list-different", "-l", "-c", "--log-level=", "--loglevel="),
        target="folder",
        package="prettier",
        also_reads=(*RUBY, *PHP),
    ),
    Linter(
        "xo",
        JAVASCRIPT,
        configured_by=("xo.config.*", ".xo-config*", r'package.json:"xo"\s*:\s*\{'),
        dropped=("--fix", "--open", "--reporter="),
        package="xo",
        also_reads=(*PROSE, *STYLES),
    ),
    Linter(
        "standard",
        JAVASCRIPT,
        configured_by=(r'package.json:"standard"\s*:\s*\{',),
        hooks=("standard",),
        dropped=("--fix",),
        package="standard",
    ),
    Linter(
        "cargo clippy",
        RUST,
        configured_by=("clippy.toml", ".clippy.toml", r"Cargo.toml:^\[(?:workspace\.)?lints\.clippy\]"),
        hooks=("clippy", "cargo-clippy"),
        options=("--offline",),
        dropped=("--fix", "--allow-dirty", "--allow-staged", "--allow-no-vcs", "--message-format="),
        also_reads=PROSE,
    ),
    Linter("cargo fmt", RUST, hooks=("fmt", "cargo-fmt"), options=("--check",), dropped=("--emit=", "--quiet", "-q")),
    Linter(
        "go vet",
        GO,
        configured_by=("go.mod",),
        hooks=("go-vet", "go-vet-mod", "go-vet-repo-mod"),
        dropped=("-json", "-fix"),
        target="packages",
        builds=True,
    ),
    Linter("gofmt", GO, hooks=("go-fmt", "go-fmt-repo"), options=("-l",), dropped=("-w", "-d"), target="folder"),
    Linter(
        "golangci-lint run",
        GO,
        configured_by=(".golangci.*",),
        hooks=("golangci-lint", "golangci-lint-full"),
        options=("--fix=false", "--max-issues-per-linter=0", "--max-same-issues=0"),
        dropped=("--fix", "--out-format=", "--max-issues-per-linter=", "--max-same-issues=", "--new-from-rev="),
    ),
    Linter("staticcheck", GO, configured_by=("staticcheck.conf",), dropped=("-f=",), target="packages"),
    Linter(
        "rubocop",
        RUBY,
        configured_by=(".rubocop.yml",),
        hooks=("rubocop",),
        options=("--format", "emacs"),
        dropped=(
            *("-a", "-A", "-x", "--autocorrect", "--autocorrect-all", "--auto-correct", "--auto-correct-all"),
            *("--safe-auto-correct", "--fix-layout", "--disable-uncorrectable", "--format=", "-f=", "--out=", "-o="),
        ),
        package="rubocop",
        also_reads=PROSE,
    ),
    Linter(
        "phpstan analyse",
        PHP,
        configured_by=(r"phpstan*.neon*:^\s+paths:",),
        options=("--error-format=raw", "--no-progress"),
        dropped=("--error-format=", "--fix", "--pro"),
        other_subcommands=("analyze", ""),
        package="phpstan/phpstan",
    ),
)

JUDGE_ONLY_FORM: tuple[str, ...] = (
    *dict.fromkeys(linter.executable for linter in LINTERS if not linter.builds),
    *("tsd", "stylelint", "oxlint", "jshint", "semistandard", "ts-standard", "pycodestyle", "pyflakes", "phpcs"),
)
"""Programs that judge code without running it, and build nothing that a test needs."""
