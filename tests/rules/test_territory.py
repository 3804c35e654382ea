from hypothesis import given, settings
from hypothesis import strategies as st
from support.story import Story
from support.world import item

from remit.rules import paths

PATHS = st.lists(
    st.sampled_from(["a", "a/", "./a/b", "a/b/c.py", "a/bc", "b", "*.py", "a/*", "**/c.py", "."]), max_size=2
)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(PATHS, min_size=1, max_size=6))
def test_an_item_starts_exactly_if_it_meets_none_that_started_before_it(claims):
    granted, expected = [], []
    for claim in claims:
        expected.append(not any(paths.overlap(claim or ["."], other) for other in granted))
        granted += [claim or ["."]] * expected[-1]
    steps = Story(*(item(paths=claim) for claim in claims)).schedule.steps
    assert [step.stage == "building" for step in steps.values()] == expected
