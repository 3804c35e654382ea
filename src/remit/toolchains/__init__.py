"""What Remit knows of each ecosystem. To add one, write its module and give it a row here."""

from remit.toolchains import cmake, go, gradle, javascript, maven, meson, php, python, ruby, rust
from remit.toolchains.base import Toolchain

TOOLCHAINS: tuple[Toolchain, ...] = (
    python.TOOLCHAIN,
    javascript.TOOLCHAIN,
    rust.TOOLCHAIN,
    go.TOOLCHAIN,
    ruby.TOOLCHAIN,
    maven.TOOLCHAIN,
    gradle.TOOLCHAIN,
    php.TOOLCHAIN,
    cmake.TOOLCHAIN,
    meson.TOOLCHAIN,
)
