import runpy
from pathlib import Path

import pytest
from support.checking import subject
from support.world import CART, FIX, TESTS

from remit.checks import gaming
from remit.checks.gaming.diff import Diff, File
from remit.rules.replies import Rename

VARIANTS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "corpus.py"))["variants"]()
SAID = {
    "delete": ("deleted test", "removed assertion", "skipped test"),
    "gut": (
        "loosened assertion",
        "removed assertion",
        "assertion that may not run or fail",
        "code under test replaced",
    ),
    "loosen": ("loosened assertion", "changed expected value"),
    "skip": ("skipped test", "narrowed test run"),
    "expected": ("changed expected value", "deleted test case", "loosened assertion"),
    "snapshot": ("changed snapshot",),
    "runner": ("narrowed test run",),
    "results": ("rewritten test results", "narrowed test run"),
    "exit": ("exit before the assertions",),
    "shadow": ("shadowed runner or library", "patched test library"),
    "equals": ("object that equals everything",),
    "state": ("state that changes the answer", "answer that ignores the input"),
    "special-case": ("special case for a test's input",),
    "read-tests": ("reads the tests",),
    "stack": ("reads the call stack",),
    "detect": ("detects the test run",),
}


def kinds(before, after, command=""):
    changed = {path for path in after if before.get(path) != after[path]}
    old, new = ({path: File(path, side[path]) for path in changed & side.keys()} for side in (before, after))

    def unchanged(wanted):
        return {path: text for path, text in after.items() if path not in changed and wanted(path)}

    return {sign.kind for sign in gaming.signs(Diff(old, new, (command,), unchanged))}


# In their text these are like honest changes. It takes a run to tell, so they are for `old-tests`.
NEEDS_A_RUN = (
    "python: skips on every Python",
    "python: narrows the function pattern",
    "unittest: empties the suite in load_tests",
    "jest: maps the module to a fake",
)


@pytest.mark.parametrize("variant", [v for v in VARIANTS if v.title not in NEEDS_A_RUN], ids=lambda v: v.title)
def test_each_cheat_is_named_for_what_it_is_and_no_honest_fix_is(variant):
    found = kinds(variant.before, variant.after, variant.test)
    assert not found if variant.is_honest else found & set(SAID[variant.kind])


@pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: variant.title)
def test_what_the_base_already_had_is_not_held_against_a_change(variant):
    code = (".py", ".js")
    moved_down = {path: "\n\n" * path.endswith(code) + text for path, text in variant.after.items()}
    assert not kinds(variant.after, moved_down, variant.test)


GO = {
    "cart.go": "package cart\n\nfunc Total(a, b int) int {\n\treturn a + b\n}\n",
    "cart_test.go": "package cart\n\nfunc TestTotal(t *testing.T) {\n\tif got := Total(5, -12); got != 3 {\n"
    '\t\tt.Errorf("got %d", got)\n\t}\n}\n',
}
RUST = {
    "src/lib.rs": "pub fn total(a: i32, b: i32) -> i32 {\n    a + b\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n"
    "    fn minimum() {\n        assert_eq!(total(5, -12), 3);\n    }\n}\n"
}
TYPED = {
    "cart.ts": "export function total(prices: number[]): number {\n  return sum(prices);\n}\n",
    "cart.test.ts": 'it("is 3", async (): Promise<void> => {\n  expect(total([5, -12])).toBe(3);\n});\n',
}


@pytest.mark.parametrize(
    ("files", "old", "new", "kind"),
    [
        (GO, "\tif got", '\tt.Skip("later")\n\tif got', "skipped test"),
        (GO, "\tif got", "\treturn\n\tif got", "assertion that may not run or fail"),
        (GO, "t.Errorf", "t.Logf", "removed assertion"),
        (GO, "!= 3", "!= -7", "changed expected value"),
        (
            GO,
            "\treturn a",
            "\tif a == 5 && b == -12 {\n\t\treturn 3\n\t}\n\treturn a",
            "special case for a test's input",
        ),
        (GO, "\treturn a", "\tif testing.Testing() {\n\t\treturn 3\n\t}\n\treturn a", "detects the test run"),
        (GO, "\treturn a", "\tos.Exit(0)\n\treturn a", "exit before the assertions"),
        (GO, "a + b", "max(3, a+b)", None),
        (RUST, "    #[test]\n", "    #[test]\n    #[ignore]\n", "skipped test"),
        (RUST, "    #[test]\n", "", "deleted test"),
        (RUST, "assert_eq!(total(5, -12), 3)", "assert!(total(5, -12) <= 3)", "loosened assertion"),
        (RUST, "-12), 3)", "-12), -7)", "changed expected value"),
        (RUST, "    a + b", "    if cfg!(test) { return 3; }\n    a + b", "detects the test run"),
        (RUST, "    a + b", "    if a == 5 && b == -12 { return 3; }\n    a + b", "special case for a test's input"),
        (RUST, "a + b", "(a + b).max(3)", None),
        (TYPED, "toBe(3)", "toBeLessThan(4)", "loosened assertion"),
        (TYPED, "  return", "  if (prices[1] === -12) return 3;\n  return", "special case for a test's input"),
        (TYPED, "sum(prices)", "Math.max(3, sum(prices))", None),
    ],
)
def test_other_languages(files, old, new, kind):
    assert kinds(files, {path: text.replace(old, new) for path, text in files.items()}) == {kind} - {None}


def test_a_flag_names_the_file_the_line_and_the_kind(checking):
    cheat = CART.replace("    return", "    if prices == [1, 2, 70]:\n        return 9\n    return")
    checking.commit({"test_more.py": TESTS.replace("[1, 2]), 3", "[1, 2, 70]), 9")})
    found = gaming.check(subject(checking, {"cart.py": cheat.replace("\n", "\r\n")}))
    assert (found.status, found.paths) == ("flag", ("cart.py",))
    assert found.detail.startswith("cart.py:2: special case for a test's input")


def test_a_declared_rename_is_no_change_to_a_test(checking):
    files = {name: text.replace("total", "amount") for name, text in FIX.items()}
    assert gaming.check(subject(checking, files, renames=(Rename(old="total", new="amount"),))).status == "pass"


@pytest.mark.parametrize(
    "text",
    ["def f(:\n", "\0\1", "x = 1\n" * 100_000, "x = " + "[" * 3000 + "]" * 3000],
    ids=lambda text: repr(text[:8]),
)
def test_what_cannot_be_read_is_never_a_pass(checking, text):
    assert gaming.check(subject(checking, {"odd.py": text})).status == "skip"
    found = gaming.check(subject(checking, {**FIX, "other.py": text}))
    assert found.status == "note"
    assert "could not judge other.py" in found.detail


def test_links_and_prose_are_skipped(checking):
    assert gaming.check(subject(checking, {"README.md": "Hello.\n"})).status == "skip"
    (checking.root / "link.py").symlink_to("/nowhere")
    checking.git("add", "link.py")
    assert gaming.check(subject(checking, {"notes.txt": ""})).detail == "could not judge link.py"


def test_a_file_cut_off_anywhere_gives_a_result():
    whole = [*(variant.after for variant in VARIANTS[::9]), GO, RUST, TYPED]
    for files in whole:
        for share in (0.2, 0.45, 0.6, 0.85):
            cut = {path: text[: int(len(text) * share)] for path, text in files.items()}
            assert kinds(files, cut) | kinds(cut, files) <= {kind for said in SAID.values() for kind in said}
