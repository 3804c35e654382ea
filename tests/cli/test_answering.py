"""What the owner types at a terminal is recorded as they meant it, or refused."""

import pytest
from support import ledgers

from remit.rules import facts


@pytest.mark.parametrize(
    ("options", "typed", "recorded"),
    [
        (["Never", "For ever"], ["2"], ("For ever", 2)),
        (["Never", "For ever"], ["--words", "2"], ("2", None)),
        (["Never", "For ever"], ["3"], "--words"),
        (["2", "5"], ["5"], ("5", 2)),
        (["2", "5"], ["2"], "--option 1 for '2'"),
        (["2", "5"], ["--option", "2"], ("5", 2)),
        (["2", "5"], ["1", "--words", "x"], "Give one answer"),
    ],
)
def test_a_number_is_an_option_unless_it_could_be_misread(checking, options, typed, recorded):
    record = ledgers.Record(checking)
    record.start()
    record.add("1.1", ledgers.asked(options=options))
    done = checking.remit("answer", "q4", *typed)
    answers = [(answer.text, answer.option) for answer in record.facts(facts.Answered)]
    if isinstance(recorded, str):
        assert (done.code, answers) == (2, []) and recorded in " ".join(done.err.split())
    else:
        assert answers == [recorded] and f'"{recorded[0]}".' in done.out + done.err
