"""Java and Kotlin, with Gradle."""

import re
from collections.abc import Sequence

from remit.toolchains import maven
from remit.toolchains.base import Command, Owner, Toolchain
from remit.toolchains.folder import Folder


def _programs(project: Folder, owner: Owner) -> list[str]:
    """Returns the ways to start Gradle. The wrapper runs only once the owner has let it download Gradle."""
    has_wrapper = "gradlew" in project.files and (not owner.has("gradle") or (owner.home / ".gradle/wrapper").exists())
    return ["./gradlew", "gradle"] if has_wrapper else ["gradle"]


def tests(project: Folder, owner: Owner) -> list[Command]:
    if not any(re.search(r"(?:^|/)(?:src/)?\w*[tT]est/", file) for file in project.files):
        return []
    source = project.first(*TOOLCHAIN.marks) or ""
    return [Command(f"{program} --offline --no-daemon test", source) for program in _programs(project, owner)]


def install(project: Folder, owner: Owner, changed: Sequence[str]) -> str:
    """Gradle downloads a library when a task needs it, and those of the tests' run time only when they start."""
    gradle = f"{_programs(project, owner)[0]} --no-daemon"
    return f"{gradle} testClasses && {{ {gradle} test --tests NoSuchTest || true; }}"


TOOLCHAIN = Toolchain(
    name="Gradle",
    ecosystem="jvm",
    marks=("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
    sources=maven.TOOLCHAIN.sources,
    tests=tests,
    install=install,
    version=("java", "--version"),
    programs=(".gradle/jdks",),
    downloads=(".gradle/caches", ".gradle/wrapper", "$GRADLE_USER_HOME/caches", "$GRADLE_USER_HOME/wrapper"),
    settings=(".gradle/gradle.properties", ".gradle/init.gradle", ".gradle/init.gradle.kts", ".gradle/init.d/*"),
    variables=("GRADLE_OPTS", "GRADLE_USER_HOME"),
    registries=("plugins.gradle.org", "plugins-artifacts.gradle.org", "repo.maven.apache.org"),
    own_registries={"*.gradle": r"\bmaven\s*[{(][^})]*", "*.gradle.kts": r"\bmaven\s*[{(][^})]*"},
    registry_variables=("ORG_GRADLE_PROJECT_*",),
)
