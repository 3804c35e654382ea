import pytest

from remit.toolchains import syntax


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f(): pass"),
        ("a.jsx", "const a = <b/>"),
        ("a.mts", "const a = <number>b"),
        ("a.tsx", "const a: B = <b/>"),
        ("a.go", "package a\nfunc f() {}\n"),
        ("a.rs", "fn f() {}"),
    ],
)
def test_each_language_gets_its_own_grammar(path, text):
    assert syntax.parse(path, text).find(kind="ERROR") is None
    assert syntax.parse(path, text + "\n) ) (").find(kind="ERROR") is not None


def test_unknown_languages_and_huge_files_have_no_tree():
    assert syntax.parse("a.txt", "x") is None
    assert syntax.parse("a.py", "#" * (syntax.MOST_CHARACTERS + 1)) is None
