"""Telling a test that has a new title from one that has gone."""

import re
from collections.abc import Collection

_DECLARED = r"""(?:def|fn|func|void|function)\s+{name}\b|(?:it|test|specify)(?:\.\w+)*[ (]\s*(["'`]){title}\1"""
_ANY = re.compile(_DECLARED.format(name=r"\w*[Tt]est\w*", title=".*?") + r"|#\[test\]\s*fn\s+\w+")


def of(test: str) -> str:
    """As its file spells it: without its groups, its parameters and its subtests."""
    return re.split(r"::| > |#", test)[-1].partition("[")[0].partition("/")[0]


def only_retitled(old: str, new: str, tests: Collection[str]) -> set[str]:
    """Those whose body still stands in the new text, word for word, under a title that the old text did not have."""
    old_bodies, new_bodies = _bodies(old), _bodies(new)
    spare = [body for head, body in new_bodies.items() if head not in old_bodies]
    found = set()
    for title in {of(test) for test in tests}:
        pattern = re.compile(_DECLARED.format(name=re.escape(title), title=re.escape(title)))
        for body in (body for head, body in old_bodies.items() if pattern.search(head) and head not in new_bodies):
            if twin := next(
                (other for other in spare if other.startswith(body) or body.rstrip(" });") == other.rstrip(" });")),
                None,
            ):
                spare.remove(twin)
                found |= {test for test in tests if of(test) == title}
    return found


def _bodies(text: str) -> dict[str, str]:
    """By the words that declare each test, what follows them up to the next, whatever its layout."""
    starts = list(_ANY.finditer(text))
    ends = [*(later.start() for later in starts[1:]), len(text)]
    return {start[0]: " ".join(text[start.end() : end].split()) for start, end in zip(starts, ends, strict=False)}
