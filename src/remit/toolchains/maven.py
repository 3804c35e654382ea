"""Java and Kotlin, with Maven."""

from collections.abc import Sequence

from remit.toolchains.base import Command, Owner, Toolchain
from remit.toolchains.folder import Folder


def _programs(project: Folder, owner: Owner) -> list[str]:
    """Returns the ways to start Maven. The wrapper runs only once the owner has let it download Maven."""
    has_wrapper = "mvnw" in project.files and (not owner.has("mvn") or (owner.home / ".m2/wrapper").exists())
    return ["./mvnw", "mvn"] if has_wrapper else ["mvn"]


def tests(project: Folder, owner: Owner) -> list[Command]:
    if not any("src/test/" in file for file in project.files):
        return []
    return [Command(f"{program} --batch-mode --offline test", "pom.xml") for program in _programs(project, owner)]


def install(project: Folder, owner: Owner, changed: Sequence[str]) -> str:
    """Installs by compiling, since nothing less makes Maven resolve all that a build needs."""
    return f"{_programs(project, owner)[0]} --batch-mode test -DskipTests"


TOOLCHAIN = Toolchain(
    name="Maven",
    ecosystem="jvm",
    marks=("pom.xml",),
    sources={"Java": (".java",), "Kotlin": (".kt",), "Scala": (".scala",)},
    tests=tests,
    install=install,
    version=("java", "--version"),
    programs=(".sdkman/candidates", ".jdks", ".m2/toolchains.xml"),
    downloads=(".m2/repository", ".m2/wrapper"),
    registries=("repo.maven.apache.org", "repo1.maven.org"),
    own_registries={"pom.xml": r"(?s)<(?:pluginR|r)epositories>.*?</(?:pluginR|r)epositories>"},
    settings=(".m2/settings.xml",),
    credentials=(".m2/settings-security.xml",),
    variables=("MAVEN_OPTS", "MAVEN_ARGS"),
    places=("JAVA_HOME", "MAVEN_HOME"),
)
