import pytest

from remit.rules import diffs

HEAD = b"diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n"


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        (b"caf\xe9", "caf\ufffd".encode(), "-caf<0xE9>\n+caf\ufffd\n"),
        (b"a\r", b"a", "-a<CR>\n+a\n"),
        (b"a\r", b"b\r", "-a\n+b\n"),
        (b"a", "\ufeffa".encode(), "-a\n+<U+FEFF>a\n"),
        (b"a b", "a\xa0b".encode(), "-a b\n+a<U+00A0>b\n"),
        (b"ab", b"a\rb", "-ab\n+a<U+000D>b\n"),
        ("é".encode(), "e\u0301".encode(), "-<U+00E9>\n+e<U+0301>\n"),
        ("é".encode(), "ü".encode(), "-é\n+ü\n"),
    ],
)
def test_two_lines_that_differ_never_look_the_same(old, new, shown):
    assert diffs.visible(b"%s-%s\n+%s\n" % (HEAD, old, new)) == HEAD.decode() + shown
