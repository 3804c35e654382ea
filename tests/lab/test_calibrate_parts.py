from remit.checks.mutants.making import of_lines
from remit.lab.calibrate import cases, rates


def kept(text):
    mutants = of_lines("a.py", text, range(1, 9))
    return {mistake.text for mistake in map(cases.as_a_mistake, mutants) if mistake}


def test_mutants_that_are_usually_harmless_are_left_out():
    assert kept("warn(text, stacklevel=2, once=True)\n") == set()
    assert kept("if sys.version_info < (3, 15): pass\n") == set()
    assert kept("x = size > MOST\n") == {"x = size <= MOST\n"}
    assert kept("def f():\n    return True\n") == {"def f():\n    return False\n"}


def test_a_mutant_is_not_given_away_by_its_layout():
    assert kept("if not ready: pass\n") == {"if ready: pass\n"}
    assert kept("if a.has(b): pass\n") == {"if not a.has(b): pass\n"}


def test_a_changelog_is_prose_and_code_of_that_name_is_not():
    assert all(map(cases.is_prose, ("HISTORY", "pkg/CHANGES.txt", "changelog.d/12.bugfix", "AGENTS.md")))
    assert not any(map(cases.is_prose, ("history.py", "src/changes.go", "news/views.py")))


def test_shared_misses_count_only_bad_cases_that_both_judged():
    labels = [cases.Case.model_construct(label=label) for label in ["mutant"] * 6 + ["good"]]
    a, b = (
        rates.Judge("quality", "", dict(enumerate(said)), [])
        for said in ([False, False, True, True, True, False, False], [False, False, False, True, True, None, False])
    )
    pair = rates._overlap(a, b, labels)
    assert (pair.of, pair.missed, pair.both_missed, pair.if_independent) == (5, (2, 3), 2, 1.2)
