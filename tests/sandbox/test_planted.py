"""Where a checkout is not at the repository's path, tests could load the owner's code without anyone noticing."""

import os
from unittest import mock

import pytest
from support.machine import Machine
from support.world import CART, FIX, TESTS, builds, item, plans

from remit.checks import planted
from remit.checks.command_runner import CommandRunner
from remit.errors import Refusal
from remit.git.repo import Repo
from remit.rules.settings import Settings
from remit.sandbox.none import NoSandbox
from remit.store.ledger import Ledger
from remit.workspace.spec import WorkspaceSpec

IDLE = "import unittest\n\n\nclass Idle(unittest.TestCase):\n    def test_it(self):\n        self.assertTrue(1)\n"


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path).with_sandbox("none")


def proof(machine):
    with mock.patch.dict(os.environ, machine.env, clear=True):
        repo = Repo.find(machine.root)
        spec = WorkspaceSpec(repo, Settings.model_validate(machine.config), NoSandbox(), machine.tip())
        [only] = planted.prove(
            CommandRunner(spec, Ledger(repo.common / "remit")), spec.settings.project.all_suites, [machine.tip()]
        )
    return only


@pytest.mark.parametrize("command", [("run", "Clamp."), ("check", "HEAD~..HEAD"), ("review", "HEAD~..HEAD")])
def test_tests_that_load_the_owners_code_are_refused_before_any_seat(machine, command):
    machine.commit({"src/cart.py": CART, "test_cart.py": TESTS})
    machine.commit({"src/cart.py": FIX["cart.py"]})
    machine.config["project"]["env"] = {"PYTHONPATH": str(machine.root / "src")}
    done = machine.remit(*command, "--config", machine.config_file)
    assert (done.code, machine.seats()) == (2, [])
    assert "test_cart.py imports cart" in done.err
    assert "Set setup" in done.err


def test_a_detached_run_parks_for_it_before_any_seat(machine):
    machine.commit({"src/cart.py": CART, "test_cart.py": TESTS})
    machine.config["project"]["env"] = {"PYTHONPATH": str(machine.root / "src")}
    assert machine.remit("run", "Clamp.", "--detach", "--config", machine.config_file).code == 0
    done = machine.remit("resume", "--json")
    assert (done.code, machine.seats("lead"), "test_cart.py imports cart" in done.out) == (1, [], True)


def test_a_command_that_the_lead_proposes_is_proved_before_anything_lands(machine):
    base = machine.commit({"src/cart.py": CART, "e2e/adds.py": "import cart\n"})
    machine.config["project"] = {"env": {"PYTHONPATH": str(machine.root / "src")}}
    plan = plans(item(kind="chore", paths=["src"]), test="python3 e2e/adds.py")
    machine.script(lead=plan, builder=builds({"src/cart.py": FIX["cart.py"]}))
    [asked] = machine.run("--without", "contrarian").json["questions"]
    machine.remit("answer", asked["id"], "1")
    done = machine.remit("resume")
    assert (done.code, machine.tip()) == (1, base)
    assert "e2e/adds.py imports cart" in done.out + done.err


def test_the_owners_python_path_is_moved_to_the_checkout(machine):
    machine.commit({"src/cart.py": CART, "test_cart.py": TESTS})
    machine.env["PYTHONPATH"] = str(machine.root / "src")
    assert proof(machine)[0]


def test_an_editable_install_through_a_finder_is_moved_to_the_checkout(machine):
    machine.commit({"src/cart.py": CART, "test_cart.py": TESTS})
    mapping = f"MAPPING: dict[str, str] = {{'cart': '{machine.root}/src/cart'}}\n"
    machine.write({".venv/pyvenv.cfg": "", ".venv/lib/python3/site-packages/__editable___cart_1_finder.py": mapping})
    assert proof(machine)[0]


def test_one_package_from_the_checkout_does_not_hide_another_from_the_owner(machine):
    machine.commit({"a.py": "", "src/cart.py": CART, "test_cart.py": "import a\n" + TESTS})
    machine.config["project"]["env"] = {"PYTHONPATH": str(machine.root / "src")}
    with pytest.raises(Refusal, match="imports cart"):
        proof(machine)


def test_an_npm_package_that_is_linked_by_an_absolute_path(machine):
    machine.provide("node")
    files = {"lib/package.json": '{"name": "cart"}', "lib/index.js": "", "cart.test.js": "require('cart')\n"}
    machine.commit(files)
    machine.config["project"]["test"] = "node cart.test.js"
    link = machine.root / "node_modules/cart"
    link.parent.mkdir()
    link.symlink_to(machine.root / "lib")
    with pytest.raises(Refusal, match="imports cart"):
        proof(machine)
    machine.config["project"]["setup"] = "ln -sfn ../lib node_modules/cart"
    assert proof(machine)[0]


@pytest.mark.parametrize(
    ("files", "test", "why"),
    [
        ({"test_idle.py": IDLE}, "python3 -m unittest", "no source file"),
        ({"cart.py": CART, "test_idle.py": IDLE}, "python3 -m unittest", "no test of it imports"),
        ({"cart.py": CART, "test_cart.py": TESTS, "test_idle.py": IDLE}, "python3 -m unittest test_idle", "no test of"),
        ({"cart.py": "", "test_cart.py": TESTS}, "python3 -m unittest", "nothing passes"),
    ],
)
def test_where_nothing_can_be_proved_remit_says_so(machine, files, test, why):
    machine.commit(files)
    machine.config["project"]["test"] = test
    proved, text = proof(machine)
    assert not proved
    assert why in text
