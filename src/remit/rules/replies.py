"""What a seat may answer. The descriptions are part of the schema that agents are given."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, field_validator, model_validator

from remit.rules.settings import as_a_shell_reads_it
from remit.rules.values import Kind, Severity, Tier, Value

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Topic = Literal["goal", "scope", "one-way", "trust", "budget", "conflict", "other"]


class Part(Value):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_left_out(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class Question(Part):
    topic: Topic = Field(alias="class")
    text: Words
    options: tuple[Words, ...] = ()
    recommended: int | None = Field(default=None, description="The option that you would take, counted from 1.")

    @model_validator(mode="after")
    def _recommends_an_option(self) -> Self:
        if self.recommended is not None and not 1 <= self.recommended <= len(self.options):
            raise ValueError("recommended must be the number of one of the options, counted from 1")
        return self


class Reply(Part):
    question: Question | None = None
    lessons: tuple[str, ...] = Field(
        default=(), description="What will be true of this repository for later items too."
    )


class Rename(Part):
    old: Words = Field(description="A name, a dotted module name or a path.")
    new: Words


class Example(Part):
    about: Words = Field(description="The behaviour that it shows, in a few words.")
    probe: Annotated[Words, AfterValidator(as_a_shell_reads_it)] = Field(
        description="A shell script: exit 0 if the code is right, exit 42 if it is wrong."
    )


class ItemPlan(Part):
    title: Words = Field(description="One short line in the imperative.")
    delivers: Words = Field(description="The behaviour that can be demonstrated afterwards.")
    kind: Kind
    tier: Tier
    paths: tuple[Words, ...] = Field(default=(), description="Files, folders or globs to change, from the root.")
    after: tuple[int, ...] = Field(default=(), description="Items that must land first, counted from 1.")
    accept: tuple[Annotated[Words, AfterValidator(as_a_shell_reads_it)], ...] = Field(
        default=(), description="Shell commands that exit 0 once the item is done."
    )
    examples: tuple[Example, ...] = Field(default=(), description="Held out: the builder never sees them.")
    notes: str = Field(default="", description="The design and the constraints that you found.")
    max_lines: int | None = Field(default=None, ge=1, description="A larger diff sends the item back to you.")
    pivots: tuple[Words, ...] = Field(default=(), description="Obstacles at which the builder must come back to you.")
    split: bool = Field(default=False, description="True if it is too large to build, and needs its own planning.")
    renames: tuple[Rename, ...] = Field(default=(), description="Remit applies these to the old tests first.")
    agent: str | None = Field(default=None, description="Only to depart from the table: the agent that builds.")
    agent_reason: str | None = None


class LeadReply(Reply):
    items: tuple[ItemPlan, ...] = ()
    summary: str = Field(default="", description="What you found. With no items, why there is nothing to do.")
    test: Words | None = Field(default=None, description="Only if the project has no test command: the one to use.")
    setup: Words | None = Field(default=None, description="With it, the command that installs dependencies.")

    @model_validator(mode="after")
    def _is_a_plan(self) -> Self:
        if not self.model_fields_set & {"items", "question"}:
            raise ValueError("a plan needs items, or a question")
        return self


class RethinkReply(Reply):
    answer: str = Field(default="", description="What the builder should know or do now.")
    items: tuple[ItemPlan, ...] = Field(default=(), description="None keeps the item, one amends it, more split it.")


class RevisedItem(ItemPlan):
    id: str | None = Field(default=None, description="The item that this takes the place of, or `new`.")


class ReplanReply(Reply):
    items: tuple[RevisedItem, ...] = Field(default=(), description="Each changed or added item. Omitted fields stay.")
    drop: tuple[str, ...] = Field(default=(), description="The ids of items that are no longer wanted.")
    summary: str = Field(default="", description="What you changed, for the owner.")


class ResearchReply(Reply):
    recommendation: str = Field(default="", description="One sentence.")
    summary: str = Field(default="", description="Your reasoning, and the strongest alternative, in Markdown.")
    findings: tuple[Words, ...] = Field(default=(), description="Each with its evidence.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.recommendation.strip() or self.summary.strip() or self.findings or self.question):
            raise ValueError("an answer needs a recommendation")
        return self


class Comparison(Reply):
    agree: bool = Field(default=False, description="True if all answers recommend the same thing.")
    disagreements: tuple[Words, ...] = Field(
        default=(), description="Each point on which they differ, with both sides."
    )


class PlannerReply(Reply):
    text: str = Field(default="", description="Your answer to the owner.")
    request: str = Field(default="", description="A request for the owner to confirm, if there is one to make.")

    @model_validator(mode="after")
    def _answers(self) -> Self:
        if not (self.text.strip() or self.request.strip() or self.question):
            raise ValueError("an answer needs a text")
        return self


class Page(Part):
    path: Words
    text: Words = Field(description="The whole page, in Markdown.")


class DocsReply(Reply):
    pages: tuple[Page, ...] = ()


class Analysis(Part):
    item: str = Field(default="", description="The item or run that failed, as the brief names it.")
    what_happened: Words
    root_cause: Words
    accountable: Words = Field(description="One role, or `owner` if no seat could have prevented it.")
    prevention: Words = Field(description="One short sentence to that role, which makes sense without this story.")


class Memo(Part):
    role: Words
    shelf: Literal["long-term", "anti-patterns", "patterns"] = Field(
        description="The first two are in each of the role's briefs. Patterns and techniques come only when relevant."
    )
    text: Words = Field(description="One short sentence.")


class Proposal(Part):
    text: Words = Field(description="One sentence that can be checked. To remove one: its exact text.")
    roles: tuple[Words, ...] = Field(default=(), description="Who gets it. None means every role.")
    why: str = Field(default="", description="The failure that it would have prevented, or why it can go.")
    remove: bool = False


class RetroReply(Reply):
    summary: str = Field(default="", description="What the owner should take from this, in a sentence or two.")
    failures: tuple[Analysis, ...] = ()
    remember: tuple[Memo, ...] = ()
    forget: tuple[str, ...] = Field(default=(), description="The ids of notes.")
    standards: tuple[Proposal, ...] = ()

    @model_validator(mode="after")
    def _looks_back(self) -> Self:
        if not self.model_fields_set - {"question", "lessons"}:
            raise ValueError("a retrospective needs a summary")
        return self


class Decision(Part):
    comment: str = Field(default="", description="Its id, as the brief gives it.")
    action: Literal["fix", "answer", "ask", "none"] = Field(
        description="`fix` within the item's scope, `answer` with evidence, or `ask` the owner about more than that."
    )
    text: str = Field(
        default="", description="What the builder must change, your answer, or what the owner must weigh."
    )
    evidence: tuple[Words, ...] = Field(default=(), description="PATH:LINE, PATH:FIRST-LAST, or a check's name.")

    @model_validator(mode="after")
    def _says_what(self) -> Self:
        if self.action != "none" and not self.text.strip():
            raise ValueError(f"the action {self.action} needs a text")
        return self


class ShepherdReply(Reply):
    comments: tuple[Decision, ...]


class Reasoned(Part):
    finding: Words = Field(description="The finding's id, as the brief gives it.")
    reason: Words


class BuilderReply(Reply):
    outcome: Literal["done", "blocked"]
    summary: str = ""
    commit_message: str | None = Field(default=None, description="For the whole item, in the repository's style.")
    untestable: str | None = Field(default=None, description="Why no test can fail without this change, if so.")
    handoff: str = Field(default="", description="What the builders of later items must know.")
    rebuttals: tuple[Reasoned, ...] = ()


class Claim(Part):
    """A finding, as its gate reports it."""

    severity: Severity
    path: str = ""
    line: int | None = None
    title: Words
    harm: str = Field(default="", description="Who is hurt, by which input, and how.")
    probe: str | None = Field(default=None, description="A shell script: exit 42 shows the defect, exit 0 its absence.")
    cites: str | None = Field(default=None, description="A whole sentence or line of a requirement, quoted exactly.")
    repeats: str | None = Field(default=None, description="The id of your earlier finding, if this is the same one.")
    missing_test: bool = Field(default=False, description="True if the code is right and only a test is missing.")


class Acceptance(Part):
    check: Words
    path: str = ""
    reason: Words


class GateReply(Reply):
    verdict: Literal["pass", "fix", "escalate"]
    findings: tuple[Claim, ...] = ()
    accepts: tuple[Acceptance, ...] = ()
    withdraws: tuple[Reasoned, ...] = ()
    checked: tuple[str, ...] = Field(default=(), description="What you tried, a short line each, without the results.")

    @field_validator("checked", mode="before")
    @classmethod
    def _one_text_is_one_line(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _escalates_a_question(self) -> Self:
        if self.verdict == "escalate" and self.question is None:
            raise ValueError("the verdict escalate needs a question")
        return self
