"""The team for `jobs.py`. It is scripted, and acts on its brief and its files, so it fits any release."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

stage, brief = Path(sys.argv[1]), sys.stdin.read()
role, item = os.environ["REMIT_ROLE"], os.environ["REMIT_ITEM"]
(stage / f"{time.time_ns()}-{role}-{item}.md").write_text(brief)

LISTS, SIZES, NUMBER = (Path(f"src/humanize/{name}.py") for name in ("lists", "filesize", "number"))
WORD = "word" if "call it word" in brief else "conjunction"
SPACE = "sep" if "call it sep" in brief else "space"
SLIP = "import humanize; raise SystemExit(0 if humanize.ordinal(True) == '1st' else 42)"


def python(expression):
    return f"python -c 'import humanize; raise SystemExit(0 if humanize.{expression} else 42)'"


def planned(title, kind, source, asserts, *examples):
    paths = [str(source), f"tests/test_{source.name}", *(["README.md"] if kind == "feature" else [])]
    plan = {"title": title, "delivers": f"humanize.{asserts}.", "kind": kind, "tier": "light", "paths": paths}
    held_out = [{"about": f"holds for {example}", "probe": python(example)} for example in examples]
    return plan | {"accept": [python(asserts)], "examples": held_out, "notes": "Keep to the style of the module."}


def plans():
    return {
        "1.1": planned("Give an empty list no words", "fix", LISTS, 'natural_list([]) == ""', 'natural_list(()) == ""'),
        "2.1": planned(
            f"Add {WORD} to natural_list",
            "feature",
            LISTS,
            f'natural_list([1, 2], {WORD}="or") == "1 or 2"',
            f'natural_list([1, 2, 3], {WORD}="&") == "1, 2 & 3"',
        ),
        "2.2": planned(
            f"Add {SPACE} to naturalsize",
            "feature",
            SIZES,
            f'naturalsize(3000, {SPACE}="") == "3.0kB"',
            f'naturalsize(10**6, {SPACE}="_") == "1.0_MB"',
        ),
        "3.1": planned("Simplify ordinal", "refactor", NUMBER, 'ordinal(3) == "3rd"') | {"tier": "standard"},
    }


def edit(path, *pairs):
    text = subprocess.run(["git", "show", f"{base()}:{path}"], capture_output=True, text=True, check=True).stdout
    for old, new in pairs:
        assert not old or old in text, old
        text = text.replace(old, new) if old else text + new
    Path(path).write_text(text)


def base():
    is_on_earlier_work = "earlier work on this item" in brief
    return "HEAD^" if is_on_earlier_work else "HEAD"


def add_test(source, asserts):
    edit(f"tests/test_{source.name}", ("", f"\n\ndef test_new() -> None:\n    assert humanize.{asserts}\n"))


def build():
    tries = len(list(stage.glob(f"*-builder-{item}.md")))
    if item == "1.1":
        edit(LISTS, ("    if len(items) == 1:", '    if not items:\n        return ""\n    if len(items) == 1:'))
        add_test(LISTS, 'natural_list([]) == ""')
    elif item == "2.1":
        edit(LISTS, ("items: list[Any]", f'items: list[Any], {WORD}: str = "and"'), (" and {", f" {{{WORD}}} {{"))
        add_test(LISTS, f'natural_list([1, 2], {WORD}="or") == "1 or 2"')
        edit("README.md", ("## Usage", f"`natural_list` takes `{WORD}`.\n\n## Usage"))
    elif item == "2.2":
        parameter = ('    format: str = "%.1f",\n', f'    format: str = "%.1f",\n    {SPACE}: str = " ",\n')
        edit(SIZES, parameter, ("    return ret", f'    return ret.replace(" ", {SPACE})'))
        add_test(SIZES, f'naturalsize(3000, {SPACE}="") == "3.0kB"')
        edit("README.md", ("## Localization", f"`naturalsize` takes `{SPACE}`.\n\n## Localization"))
    else:
        # It breaks many tests, then makes a slip that they miss, and then gets it right.
        ways = (
            "value = int(value) + 1",
            "value = value if isinstance(value, int) else int(value)",
            "value = +int(value)",
        )
        start = "{}\n    except (TypeError, ValueError):\n        return str(value)\n    if gender"
        edit(NUMBER, (start.format("value = int(value)"), start.format(ways[min(tries, 3) - 1])))
    while item.startswith("2.") and tries == 1:
        (stage / f"building-{item}").touch()
        time.sleep(0.1)
    if item.startswith("2.") and "`accept`: fail" in brief and "The lead adds" not in brief:
        return {
            "outcome": "blocked",
            "question": {"class": "other", "text": "The acceptance command has the old name."},
        }
    return {
        "outcome": "done",
        "summary": "Done, with a test.",
        "lessons": ["The tests need the project's environment."],
    }


def lead():
    if "." in item:
        return {"answer": "Use the new name. The item is amended.", "items": [plans()[item]]}
    if "has changed their mind" in brief:
        return {"items": [plan | {"id": id} for id, plan in plans().items() if f"About item {id}" in brief]}
    return {"items": [plan for id, plan in plans().items() if id.startswith(f"{item}.")]}


def review():
    passes = {"verdict": "pass", "checked": ["empty and large inputs", "the callers"]}
    if role != "quality" or subprocess.run(["python", "-c", SLIP]).returncode == 0:
        return passes | {"lessons": ["This change crosses no trust boundary."] if role == "security" else []}
    finding = {"severity": "medium", "path": str(NUMBER), "title": "ordinal(True) is Truest", "harm": "It was 1st."}
    return {"verdict": "fix", "findings": [finding | {"probe": f'python -c "{SLIP}"'}]}


def steward():
    story = {"what_happened": "It came back.", "root_cause": "An input was not tried.", "prevention": "Try bool too."}
    return {"failures": [{"item": id, "accountable": "builder", **story} for id in plans()]}


print(json.dumps({"lead": lead, "builder": build, "steward": steward}.get(role, review)()))
