"""The manifests of Maven, Gradle and sbt."""

import re
import tomllib
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from remit.toolchains.manifests.reading import Meaning, Reader, uncommented_lines, whole_text

_POM_DESCRIPTIVE = (
    *("name", "description", "url", "inceptionYear", "organization", "licenses", "developers", "contributors"),
    *("mailingLists", "scm", "issueManagement", "ciManagement", "distributionManagement"),
)
_POM_OWN_VERSION = re.compile(r"\$\{(?:project\.|pom\.)?(?:parent\.)?version\}")
_GRADLE_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)|\"\"\".*?\"\"\"|'''.*?'''"""
    r"""|"(?:\\.|\$\{[^{}]*\}|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+'|[\w.]+|\n|\S""",
    re.S,
)
_GRADLE_DESCRIPTIVE = re.compile(r"""(version|description) (?:= )?(?:"[^"$]*"|'[^']*')(?: ;)?""")
_GRADLE_DEPENDENCY = re.compile(
    r"""(?:[iI]mplementation|[aA]pi|Only|[cC]ompile|[pP]rocessor|kapt|ksp|classpath)[ (]+"""
    r"""(?:platform[ (]+)?(?:group ?[:=] ?)?["']([\w.-]+)(?::|["'] ?, ?name ?[:=] ?["'])([\w.-]+)"""
)


def _pom(text: str) -> Meaning:
    project = ElementTree.fromstring(text)
    for element in project.iter():
        element.tag = element.tag.rpartition("}")[2]
    names = [
        f"{_text(dependency, 'groupId')}:{_text(dependency, 'artifactId')}" for dependency in project.iter("dependency")
    ]
    dropped = list(_POM_DESCRIPTIVE)
    if not _others_share_the_version(project):
        dropped.append("version")
        parent = project.find("parent")
        # A module with no version has its parent's. An empty relativePath says that the parent is downloaded.
        if parent is not None and project.find("version") is None and parent.findtext("relativePath") != "":
            parent[:] = [child for child in parent if child.tag != "version"]
    project[:] = [child for child in project if child.tag not in dropped]
    return Meaning(_shape(project), names)


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _others_share_the_version(project: Element) -> bool:
    """Whether an artifact of another group is asked for at the project's own version, or may be."""
    own = (_text(project, "groupId") or _text(project, "parent/groupId"), "${project.groupId}")
    if any(_POM_OWN_VERSION.search(value.text or "") for value in project.iterfind(".//properties/*")):
        return True
    return any(
        _POM_OWN_VERSION.search(_text(artifact, "version")) and _text(artifact, "groupId") not in own
        for artifact in project.iterfind(".//*[artifactId]")
    )


def _shape(element: Element) -> object:
    return element.tag, element.attrib, (element.text or "").strip(), list(map(_shape, element))


def _gradle_script(text: str) -> Meaning:
    tokens = [match[0] for match in _GRADLE_TOKEN.finditer(text) if not match["comment"]]
    code = " ".join(tokens)
    names = [f"{group}:{artifact}" for group, artifact in _GRADLE_DEPENDENCY.findall(code)]
    # A slash may open one of Groovy's strings, and a lone quote means that a string was misread.
    if {"/", '"', "'"} & set(tokens):
        return Meaning(text, names)
    kept = []
    blocks: list[str] = []
    for line in filter(None, map(str.strip, code.split("\n"))):
        described = _GRADLE_DESCRIPTIVE.fullmatch(line)
        is_own = described and set(blocks) <= {"allprojects", "subprojects"}
        if not (described and is_own and not _is_read(described[1], code)):
            kept.append(line)
        words = [match[0] for match in _GRADLE_TOKEN.finditer(line)]
        for before, word in zip(["", *words], words, strict=False):
            if word == "{":
                blocks.append(before)
            elif word == "}":
                blocks.pop()
    return Meaning(kept, names)


def _is_read(name: str, code: str) -> bool:
    return bool(re.search(rf"(?:\$\{{?|[pP]roject\.|[:=+,(] ){name}\b(?! [:=])", code))


def _gradle_properties(text: str) -> Meaning:
    """A build often keeps the versions of its dependencies here."""
    unrelated = re.compile(r"$|[#!]|(?:version|description)\s*[=:]|org\.gradle\.(?!project\.)")
    lines = [line.strip() for line in text.splitlines()]
    return Meaning([re.sub(r"\s*=\s*", "=", line, count=1) for line in lines if not unrelated.match(line)])


def _version_catalog(text: str) -> Meaning:
    data = tomllib.loads(text)
    libraries = [
        library if isinstance(library, str) else library.get("module") or f"{library['group']}:{library['name']}"
        for library in data.get("libraries", {}).values()
    ]
    return Meaning(data, [":".join(library.split(":")[:2]) for library in libraries])


READERS: dict[str, Reader] = {
    r"pom\.xml": _pom,
    r"(?:build|settings)\.gradle(?:\.kts)?": _gradle_script,
    r"gradle\.properties": _gradle_properties,
    r"gradle\.lockfile": uncommented_lines,
    r"libs\.versions\.toml": _version_catalog,
    r"build\.sbt": whole_text,
}
