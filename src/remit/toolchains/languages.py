"""Which language a file of code is in."""

import posixpath

from remit.rules import paths
from remit.toolchains import TOOLCHAINS

_WITHOUT_A_TOOLCHAIN = {
    "C#": (".cs",),
    "Swift": (".swift",),
    "Elixir": (".ex",),
    "Lua": (".lua",),
    "Perl": (".pl", ".pm"),
    "shell": (".sh", ".bash"),
    "Protocol Buffers": (".proto",),
}
# These build, configure or document the product. A runner that fails on one has not loaded the product.
_TOOLING = (
    "*.config.*", ".*", "setup.py", "noxfile.py", "manage.py", "run*test*", "/test.*", "build.rs", "*.d.ts", "/docs/",
    "/doc/", "/examples/",
)  # fmt: skip


def _by_suffix() -> dict[str, str]:
    languages: dict[str, str] = {}
    for sources in (_WITHOUT_A_TOOLCHAIN, *(toolchain.sources for toolchain in TOOLCHAINS)):
        for language, suffixes in sources.items():
            languages |= dict.fromkeys(suffixes, language)
    return languages


_LANGUAGES = _by_suffix()


def is_code(path: str) -> bool:
    return posixpath.splitext(path)[1] in _LANGUAGES


def of_product(path: str) -> str | None:
    """Returns the language of a file of the product: None for a test, for tooling, and for what is not code."""
    language = _LANGUAGES.get(posixpath.splitext(path)[1])
    return language if language and paths.is_source(path) and not paths.matches(path, _TOOLING) else None
