"""Which language a file of code is in."""

import posixpath

from remit.rules import paths

_SUFFIXES = {
    "Python": ".py",
    "Cython": ".pyx .pxd .pxi",
    "JavaScript or TypeScript": ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte",
    "Go": ".go",
    "Rust": ".rs",
    "Ruby": ".rb",
    "Java": ".java",
    "Kotlin": ".kt",
    "Scala": ".scala",
    "PHP": ".php",
    "C or C++": ".c .h .cc .cpp .cxx .hh .hpp",
    "C#": ".cs",
    "Swift": ".swift",
    "Elixir": ".ex",
    "Lua": ".lua",
    "Perl": ".pl .pm",
    "shell": ".sh .bash",
    "Protocol Buffers": ".proto",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
# These build, configure or document the product. A runner that fails on one has not loaded the product.
_TOOLING = (
    "*.config.*", ".*", "setup.py", "noxfile.py", "manage.py", "run*test*", "/test.*", "build.rs", "*.d.ts", "/docs/",
    "/doc/", "/examples/",
)  # fmt: skip


def is_code(path: str) -> bool:
    return posixpath.splitext(path)[1] in _LANGUAGES


def of_product(path: str) -> str | None:
    """Returns the language of a file of the product: None for a test, for tooling, and for what is not code."""
    language = _LANGUAGES.get(posixpath.splitext(path)[1])
    return language if language and paths.is_source(path) and not paths.matches(path, _TOOLING) else None
