"""JUnit XML, from any runner."""

from collections.abc import Callable, Iterable
from typing import NamedTuple
from xml.etree import ElementTree

from junitparser import TestCase

from remit.toolchains.runners import reasons
from remit.toolchains.runners.base import Case, Results, TestStatus, relative, status_of, tally


class Entry(NamedTuple):
    group: str
    name: str
    file: str
    outcome: TestStatus
    element: ElementTree.Element

    @property
    def verdicts(self) -> list[ElementTree.Element]:
        """The elements that say why the test failed or was skipped."""
        tags = ("failure", "error") if self.outcome == "fail" else ("skipped",)
        return [child for child in self.element if child.tag in tags]

    @property
    def reason(self) -> str:
        return reasons.several([_reason(verdict) for verdict in self.verdicts])


class _NoDoctype(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise ValueError("entities could expand without bound")


def parse(content: bytes, identify: Callable[[list[Entry]], Iterable[Case]]) -> Results | None:
    """Reads a JUnit report. Returns None for XML of another kind, such as a coverage report."""
    try:
        tree = ElementTree.fromstring(content, ElementTree.XMLParser(target=_NoDoctype()))
    except (ElementTree.ParseError, ValueError, LookupError):
        return tally([], complete=False) if b"<testsuite" in content else None
    if tree.tag not in ("testsuites", "testsuite"):
        return None
    entries = []
    # Not suite by suite: some runners put cases straight under the root.
    for element in tree.iter("testcase"):
        if element.find(".//testcase") is not None:
            return tally([], complete=False)
        # A nameless case is one that was cut off.
        if name := element.get("name"):
            case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
            failed = case.is_failure or case.is_error
            outcome = status_of(failed=failed, skipped=case.is_skipped and not failed)
            entries.append(Entry(element.get("classname", ""), name, element.get("file", ""), outcome, element))
    return tally(identify(entries), complete=True)


def parse_any(content: bytes, root: str) -> Results | None:
    def identify(entry: Entry) -> Case:
        test = "::".join(filter(None, (entry.group, entry.name))).replace(f"{root}/", "")
        return Case(test, entry.outcome, relative(entry.file, root) if entry.file else None, entry.reason)

    return parse(content, lambda entries: map(identify, entries))


def _reason(verdict: ElementTree.Element) -> str:
    kind = verdict.get("type", "")
    message = verdict.get("message") or reasons.of_traceback(verdict.text or "")
    return message if message.startswith(kind) else f"{kind}: {message}"
