"""rules.txt names, for each rule of the charter, the tests that try to break it."""

import re
from pathlib import Path

TESTS = Path(__file__).parents[1]
ROWS = [line.split() for line in (TESTS / "charter/rules.txt").read_text().splitlines() if line.strip()]


def test_the_table_and_the_page_have_the_same_rules():
    page = (TESTS.parent / "docs/charter.md").read_text()
    assert {rule for rule, _ in ROWS} == set(re.findall(r"\b[A-Z]\d+\b", page))


def test_every_test_of_the_table_exists():
    named = (test.split("::") for _, test in ROWS)
    assert [name for file, name in named if f"def {name}(" not in (TESTS / file).read_text()] == []
