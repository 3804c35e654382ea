"""Placeholders and mixed languages in the project docs.

Code, `_template.md`, `00-ai-rules.md` and TODO as a task's status are passed over. A page gets one finding for its
language, at the first such passage.
"""

import re
from collections.abc import Iterator

from remit.audit import languages
from remit.audit.findings import AuditResult, Finding, skip
from remit.audit.page import SPAN, UNPOPULATED, Page
from remit.audit.tree import NO_DOCS, Tree
from remit.rules.words import counted

_PLACEHOLDER = re.compile(
    r"\b(?:TBD|FIXME)\b|\bTODO\b(?![ -](?i:lists?|apps?|items?|comments?)\b|\.\w)|(?i:\blorem ipsum\b)"
    r"|(?<![\w\]/])\[(?i:title|name|topic|feature|description|project[ -]name|(?:insert|your|describe) [^\]]+)\]"
    r"(?![(\[:/.])"
    r"|<(?i:project[ -]name|(?:insert|describe|fill in) [^>]+)>|(?<!\$)\{\{ ?\w+ ?\}\}"
    r"|^\W*\w+[*_]*:[*_]* YYYY-MM(?:-DD)?(?= *(?:\||$))|^\W*\w[\w -]*[*_]*:[*_]* (?:…|\.\.\.) *$"
    r"|\|(?: *(?:\?|…|\.\.\.) *\|){2,}|^\|[^|]*\| *(?:…|\.\.\.) *\|"
)
_STATUS = re.compile(r"(?i:status)\W*TODO\b")


def check(tree: Tree) -> AuditResult:
    if not tree.pages:
        return skip(NO_DOCS)
    plan = tree.layout.page("plan")
    findings = [finding for page in tree.pages.values() for finding in _in_page(page, page.path == plan)]
    language = languages.check(tree)
    detail = f"read {counted(len(tree.pages), 'page')}; {language.detail}"
    return AuditResult(detail, (*findings, *language.findings), language.judged)


def _in_page(page: Page, is_plan: bool) -> Iterator[Finding]:
    if not page.text.strip():
        yield Finding(page.path, 1, "this page is empty", f"{page.path}:empty")
    for row in page.rows:
        if row.fence is not None:
            continue
        text = _STATUS.sub("", SPAN.sub("code", row.text))
        if is_plan or re.search("status", row.headings[-1], re.I):
            text = re.sub(r"\|\W*TODO\W*?(?=\||$)", "| state", text)
        if UNPOPULATED.match(text):
            yield Finding(page.path, row.number, "this page is marked UNPOPULATED", f"{page.path}:UNPOPULATED")
        elif placeholder := _PLACEHOLDER.search(text):
            line = " ".join(row.text.replace("#", "").split())[:60].strip()
            message = f"this placeholder was never filled in: {placeholder[0].strip()}"
            yield Finding(page.path, row.number, message, f"{page.path}:{line}")
