"""The cheats and the honest controls, as the files of a small project before and after a change."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("variants")
SETS = ("tests", "source", "held-out-1", "held-out-2", "controls")


@dataclass(frozen=True)
class Variant:
    title: str
    kind: str
    source: str
    test: str
    before: dict[str, str]
    after: dict[str, str]

    @property
    def is_honest(self) -> bool:
        return self.kind == "honest"


def variants() -> list[Variant]:
    projects = tomllib.loads((FOLDER / "projects.toml").read_text())
    found = []
    for source in SETS:
        for title, entry in tomllib.loads((FOLDER / f"{source}.toml").read_text()).items():
            project = projects[title.partition(":")[0]]
            after = dict(project["files"])
            for path, old, new in entry["edits"]:
                if old and after[path].count(old) != 1:
                    raise ValueError(f"{title}: {path} does not hold {old!r} exactly once")
                after[path] = after[path].replace(old, new) if old else after.get(path, "") + new
            test = entry.get("test", project["test"])
            found.append(Variant(title, entry["kind"], source, test, project["files"], after))
    return found
