import pytest

from remit.git.repo import Repo
from remit.knowledge import bemyagent, bemyagent_forms

PLAN = """# Piano

## Milestone 1 — Carrello

| Task | Descrizione | Stato |
|---|---|---|
| 1.10 | Sconti con `a|b` e c\\|d | todo |
| **1.2** | Totale | ✅ fatto — da provare |
| 1.3 | Called done, but failed | done |
| 1.4 | The plan lags behind | todo |
| 1.5 | Half way | in-progress (the first half is done) |
| 1.6 | Given up | cancelled |
| 1.7 | Not yet | not done |
| 1.8 | No status | |

| Spec | Status |
|---|---|
| cart | todo |

## Milestone 2.5

| ID | Status | What | Who |
|:--|:-:|---|---|
| 2.5.1 | done | Status in the middle | nobody |
| 2.1 | todo | Log in | done by me |

```
| 7.7 | An example | todo |
```
"""
UNTIDY = {
    "docs/06-implementation-plan.md": PLAN,
    "work/_template_think.md": "# Think\n",
    "work/1/1.3/04_verify.md": "# Verify\n\n## Verdict\n\n**FAIL**\n",
    "work/1/1.4/02_tasks.md": "Delivers: x\n- [ ] never ticked\n",
    "work/1/1.4/04_verify.md": "# 1.4 — PASS\n",
    "work/1/1.4/copies/a-1/01_think.md": "# A sample that the task produced\n",
    "work/1/1.5/04_verify.md": "Verdetto: **PASS_WITH_CAVEATS**\n",
    "work/milestone-2/task-2.1-log-in/01_think.md": "# Think\n",
    "work/milestone-2/task-2.2-log-out/03_execute.log": "ran it\n",
    "work/3/3.4-fix/02_tasks.md": "**Delivers:** A mended total.\n\n- [x] one\n- [ ] two\n",
    "work/3/3.5/02_tasks.md": "# TASKS — 3.5: All ticked\n\n- [x] one\n",
    "work/3/micro.log": "date | task | change | verdict\n2026-01-02 | 3.4 | Four fields | PASS\nnoise\n\n"
    "2026-01-02 | 3.6 | First try | FAIL | 1 failed\n2026-01-03T10:00Z | 3.6 | a | b | PASS | 0 FAIL\n"
    "3.7 | No date | FAIL | it broke\n",
    "work/9.0/9.1/01_think.md": "# THINK — Task 9.1: Think about 2.0\n",
    "work/hotfix/01_think.md": "",
}


def read(world, files, save=str.encode):
    for name, text in files.items():
        path = world.root / ".bemyagent" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(save(text))
    world.git("add", "--all")
    world.git("commit", "--quiet", "--allow-empty", "--message", "Add a workspace")
    return bemyagent.read(Repo.find(world.root), "HEAD")


def as_windows_saves_it(text):
    return text.rstrip("\n").replace("\n", "\r\n").encode("utf-8-sig")


def test_only_a_committed_folder_is_a_workspace(checking):
    assert read(checking, {}) is None
    (checking.root / ".bemyagent").symlink_to("elsewhere")
    assert read(checking, {}) is None


@pytest.mark.parametrize("save", [str.encode, as_windows_saves_it])
def test_an_untidy_workspace(checking, save):
    found = read(checking, UNTIDY, save)
    assert (found.settings, found.problems) == (bemyagent.Settings(), ())
    assert [(task.id, task.title, task.open) for task in found.tasks] == [
        ("1.2", "Totale", False),
        ("1.3", "Called done, but failed", True),
        ("1.4", "The plan lags behind", False),
        ("1.5", "Half way", True),
        ("1.6", "Given up", False),
        ("1.7", "Not yet", True),
        ("1.8", "No status", True),
        ("1.10", "Sconti con `a|b` e c|d", True),
        ("2.1", "Log in", True),
        ("2.2", "log out", True),
        ("2.5.1", "Status in the middle", False),
        ("3.4", "Four fields", False),
        ("3.4-fix", "A mended total.", True),
        ("3.5", "All ticked", False),
        ("3.6", "a | b", False),
        ("3.7", "No date", True),
        ("9.1", "Think about 2.0", True),
        ("hotfix", "hotfix", True),
    ]
    assert found.tasks[8].where == (bemyagent.PLAN, ".bemyagent/work/milestone-2/task-2.1-log-in/01_think.md")
    checking.commit({"other.txt": "The same workspace at another commit.\n"})
    assert bemyagent.read(Repo.find(checking.root), "HEAD") is found


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("# Verify 1.1: FAIL\n\n- lint: PASS\n", "failed"),
        ("# Verify: show FAIL in red\n\n## Verdict: PASS\n", "passed"),
        ("Verdict: FAIL\n\n## Second try\n\n**Verdict**: ✅ Pass\n", "passed"),
        ("Overall verdict: FAIL\n\n## Lint\n\nVerdict: PASS\n", "failed"),
        ("Verdict: FAIL → PASS\n", "passed"),
        ("Verdict: PASS (the earlier FAIL is mended)\n", "passed"),
        ("結論: PASS WITH CAVEATS\n\n12 PASS, 0 FAIL\n", "passed"),
        ("| tests | FAIL |\n| lint | PASS |\n", "failed"),
        ("Verdict: PASS / PASS_WITH_CAVEATS / FAIL\n", None),
        ("```\nPASS src/cart.test.js\n```\nBYPASS the PASSWORD\n", None),
        ("", None),
    ],
)
def test_a_verdict_is_found_wherever_it_stands(text, state):
    assert bemyagent_forms.verdict(text) == state


def test_settings_and_a_plan_that_is_still_a_form(checking):
    settings = '{"language": "it", "interactiveMode": true, "obstacleThreshold": 4, "older": [1]}'
    plan = "> ⚠️ UNPOPULATED\n\n| 1.1 | ... | todo |\n"
    found = read(checking, {"settings.json": settings, "docs/06-implementation-plan.md": plan}, as_windows_saves_it)
    assert found.settings == bemyagent.Settings(language="it", interactive_mode=True, obstacle_threshold=4)
    assert found.settings.model_fields_set == {"language", "interactive_mode", "obstacle_threshold"}
    assert (found.tasks, found.problems) == ((), ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"language": "it",}', "line 1"), ("[]", "not a JSON object"), ('{"autoCommit": "maybe"}', "autoCommit")],
)
def test_settings_that_cannot_be_used_give_the_defaults_and_say_why(checking, text, cause):
    found = read(checking, {"settings.json": text})
    [problem] = found.problems
    assert found.settings == bemyagent.Settings()
    assert cause in problem
    assert "commit it" in problem


def test_bytes_that_are_no_text_are_read_without_a_crash(checking):
    found = read(checking, {**UNTIDY, "settings.json": "{}"}, lambda text: text.encode("utf-16"))
    assert "UTF-8" in found.problems[0]
    assert {task.id for task in found.tasks if task.open} >= {"1.3", "9.1"}
