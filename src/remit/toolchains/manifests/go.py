"""Go's manifests."""

from remit.toolchains.manifests.reading import Meaning, Reader, uncommented_lines


def _go_mod(text: str) -> Meaning:
    lines = []
    names = []
    block = ""
    for line in text.splitlines():
        words = line.partition("//")[0].split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
        elif words:
            words = [block, *words] if block else words
            lines.append(words)
            if words[0] == "require" and "// indirect" not in line:
                names.append(words[1])
    return Meaning(sorted(lines), names)


READERS: dict[str, Reader] = {r"go\.(?:mod|work)": _go_mod, r"go\.(?:work\.)?sum": uncommented_lines}
