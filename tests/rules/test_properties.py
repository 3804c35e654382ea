"""Whatever agents answer, in whatever order jobs end, and whenever Remit dies or the owner steps in."""

import random
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from support.simulation import Simulation

from remit.rules import outcome, paths, results, retro
from remit.rules.fold import apply
from remit.rules.gaps import gaps
from remit.rules.item import actions, decisions
from remit.rules.item.actions import Action, allowed, ways_out
from remit.rules.jobs import JobKind
from remit.rules.schedule import next_jobs, step_of
from remit.rules.state import Item

SEEDS = st.integers(0, 2**32)
SEEDED = settings(
    max_examples=100,
    stateful_step_count=20,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
    report_multiple_bugs=False,
)


@pytest.fixture(autouse=True)
def the_same_draws_each_time(monkeypatch):
    """Hypothesis also draws the constants of whatever modules are loaded, and those depend on the tests before."""
    monkeypatch.setattr(providers, "_get_local_constants", Constants)
    monkeypatch.setattr(providers, "CONSTANTS_CACHE", {})


def require_current_evidence(simulation, item):
    """Worked out from the raw facts and the simulation's own account, so that a fault in the rules cannot hide."""
    entries = simulation.story.entries
    mine = [entry.fact for entry in entries if getattr(entry.fact, "item", None) == item.id and not entry.late]
    present, now = item.change, simulation.conditions(item.id)

    def is_current(fact, *terms):
        return all(simulation.made_under[id(fact)][1][term] == now[term] for term in terms)

    last = [fact for fact in mine if fact.type in ("built", "saved", "supplied", "told")][-1]
    assert last.type == "supplied" or (last.type == "built" and last.reply.outcome == "done"), "the work is unfinished"
    assert all(item.run.items[other].landed for other in item.after)

    waivers = {fact.gap for fact in mine if fact.type == "waived" and fact.change == present.id}
    reviews = {fact.gate: fact for fact in mine if fact.type == "reviewed"}
    needed = {"quality"} if present.files == ("README.md",) else {"quality", "security"}
    needed |= {"arch"} if present.files == ("a.py", "b.py") else set()
    needed |= {"arch", "goal"} if present.files == ("auth.py",) else set()
    for gate in needed - set(item.run.without):
        if f"gate:{gate}" not in waivers:
            assert (reviews[gate].change.id, reviews[gate].reply.question) == (present.id, None)
            assert is_current(reviews[gate], "standards", "told"), "a verdict is stale"

    checked = [fact for fact in mine if fact.type == "checked" and fact.head == present.head][-1]
    assert is_current(checked, "test", "env"), "the checks are stale"
    check, risky = checked.results
    confirmed = {
        one.asked.about for one in item.inquiries if one.change == present.id and one.answer and one.answer.option == 1
    }
    assert risky.status == "pass" or "check:destructive" in confirmed
    assert not item.run.options.interactive or "landing" in confirmed
    if check.status == "fail" or (check.status == "flag" and "check:x" in waivers and "quality" not in reviews):
        assert set(check.failures) <= seen_when_waived(mine, present), "a waiver covers what the owner never saw"
    elif check.status == "flag" and "check:x" not in waivers:
        assert reviews["quality"].reply.accepts and reviews["quality"].change.id == present.id

    excused = waivers | {one.asked.about for one in item.inquiries if one.answer and one.answer.option == 2}
    for finding in item.findings.values():
        if finding.gap not in excused and finding.withdrawn is None:
            assert not (finding.current and finding.claim.severity == "critical")
            if finding.proven and not finding.claim.missing_test:
                probed = [fact for fact in mine if fact.type == "probed" and fact.finding == finding.id]
                probed = [fact for fact in probed if (fact.tree, fact.script) == (present.tree, finding.claim.probe)]
                assert any(fact.code == 0 and is_current(fact, "env") for fact in probed), "a probe is stale"


def seen_when_waived(facts, present):
    shown, seen = set(), set()
    for fact in facts:
        if fact.type == "checked":
            shown = set(fact.results[0].failures)
        elif fact.type == "waived" and (fact.gap, fact.change) == ("check:x", present.id):
            seen = shown
    return seen


def as_shown(item):
    findings = [(finding.id, finding.claim, len(finding.probes)) for finding in item.findings.values()]
    return item.landed, item.change, item.checks, item.tier, findings, outcome.verdict(item), outcome.caveats(item)


def start(seed):
    simulation = Simulation(random.Random(seed), lambda item: require_current_evidence(simulation, item))
    return simulation


class Remit(RuleBasedStateMachine):
    """Nothing lands without current evidence, or after a stop: the simulation asks at each landing."""

    seen = Counter()

    @initialize(seed=SEEDS)
    def begin(self, seed):
        self.simulation, self.landed = start(seed), {}

    @rule(seed=SEEDS, moves=st.sampled_from([30, 10, 3, 1]))
    def jobs_start_and_end(self, seed, moves):
        self.reseed(seed)
        for _ in range(moves):
            self.go_on()
            self.check()

    @rule(seed=SEEDS, meanwhile=st.sampled_from(["configure", "crash", "move", "stop", "nothing"]))
    def something_happens_at_the_last_moment(self, seed, meanwhile):
        """Chance alone seldom hits the few moves between an item's last gate and its landing."""
        simulation = self.simulation
        self.reseed(seed)
        for _ in range(60):
            landing = [job for job in simulation.story.schedule.jobs if job.kind is JobKind.LAND]
            if landing and simulation.chaos.rarely(0.4):
                break
            self.go_on()
        if meanwhile == "configure":
            simulation.configure()
        elif meanwhile == "crash":
            simulation.crash()
        elif meanwhile == "move":
            self.the_target_moves()
        elif meanwhile == "stop" and landing:
            self.decide(Action("stop", landing[0].scope))

    @rule()
    def remit_dies(self):
        self.simulation.crash()

    @rule()
    def a_result_comes_late_or_twice(self):
        self.simulation.deliver_again()

    @rule(seed=SEEDS)
    def the_terms_change_under_a_job(self, seed):
        simulation = self.simulation
        self.reseed(seed)
        for _ in range(30):
            self.go_on()
            judging = [one for one in simulation.flights.values() if one.job.kind in (JobKind.CHECK, JobKind.REVIEW)]
            if judging and simulation.chaos.rarely(0.5):
                simulation.configure()
                simulation.deliver(simulation.flights.pop(judging[0].job.id))
                self.jobs_start_and_end(seed, 20)
                return

    @rule()
    def the_configuration_changes(self):
        self.simulation.configure()

    @rule()
    def the_target_moves(self):
        self.simulation.chaos.tip = f"tip-{len(self.simulation.story.entries)}"

    @rule(seed=SEEDS)
    def the_owner_types_anything(self, seed):
        typed = list(self.simulation.everything_the_owner_could_type())
        offered = self.simulation.offered()
        for action in typed:
            if action not in offered:
                self.decide(action)
        self.decide(self.reseed(seed).choice(typed))

    @rule(seed=SEEDS, verb=st.sampled_from(["waive", "answer", "retry", "return", "resume", "tell", "take", "stop"]))
    def the_owner_does_what_is_offered(self, seed, verb):
        offered = self.simulation.offered()
        moving_on = [action for action in offered if action.verb in ("waive", "answer", "retry", "return", "resume")]
        if choices := [action for action in offered if action.verb == verb] or moving_on:
            self.decide(self.reseed(seed).choice(choices))

    @rule(seed=SEEDS)
    def the_owner_waives_a_check_and_the_target_moves(self, seed):
        self.reseed(seed)
        for _ in range(30):
            waivers = [action for action in self.simulation.offered() if action.about == "check:x"]
            if waivers:
                self.decide(waivers[0])
                self.the_target_moves()
                self.jobs_start_and_end(seed, 20)
                return
            self.go_on()

    def go_on(self):
        """A move of the worker's. Where all is at rest, the owner takes a way out."""
        simulation = self.simulation
        if not simulation.work():
            steps = simulation.story.schedule.steps
            ways = [
                way for scope in simulation.run.scopes if scope.id in steps for way in ways_out(scope, steps[scope.id])
            ]
            if ways:
                self.decide(simulation.dice.choice(ways))

    def reseed(self, seed):
        """Hypothesis often draws the same seed again, which would repeat the same move."""
        self.simulation.dice.seed(seed + len(self.simulation.story.entries))
        return self.simulation.dice

    def decide(self, action):
        scope = self.simulation.scope(action.scope)
        was_offered, was_landing = action in allowed(scope), getattr(scope, "intent", None)
        was_over = isinstance(scope, Item) and bool(scope.landed)
        accepted = self.simulation.decide(action)
        assert was_landing or accepted == was_offered
        assert not (accepted and was_over and action.verb in ("retry", "take", "return", "waive"))
        self.seen[action.verb, accepted] += 1
        if not accepted or not isinstance(scope, Item) or scope.parts:
            return
        step = step_of(scope)
        has_worked = {
            "stop": step.stage == "stopped" or (scope.landed and not step.jobs),
            "retry": not scope.hold and not scope.failures,
            "take": scope.taken and not step.jobs,
            "return": not scope.hold,
            "tell": scope.landed or (not scope.hold and scope.builds.owed and scope.awaits_replanning),
            "waive": action.about not in [gap.id for gap in gaps(scope)],
            "answer": action not in allowed(scope),
            "resume": step.stage != "parked",
        }
        assert has_worked.get(action.verb, True), f"{action} was accepted, and did not do its work"

    @invariant()
    def check(self):
        story, run = self.simulation.story, self.simulation.run
        schedule = story.schedule
        for item in run.leaves:
            if item.landed:
                assert self.landed.setdefault(item.id, as_shown(item)) == as_shown(item), "a landed item has changed"
        for scope in (scope for scope in run.scopes if scope.id in schedule.steps):
            step = schedule.steps[scope.id]
            if step.stage == "queued":
                assert schedule.jobs or schedule.wake, f"{scope.id} is queued behind nothing"
            elif step.stage not in ("landed", "split", "dropped") and not (step.jobs or schedule.wake):
                ways = ways_out(scope, step)
                assert ways, f"{scope.id} is stuck: {step}"
                if not any(item.intent for item in run.leaves):
                    assert not [way for way in ways if decisions.refusal(self.simulation.scope(way.scope), way)]
        jobs = [flight.job for flight in self.simulation.flights.values()]
        building = [run.items[job.scope] for job in jobs if job.kind is JobKind.BUILD and schedule.wants(job)]
        for item in building:
            assert not any(other is not item and paths.overlap(item.plan.paths, other.plan.paths) for other in building)

    @invariant()
    def the_kept_schedule_is_the_fresh_one(self):
        story = self.simulation.story
        assert story.schedule == next_jobs(story.state, story.now)

    def teardown(self):
        if simulation := getattr(self, "simulation", None):
            again = {}
            for entry in simulation.story.entries:
                apply(again, entry)
            assert again == simulation.story.state
            self.seen["landed"] += len(self.landed)
            self.seen["late"] += sum(entry.late for entry in simulation.story.entries)


def test_what_is_promised_holds_whatever_happens():
    Remit.seen.clear()
    run_state_machine_as_test(Remit, settings=SEEDED)
    verbs = ("answer", "retry", "take", "return", "waive", "tell", "stop", "resume")
    assert all(Remit.seen[verb, accepted] for verb in verbs for accepted in (True, False)), Remit.seen
    assert min(Remit.seen["landed"], Remit.seen["late"]) >= 30, Remit.seen


def checks_ignore_the_terms(patch):
    def evidence(item):
        checks = item.candidate and item.candidate.checks
        return checks if checks and checks.head == item.head else None

    patch.setattr(Item, "evidence", property(evidence))


def a_waiver_covers_every_failure(patch):
    patch.setattr(
        Item, "waived", lambda item, gap, failures=None: bool(item.candidate) and gap in item.candidate.waivers
    )


def a_late_result_counts(patch):
    patch.setattr(results, "is_late", lambda job, scope: False)


def a_stop_is_accepted_after_the_intent(patch):
    right = actions._for_an_item

    def wrong(item, step):
        return [Action("stop", item.id)] if item.intent else right(item, step)

    patch.setattr(actions, "_for_an_item", wrong)


@pytest.mark.parametrize(
    ("fault", "found_as"),
    [
        (checks_ignore_the_terms, "the checks are stale"),
        (a_waiver_covers_every_failure, "never saw"),
        (a_late_result_counts, "stale|unfinished|has changed"),
        (a_stop_is_accepted_after_the_intent, "after a stop|did not do its work"),
    ],
)
def test_it_finds_a_fault_that_is_put_back(monkeypatch, fault, found_as):
    fault(monkeypatch)
    with pytest.raises(AssertionError, match=found_as):
        run_state_machine_as_test(Remit, settings=settings(SEEDED, max_examples=2000))


@pytest.mark.parametrize("first", [0, 100])
def test_without_the_owner_every_run_comes_to_rest(first):
    endings = Counter()
    for seed in range(first, first + 100):
        simulation = start(seed)
        assert not all(simulation.work() for _ in range(1500))
        run, story = simulation.run, simulation.story
        assert story.schedule.at_rest(run)
        assert not (story.schedule.over(run) and retro.owed(run)) or retro.hindrance(run, story.now)
        endings.update(step.stage for step in story.schedule.steps.values())
    assert min(endings["landed"], endings["parked"], endings["waiting"]) >= 5
