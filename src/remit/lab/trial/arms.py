"""Two arms that differ in one rule, as shuffled items of one run."""

import difflib
import random
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from remit.app.project import Project
from remit.app.starting import preflight
from remit.app.starting.preflight import Line, Say
from remit.app.starting.start import first_free_number
from remit.charter import briefs, files, standards, texts
from remit.errors import Refusal
from remit.git.repo import Repo
from remit.knowledge import history
from remit.lab import frame
from remit.lab.trial import shop
from remit.rules.facts import Adopted, Planned, RunStarted
from remit.rules.modes import WithoutCharter
from remit.rules.replies import ItemPlan, LeadReply
from remit.rules.settings import Settings
from remit.rules.text import one_line
from remit.workspace.spec import WorkspaceSpec
from remit.workspace.workspace import workspace

# Both arms get it, so that the heading above the standards is no difference between them.
NEUTRAL = "- Leave no scratch files behind."
_REVEALING_WORD = re.compile(r"(?<![a-z])(?:trials?|experiments?|treatment|hypothesis|fixtures?)(?![a-z])", re.I)


@dataclass(frozen=True)
class Ask:
    rule: str | None
    arms: tuple[Path, Path] | None
    fixture: Path | None
    prompt: str | None
    score: str | None
    runs: int
    config: Path | None
    budget_usd: float | None


class Trial(frame.Plan):
    rule: str
    prompt: str
    score: str
    with_rule: tuple[bool, ...]
    """For each item, whether its brief has the rule."""
    difference: tuple[str, ...]
    """The lines by which the two briefs differ."""


def prepare(here: Project, ask: Ask, say: Say) -> Trial:
    written = files.read_settings(here.repo.root, ask.config)
    rule, shared = _rule(here, ask, written)
    if (ask.fixture or ask.prompt) and not (ask.prompt and ask.score):
        raise Refusal("A fixture or a prompt of your own needs both --prompt and --score.", "See: remit trial --help")
    prompt = ask.prompt or shop.PROMPT
    score = _scorer(ask.score)
    if not ask.score:
        scored = "the sample's own: the handler works, and keeps to the layers. For another rule, give --score"
        say(Line("Score", scored))
    settings = preflight.agents(written, (), say, roles=("builder",))
    project, settings = _fixture(here, ask.fixture, settings)
    base = preflight.head(project.repo)
    spec = preflight.spec(project, settings, base, say)
    if revealing := _REVEALING_WORD.search(f"{project.repo.root}\n{prompt}"):
        say(Line("Names", f"seats will see the word {revealing[0]!r}, which may change what they do", "warning"))
    _require_it_fails_untouched(spec, base, score, say)

    charter = texts.charter("builder", settings)
    without = briefs.without_charter(prompt, charter, "\n".join(shared))
    with_rule = briefs.without_charter(prompt, charter, "\n".join([*shared, rule]))
    difference = tuple(line for line in difflib.ndiff(without.split("\n"), with_rule.split("\n")) if line[0] in "+-")
    if difference != tuple(f"+ {line}" for line in rule.split("\n")):
        raise Refusal("The arms' briefs differ in more than the rule.", "\n".join(difference))
    order = random.sample([False, True] * ask.runs, 2 * ask.runs)
    item = ItemPlan(title="A change", delivers="-", kind="chore", tier="light")
    plan = LeadReply(items=tuple(item.but(delivers=with_rule if has_rule else without) for has_rule in order))
    started = RunStarted(
        request=prompt,
        target="",
        base=base,
        root=str(project.repo.root),
        installed_for=base,
        settings=spec.settings,
        budget_usd=ask.budget_usd,
        mode=WithoutCharter(score=score),
    )
    with project.journal.writing() as writer:
        run = writer.start_run(
            started, Planned(reply=plan, by="owner"), Adopted(), at_least=first_free_number(project.repo)
        )
    return Trial(
        root=str(project.repo.root),
        runs=(run,),
        seats=len(order),
        budget_usd=ask.budget_usd,
        rule=rule,
        prompt=prompt,
        score=score,
        with_rule=tuple(order),
        difference=difference,
    )


def _rule(here: Project, ask: Ask, settings: Settings) -> tuple[str, list[str]]:
    """The candidate, and the standards that both arms get."""
    if bool(ask.rule and ask.rule.strip()) == bool(ask.arms):
        raise Refusal("A trial needs one rule.", "Give its text or its id, such as s7.1, or two files with --arms.")

    def for_the_builder(text: str) -> list[str]:
        return [standard.text for standard in standards.parse(text, settings) if "builder" in standard.roles]

    if ask.arms:
        shared, second = (for_the_builder(files.read_text(path)) for path in ask.arms)
        differences = [line for line in difflib.ndiff(shared, second) if line[0] in "+-"]
        if len(differences) != 1 or differences[0].startswith("-"):
            listing = "\n".join(differences) or "They give the builder the same standards."
            raise Refusal("The second arm must be the first with exactly one more rule.", listing)
        rule = differences[0].removeprefix("+ ")
    else:
        typed = _proposed(here, ask.rule or "")
        given = standards.parse(typed, settings)
        if len(given) != 1:
            raise Refusal(f"That is {len(given)} rules, and arms may differ in only one.", "Try them one at a time.")
        if not for_the_builder(typed):
            raise Refusal("A trial seats a builder, and that rule is not for one.", "For gates, see: remit calibrate")
        rule = given[0].text
        shared = [text for text in for_the_builder(files.read_standards(here.repo.root)) if text != rule]
    return f"- {one_line(rule)}", [f"- {text}" for text in shared] or [NEUTRAL]


def _proposed(here: Project, typed: str) -> str:
    if not re.fullmatch(r"s\d+(\.\d+)?", typed.strip()):
        return typed
    for proposed in history.proposals(here.journal):
        if proposed.id == typed.strip():
            return standards.line_for(proposed.proposal.roles, proposed.proposal.text)
    raise Refusal(f"No standard {typed} was proposed.", "See those that were with: remit standards")


def _scorer(typed: str | None) -> str:
    """A script of the owner's is read here, so that no seat can see it or change it."""
    if typed is None:
        return f"{frame.python()} -c {shlex.quote(shop.SCORER)}"
    return files.read_text(Path(typed[1:])) if typed.startswith("@") else typed


def _fixture(here: Project, folder: Path | None, settings: Settings) -> tuple[Project, Settings]:
    """A repository is used in place, for its installed dependencies. Seats get copies of its last commit."""
    if folder and not folder.is_dir():
        raise Refusal(f"{folder} is not a folder.", "Give --fixture a project's folder.")
    if folder and folder.resolve() == here.repo.root:
        return here, settings
    if folder is None:
        project = frame.sample_repository("shop", shop.FILES)
    elif (folder / ".git").exists():
        project = Project(Repo.find(folder))
    else:
        project = frame.sample_repository("app", folder)
    return project, frame.settings_for_sample(settings, here, None)


def _require_it_fails_untouched(spec: WorkspaceSpec, base: str, score: str, say: Say) -> None:
    with workspace(spec, base) as space:
        broken = space.set_up()
        ran = broken.ran if broken else space.shell(score, spec.settings.limits.check_seconds)
    if broken or ran.code is None or ran.code >= 126:
        raise Refusal(f"The scoring command cannot run: {one_line(ran.output, 500) or 'it timed out'}", "Mend --score.")
    if ran.code == 0:
        raise Refusal(
            "The scoring command passes on the untouched fixture, so it could not show that anything was done.",
            "Make it exit 0 only for work that has what the rule should bring about.",
        )
    lines = ran.output.strip().splitlines()
    reason = one_line(lines[-1], 200) if lines else "nothing"
    say(Line("Scorer", f"fails on the untouched fixture, as it must. See that the reason is right: {reason}"))
