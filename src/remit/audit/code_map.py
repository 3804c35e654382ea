"""The code map against the tree, both ways."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Set

from remit.audit import history, mentions, source
from remit.audit.findings import AuditResult, Finding, skip
from remit.audit.mentions import Mention
from remit.audit.tree import NO_DOCS, Tree, folders_above, is_code, is_product
from remit.rules import paths
from remit.rules.words import counted

_GLOB = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/\n]*", ".../": "(?:.*/)?"}
_GLUE = ("__init__.py", "__main__.py", "mod.rs", "doc.go")


class _Places:
    """Files and folders. Maps often leave out the start of a path, so its end is enough."""

    def __init__(self, files: Collection[str]) -> None:
        self.folders = {folder for file in files for folder in folders_above(file)}
        self._all = {*files, *self.folders}
        self._listing = "\n".join(self._all)

    def find(self, written: str) -> list[str]:
        path = paths.tidy(written)
        if path in self._all:
            return [path]
        pattern = "".join(_GLOB.get(part) or re.escape(part) for part in re.split(r"(\*\*/?|\*|\.\.\./)", path))
        return re.findall(rf"^(?:.*/)?{pattern}$", self._listing, re.M) if path else []


def check(tree: Tree) -> AuditResult:
    path = tree.layout.page("code map")
    page = tree.pages.get(path)
    if page is None or page.is_unwritten:
        return skip(f"{path} is not written yet" if tree.pages else NO_DOCS)
    present, past = _Places(tree.files), _Places(history.removed(tree.repo))
    product = [file for file in tree.ours if is_product(file) and posixpath.basename(file) not in _GLUE]
    findings, named = [], set[str]()
    for mention in mentions.of(page, lambda written: bool(present.find(written) or past.find(written))):
        if mention.name:
            if text := _lost_name(tree, mention, present.find(mention.path)):
                findings.append(Finding(path, mention.line, text, mention.name))
        elif found := _resolve(mention.path, present, past):
            named.update(found)
        elif _is_lost(tree, mention, present, past):
            text = f"{mention.path} {'matches nothing' if '*' in mention.path else 'is not'} in the tree"
            findings.append(Finding(path, mention.line, text, mention.path))
    findings += _unreached(product, named)
    return AuditResult(f"compared with {counted(len(product), 'source file')}", tuple(findings))


def _resolve(written: str, present: _Places, past: _Places) -> list[str]:
    if (found := present.find(written)) or past.find(written):
        return found
    if not is_code(written) and "*" not in written and re.search(r"[./]|[a-z][A-Z]", written):
        # A module, or a class with a file of its own.
        module = written if "/" in written else written.replace(".", "/")
        return present.find(module) or [file for file in present.find(f"{module}.*") if is_code(file)]
    return []


def _is_lost(tree: Tree, mention: Mention, present: _Places, past: _Places) -> bool:
    path = paths.tidy(mention.path)
    top, _, rest = path.partition("/")
    if not re.search(r"[./]", mention.path) or not re.search(r"\w", path) or ".." in path.split("/"):
        return False
    under_a_folder = bool(rest) and top in present.folders and not re.search(r"^/|[ {]", mention.path)
    if not (mention.certain or under_a_folder or past.find(path)):
        return False
    # What git ignores is made later, and what lies in a submodule is not listed.
    elsewhere = any(folder in tree.tracked for folder in folders_above(path))
    return not (elsewhere or tree.ignores(path) or tree.ignores(f"{path}/x"))


def _lost_name(tree: Tree, mention: Mention, files: list[str]) -> str | None:
    name = source.word(mention.name)
    defined = re.compile(rf"\b(?:def|class|function|func|fn|fun|const|void)\s+{name.pattern}")

    def holds(file: str, pattern: re.Pattern[str]) -> bool:
        text = tree.text(file)
        return mention.name in text and pattern.search(source.blanked(file, text)) is not None

    if files:
        return None if any(holds(file, name) for file in files) else f"{mention.name} is not in {mention.path}"
    # A test that still calls a function does not show that it exists.
    code = (file for file in tree.ours if not paths.is_prose(file) and mention.name in tree.text(file))
    if any(holds(file, defined if paths.is_test(file) else name) for file in code):
        return None
    return f"{mention.name} is not in the code"


def _unreached(product: list[str], named: set[str], folder: str = "") -> Iterator[Finding]:
    """A map may be as coarse as it likes, but where it lists the parts of a folder it must not leave one out."""
    reached = named.union(*map(folders_above, named))
    parts: dict[str, list[str]] = defaultdict(list)
    for file in product:
        parts[posixpath.join(folder, file.removeprefix(f"{folder}/").partition("/")[0])].append(file)
    files = {part for part, inside in parts.items() if inside == [part]}
    folders = parts.keys() - files

    def lead(some: Set[str]) -> int:
        """How many more of them the map has than it lacks."""
        return len(some & reached) - len(some - reached)

    if lead(files) >= (folder in named) or not (folder or files & reached):
        yield from (Finding(file, 1, "the code map leaves out this file", file) for file in files - reached)
    for part in folders:
        if part in reached:
            yield from _unreached(parts[part], named, part)
        elif folder not in named or lead(folders) > 0 or lead(parts.keys()) >= 0:
            yield Finding(parts[part][0], 1, f"the code map never reaches {part}/", f"{part}/")
