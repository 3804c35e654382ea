"""PHP, with PHPUnit and Composer."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from remit.toolchains.base import Command, Owner, Toolchain
from remit.toolchains.folder import Folder

_SETTINGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")


def tests(project: Folder, owner: Owner) -> list[Command]:
    program = "vendor/bin/phpunit" if (owner.place(project) / "vendor/bin/phpunit").exists() else "phpunit"
    if settings := project.first(*_SETTINGS):
        return [Command(program, settings)]
    folders = {file.partition("/")[0] for file in project.files if file.endswith("Test.php")} & {"tests", "test"}
    return [Command(f"{program} {folder}", f"the {folder} folder") for folder in sorted(folders)]


def install(project: Folder, owner: Owner, changed: Sequence[str]) -> str | None:
    verb = "install" if "composer.lock" in project.files else "update"
    return f"composer {verb} --no-interaction" if owner.has("composer") else None


def build(project: Folder, owner: Owner) -> str | None:
    """Renews Composer's class map, which lists only the files that the owner had."""
    has_map = "classmap" in project.text("composer.json") and (owner.place(project) / "vendor/composer").exists()
    return "composer dump-autoload --no-interaction" if has_map and owner.has("composer") else None


def neighbours(project: Folder, owner: Owner) -> Iterator[Path]:
    """Finds the packages of a path repository, which Composer links into vendor/."""
    links = (path for path in owner.place(project).glob("vendor/*/*") if path.is_symlink())
    return (link.resolve() for link in links if (link / "composer.json").is_file())


TOOLCHAIN = Toolchain(
    name="PHP",
    ecosystem="php",
    marks=("composer.json", *_SETTINGS),
    sources={"PHP": (".php",)},
    tests=tests,
    install=install,
    build=build,
    generated=lambda project: ("composer.lock",),
    neighbours=neighbours,
    version=("php", "--version"),
    dependency_folders=("vendor",),
    credentials=(".config/composer/auth.json", ".config/composer/config.json", ".composer/auth.json"),
    registries=("repo.packagist.org", "packagist.org"),
    own_registries={"composer.json": r'(?s)"repositories"\s*:\s*\[.*?\]', "composer.lock": r'"dist": \{[^}]*'},
    registry_variables=("COMPOSER_AUTH",),
)
