import pytest

from remit.rules import branch_names


@pytest.mark.parametrize(
    ("template", "title", "issue", "name"),
    [
        ("feature/{issue}-{slug}", "Don't round ½ up!", "PAY-1", "feature/PAY-1-don-t-round-12-up"),
        ("feature/{issue}-{slug}", "Round up", "", "feature/round-up"),
        ("{issue}/{slug}", "Round up", "", "round-up"),
        ("fix/{slug}-#{issue}", "Round up", "", "fix/round-up"),
        ("remit/{item}-{slug}", "四捨五入", "", "remit/7.1"),
        ("feature/{slug}", "四捨五入", "", "feature/item-7.1"),
        ("feature/{issue}", "Round up", "", "feature/item-7.1"),
        ("{issue}", "Round up", "", "item-7.1"),
        ("{slug}", "word " * 30, "", "-".join(["word"] * 8)),
    ],
)
def test_a_template_gives_a_name_whatever_is_missing(template, title, issue, name):
    assert branch_names.named(branch_names.checked(template), "7.1", title, issue) == name


@pytest.mark.parametrize("template", ["main", "a/{title}", "a b/{slug}", "{slug}.lock", "-{slug}", "a//{slug}"])
def test_a_template_that_cannot_name_a_branch_is_refused(template):
    with pytest.raises(ValueError, match="it "):
        branch_names.checked(template)
