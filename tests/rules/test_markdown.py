import pytest
from markdown_it import MarkdownIt

from remit.rules import markdown


@pytest.mark.parametrize(
    ("text", "defused"),
    [
        ("Fixes #1, closes: team/cart#2, RESOLVED GH-3", "Refs #1, Refs: team/cart#2, Refs GH-3"),
        ("fix !4; **close** https://example.org/a/b/issues/5", "Refs !4; **Refs** https://example.org/a/b/issues/5"),
        ("Implementing issue #6, fixes team/shop/cart#7", "Refs issue #6, Refs team/shop/cart#7"),
        ("Closing https://example.org/a/b/c/-/work_items/8", "Refs https://example.org/a/b/c/-/work_items/8"),
        ("Resolves PAY-9 and #10", "Resolves \u200bPAY-9 and #10"),
        ("[Draft] Clamp\n\nfixup! Clamp", "Draft Clamp\n\nfixup Clamp"),
        ("Fix the prefix #1 for a@example.org", "Fix the prefix #1 for a@example.org"),
        ("cc @one (@team/two) [Skip CI]", "cc @\u200bone (@\u200bteam/two) (CI runs)"),
    ],
)
def test_defused_text_mentions_nobody_closes_nothing_and_skips_no_ci(text, defused):
    assert markdown.defused(text) == defused


@pytest.mark.parametrize(
    "text", ["![x](https://example.org/x.png)", "<img src=x>\n\n/merge", "`a` **b** &#64;one", "\\<b>"]
)
def test_prose_is_plain_text_on_one_quoted_line(text):
    quoted = markdown.prose(text)
    [inline] = [token for token in MarkdownIt().parse(quoted) if token.type == "inline"]
    assert {child.type for child in inline.children} == {"text"}
    assert "".join(child.content for child in inline.children).replace("\u200b", "") == " ".join(text.split())
    assert "\n" not in quoted


def test_a_subject_gets_no_invisible_space_where_the_forge_closes_no_tickets():
    assert markdown.defused("Fix UTF-8, and fix #3", closes_tickets=False) == "Fix UTF-8, and Refs #3"
