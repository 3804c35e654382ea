import pytest

from remit.checks.mutants import making


def mutated(path, text, lines=range(1, 99)):
    return {mutant.diff.partition("  ->  ")[2] for mutant in making.of_lines(path, text, lines)}


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", "x = a < b", {"x = a <= b", "x = a >= b"}),
        ("a.py", "x = a is not b", {"x = a is b"}),
        ("a.py", "x = a not in b", {"x = a in b"}),
        ("a.py", "x = not a or True", {"x = a or True", "x = not a and True", "x = not a or False"}),
        ("a.py", "\ufeff\r\n\r\né = '😀'; x += 0.5\r\n", {"é = '😀'; x -= 0.5", "é = '😀'; x += 1.5"}),
        ("a.py", "if f(a):\n  pass", {"if not (f(a)):"}),
        ("a.js", "if (a) i++", {"if (!(a)) i++", "if (a) i--"}),
        ("a.js", "x = !a === b", {"x = a === b", "x = !a !== b"}),
        ("a.ts", "let x: Array<1> = a * b", {"let x: Array<1> = a / b"}),
        ("a.tsx", "x = <p>1 + 1 {a && b}</p>", {"x = <p>1 + 1 {a || b}</p>"}),
        ("a.go", "package a\nfunc f() {\nx += *p\ny = true\ni++\n}", {"x -= *p", "y = false", "i--"}),
        ("a.rs", "fn f() {\nx += p.0;\ny = !false;\n}", {"x -= p.0;", "y = false;", "y = !true;"}),
        ("a.rs", "fn f() {\nif let A(b) = c { 1u8 }\n}", {"if let A(b) = c { 2u8 }"}),
    ],
)
def test_what_is_mutated(path, text, expected):
    assert mutated(path, text) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f(a: Annotated[int, 1 + 1]) -> Literal[True]:\n  'a < 1'  # a + b\n  return 'x' + f'{a + 1}'"),
        ("a.py", "Mode = Literal[1]\nif __name__ == '__main__':\n  exit(1)"),
        ("a.ts", "type A = 1 | true; interface B { c: -1 }; let d: number = `${1 + 1}` as 2 // a + b"),
        ("a.go", 'package a\nvar b [4]int // 1 + 1\nvar c = "1 < 2"\n'),
        ("a.rs", "#[cfg(test)]\n// Tests.\n#[allow(x)]\nmod t { fn f() { 1 + 1; } }\n#[tokio::test]\nfn g() { 2; }"),
        ("a.rs", "#![cfg(test)]\nfn f() { 1 + 1; }"),
    ],
)
def test_what_is_left_alone(path, text):
    assert mutated(path, text) == set()


def test_code_after_a_rust_test_module_is_mutated():
    assert mutated("a.rs", "#[cfg(test)]\nmod t {}\nconst A: u8 = 1;") == {"const A: u8 = 2;"}


def test_only_the_chosen_lines_and_each_before_any_twice():
    found = making.of_lines("a.py", "x = [\n" + "a < b + 1,\n" * 5 + "]", {2, 4, 5})
    assert sorted(mutant.line for mutant in found[:3]) == [2, 4, 5]
    assert len(found) == 12


def test_a_mutant_can_break_the_syntax():
    found = making.of_lines("a.js", "x = a+-b", {1})
    assert {mutant.text: mutant.parses for mutant in found} == {"x = a--b": False, "x = a+b": True}


def test_a_very_long_expression():
    found = making.of_lines("a.py", "x = a" + " + a" * 5000, {1})
    assert len(found) == 5000
    assert len(found[2500].diff) < 400
