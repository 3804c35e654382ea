"""Takes a job from its id to its recorded result."""

import errno
import pkgutil
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

from remit.errors import DatabaseGone, DiskFull, Refusal
from remit.forge.base import Denied, Unavailable
from remit.git.place import Place
from remit.git.repo import GitError, Repo
from remit.git.target import TargetGone
from remit.jobs.context import Context, Fleet, JobFailed, Later, MustAsk, WorkspaceSpecs
from remit.jobs.exchange import commits_of
from remit.knowledge import filing
from remit.rules import outcome, results, roster
from remit.rules.facts import Checked, CutShort, Failed, ItemFact, Obstructed, Probed, Retested, SeatEnded, Started
from remit.rules.jobs import Job, JobKind
from remit.rules.state import Item
from remit.rules.values import Change, Failure
from remit.sandbox.limits import OverLimit
from remit.store.journal import Journal
from remit.store.leases import LeaseLost
from remit.workspace import pins, work
from remit.workspace.slots import Label, labels, require_space, sweep
from remit.workspace.workspace import Cancelled

COMMIT_SECONDS = 120
_SPOILABLE = Checked | Retested | Probed | Failed


class Worker:
    def __init__(self, repo: Repo, journal: Journal, fleet: Fleet | None = None) -> None:
        self.repo = repo
        self.journal = journal
        self.fleet = fleet
        self.place = Place(repo)
        self.running: dict[str, Context] = {}
        self.worked_on: set[int] = set()
        self.closed = True
        self.is_detached = False
        """Nobody waits for this process to end."""
        self._specs: WorkspaceSpecs = {}
        self._claiming = threading.Lock()
        self.cancel = threading.Event()
        self._put_off: dict[str, tuple[float, float]] = {}
        """For each job that found nothing to record: since when, and until when it pauses."""

    def close(self) -> None:
        """Begin no more jobs, and wait for those under way."""
        with self._claiming:
            self.closed = True
        while self.running:
            time.sleep(0.02)

    def is_due(self, job: Job) -> bool:
        return time.time() >= self._put_off.get(job.id, (0, 0))[1] and not self._is_still_ending(job.scope)

    def _is_wanted(self, job: Job) -> bool:
        with self.journal.glancing():
            return self.journal.schedule().wants(job)

    def _is_still_ending(self, scope: str) -> bool:
        """An unwanted job records its cost and its files before anything else is done to its item."""
        jobs = [context.job for context in list(self.running.values()) if context.job.scope == scope]
        return not all(self._is_wanted(job) for job in jobs if job.is_announced)

    def has_waited(self, job: Job, seconds: float | None) -> bool:
        return seconds is not None and job.id in self._put_off and time.time() - self._put_off[job.id][0] >= seconds

    def perform(self, job_id: str) -> None:
        """Does nothing unless the rules still want the job, so asking twice runs it once."""
        if self.fleet and self._awaits_a_commit(job_id):
            return
        try:
            context = self._claim(job_id)
        except BaseException:
            self.running.pop(job_id, None)
            raise
        if context is None:
            return
        try:
            with context.held:
                self._require_the_repository()
                result = self._attempt(context)
                self._require_the_repository()
                if context.lost_its_dependencies() and any(isinstance(fact, _SPOILABLE) for fact in result):
                    result = []
                self._record(context, result)
        except Later as later:
            now = time.time()
            pause = max(later.until or 0, now + context.run.settings.forge.poll_seconds)
            self._put_off[job_id] = (self._put_off.get(job_id, (now,))[0], pause)
        finally:
            del self.running[job_id]

    def _require_the_repository(self) -> None:
        """Otherwise a job fails for reasons that are not its own. With no result, a seat's folder is kept."""
        self.place.require_unmoved()
        require_space(self.repo.common)

    def _record(self, context: Context, result: list[ItemFact]) -> None:
        job = context.job
        made = [*context.facts, *result]
        if job.is_announced and not result and not any(isinstance(fact, SeatEnded) for fact in made):
            made.append(CutShort(item=context.item_id, task=job.task))
        with self.journal.writing() as writer:
            context.used = None
            self.worked_on.add(job.run)
            counted, late = results.judge(job, context.began_at, context.present_scope(), made)
            writer.append(job.run, counted, job.id if result else None, late)

    def tidy_up(self) -> None:
        """Remove the checkouts and the pins that no job will come back for."""

        def still_wanted(label: Label) -> bool:
            if label.ledger != str(self.journal.ledger.folder):
                return Path(label.ledger).exists()
            id, task, attempt = label.job.split("/")
            scope = next((scope for run in state.values() for scope in run.scopes if scope.id == id), None)
            done = isinstance(scope, Item) and bool(scope.landed or scope.parts or scope.is_dropped)
            return scope is not None and not done and scope.results[task] <= int(attempt)

        self.place.require_unmoved()
        self._specs.clear()
        with self.journal.reading() as state:
            sweep(still_wanted)
        self._release_pins()
        self._release_finished_work()
        # A note that cannot be filed now is filed before the next seat, which says what stands in the way.
        with suppress(Refusal, OSError):
            self._file_memory()

    def _file_memory(self) -> None:
        # Memory can be in the working tree, and one that the owner has removed must not be made again.
        filing.catch_up(self.repo.working_in(self.repo.root), self.journal)

    def _release_finished_work(self) -> None:
        """Edits that could not land are kept until the owner prunes."""
        with self.journal.reading() as state, suppress(GitError):
            schedule = self.journal.schedule()
            held = work.held_items(self.repo)
            items = (item for run in state.values() if not run.is_proof for item in run.items.values())
            done = [item for item in items if item.id in held and schedule.is_done_with(item)]
            kept = {f"refs/remit/left/{item.id}" for item in done if outcome.missing_files(item)}
            work.release(self.repo, (ref for item in done for ref in held[item.id] if ref not in kept))

    def _release_pins(self) -> None:
        # No process can begin a job under the write lock. Pins that the owner's git has locked go the next time.
        with self.journal.writing(), suppress(GitError):
            busy = {run.number for run in self.journal.state.values() if any(scope.running for scope in run.scopes)}
            checked_out = {label.commit for label in labels()}
            pins.release(self.repo, lambda run, commit: run in busy or commit in checked_out)

    def _claim(self, job_id: str) -> Context | None:
        with self._claiming, self.journal.writing() as writer:
            job, _ = self.journal.schedule().ranked.get(job_id, (None, 0))
            if job is None or self.closed or self.cancel.is_set() or job_id in self.running:
                return None
            if self._is_still_ending(job.scope):
                return None
            run = self.journal.state[job.run]
            live = run.items.get(job.scope, run)
            scope = live.snapshot() if isinstance(live, Item) else run
            seat = roster.seat(scope, job.role) if job.kind.is_seat else None
            # The table can name another agent by now than the one that the job was queued for.
            if seat and self.fleet and seat.agent not in self.fleet.machine.agents:
                return None
            context = Context(
                job,
                scope,
                seat,
                self.repo,
                self.journal,
                cancelled=lambda: self.cancel.is_set() or not self._is_wanted(job),
                others=lambda: self._under_way(job.run, job_id),
                fleet=self.fleet,
                specs=self._specs,
            )
            if job.is_announced:
                worker = self.fleet.lease.id if self.fleet else ""
                writer.append(job.run, [Started(item=context.item_id, task=job.task, seat=seat, worker=worker)])
            self.running[job_id] = context
            return context

    def _under_way(self, run: int, but: str) -> list[SeatEnded]:
        others = [context for id, context in list(self.running.items()) if id != but and context.job.run == run]
        return [context.used for context in others if context.used]

    def _attempt(self, context: Context) -> list[ItemFact]:
        """No facts mean that the job was interrupted, and is still to do."""
        try:
            if context.seat:
                self._file_memory()
            return self._exchanging(context) if self.fleet else _do(context)
        except Cancelled:
            return []
        except MustAsk as must:
            return [must.asked]
        except JobFailed as error:
            failure = error.failure
        except TargetGone as gone:
            if context.job.kind is JobKind.LAND:
                return [Obstructed(item=context.item.id, text=f"{gone}, and resume")]
            failure = Failure(kind="setup", text=str(gone))
        except OverLimit as error:
            failure = Failure(kind="setup", text=str(error))
        except (DiskFull, Later, LeaseLost, DatabaseGone):
            raise
        except Denied as error:
            failure = Failure(kind="login" if error.status == 401 else "setup", text=str(error))
        except Unavailable as error:
            if error.until:
                raise Later(error.until) from None
            failure = Failure(kind="unreachable", text=str(error))
        except (Refusal, OSError) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "No space left" in str(error):
                raise DiskFull("the checkouts or the repository") from None
            failure = Failure(kind="crash", text=str(error))
        except Exception as error:
            trace = self.journal.ledger.store(traceback.format_exc())
            failure = Failure(kind="crash", text=f"a fault in Remit, {error!r}; see: remit show {trace[:12]}")
        agent = context.seat.agent if context.seat else None
        return [Failed(item=context.item_id, task=context.job.task, failure=failure, agent=agent)]

    def _awaits_a_commit(self, job_id: str) -> bool:
        """The owner's clone sends its commits just after it records them."""
        assert self.fleet
        with self.journal.reading() as state:
            job, _ = self.journal.schedule().ranked.get(job_id, (None, 0))
            needed = [*commits_of(state[job.run].items.get(job.scope, state[job.run]))] if job else []
        with suppress(Refusal):
            if not self.fleet.exchange.receive(needed):
                since, _ = self._put_off.setdefault(job_id, (time.time(), 0))
                return time.time() < since + COMMIT_SECONDS
        return False

    def _exchanging(self, context: Context) -> list[ItemFact]:
        """No fact of a worker's names a commit that others cannot fetch."""
        assert self.fleet
        with self.journal.reading():
            undone = context.run.undoes if context.job.kind is JobKind.RETRO else None
            needed = [*commits_of(context.scope), *(commits_of(undone) if undone else ())]
        # A retrospective can do without a diff that has been pruned.
        if not self.fleet.exchange.receive(needed) and context.job.kind is not JobKind.RETRO:
            text = "a commit of it was never pushed; retry it from the clone that has it"
            raise JobFailed(Failure(kind="setup", text=text))
        result: list[ItemFact] = []
        try:
            result = _do(context)
            return result
        finally:
            made = [getattr(fact, "change", None) for fact in (*context.facts, *result)]
            unsent = context.facts
            context.facts = [fact for fact in context.facts if isinstance(fact, SeatEnded)]
            self.fleet.exchange.send(change.head for change in made if isinstance(change, Change))
            context.facts = unsent


def _do(context: Context) -> list[ItemFact]:
    result: list[ItemFact] = pkgutil.resolve_name(f"remit.jobs.{context.job.kind.function}")(context)
    return result
