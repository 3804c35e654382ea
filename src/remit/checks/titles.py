"""Telling a test that has a new title from one that has gone."""

import re
from collections.abc import Collection

from remit.toolchains.runners import without_parameters

_DECLARED = r"""(?:def|fn|func|void|function)\s+{name}\b|(?:it|test|specify)(?:\.\w+)*[ (]\s*(["'`]){title}\1"""
_ANY = re.compile(_DECLARED.format(name=r"\w*[Tt]est\w*", title=".*?") + r"|#\[test\]\s*fn\s+\w+")


def of(test: str) -> str:
    """Returns the test's title as its file spells it: without its groups, its parameters and its subtests."""
    name = re.split(r"::| > |#", test)[-1]
    return without_parameters(name).partition("/")[0]


def only_retitled(old: str, new: str, tests: Collection[str]) -> set[str]:
    """Returns the tests whose body is still in the new text, word for word, under a title that is new."""
    old_bodies = _bodies(old)
    new_bodies = _bodies(new)
    gone = {head: body for head, body in old_bodies.items() if head not in new_bodies}
    added = [body for head, body in new_bodies.items() if head not in old_bodies]
    retitled = set()
    for title in {of(test) for test in tests}:
        declaration = re.compile(_DECLARED.format(name=re.escape(title), title=re.escape(title)))
        for head, body in gone.items():
            if not declaration.search(head):
                continue
            twin = next((candidate for candidate in added if _is_same_body(body, candidate)), None)
            if twin:
                added.remove(twin)
                retitled |= {test for test in tests if of(test) == title}
    return retitled


def _is_same_body(old: str, new: str) -> bool:
    """Whether two tests have the same body.

    A body runs up to the next test, so it may have gained a helper, or gained or lost a group's closing brackets.
    """
    return new.startswith(old) or old.rstrip(" });") == new.rstrip(" });")


def _bodies(text: str) -> dict[str, str]:
    """Maps the words that declare each test to the text up to the next test, with its white space collapsed."""
    starts = list(_ANY.finditer(text))
    ends = [*(later.start() for later in starts[1:]), len(text)]
    return {start[0]: " ".join(text[start.end() : end].split()) for start, end in zip(starts, ends, strict=False)}
