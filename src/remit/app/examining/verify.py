"""M1 and M2: checking receipts and the ledger, offline."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import Field

from remit.app.examining import same_change
from remit.app.project import Project
from remit.app.views.base import Flattened
from remit.charter import files
from remit.errors import Refusal
from remit.git import notes, ranges
from remit.git.repo import Repo
from remit.rules.facts import Asked, Landed
from remit.rules.receipt import Receipt, shortfalls
from remit.rules.values import Value
from remit.store import receipts
from remit.store.ledger import Altered
from remit.store.receipts import Invalid, Key
from remit.workspace.slots import state_folder

TRUSTED_KEYS = ".remit/keys/"
FETCH = f"git fetch origin {notes.REF}:{notes.REF}"


class VerifiedReceipt(Flattened):
    FLAT = "receipt"

    commit: str
    receipt: Receipt


class Verification(Value):
    ok: bool
    problems: tuple[str, ...]


class SameChange(Value):
    """A commit with no receipt of its own, whose change is exactly that of one or more that have."""

    commit: str
    receipts: tuple[VerifiedReceipt, ...]
    same_tree: bool
    """Its files are those that were tested."""

    @property
    def text(self) -> str:
        originals = ", ".join(verified.commit[:7] for verified in self.receipts)
        tested = "with these very files" if self.same_tree else "on another tree; these files were not tested together"
        return f"{self.commit[:7]}: it has no receipt of its own. Its change passed as {originals}, {tested}"


class VerifiedCommits(Verification):
    receipts: tuple[VerifiedReceipt, ...]
    same_changes: tuple[SameChange, ...] = ()
    failures: tuple[str, ...] = Field(default=(), exclude=True)
    """The problems that are worse than one of `same_changes`."""

    @property
    def exit_code(self) -> int:
        if self.ok:
            return 0
        return 1 if self.failures else 3


class VerifiedLedger(Verification):
    facts: int | None
    """None if the chain is broken."""
    anchors: int
    """How many commits have a receipt that speaks of this ledger."""


def own_public_key() -> str:
    receipts.signer(state_folder())
    return (state_folder() / receipts.PUBLIC_KEY).read_text()


def _trusted(repo: Repo, given: Sequence[Path], base: str | None) -> list[Key]:
    if given:
        return [receipts.public_key(files.read_text(path), str(path)) for path in given]
    keys = []
    if (state_folder() / receipts.PRIVATE_KEY).exists():
        keys.append(receipts.public_key(own_public_key(), "Your own key"))
    for path in repo.files(base) if base else ():
        if path.startswith(TRUSTED_KEYS) and path.endswith((".pub", ".pem")):
            keys.append(receipts.public_key(repo.read(base or "", path) or "", path))
    return keys


def _take_workers_receipts(project: Project) -> None:
    """Offline, those that are here already are checked."""
    with suppress(Refusal):
        if project.shared() and project.exchange:
            project.exchange.remote.take_receipts()


def _receipt(repo: Repo, commit: str, note: str | None, keys: Sequence[Key]) -> Receipt:
    if note is None:
        raise Invalid("it has no receipt" + ("" if repo.commit_at(notes.REF) else f"; fetch receipts with: {FETCH}"))
    statement = receipts.unseal(repo.raw("cat-file", "blob", note), keys)
    if statement.tree != repo.tree_of(commit):
        raise Invalid(f"its files are not those that were tested: its receipt is for {statement.commit[:7]}")
    if statement.commit != commit:
        raise Invalid(f"its receipt was copied from another commit, {statement.commit[:7]}")
    if lacking := shortfalls(statement.receipt):
        raise Invalid(f"its receipt falls short of what it required: {'; '.join(lacking)}")
    return statement.receipt


def _failed_here(project: Project, commit: str) -> bool:
    """Whether this clone's ledger knows the commit as a merge that did not pass. A question follows each of those."""
    if not project.folder.exists():
        return False
    record = project.ledger
    questions = (entry for entry in record.results("land") if isinstance(entry.fact, Asked))
    for asked in questions:
        for before in record.entries(after=asked.seq - 2, until=asked.seq - 1):
            if isinstance(before.fact, Landed) and before.fact.unsealed and before.fact.commit == commit:
                return True
    return False


def commits(
    project: Project, typed: str, given: Sequence[Path], *, same_change_will_do: bool = False
) -> VerifiedCommits:
    repo = project.repo
    _take_workers_receipts(project)
    first, last = ranges.ends(typed)
    base = ranges.commit_named(repo, first) if last else None
    head = ranges.commit_named(repo, last or first)
    chosen = repo.git("rev-list", "--reverse", f"{base}..{head}").split() if base else [head]
    if not chosen:
        raise Refusal(f"{typed} holds no commits.", "Give the older end first, as in: remit verify main..HEAD")
    keys = _trusted(repo, given, base)
    listed = notes.listing(repo)
    finder = same_change.Finder(repo, listed, keys)
    verified = []
    same_changes = []
    problems = []
    failures = []

    def fail(problem: str) -> None:
        problems.append(problem)
        failures.append(problem)

    for commit in chosen:
        try:
            receipt = _receipt(repo, commit, listed.get(commit), keys)
            verified.append(VerifiedReceipt(commit=commit, receipt=receipt))
        except Invalid as invalid:
            found = finder.of(commit)
            # A sound copy of its own receipt on another commit does not excuse the note that it has.
            if not found or found[-1].commit == commit:
                fail(f"{commit[:7]}: {invalid}")
                continue
            if _failed_here(project, commit):
                fail(f"{commit[:7]}: its change passed elsewhere, but these files were tested and failed")
                continue
            originals = tuple(VerifiedReceipt(commit=original.commit, receipt=original.receipt) for original in found)
            same_changes.append(
                SameChange(commit=commit, receipts=originals, same_tree=found[-1].tree == repo.tree_of(commit))
            )
            if not same_change_will_do:
                problems.append(same_changes[-1].text)
    if not keys:
        fail(f"No key is trusted. Give --key FILE, or a range whose base has keys in {TRUSTED_KEYS}")
    return VerifiedCommits(
        ok=not problems,
        problems=tuple(problems),
        failures=tuple(failures),
        receipts=tuple(verified),
        same_changes=tuple(same_changes),
    )


def ledger(project: Project, given: Sequence[Path]) -> VerifiedLedger:
    """A chain can be cut short, or hashed again from some point on. The receipts hold signed hashes of it."""
    repo = project.repo
    record = project.ledger
    _take_workers_receipts(project)
    try:
        count = record.audit()
    except Altered as altered:
        return VerifiedLedger(ok=False, problems=(str(altered).partition("\n")[0],), facts=None, anchors=0)
    # Each worker signs with a key of its own.
    keys = _trusted(repo, given, "HEAD" if record.shared else None)
    listed = notes.listing(repo)
    now = record.anchor()
    problems = []
    anchored = set()
    for commit, note in listed.items():
        # Receipts by other people, or from another clone, speak of other ledgers.
        with suppress(Invalid):
            statement = receipts.unseal(repo.raw("cat-file", "blob", note), keys)
            then = statement.receipt.ledger
            if then.first == now.first or then.place == now.place:
                anchored.add(statement.commit)
                if record.hash_at(then.seq) != then.hash:
                    what = f"ends at fact {count}" if then.seq > count else "was rewritten"
                    problems.append(
                        f"The ledger {what}: the receipt of {commit[:7]} vouches for another fact {then.seq}."
                    )
    for entry in record.entries():
        fact = entry.fact
        if isinstance(fact, Landed) and not (fact.by_hand or fact.unsealed) and fact.commit not in anchored:
            problems.append(f"{fact.commit[:7]} landed, and has no receipt by a trusted key.")
    return VerifiedLedger(ok=not problems, problems=tuple(problems), facts=count, anchors=len(anchored))
