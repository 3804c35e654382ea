"""Ruby, with Rake or RSpec, and Bundler if the owner uses it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from remit.toolchains.base import Command, Owner, Toolchain
from remit.toolchains.folder import Folder


def tests(project: Folder, owner: Owner) -> list[Command]:
    """Returns the commands with Bundler first, as the project's own instructions would have it, and then without."""
    plain = list(_plain(project))
    if "Gemfile" not in project.files or not owner.has("bundle"):
        return plain
    return [*(Command(f"bundle exec {command.text}", command.source) for command in plain), *plain]


def _plain(project: Folder) -> Iterator[Command]:
    rakefile = project.text("Rakefile")
    has_specs = any(re.fullmatch(r"spec/.*_spec\.rb", file) for file in project.files)
    test_files = [file for file in project.files if re.fullmatch(r"test/(?:.*/)?(?:test_[^/]*|.*_test)\.rb", file)]
    if has_specs and (".rspec" in project.files or not test_files) and "TestTask" not in rakefile:
        yield Command("rspec", "the spec folder")
    elif re.search(r"TestTask|task\W+test\b|Hoe|load_tasks", rakefile):
        named = re.search(r"TestTask\.(?:new|create)\W+?[:'\"](\w+)", rakefile)
        yield Command(f"rake {named[1] if named else 'test'}", "Rakefile")
    if test_files:
        load = 'Dir["test/**/{test_*,*_test}.rb"].each { |file| require "./#{file}" }'
        yield Command(f"ruby -Ilib -Itest -e '{load}'", "the test folder")


def install(project: Folder, owner: Owner, changed: Sequence[str]) -> str | None:
    return 'GEM_HOME="$(ruby -e "print Gem.user_dir")" bundle install' if owner.has("bundle") else None


def build(project: Folder, owner: Owner) -> str | None:
    is_compiled = any(path.suffix in (".so", ".bundle") for path in owner.untracked_in(project))
    if not is_compiled or "ExtensionTask" not in project.text("Rakefile"):
        return None
    return "bundle exec rake compile" if (owner.place(project) / "Gemfile.lock").exists() else "rake compile"


def neighbours(project: Folder, owner: Owner) -> Iterator[Path]:
    for path in re.findall(r"""\bpath(?::| *=>) *["']([^"']+)""", project.text("Gemfile")):
        if any((owner.place(project) / path).glob("*.gemspec")):
            yield (owner.place(project) / path).resolve()


TOOLCHAIN = Toolchain(
    name="Ruby",
    ecosystem="ruby",
    marks=("Gemfile", "Rakefile", ".rspec", "*.gemspec"),
    sources={"Ruby": (".rb",)},
    tests=tests,
    install=install,
    build=build,
    generated=lambda project: ("Gemfile.lock",),
    neighbours=neighbours,
    version=("ruby", "--version"),
    dependency_folders=("vendor", ".bundle", "**/vendor/bundle"),
    programs=(".rbenv", ".rvm", ".rubies", "/var/lib/gems"),
    downloads=(".gem/ruby", ".local/share/gem", "$GEM_HOME"),
    settings=(".bundle/config",),
    credentials=(".gemrc",),
    variables=("RBENV_VERSION", "GEM_HOME"),
    places=("GEM_PATH", "RBENV_ROOT", "RUBYLIB"),
    registries=("rubygems.org", "index.rubygems.org"),
    own_registries={"Gemfile": r"\bsource\b.*"},
    registry_variables=("BUNDLE_*__*",),
)
