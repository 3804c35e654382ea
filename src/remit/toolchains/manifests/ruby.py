"""The manifests of Bundler and RubyGems. Two of them are programs, and are compared by their syntax trees."""

import re

from ast_grep_py import SgNode, SgRoot

from remit.toolchains.manifests.reading import Meaning, Reader

_DEPENDENCY = re.compile(
    r"""^[ \t]*(?:gem|\w+\.add_(?:runtime_|development_)?dependency)[ (]+(?:['"]|%q[<({])([\w.-]+)""", re.M
)
_DESCRIPTIVE = re.compile(
    r"\w+\.(version|summary|description|authors?|email|homepage|licenses?|date|metadata|post_install_message)"
    r"(?:\[[^]]*\])?"
)
_LAYOUT = {"comment", "(", ")", ",", ";", '"'}
_OWN_GEMS = re.compile(r"^PATH\n  remote: (?:\.\.?|\w.*)\n((?: .*\n)*)", re.M)


def _program(text: str) -> Meaning:
    root = SgRoot(text, "ruby").root()
    if root.find(kind="ERROR"):
        raise ValueError("this is not Ruby")
    return Meaning(_shape(root, _descriptions(root)), _DEPENDENCY.findall(text))


def _descriptions(root: SgNode) -> set[int]:
    """Where the assignments start that only describe the gem, and their here-documents."""
    starts = set()
    # The parser puts a here-document's text after the statement that opens it.
    here_documents = dict(
        zip(map(_start, root.find_all(kind="heredoc_beginning")), root.find_all(kind="heredoc_body"), strict=True)
    )
    for assignment in root.find_all(kind="assignment"):
        target = _DESCRIPTIVE.fullmatch(assignment.children()[0].text())
        # `add_dependency "core", spec.version` makes the gem's own version matter.
        if target and not re.search(rf"\.{target[1]}\b(?!\s*=[^=]|\[[^]]*\]\s*=[^=])", root.text()):
            starts.add(_start(assignment))
            starts.update(
                _start(here_documents[_start(opening)]) for opening in assignment.find_all(kind="heredoc_beginning")
            )
    return starts


def _start(node: SgNode) -> int:
    return node.range().start.index


def _shape(node: SgNode, descriptions: set[int]) -> object:
    if node.kind() == "heredoc_body" or (node.is_leaf() and node.kind() != "program"):
        return node.text()
    parts = [
        _shape(child, descriptions)
        for child in node.children()
        if child.kind() not in _LAYOUT
        and not (child.kind() in ("assignment", "heredoc_body") and _start(child) in descriptions)
    ]
    return node.kind(), parts


def _gemfile_lock(text: str) -> Meaning:
    own = {name for section in _OWN_GEMS.findall(text) for name in re.findall(r"^ {4}(\S+) \(", section, re.M)}
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    return Meaning([line.partition(" (")[0] if line.split()[0] in own else line for line in lines])


READERS: dict[str, Reader] = {r"Gemfile|[^/]+\.gemspec": _program, r"Gemfile\.lock": _gemfile_lock}
