"""Which of the files that a test command names are tests."""

import pytest
from support.checking import subject

from remit.checks import named_tests, old_tests
from remit.git.repo import Repo

FILES = {
    "verify.py": "import tool\nassert tool.ONE\n",
    "tool.py": "ONE = 1\n",
    "lonely.py": "TWO = 2\n",
    "documented.py": '"""\n>>> 1\n1\n"""\n',
    "web/verify.js": "require('./index')\n",
    "web/index.js": "",
    "verify.sh": "",
    "lib.c": "",
}


@pytest.mark.parametrize(
    ("command", "tests"),
    [
        ("python verify.py", {"verify.py"}),
        ("uv run python -W error ./verify.py lonely.py", {"verify.py"}),
        ("coverage run verify.py", {"verify.py"}),
        ("python -m pytest -q verify.py", {"verify.py"}),
        ("./verify.sh 2>&1 | tee log", {"verify.sh"}),
        ("bash -e verify.sh && cd web && node verify.js", {"verify.sh", "web/verify.js"}),
        ("pytest --doctest-modules documented.py verify.py", {"verify.py"}),
        ("python documented.py", set()),
        ("python tool.py --help && node web/index.js", set()),
        ("mypy lonely.py && python -m py_compile lonely.py && node --check web/verify.js", set()),
        ("cc -c lib.c && sh -n verify.sh", set()),
    ],
)
def test_only_what_the_command_runs_and_nothing_imports_is_a_test(checking, command, tests):
    commit = checking.commit(FILES)
    assert named_tests.of(Repo.find(checking.root), commit, command) & FILES.keys() == tests


@pytest.mark.parametrize(
    ("importing", "is_source"),
    [
        ("from shop import cli", True),
        ("from shop import (\n    cart,\n    cli,\n)", True),
        ("from . import cart, cli", True),
        ("import os, shop.cli", True),
        ("from shop.cli import main", True),
        ("from other import cli", False),
    ],
)
def test_a_script_is_source_however_it_is_imported(checking, importing, is_source):
    commit = checking.commit({"shop/cli.py": "", "shop/user.py": f"{importing}\n"})
    assert ("shop/cli.py" not in named_tests.of(Repo.find(checking.root), commit, "python shop/cli.py")) == is_source


@pytest.mark.parametrize(
    ("command", "user", "line", "is_source"),
    [
        ("ruby lib/cart.rb", "lib/shop.rb", "require_relative 'cart'", True),
        ("ruby lib/cart.rb", "spec/a_spec.rb", 'require "shop/cart"', True),
        ("ruby lib/cart.rb", "lib/shop.rb", "# require 'cart'\nrequire 'cart_totals'\nputs 'cart'", False),
        ("php src/cart.php", "index.php", "require_once __DIR__ . '/src/cart.php';", True),
        ("perl lib/Shop/Cart.pm", "t/cart.t", "use Shop::Cart qw(total);", True),
        ("perl lib/Shop/Cart.pm", "t/cart.t", "use Shop::Cart::Item;", False),
        ("lua shop/cart.lua", "main.lua", 'local cart = require("shop.cart")', True),
        ("Rscript R/cart.R", "main.R", 'source("R/cart.R")', True),
        ("sh lib/cart.sh", "main.sh", '. "$(dirname "$0")/lib/cart.sh"', True),
        ("bash lib/cart.bash", "cart.bats", "cd lib && load cart", True),
        ("bin/cart", "main.sh", "source bin/cart", True),
        ("sh lib/cart.sh", "release.sh", "echo Testing. cart is next\nsh lib/cart.sh", False),
    ],
)
def test_a_script_that_is_loaded_is_source_in_any_language(checking, command, user, line, is_source):
    script = command.split()[-1]
    commit = checking.commit({script: "", user: f"{line}\n"})
    assert (script not in named_tests.of(Repo.find(checking.root), commit, command)) == is_source


def test_source_that_the_command_names_is_not_put_back_with_the_old_tests(checking):
    checking.commit(FILES)
    checking.config["project"] = {"test": "python3 -m py_compile tool.py && python3 verify.py"}
    change = subject(checking, {"tool.py": "ONE = 0\n", "verify.py": "import tool\n"})
    result = old_tests.check(change)
    assert result.status == "flag", result.detail
