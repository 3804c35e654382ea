"""The code map against the tree, both ways.

A function exists if the code has that word outside comments. Ignored paths are passed over, and tests, examples and
build scripts need no place in the map.
"""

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
        if not path:
            return []
        if path in self._all:
            return [path]
        pattern = "".join(_GLOB.get(part) or re.escape(part) for part in re.split(r"(\*\*/?|\*|\.\.\./)", path))
        return re.findall(rf"^(?:.*/)?{pattern}$", self._listing, re.M)


def check(tree: Tree) -> AuditResult:
    path = tree.layout.page("code map")
    page = tree.pages.get(path)
    if page is None or page.is_unwritten:
        return skip(f"{path} is not written yet" if tree.pages else NO_DOCS)
    present = _Places(tree.files)
    past = _Places(history.removed(tree.repo))

    def is_known(written: str) -> bool:
        return bool(present.find(written) or past.find(written))

    findings = []
    named: set[str] = set()
    for mention in mentions.of(page, is_known):
        if mention.name:
            if message := _why_name_is_missing(tree, mention, present.find(mention.path)):
                findings.append(Finding(path, mention.line, message, mention.name))
        elif places := _resolve(mention.path, present, past):
            named.update(places)
        elif _is_missing_path(tree, mention, present, past):
            problem = "matches nothing" if "*" in mention.path else "is not"
            findings.append(Finding(path, mention.line, f"{mention.path} {problem} in the tree", mention.path))
    product = [file for file in tree.ours if is_product(file) and posixpath.basename(file) not in _GLUE]
    findings += _left_out(product, named)
    return AuditResult(f"compared with {counted(len(product), 'source file')}", tuple(findings))


def _resolve(written: str, present: _Places, past: _Places) -> list[str]:
    if places := present.find(written):
        return places
    if past.find(written) or is_code(written) or "*" in written:
        return []
    is_module_or_class = re.search(r"[./]|[a-z][A-Z]", written)
    if not is_module_or_class:
        return []
    module = written if "/" in written else written.replace(".", "/")
    return present.find(module) or [file for file in present.find(f"{module}.*") if is_code(file)]


def _is_missing_path(tree: Tree, mention: Mention, present: _Places, past: _Places) -> bool:
    path = paths.tidy(mention.path)
    top, _, rest = path.partition("/")
    if not re.search(r"[./]", mention.path) or not re.search(r"\w", path) or ".." in path.split("/"):
        return False
    under_a_folder = bool(rest) and top in present.folders and not re.search(r"^/|[ {]", mention.path)
    if not (mention.certain or under_a_folder or past.find(path)):
        return False
    # What git ignores is made later, and what lies in a submodule is not listed.
    in_a_submodule = any(folder in tree.tracked for folder in folders_above(path))
    return not (in_a_submodule or tree.ignores(path) or tree.ignores(f"{path}/x"))


def _why_name_is_missing(tree: Tree, mention: Mention, files: list[str]) -> str | None:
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


def _left_out(product: list[str], named: set[str], folder: str = "") -> Iterator[Finding]:
    """A map may be as coarse as it likes, but where it lists the parts of a folder it must not leave one out."""
    reached = named.union(*map(folders_above, named))
    sources_in: dict[str, list[str]] = defaultdict(list)
    for file in product:
        part = file.removeprefix(f"{folder}/").partition("/")[0]
        sources_in[posixpath.join(folder, part)].append(file)
    files = {part for part, sources in sources_in.items() if sources == [part]}
    subfolders = sources_in.keys() - files

    def listed_minus_unlisted(parts: Set[str]) -> int:
        return len(parts & reached) - len(parts - reached)

    if folder in named:
        must_list_files = listed_minus_unlisted(files) > 0
        must_list_subfolders = listed_minus_unlisted(subfolders) > 0 or listed_minus_unlisted(sources_in.keys()) >= 0
    else:
        lists_no_top_level_file = not folder and files.isdisjoint(reached)
        must_list_files = listed_minus_unlisted(files) >= 0 or lists_no_top_level_file
        must_list_subfolders = True

    if must_list_files:
        for file in files - reached:
            yield Finding(file, 1, "the code map leaves out this file", file)
    for subfolder in subfolders:
        if subfolder in reached:
            yield from _left_out(sources_in[subfolder], named, subfolder)
        elif must_list_subfolders:
            yield Finding(sources_in[subfolder][0], 1, f"the code map leaves out {subfolder}/", f"{subfolder}/")
