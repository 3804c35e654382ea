import os

import pytest
from support.checking import subject

POEM = "".join(f"line {number} of a poem\n" for number in range(20))


@pytest.mark.parametrize("quoting", ["true", "false"])
def test_odd_names(checking, quoting):
    checking.git("config", "core.quotePath", quoting)
    names = ["a b.py", "end ", 'q"é\\.txt', "tab\t", "new\n+++ line", "é b/c", "b/x", "-n", os.fsdecode(b"\xff.py")]
    assert subject(checking, dict.fromkeys(names, "x\n")).added_lines == {name: {1: "x"} for name in names}


def test_odd_content_keeps_its_numbers(checking):
    checking.commit({"a": "one\r\n\ftwo\r\n-- a/old\r\nlast", ".gitattributes": "* binary\n"})
    new = ["++ b/other", "diff --git a/x b/x", "@@ -1 +9 @@", "a\fb\rc\u2028d", ""]
    text = "\r\n".join(["one", "\ftwo", *new, "last", "end"])
    assert subject(checking, {"a": text}).added_lines == {"a": dict(enumerate([*new, "last", "end"], 3))}


def test_a_renamed_file_has_only_its_new_lines(checking):
    checking.commit({"old": POEM})
    assert subject(checking, {"old": None, "new": f"top\n{POEM}end\n"}).added_lines == {"new": {1: "top", 22: "end"}}


def test_only_what_is_a_text_file_at_the_head_counts(checking):
    (checking.root / "was-link").symlink_to("cart.py")
    checking.git("add", "was-link")
    checking.commit({"image": "\0\n", "was-binary": "\0\n", "shrinks": "a\nb\n"})
    (checking.root / "was-link").unlink()
    (checking.root / "link").symlink_to("cart.py")
    checking.git("add", "link")
    checking.git("update-index", "--add", "--cacheinfo", f"160000,{checking.tip()},module")
    files = {"image": "\0\nmore\n", "was-binary": "text\n", "was-link": "file\n", "shrinks": "a\n", "empty": ""}
    assert subject(checking, files).added_lines == {"was-binary": {1: "text"}, "was-link": {1: "file"}}
