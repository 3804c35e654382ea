import pytest
from support.story import Story
from support.world import finding

from remit.charter import standards
from remit.rules.replies import Proposal
from remit.rules.settings import Settings


@pytest.mark.parametrize(
    "text",
    [
        "- builder: do these:\n  - one\n\n  - two",
        "1. builder: run the formatter",
        "- **Builder:** a line that\nwas wrapped",
        "## Builder\nRun this:\n```sh\n# comment\nmake\n```\nAnd this.",
        "<!--\n- not yet\n-->\n<!-- nor this -->\nbuilder: this",
    ],
)
def test_ordinary_markdown_keeps_to_its_role(text):
    found = standards.parse(text + "\n\n# Other\n- For all.\n", Settings())
    assert {one.roles for one in found[:-1]} == {frozenset(["builder"])}
    assert standards.standards_for("quality", text, Settings()) == ""
    assert found[-1].text == "For all."


def test_a_proposal_counts_if_it_reaches_a_new_role_or_removes_what_is_there():
    in_force = standards.parse("- gates: Test None.", Settings())
    cases = [({"roles": ["builder"]}, True), ({"roles": ["quality"]}, False), ({"remove": True}, True)]
    for more, counts in [*cases, ({"remove": True, "text": "Other."}, False)]:
        assert standards.changes_something(Proposal(**{"text": "Test None.", **more}), in_force, Settings()) == counts


def test_a_gates_standard_that_nobody_cites_in_twenty_runs_catches_nothing():
    text = "- quality: Cited once.\n- quality: Never cited.\n- builder: No gate sees this.\n"
    citing = Story(standards=text).build("a").check().review("quality", finding(cites="Cited once."), cited="rules")
    runs, found = [citing.run, *(Story(standards=text).run for _ in range(19))], standards.parse(text, Settings())
    assert [standards.catches_nothing(one, runs, Settings()) for one in found] == [False, True, False]
    assert not standards.catches_nothing(found[1], runs[1:], Settings())


def test_a_removal_leaves_the_same_words_to_another_role():
    in_force = standards.parse("- quality: Test None.\n- builder: Test None.", Settings())
    proposal = Proposal(text="Test None.", roles=["quality"], remove=True)
    assert standards.removed_by(proposal, in_force, Settings()) == in_force[:1]


def test_the_first_standard_may_be_indented_or_fenced():
    for first in ("  - Keep it small.", "```\nmake lint\n```"):
        parsed = standards.parse(f"{first}\n- Write tests.\n", Settings())
        assert [standard.line for standard in parsed] == [first, "- Write tests."]
