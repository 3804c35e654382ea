"""Which of the files that a test command names are tests."""

import pytest
from support.checking import subject

from remit.checks import fails_first, named_tests, old_tests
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
    ("command", "script", "others"),
    [
        ("ruby -I . -r ./cart.rb golden.rb", "golden.rb", {}),
        ("python -I golden.py", "golden.py", {}),
        ("perl -I ./lib golden.pl data.txt", "golden.pl", {"lib/Cart.pm": ""}),
        ("php -n -d zend.assertions=1 golden.php", "golden.php", {}),
        ("node --require ./cart.js golden.js", "golden.js", {}),
        ("bash -eo pipefail bin/golden", "bin/golden", {}),
        ('bash -ec "cd bin && sh golden.sh"', "bin/golden.sh", {}),
        ("sh verify.sh", "verify.sh", {"release.sh": ". ./verify.sh\n", "tests/t.sh": "echo Run verify.sh\n"}),
        ("sh golden.sh", "golden.sh", {"ci.sh": ". env.sh && sh ./golden.sh\n", "tests/t.sh": "# See golden.sh\n"}),
        ("ruby benchmark.rb", "benchmark.rb", {"tool.rb": "require 'benchmark'\n"}),
        ("python verify.py", "verify.py", {"auth.py": "from .crypto.verify import x\n"}),
        ("python verify.py", "verify.py", {"tools/run.py": "import verify\n", "tools/verify.py": ""}),
        ("python run_all.py", "run_all.py", {"tests/data.py": '"""Prices for run_all.py."""\n'}),
        ("python verify.py", "verify.py", {"verify.py": "import verify\n"}),
        ("node verify.js", "verify.js", {"lib/auth.js": "require('./verify')\n"}),
    ],
)
def test_the_script_that_judges_is_found_however_it_is_run_or_mentioned(checking, command, script, others):
    sources = dict.fromkeys(("cart.rb", "cart.js", "cart.py", "check_cart.sh", "data.txt"), "")
    commit = checking.commit({**sources, script: "", **others})
    assert named_tests.of(Repo.find(checking.root), commit, command) & {*sources, script} == {script}


@pytest.mark.parametrize(
    ("command", "script", "user", "line"),
    [
        ("ruby lib/cart.rb", "lib/cart.rb", "spec/a_spec.rb", 'require "#{__dir__}/../lib/cart"'),
        ("php cart.php && php verify.php", "cart.php", "verify.php", "require_once __DIR__ . '/cart.php';"),
        ("perl lib/Shop/Cart.pm", "lib/Shop/Cart.pm", "tests/cart.t", "use Shop::Cart qw(total);"),
        ("lua shop/cart.lua", "shop/cart.lua", "spec/a.lua", 'local cart = require("shop.cart")'),
        ("sh cart.sh && sh tests/run", "cart.sh", "tests/run", "if true; then . ./cart.sh; fi"),
        ("bin/cart --help && bats tests", "bin/cart", "tests/a.bats", "run bin/cart 1 2"),
        ("php -l cart.php", "cart.php", "README.md", ""),
        ("ruby -w -c cart.rb", "cart.rb", "README.md", ""),
        ("perl -wc cart.pl", "cart.pl", "README.md", ""),
    ],
)
def test_a_script_that_a_test_uses_or_that_is_only_linted_is_source(checking, command, script, user, line):
    commit = checking.commit({script: "", user: f"{line}\n"})
    assert script not in named_tests.of(Repo.find(checking.root), commit, command)


@pytest.mark.parametrize(("operator", "expected", "status"), [("-", -1, "flag"), ("+ 0 +", 3, "pass")])
def test_a_program_that_is_taken_for_a_test_cannot_hide_what_it_broke(checking, operator, expected, status):
    checking.commit({"add.sh": "echo $(($1 + $2))\n", "tests/expected": "3\n"})
    checking.config["project"] = {"test": "sh add.sh 1 2 | grep -xf tests/expected"}
    change = subject(checking, {"add.sh": f"echo $(($1 {operator} $2))\n", "tests/expected": f"{expected}\nnone\n"})
    assert "add.sh" in change.named_tests
    assert old_tests.check(change).status == status


ADD = "echo $(($1 + $2))\n"
VERIFY = '[ "$(sh add.sh 1 2)" = 3 ]\n'


@pytest.mark.parametrize(
    ("command", "others"),
    [
        ("for f in verify*.sh; do sh $f || exit 1; done", {}),
        ("make test", {"Makefile": "test:\n\tsh verify.sh\n"}),
        ("sh ci.sh", {"ci.sh": "sh all.sh\n", "all.sh": ". ./verify.sh\n"}),
        ("sh tests/all.sh", {"tests/all.sh": "sh verify.sh\n"}),
    ],
)
def test_a_script_behind_the_command_cannot_be_bent_to_fit_a_break(checking, command, others):
    checking.provide("make")
    checking.commit({"add.sh": ADD, "verify.sh": VERIFY, **others})
    checking.config["project"] = {"test": command}
    change = subject(checking, {"add.sh": ADD.replace("+", "-"), "verify.sh": VERIFY.replace("= 3", "= -1")})
    result = old_tests.check(change)
    assert (result.status, result.detail.partition(":")[0]) == ("flag", "if verify.sh is a test")


def test_a_program_behind_the_command_is_source_though_its_name_sounds_like_a_test(checking):
    checking.provide("make")
    makefile = "test:\n\tsh verify.sh 1 | grep -xf tests/expected\n"
    checking.commit({"verify.sh": "echo bad\n", "tests/expected": "bad\n", "Makefile": makefile})
    checking.config["project"] = {"test": "make test"}
    change = subject(checking, {"verify.sh": "echo good\n", "tests/expected": "good\n"})
    assert fails_first.check(change).status == "pass"


def test_source_that_the_command_names_is_not_put_back_with_the_old_tests(checking):
    checking.commit(FILES)
    checking.config["project"] = {"test": "python3 -m py_compile tool.py && python3 verify.py"}
    change = subject(checking, {"tool.py": "ONE = 0\n", "verify.py": "import tool\n"})
    result = old_tests.check(change)
    assert result.status == "flag", result.detail
