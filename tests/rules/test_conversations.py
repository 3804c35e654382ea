import pytest
from support.story import Story, result
from support.world import item

from remit.rules import conversations, facts, roster
from remit.rules.conversations import CACHE_SECONDS, LONGEST_BYTES, LONGEST_UNCACHED_BYTES, Label
from remit.rules.replies import RethinkReply


def terms(story, id="1.1", orders="Clamp.", **seat):
    one = story.run.items[id]
    return conversations.terms(one, roster.seat(one, "builder").but(**seat), orders)


def test_a_fix_round_keeps_the_terms_and_another_item_agent_or_order_does_not():
    story = Story(item(), item(paths=["tax.py"]))
    before = terms(story)
    assert terms(story.build("a").check(result("fail"))) == before
    assert before not in (terms(story, "1.2"), terms(story, agent="opus"), terms(story, orders="Raise."))


def test_a_quarantine_ends_a_conversation_even_after_a_retry():
    story = Story().build("a")
    before = terms(story)
    story.add(facts.Stopped(item="1.1", why="Suspect.", quarantine=True), facts.Retried(item="1.1"))
    assert not story.item.hold and terms(story) != before


def test_a_rethink_ends_it_even_if_the_plan_stands():
    story = Story(item(max_lines=1))
    before = terms(story)
    story.build("a", question={"class": "other", "text": "How?"})
    story.do("lead", facts.Rethought(item="1.1", by="lead", reply=RethinkReply()))
    assert terms(story) != before


@pytest.mark.parametrize(("age", "longest"), [(0, LONGEST_BYTES), (CACHE_SECONDS, LONGEST_UNCACHED_BYTES)])
def test_a_long_history_goes_on_only_while_it_is_cached(age, longest):
    label = Label(id="", terms="same", ended_at=0)
    assert conversations.goes_on(label, longest, "same", age)
    assert not conversations.goes_on(label, longest + 1, "same", age)
    assert not conversations.goes_on(label, 1, "other", age)
