"""The owner's test command, as detected, tests a checkout's code with the owner's dependencies."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.machine import Machine
from support.world import CART, FIX, FIXED, MORE_TESTS, PYTHON, TESTS, builds, item, plans

PYPROJECT = '[project]\nname = "cart"\nversion = "1"\n[build-system]\nrequires = ["hatchling"]\n'
PYPROJECT += 'build-backend = "hatchling.build"\n'


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.config["project"], machine.config["sandbox"]["read"] = {}, []
    return machine


def lands(machine, files, sh=":"):
    """The fix's test fails on the owner's code, so it can pass only on the checkout's."""
    machine.script(lead=plans(item(paths=list(files))), builder=builds(files, sh=sh))
    done = machine.run()
    assert (done.code, done.item["rounds"]) == (0, 1)
    assert machine.git("diff", "--name-only", "trunk~", "trunk").split() == sorted(files)
    facts = [entry["fact"] for entry in machine.remit("log", "--json").json["facts"]]
    [checked] = [fact for fact in facts if fact["type"] == "checked"]
    results = {result["name"]: result for result in checked["results"]}
    assert (results["tests"]["status"], results["tests"]["detail"]) == ("pass", "2 tests passed")
    assert results["fails-first"]["status"] == "pass"
    return done


def install_cart(machine, *how):
    machine.commit(
        {"pyproject.toml": PYPROJECT, "src/cart/__init__.py": CART, "tests/test_cart.py": "import dep\n" + TESTS}
    )
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", machine.root / ".venv"], check=True)
    pip = [Path(sys.executable).with_name("uv"), "pip", "install", "--quiet", "--python", machine.root / ".venv"]
    subprocess.run([*pip, *how, machine.root], check=True)
    [packages] = machine.root.glob(".venv/lib/*/site-packages")
    (packages / "dep.py").write_text("")
    return packages


@pytest.mark.parametrize(("ignored", "sandbox"), [(True, "auto"), (False, "auto"), (False, "none")])
def test_a_virtual_environment_with_an_editable_install(machine, ignored, sandbox):
    machine.config["sandbox"]["kind"] = sandbox
    if ignored:
        machine.commit({".gitignore": ".venv\n"})
    packages = install_cart(machine, "--editable")
    (machine.root / ".venv/.gitignore").unlink(missing_ok=True)
    if not ignored:
        # Without PYTHONPATH, only the install can lead to the checkout.
        machine.config["project"]["test"] = ".venv/bin/python -m unittest discover -s tests"
    before = machine.snapshot(".venv")
    spoil = f"echo 'raise SystemExit(1)' >'{packages}/dep.py' && touch \"$STAGE/spoilt\""
    if sandbox == "none":
        spoil = 'touch "$STAGE/spoilt"'
        machine.config["project"]["env"] = {"PYTHONDONTWRITEBYTECODE": "1"}
    lands(machine, {"src/cart/__init__.py": FIXED, "tests/test_cart.py": "import dep\n" + MORE_TESTS}, sh=spoil)
    assert (machine.stage / "spoilt").exists()
    assert machine.snapshot(".venv") == before


def test_a_project_that_is_installed_as_a_copy_is_installed_again_from_the_checkout(machine):
    install_cart(machine)
    machine.config["project"]["test"] = ".venv/bin/python -m unittest discover -s tests"
    machine.write({"src/cart/__init__.py": CART.replace("sum", "max")})
    done = machine.remit("check", "HEAD", "--config", machine.config_file, "--json")
    assert (done.code, "test_adds" in done.json["checks"][0]["detail"]) == (1, True)


def test_npm_workspaces(machine):
    machine.provide("node")
    machine.provide("npm")
    test = 'const test = require("node:test"), assert = require("node:assert"), total = require("cart");\n'
    test += 'require("dep");\ntest("adds", () => assert.equal(total([1, 2]), 3));\n'
    code = "module.exports = (prices) => {};\n"
    machine.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": json.dumps({"workspaces": ["packages/*"], "scripts": {"test": "node --test"}}),
            "packages/cart/package.json": json.dumps({"name": "cart", "version": "1.0.0"}),
            "packages/cart/index.js": 'require("inner");\n' + code.format("prices.reduce((a, b) => a + b)"),
            "test/cart.test.js": test,
        }
    )
    machine.sh("npm install --offline --no-package-lock --no-audit")
    machine.write({"node_modules/dep/index.js": "", "packages/cart/node_modules/inner/index.js": ""})
    before = machine.snapshot("node_modules/dep")
    fix = {
        "packages/cart/index.js": 'require("inner");\n' + code.format("Math.max(0, prices.reduce((a, b) => a + b))"),
        "test/cart.test.js": test + 'test("clamps", () => assert.equal(total([-1]), 0));\n',
    }
    lands(machine, fix, sh="rm -r node_modules/dep packages/cart/node_modules/inner")
    assert machine.snapshot("node_modules/dep") == before != {}


def test_cargo(machine):
    for name in ("cargo", "rustc", "rustdoc", "cc", "ld", "as"):
        machine.provide(name)
    rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
    if rustup.exists():
        (machine.home / ".rustup").symlink_to(rustup)
    code = "pub fn total(prices: &[i32]) -> i32 {{\n    prices.iter().sum::<i32>(){}\n}}\n"
    test = "#[test]\nfn {}() {{\n    assert_eq!(cart::total(&[{}]), {});\n}}\n"
    manifest = '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n'
    adds = test.format("adds", "1, 2", 3)
    machine.write({"Cargo.toml": manifest, "src/lib.rs": code.format("")})
    machine.sh("cargo generate-lockfile --offline && git add .")
    machine.commit({"tests/total.rs": adds})
    fix = {"src/lib.rs": code.format(".max(0)"), "tests/total.rs": adds + test.format("clamps", -1, 0)}
    lands(machine, fix, sh='cargo check --quiet && touch "$STAGE/built"')
    assert (machine.stage / "built").exists()


def test_go(machine):
    (machine.bin / "go").symlink_to(Path(shutil.which("go")).resolve())
    code = "package cart\n\nfunc Total(price int) int {{\n{}\treturn price\n}}\n"
    test = "\nfunc Test{}(t *testing.T) {{\n\tif Total({}) != {} {{\n\t\tt.Fail()\n\t}}\n}}\n"
    adds = 'package cart\n\nimport "testing"\n' + test.format("Adds", 3, 3)
    machine.commit({"go.mod": "module cart\n\ngo 1.18\n", "cart.go": code.format(""), "cart_test.go": adds})
    clamp = "\tif price < 0 {\n\t\treturn 0\n\t}\n"
    lands(machine, {"cart.go": code.format(clamp), "cart_test.go": adds + test.format("Clamps", -1, 0)})


def test_copy_env_setup_and_the_slot_reach_seats_and_checks(machine):
    needs = (
        "import os\nassert open('.env').read() == 'TOKEN=1'\nassert open('made/by-setup').read() == 'test\\n'\n"
        "assert os.environ['MODE'] == 'test' and int(os.environ['REMIT_SLOT']) > 0\n"
    )
    machine.commit({"cart.py": CART, "test_cart.py": needs + TESTS, ".gitignore": "made/\n"})
    machine.write({".env": "TOKEN=1"})
    setup = "mkdir made && echo $MODE >made/by-setup"
    machine.config["project"] = {"copy": [".env"], "env": {"MODE": "test"}, "setup": setup}
    meddle = 'cat .env made/by-setup >"$STAGE/seen"; echo TOKEN=2 >.env; git add -f .env'
    lands(machine, {"cart.py": FIXED, "test_cart.py": needs + MORE_TESTS}, sh=meddle)
    assert (machine.stage / "seen").read_text() == "TOKEN=1test\n"
    assert (machine.root / ".env").read_text() == "TOKEN=1"
    assert len({seat["env"]["REMIT_SLOT"] for seat in machine.seats()}) == len(machine.seats()) > 1


def test_new_dependencies_park_the_item_until_setup_is_set(machine):
    machine.with_cart().config["project"]["test"] = "python3 -m unittest"
    files = {**FIX, "cart.py": "import dep\n" + FIXED, "mix.exs": "deps: [dep]\n"}
    machine.script(lead=plans(item(paths=list(files))), builder=builds(files))
    parked = machine.run()
    assert (parked.code, parked.item["state"], len(machine.seats("builder"))) == (1, "parked", 1)
    assert "Set setup under [project]" in json.dumps(parked.item)
    machine.config["project"]["setup"] = "if grep -qs dep mix.exs; then touch dep.py; fi"
    assert machine.remit("retry", "1.1").code == 0
    done = machine.remit("resume", "--json")
    assert (done.code, done.item["commit"]) == (0, machine.tip())
    assert machine.git("diff", "--name-only", "trunk~", "trunk").split() == sorted(files)
