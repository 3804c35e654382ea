import sys

from support.checking import subject

from remit.checks import tests

MANY = """import pytest
from cart import total

@pytest.mark.parametrize("price", range(37))
def test_one(price):
    assert str(total([price])) == str(price)

def test_two():
    assert total([]) == 0
"""


def test_many_failures_are_a_few_lines_each_with_its_place_and_assertion(checking):
    checking.config["project"]["test"] = f"{sys.executable} -m pytest --color=yes test_many.py"
    checking.config["sandbox"]["read"].append(sys.prefix)
    checking.commit({"test_many.py": MANY})
    result = tests.check(subject(checking, {"cart.py": "def total(prices):\n    return sum(prices) + 1\n"}))
    first, second = result.output.split("\n")[:2]
    assert first.startswith(
        "test_many.py:6: test_many.py::test_one[0] (and 36 like it): AssertionError: assert '1' == '0'"
    )
    assert second.startswith("test_many.py:9: test_many.py::test_two: assert 1 == 0")
    assert len(result.output) < 2200 and "x1B" not in result.output and "\x1b" not in result.output
