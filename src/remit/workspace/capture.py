"""Taking a builder's edits, and only those, as the tree that the owner's own git would commit."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from remit.git import changes
from remit.git.changes import ABSENT, SUBMODULE, Edit
from remit.git.repo import listing, printable
from remit.rules import paths
from remit.rules.words import listed
from remit.workspace import intake, leftovers
from remit.workspace.snapshots import Snapshots
from remit.workspace.workspace import SetupFailure, Workspace

_IN_A_SUBMODULE = "an edit inside a submodule cannot land. Do without it, or reply blocked"
_IGNORED = "git ignores it. If it belongs to the change, use `git add --force`; if not, remove it before you reply"


@dataclass
class Captured:
    tree: str
    trouble: list[str] = field(default_factory=list)
    """What the builder must hear before anything is judged."""
    left_out: list[str] = field(default_factory=list)
    """The files whose edits may be missed if the rest lands."""
    stashes: list[str] = field(default_factory=list)
    """Work that is not in the tree, and that the next builder can take up."""
    other_commits: list[str] = field(default_factory=list)
    """Work that no builder can use."""

    def refuse(self, reasons: dict[str, str]) -> None:
        for reason in dict.fromkeys(reasons.values()):
            named = listed([printable(path) for path in reasons if reasons[path] == reason], 20)
            self.trouble.append(f"left out {named}: {reason}")


class Capture:
    def __init__(self, workspace: Workspace) -> None:
        """Call this before anything has run in the workspace."""
        self.workspace = workspace
        self.repo = workspace.spec.repo
        self.snapshots = Snapshots(workspace)

    def set_up(self) -> SetupFailure | None:
        """Runs the project's setup, and leaves what that writes out of the builder's work."""
        failed = self.workspace.set_up()
        if self.workspace.is_prepared:
            self.begin()
        return failed

    def begin(self) -> None:
        """Takes the first snapshot. Only what changes from here on is the builder's work."""
        if not self.workspace.left:
            self.snapshots.run("before")

    @property
    def changed_by_setup(self) -> list[str]:
        snapshots = self.snapshots
        if not self.workspace.is_prepared:
            return []
        edits = snapshots.edits(snapshots.text("checked-out") or self.workspace.commit, snapshots.before)
        return [printable(edit.path) for edit in intake.real(snapshots, edits)]

    def rewrites_of(self, files: Collection[str]) -> str:
        """The checkout's commit, with what has become of these files."""
        self.snapshots.run("after")
        return intake.store(self.snapshots, [edit for edit in self._edits if edit.path in files]).tree

    @property
    def _edits(self) -> list[Edit]:
        return self.snapshots.edits(self.snapshots.before, self.snapshots.text("after"))

    def take(self, planned: Sequence[str] = ()) -> Captured:
        """Returns the builder's work, with what had to be left out. Raises Unusable if nothing can be taken."""
        snapshots = self.snapshots
        snapshots.run("after", leftovers.may_hold_litter(planned))
        edits = self._edits
        by_name = set(map(paths.tidy, planned))
        in_submodules = leftovers.in_submodules(snapshots, edits)
        removals = self._removed_submodules(edits)
        stored = intake.store(self.snapshots, [*(edit for edit in edits if edit not in in_submodules), *removals])
        captured = Captured(stored.tree)
        captured.refuse(stored.refused)
        captured.left_out += (path for path, reason in stored.refused.items() if "filter" in reason or path in by_name)
        if unread := snapshots.text("trouble"):
            captured.trouble.append(f"could not read these: {printable(unread[-500:])}")
        gone = tuple(f"{removal.path}/" for removal in removals)
        self._note_submodules(captured, [edit for edit in in_submodules if not edit.path.startswith(gone)])
        self._note_ignored_files(captured, planned)
        for place, lost in leftovers.elsewhere(snapshots, stored.tree):
            named = listed([printable(edit.path) for edit in lost])
            captured.trouble.append(f"left out its edits to {named}, which were in {printable(place.name)}")
            captured.left_out += (edit.path for edit in lost if edit.path in by_name)
            captured.stashes += self._kept(lost)
        return captured

    def _removed_submodules(self, edits: Sequence[Edit]) -> list[Edit]:
        """A submodule counts as removed if `.gitmodules` was edited and none of its files is left."""
        if not self.snapshots.submodules or not any(edit.path == ".gitmodules" for edit in edits):
            return []
        whole = self.snapshots.edits(self.workspace.commit, self.snapshots.text("after"))
        left = [edit.path for edit in whole if edit.new_mode != ABSENT]
        gone = (edit for edit in whole if edit.old_mode == SUBMODULE and edit.new_mode == ABSENT)
        return [edit for edit in gone if not any(path.startswith(f"{edit.path}/") for path in left)]

    def _note_submodules(self, captured: Captured, edits: Sequence[Edit]) -> None:
        snapshots = self.snapshots
        staged = changes.read_edits(listing(snapshots.listed("staged")))
        moved = [edit.path for edit in staged if edit.old_mode == edit.new_mode == SUBMODULE]
        found = [*(edit.path for edit in edits), *map(paths.tidy, snapshots.listed("in-empty-submodules")), *moved]
        captured.refuse(dict.fromkeys(found, _IN_A_SUBMODULE))
        captured.left_out += found
        captured.other_commits += self._kept([edit for edit in edits if edit.new_mode != ABSENT])

    def _note_ignored_files(self, captured: Captured, planned: Sequence[str]) -> None:
        if not (files := leftovers.ignored_files(self.snapshots, planned, captured.tree)):
            return
        self.snapshots.run("ignored", files)
        entries = (entry.split("\t", 1) for entry in self.snapshots.listed("ignored-entries"))
        edits = [Edit(path, ABSENT, about.split()[0], "", about.split()[1]) for about, path in entries]
        captured.refuse(dict.fromkeys(files, _IGNORED))
        captured.left_out += (path for path in files if path in map(paths.tidy, planned))
        captured.stashes += self._kept(edits)

    def _kept(self, edits: Sequence[Edit]) -> list[str]:
        start = self.workspace.commit
        tree = intake.store(self.snapshots, edits).tree if edits else self.repo.tree_of(start)
        return [] if tree == self.repo.tree_of(start) else [changes.as_a_stash(self.repo, tree, start)]
