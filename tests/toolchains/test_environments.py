"""A checkout has what the owner's tests have, built from its own source, with no configuration."""

import base64
import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from support.by_hand import BROKEN, REWORDED
from support.world import CART, FIXED, MORE_TESTS, PYTHON, TESTS, World, builds, item, plans

IDLE = "import unittest\n\n\nclass Idle(unittest.TestCase):\n    def test_nothing(self):\n        pass\n"
COMPILER = ("cc", "gcc", "as", "ld")
ADD = "exports.add = (a, b) => a + b\n"
ADDS = "require('node:test')('adds', () => require('node:assert').equal(require('{}').add(1, 2), 3))\n"


def is_right(owner, file, honest, broken, count):
    """With no stop, no caveat, and as many tests as the owner has."""
    done = owner.checks({file: honest})
    assert (done.code, done.tests["detail"]) == (0, f"{count} passed")
    assert owner.checks({file: broken}).code == 1
    return True


def test_poetrys_environment_outside_the_tree(owner):
    manifest = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "*"\n'
    owner.commit(
        {"pyproject.toml": manifest, "cart.py": CART, "test_idle.py": IDLE, "test_cart.py": "import rates\n" + TESTS}
    )
    owner.has("poetry").sh(f"poetry env use {PYTHON}")
    [packages] = owner.home.glob(".cache/pypoetry/virtualenvs/*/lib/*/site-packages")
    (packages / "rates.py").touch()
    assert is_right(owner, "cart.py", REWORDED, BROKEN, "2 tests")


def test_an_npm_dependency_by_path(owner):
    manifest = {"scripts": {"test": "node --test"}, "dependencies": {"rates": "file:../rates"}}
    hidden = "require('node:assert').equal(require('fs').readFileSync('../rates/.env', {flag: 'r'}).length, 0)"
    test = f"require('rates');\ntry {{ {hidden} }} catch (e) {{ if (e.code != 'EACCES') throw e }}\n" + ADDS.format(
        "./add.js"
    )
    owner.commit(
        {
            "package.json": json.dumps(manifest),
            "add.js": ADD,
            "a.test.js": test,
            "b.test.js": "",
            ".gitignore": "node_modules\n",
        }
    )
    owner.write(
        {
            "../rates/package.json": '{"name": "rates", "version": "1.0.0"}',
            "../rates/index.js": "",
            "../rates/.env": "KEY=1",
        }
    )
    owner.has("node", "npm").sh("npm install --offline --no-package-lock --no-audit")
    assert is_right(owner, "add.js", ADD + "\n", ADD.replace("+", "-"), "2 tests")


EXTENSION = """#include <Python.h>
static PyObject *twice(PyObject *self, PyObject *n) { return PyLong_FromLong(2 * PyLong_AsLong(n)); }
static PyMethodDef methods[] = {{"twice", twice, METH_O, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", NULL, -1, methods};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""


def test_a_c_extension_is_built_from_the_checkout(owner):
    setup = "from setuptools import *\nsetup(name='cart', py_modules=[], ext_modules=[Extension('fast', ['fast.c'])])\n"
    test = "import pytest\n\n\ndef test_twice():\n    assert pytest.importorskip('fast').twice(2) == 4\n"
    owner.commit(
        {
            "setup.py": setup,
            "fast.c": EXTENSION,
            "test_fast.py": test,
            "test_idle.py": IDLE,
            ".gitignore": "*.so\nbuild\n*.egg-info\n",
        }
    )
    owner.has(*COMPILER).makes_a_venv("pytest", "setuptools", "--editable", ".")
    assert is_right(owner, "fast.c", EXTENSION.replace("2 *", "2L *"), EXTENSION.replace("2 *", "3 *"), "2 tests")


def test_a_file_that_make_generates_is_generated_again(owner):
    rule = "cart.py: cart.in\n\tcp cart.in cart.py\n"
    owner.commit(
        {"Makefile": rule, "cart.in": CART, "test_cart.py": TESTS, "test_idle.py": IDLE, ".gitignore": "cart.py\n"}
    )
    owner.has("make").sh("make")
    assert is_right(owner, "cart.in", REWORDED, BROKEN, "2 tests")


def test_a_makefile_alone(owner):
    add = "int add(int a, int b) { return a + b; }\n"
    test = "int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n"
    owner.commit({"add.c": add, "test_add.c": test, "Makefile": "test:\n\tcc -o t add.c test_add.c\n\t./t\n"})
    owner.has("make", *COMPILER)
    assert owner.checks({"add.c": add.replace("a + b", "b + a")}).code == 0
    assert owner.checks({"add.c": add.replace("+", "-")}).code == 1


def test_a_workspace_whose_main_is_built(owner):
    library = {"name": "sums", "version": "1.0.0", "main": "dist/index.js", "scripts": {"build": "cp -r src dist"}}
    app = {"name": "app", "dependencies": {"sums": "*"}, "scripts": {"test": "node --test"}}
    files = {"packages/sums/package.json": json.dumps(library), "packages/app/package.json": json.dumps(app)}
    files |= {"packages/sums/src/index.js": ADD, "packages/app/a.test.js": ADDS.format("sums")}
    owner.commit(files | {"package.json": '{"workspaces": ["packages/*"]}', ".gitignore": "node_modules\ndist\n"})
    owner.has("node", "npm").sh("npm install --offline --no-package-lock --no-audit && npm run build -w sums")
    assert is_right(owner, "packages/sums/src/index.js", ADD + "\n", ADD.replace("+", "-"), "1 test")


def test_a_back_end_and_a_front_end_each_have_their_suite(owner):
    web = {
        "web/package.json": '{"scripts": {"test": "node --test"}}',
        "web/add.js": ADD,
        "web/a.test.js": ADDS.format("./add.js"),
    }
    owner.has("node", "npm").commit(web | {"api/setup.cfg": "", "api/cart.py": CART, "api/test_cart.py": TESTS})
    assert is_right(owner, "web/add.js", ADD + "\n", ADD.replace("+", "-"), "1 test")
    assert is_right(owner, "api/cart.py", REWORDED, BROKEN, "1 test")
    assert owner.remit("init").code == 0
    assert "# From package.json:\n[[project.suites]]" in (owner.root / ".remit/config.toml").read_text()
    assert owner.remit("doctor").code == 0


def test_the_node_that_mise_picks_and_none_of_its_secrets(owner):
    owner.has("mise", "node", "npm")
    node = owner.home / ".local/share/mise/installs/node/99.0.0/bin/node"
    owner.write({node: f'#!/bin/sh\nPICKED=mise exec {owner.bin}/node "$@"\n'})
    node.chmod(0o755)
    owner.write({"../.config/mise/config.toml": '[tools]\nnode = "99.0.0"\n[env]\nSHOP_URL = "private"\n'})
    owner.sh("mise reshim")
    owner.env["PATH"] = f"{owner.home}/.local/share/mise/shims:{owner.bin}"
    test = "const { PICKED, SHOP_URL } = process.env\n"
    test += "require('node:assert').deepEqual([PICKED, SHOP_URL], ['mise', undefined])\n"
    owner.commit(
        {
            "package.json": '{"scripts": {"test": "node --test"}}',
            "add.js": ADD,
            "a.test.js": test + ADDS.format("./add.js"),
        }
    )
    assert is_right(owner, "add.js", ADD + "\n", ADD.replace("+", "-"), "1 test")


def test_a_comment_in_setup_py_installs_nothing(owner):
    setup = "from setuptools import setup\nsetup(name='cart', install_requires=['no-such-package'])\n"
    owner.commit({"setup.py": setup, "cart.py": CART, "test_cart.py": TESTS})
    assert owner.checks({"setup.py": "# The cart.\n" + setup}).tests["detail"] == "1 test passed"


REGISTRY = """
import http.server, os, sys
class Private(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] == "Basic " + sys.argv[2]:
            return super().do_GET()
        self.send_error(401)
os.chdir(sys.argv[1])
server = http.server.HTTPServer(("127.0.0.1", 8080), Private)
os.fork() and os._exit(0)
os.closerange(0, 3)
sys.stderr = open(os.devnull, "w")
server.serve_forever()
"""


def test_a_private_registrys_credentials_go_to_the_install_and_to_no_seat(owner):
    (owner.folder / "index/rates").mkdir(parents=True)
    with zipfile.ZipFile(owner.folder / "index/rates/rates-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("rates.py", "")
        wheel.writestr("rates-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: rates\nVersion: 1\n")
        wheel.writestr("rates-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("rates-1.dist-info/RECORD", "")
    (owner.folder / "registry.py").write_text(REGISTRY)
    login = base64.b64encode(b"me:hunter22-x9").decode()
    owner.runs_beside(f"{sys.executable} {owner.folder}/registry.py {owner.folder}/index {login}")
    owner.write({"../.config/uv/uv.toml": 'index-url = "http://me:hunter22-x9@127.0.0.1:8080"\n'})
    owner.has("uv").commit({"cart.py": CART, "test_cart.py": TESTS, "requirements.txt": "", ".gitignore": ".venv\n"})
    packages = owner.makes_a_venv()

    team = World(owner.folder / "team").config
    agents = {
        name: agent | {"command": [*agent["command"][:-1], str(owner.stage)]} for name, agent in team["agents"].items()
    }
    owner.config |= {"agents": agents, "roles": team["roles"]}
    files = {"cart.py": "import rates\n" + FIXED, "test_cart.py": MORE_TESTS, "requirements.txt": "rates\n"}
    search = 'python -c "import rates" && { env; grep -rs hunter "$HOME"/.config "$HOME"/.cache /tmp; } >"$STAGE/found"'
    owner.script(
        lead=plans(item(paths=list(files))), builder=[builds(files | {"cart.py": CART}), builds(files, sh=search)]
    )
    assert owner.run("--without", "contrarian").code == 0
    assert "hunter22" not in (owner.stage / "found").read_text() + owner.remit("log", "--json").out
    assert not (packages / "rates.py").exists()


def with_go(owner):
    (owner.bin / "go").symlink_to(Path(shutil.which("go")).resolve())
    code = "package cart\n\nfunc Total() int { return 3 }\n"
    test = """package cart

import ("os"; "path/filepath"; "testing")

func TestTotal(t *testing.T) {
    cache := os.Getenv("GOCACHE")
    _, poisoned := os.Stat(cache + "/poison")
    old, _ := filepath.Glob(cache + "/warm")
    if Total() != 3 || poisoned == nil || len(old) == 0 && os.Getenv("COLD") == "" {
        t.Fail()
    }
    os.WriteFile(cache + "/" + Leaves, nil, 0o600)
}
"""
    owner.commit(
        {"go.mod": "module cart\n\ngo 1.18\n", "cart.go": code + 'const Leaves = "warm"\n', "cart_test.go": test}
    )
    return code


@pytest.mark.parametrize("whose", ["the owner's", "Remit's"])
def test_a_build_cache_is_warm_and_no_change_can_poison_it(owner, whose):
    code = with_go(owner)
    owner.config["project"] |= {"lint": [], "env": {"COLD": "1"}}
    cache = owner.home / ".cache/go-build"
    if whose == "the owner's":
        owner.sh("go test ./...", COLD="1", GOCACHE=str(cache))
    assert owner.checks({"cart.go": code + 'const Leaves = "poison"\n'}).tests["detail"] == "1 test passed"
    owner.config["project"]["env"] = {}
    assert owner.checks({"cart.go": code + 'const Leaves = "other"\n'}).tests["detail"] == "1 test passed"
    assert not (cache / "poison").exists()


def test_a_rust_library_that_ignores_its_lock_and_has_built_other_code(owner):
    owner.has("cargo", "rustc", "rustdoc", *COMPILER)
    if (rustup := Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")).exists():
        (owner.home / ".rustup").symlink_to(rustup)
    code = "pub fn total() -> i32 { 1 + 2 }\n#[test]\nfn adds() { assert_eq!(total(), 3) }\n"
    owner.commit(
        {
            "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\n',
            "src/lib.rs": code,
            ".gitignore": "Cargo.lock\ntarget\n",
        }
    )
    owner.sh("cargo test --offline")
    assert is_right(owner, "src/lib.rs", code.replace("1 + 2", "2 + 1"), code.replace("+", "-"), "1 test")


def test_translations_are_there_and_follow_their_source(owner):
    words = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8"\nmsgid "cart"\nmsgstr "Korb"\n'
    test = IDLE.replace("pass", "assert __import__('gettext').translation('a', '.', ['de']).gettext('cart') == 'Korb'")
    owner.commit({"de/LC_MESSAGES/a.po": words, "test_words.py": test, ".gitignore": "*.mo\n"})
    owner.has("msgfmt").sh("msgfmt -o de/LC_MESSAGES/a.mo de/LC_MESSAGES/a.po")
    assert is_right(owner, "de/LC_MESSAGES/a.po", f"# German\n{words}", words.replace("Korb", "Karre"), "1 test")


def test_a_bundle_inside_a_python_package_is_built_again(owner):
    manifest = json.dumps({"scripts": {"build:app": "cat web/app.txt >./shop/app.js"}})
    test = IDLE.replace("pass", "assert 'Korb' in open('shop/app.js').read()")
    files = {"package.json": manifest, "web/app.txt": "Korb", "shop/__init__.py": "", "test_app.py": test}
    owner.commit({**files, ".gitignore": "app.js\n"})
    owner.has("node", "npm").sh("npm run build:app")
    assert is_right(owner, "web/app.txt", "Korb\n", "Karre", "1 test")


def test_many_ignored_files_of_one_kind_are_named_by_one_pattern_that_works(owner):
    test = IDLE.replace("pass", "[open(f'data/{n}/rates.csv').close() for n in range(5)]")
    folders = {f"data/{n}/about.txt": "" for n in range(5)}
    owner.commit({**folders, "cart.py": CART, "test_cart.py": TESTS, "test_data.py": test, ".gitignore": "*.csv\n"})
    owner.write({f"data/{n}/rates.csv": "" for n in range(5)})
    assert 'copy = ["data/**/*.csv"]' in owner.checks({"cart.py": REWORDED}).error
    owner.config["project"]["copy"] = ["data/**/*.csv"]
    assert is_right(owner, "cart.py", REWORDED, BROKEN, "2 tests")
