import pytest

from remit.toolchains import manifests

PYPROJECT = '[project]\nname = "me"\nversion = "1.0"\ndependencies = ["a>=2", "b"]\n[tool.ruff]\nline-length = 88\n'
UV_LOCK = """
[[package]]
name = "me"
version = "1.0"
source = { editable = "." }
[[package]]
name = "a"
version = "2.0"
source = { registry = "somewhere" }
"""
CARGO = '[package]\nname = "me"\nversion = "1.0"\n[dependencies]\na = "2.0"\n'
CARGO_LOCK = '[[package]]\nname = "me"\nversion = "1.0"\n[[package]]\nname = "a"\nversion = "2.0"\nsource = "r"\n'
PACKAGE = '{"version": "1.0", "scripts": {"test": "jest"}, "dependencies": {"a": "2.0"}}'
NPM_LOCK = '{"version": "1.0", "packages": {"": {"version": "1.0"}, "node_modules/a": {"version": "2.0"}}}'
GO_MOD = "module me\nrequire (\n\tx.test/a v2.0.0 // why\n)\n"
SETUP_CFG = "[metadata]\nversion = 1.0\n[options]\ninstall_requires =\n    a>=2\n"


def test_is_manifest():
    yes = ["web/package.json", "requirements-dev.txt", "requirements/test.in", "Gemfile.lock", "a/pom.xml", "go.sum"]
    no = ["README.md", "docs/requirements.md", "src/lock.py", "tsconfig.json", "notes.txt"]
    assert list(filter(manifests.is_manifest, yes + no)) == yes


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", PYPROJECT),
        ("setup.cfg", SETUP_CFG),
        ("uv.lock", UV_LOCK),
        ("Cargo.toml", CARGO),
        ("Cargo.lock", CARGO_LOCK),
        ("web/package.json", PACKAGE),
        ("package-lock.json", NPM_LOCK),
    ],
)
def test_a_dependency_s_version_matters_and_the_project_s_own_does_not(path, text):
    assert not manifests.differs(path, text, text.replace("1.0", "1.1"))
    assert manifests.differs(path, text, text.replace("2", "3"))
    assert manifests.differs(path, text, text + "\n[[{")
    assert manifests.differs(path, None, text)
    assert manifests.differs(path, text, None)


@pytest.mark.parametrize(
    ("path", "old", "new", "differs"),
    [
        ("pyproject.toml", PYPROJECT, PYPROJECT.replace("88", "120"), False),
        ("pyproject.toml", PYPROJECT, PYPROJECT.replace('"a>=2", "b"', '"b", "a>=2"'), False),
        ("pyproject.toml", None, "[tool.ruff]\nline-length = 88", False),
        ("pyproject.toml", PYPROJECT, PYPROJECT + '[tool.uv.sources]\na = { path = "a" }', True),
        ("pyproject.toml", PYPROJECT, "project = 1", True),
        ("requirements.txt", "a==1\nb\n", "# why\nb  # because\n\na==1\n", False),
        ("requirements.txt", "a @ file:a.zip#sha256=1", "a @ file:a.zip#sha256=2", True),
        ("package.json", PACKAGE, PACKAGE.replace("jest", "mocha"), False),
        ("package.json", PACKAGE, PACKAGE.replace('"test"', '"postinstall"'), True),
        ("go.mod", GO_MOD, "module me\n\nrequire x.test/a v2.0.0\n", False),
        ("go.mod", GO_MOD, GO_MOD.replace("v2.0.0", "v2.1.0"), True),
        ("yarn.lock", "a", "b", True),
        ("yarn.lock", "a", "a", False),
    ],
)
def test_differs(path, old, new, differs):
    assert manifests.differs(path, old, new) is differs


@pytest.mark.parametrize(
    ("path", "old", "new", "names"),
    [
        ("pyproject.toml", PYPROJECT, PYPROJECT.replace('"a>=2"', '"A>=3", "New_One[x]; os_name"'), {"new-one"}),
        ("pyproject.toml", PYPROJECT, PYPROJECT + '[dependency-groups]\nd = ["c", "me[x]", {a = "e"}]', {"c"}),
        ("pyproject.toml", None, '[tool.poetry.dependencies]\npython = "3"\nc = "1"', {"c"}),
        ("pyproject.toml", PYPROJECT, "[[{", set()),
        ("setup.cfg", SETUP_CFG, SETUP_CFG + "    c\n", {"c"}),
        ("requirements.txt", "a", "a\n-r more.txt\nc==1 \\\n --hash=x\n-e git+file:///d#egg=d\n./e", {"c", "d"}),
        ("package.json", PACKAGE, '{"devDependencies": {"a": "1", "@s/c": "1"}}', {"@s/c"}),
        ("Cargo.toml", CARGO, CARGO + '[target.x.dev-dependencies]\nalias = { package = "c" }', {"c"}),
        ("go.mod", GO_MOD, GO_MOD + "require x.test/c v1.0.0\nrequire x.test/d v1.0.0 // indirect", {"x.test/c"}),
        ("Gemfile", "gem 'a'", "gem 'a'\n  gem \"c\", '~> 1'", {"c"}),
        ("pom.xml", "", "<dependency>\n<groupId>g</groupId>\n<artifactId>c</artifactId></dependency>", {"g:c"}),
        ("uv.lock", None, UV_LOCK, set()),
    ],
)
def test_added(path, old, new, names):
    assert manifests.added(path, old, new) == names
