"""The configuration, as a run freezes it.

The string under each key is its row in docs/configuration.md. After a change, run scripts/reference.py.
"""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_validator,
)

from remit.rules import branch_names, hosts, keys
from remit.rules.pull_values import ForgeKind, MergeMethod
from remit.rules.values import GATES, ROLES, Tier, Value


def _one_or_many(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


def _an_amount_or_a_word(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value.strip().lower() if isinstance(value, str) else value)
    except ValidationError:
        raise ValueError('give dollars as a number from 0 up, such as 20, or "none"') from None


def _scalar_as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, bool | int) else value


Texts = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
Seconds = Annotated[float, Field(gt=0, le=7 * 86400)]
RoleName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]*$")]
Budget = Annotated[Annotated[float, Field(ge=0)] | Literal["auto", "none"], WrapValidator(_an_amount_or_a_word)]
Port = Annotated[int, Field(ge=1, le=65535)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Section(Value):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def as_a_shell_reads_it(command: str) -> str:
    if "\xa0" in command:
        raise ValueError("it holds a no-break space, which a shell does not read as a space; type it again")
    return command


def _takes_files(command: str) -> str:
    if "{files}" not in command:
        raise ValueError("the command needs {files} where the names of the test files go")
    return command


Command = Annotated[str, AfterValidator(as_a_shell_reads_it)]
ForFiles = Annotated[Command, AfterValidator(_takes_files)]


class Suite(Section):
    test: Command
    """The suite's command."""
    test_files: ForFiles | None = None
    """The same for chosen `{files}`."""
    paths: Texts = ()
    """What it tests. Empty means everything."""


class Project(Section):
    test: Command | None = None
    """The test command, by default [detected](projects.md). `""` means none."""
    test_files: ForFiles | None = None
    """The command for chosen test files, with `{files}` for their names. Derived where possible."""
    suites: tuple[Suite, ...] = ()
    """[Test commands by path](#large-projects)."""
    # None until it has been detected.
    lint: Annotated[tuple[Command, ...], BeforeValidator(_one_or_many)] | None = None
    """More commands that must pass, by default detected. `[]` means none."""
    setup: Command | None = None
    """Prepares each checkout, by default detected. It [reaches your registries](sandbox.md#the-network)."""
    preview: Command | None = None
    """A command that writes screenshots into `$REMIT_PREVIEW`."""
    preview_paths: Texts = ()
    """The paths that call for screenshots."""
    copied: Texts = Field(default=(), alias="copy")
    """Ignored files or globs that a checkout needs. They never land."""
    decrypt: Texts = ()
    """Paths that seats and tests get [decrypted](commits.md#filters)."""
    hooks: bool = True
    """Whether your [commit hooks](commits.md#hooks) run."""
    sign_off: bool = False
    """Adds your `Signed-off-by` line to commits."""
    env: dict[Variable, Annotated[str, BeforeValidator(_scalar_as_text)]] = {}
    """Variables for tests and seats."""
    services: Annotated[tuple[Port, ...], BeforeValidator(_one_or_many)] = ()
    """Ports of your loopback that checks and seats may reach."""
    withhold: Annotated[
        tuple[Annotated[str, BeforeValidator(_scalar_as_text)], ...], BeforeValidator(_one_or_many)
    ] = ()
    """[What some tests need](projects.md#when-a-test-needs-more) and must go without."""

    model_config = ConfigDict(serialize_by_alias=True)

    @property
    def all_suites(self) -> tuple[Suite, ...]:
        return (*([Suite(test=self.test, test_files=self.test_files)] if self.test else []), *self.suites)


class Prices(Section):
    """Dollars per million tokens. Cached tokens cost as much as other input unless they have a price."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class Agent(Section):
    kind: Literal["claude", "codex", "acp", "command"]
    preset: Literal["gemini", "opencode"] | None = None
    """Needs `kind = "acp"`."""
    model: str | None = None
    """By default, the program's own."""
    effort: str | None = None
    """By default, the program's own."""
    command: tuple[str, ...] = ()
    """The program and its arguments, as a list. It replaces the one on `PATH`."""
    pass_env: Texts = ()
    """Variables that it gets beside its login."""
    prices: Prices | None = None
    """Dollars per million tokens, if it reports no cost: `input`, `output`, optionally `cache_read`, `cache_write`."""

    @model_validator(mode="after")
    def _has_a_program(self) -> Self:
        if self.kind == "command" and not self.command:
            raise ValueError('an agent of kind "command" needs command = ["program", "argument"]')
        if self.preset and self.kind != "acp":
            raise ValueError('a preset needs kind = "acp"')
        return self


class McpServer(Section):
    """A program that runs inside a seat's sandbox, or a server that the seat may reach."""

    roles: Annotated[Texts, Field(min_length=1)]
    """The roles that get this server."""
    command: tuple[str, ...] = ()
    """A program and its arguments, as a list."""
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    """A server's address, in place of `command`."""
    env: dict[Variable, Annotated[str, BeforeValidator(_scalar_as_text)]] = {}
    """The program's variables."""
    pass_env: Texts = ()
    """Variables that it gets from your environment."""
    allow_domains: Texts = ()
    """The hosts that it needs."""

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('give either command = ["program", "argument"] or url')
        return self

    @property
    def secrets(self) -> list[str]:
        """The secrets in the server's variables, its options and its address."""
        options = re.findall(r"--?([\w-]+)[= ](\S+)", " ".join(self.command))
        query = re.findall(r"[?&]([\w-]+)=([^&#]+)", self.url or "")
        named = [*self.env.items(), *options, *query, ("url", self.url or "")]
        return [secret for name, value in named for secret in keys.secrets_of(name.replace("-", "_"), value)]


class Limits(Section):
    seats: int = Field(default=4, ge=1, le=64)
    """Agents at once."""
    checks: int = Field(default=2, ge=1, le=64)
    """Test runs at once, also in the merge queue."""
    seat_seconds: Seconds = 2700
    """Time for one seat."""
    idle_seconds: Seconds = 600
    """How long a seat may be silent outside a tool call."""
    check_seconds: Seconds = 1800
    """Time for one test, lint, setup or acceptance command."""
    probe_seconds: Seconds = 120
    """Time for one probe."""
    mutant_seconds: float = Field(default=120, ge=0)
    """Time for a change's `mutants`. 0 turns them off."""
    behaviour_seconds: float = Field(default=30, ge=0, le=86400)
    """Time for `behaviour`. 0 turns it off."""
    # A run from before there was a default has None, and no limit.
    budget_usd: Budget | None = "auto"
    """Dollars per run, or `"none"`. `"auto"` is $10 per planned item, and at least $20."""
    budget_tokens: int | None = Field(default=None, gt=0)
    """Tokens per run."""
    budget_seconds: float | None = Field(default=None, gt=0)
    """Seconds per run, added up over seats."""
    seat_usd: float | None = Field(default=None, gt=0)
    """Dollars per seat."""
    seat_tokens: int | None = Field(default=None, gt=0)
    """Tokens per seat."""
    memory_mb: int | None = Field(default=None, gt=0)
    """Memory [per sandbox](sandbox.md#limits), by default half of RAM."""
    processes: int = Field(default=4096, gt=0)
    """Processes per sandbox."""
    disk_mb: int | None = Field(default=None, gt=0)
    """Writes per sandbox, by default half of the free disk, from 1 to 50 GB."""
    researchers: int = Field(default=2, ge=2, le=8)
    """Researchers per research or design item."""
    continue_builders: bool = True
    """Whether a builder [keeps its conversation](agents.md#saving-tokens) for a fix."""

    @field_validator("*", mode="before")
    @classmethod
    def _is_no_switch(cls, value: object, about: ValidationInfo) -> object:
        if isinstance(value, bool) and about.field_name not in ("continue_builders", "budget_usd"):
            raise ValueError("give a number")
        return value

    @property
    def dollars(self) -> float | None:
        """The budget, if it is an amount."""
        return None if isinstance(self.budget_usd, str) else self.budget_usd


class Sandbox(Section):
    kind: Literal["auto", "bubblewrap", "srt", "none"] = "auto"
    """It never falls back to none by itself."""
    read: Texts = ()
    """More readable paths. The ledger and other seats stay hidden."""
    write: Texts = ()
    """More writable paths."""
    check_network: bool = False
    """Gives checks and probes the network."""
    allow_domains: Texts | None = None
    """[More hosts](sandbox.md#the-network) for seats and `setup`."""


class Tiers(Section):
    light_files: int = Field(default=1, ge=0)
    """The most source files in a light change."""
    standard_files: int = Field(default=3, ge=0)
    """The most in a standard change."""
    risky: Texts = ()
    """More `.gitignore` patterns that make a change full."""
    quick: bool = False
    """Makes every run `--quick`."""


class Destructive(Section):
    dry_run: Command | None = None
    """A command that must pass before you [confirm](checks.md#destructive)."""
    backup_check: Command | None = None
    """A second such command."""
    files: int = Field(default=20, ge=1)
    """How many deleted files count as bulk."""
    lines: int = Field(default=2000, ge=1)
    """How many deleted lines do."""
    paths: Texts = ()
    """Changes here always need your confirmation."""


class Learning(Section):
    retros: bool = True
    """If false, only `remit retro` starts a [retrospective](learning.md#retrospectives)."""
    clean_runs: int = Field(default=10, ge=0)
    """So many runs without one get one. 0 means never."""


class Forge(Section):
    remote: str | None = None
    """The git remote that gets [pull requests](pull-requests.md): by default the branch's, or `origin`."""
    fork: str | None = None
    """The git remote that gets the branches, by default found."""
    kind: ForgeKind | None = None
    """By default, Remit asks the host."""
    api: str | None = None
    """The API's root, such as `https://git.example.org/api/v4`."""
    branch: Annotated[str, AfterValidator(branch_names.checked)] | None = None
    """A [pattern for branch names](pull-requests.md#fitting-your-teams-habits)."""
    draft: bool = False
    """Opens pull requests as drafts."""
    labels: Texts = ()
    """Labels for pull requests."""
    issue_command: Command | None = None
    """Prints a ticket of another tracker."""
    trusted: Texts = ()
    """Whose comments may cause work, beside the token's account if that is no bot."""
    merge: bool = False
    """Whether Remit merges."""
    merge_method: MergeMethod = "squash"
    approvals: int = Field(default=0, ge=0)
    """How many trusted people must first approve the present change."""
    poll_seconds: Seconds = 30
    """Time between looks at the forge."""
    ci_seconds: float = Field(default=120, ge=0)
    """How long CI may take to appear after a push or merge."""
    needs_ci: bool | None = None
    """Whether a merge [waits for missing CI](pull-requests.md#merging). By default it does if there seems to be CI."""
    optional_ci: Texts = ()
    """CI files and services that need not have run before a merge."""
    stale_days: float = Field(default=3, gt=0)
    """Days without news before Remit says so."""
    watch_seconds: float | None = Field(default=None, ge=0)
    """Time without news before Remit exits."""


class Workers(Section):
    database: str | None = None
    """The Postgres URL that [workers](workers.md) share."""
    remote: str = "origin"
    """The git remote that they share."""
    lease_seconds: float = Field(default=60, ge=2, le=3600)
    """Silence after which a worker counts as dead."""


class Gate(Section):
    paths: Texts = ()
    """What [your gate](#your-own-roles-and-teams) reviews."""
    charter: str = ""
    """Its instructions, by default `.remit/charters/NAME.md`."""


class Team(Section):
    paths: Annotated[Texts, Field(min_length=1)]
    """What the team owns."""
    supervisor: RoleName
    """The role that plans there."""
    charter: str = ""
    """The supervisor's instructions."""
    gates: Texts = ()
    """The team's gates."""


class Settings(Section):
    owner: str | None = None
    """Who is named on decisions, by default git's `user.email`."""
    notify: Command | None = None
    """A shell command to run when a run needs you or ends. It gets the text on standard input."""
    project: Project = Field(default_factory=Project)
    agents: dict[str, Agent] = {}
    roles: dict[str, str | dict[Tier, str]] = {}
    """[Each role's agent](#which-agent-takes-a-seat): `role = "agent"`, or `role = { light = "a", full = "b" }`."""
    limits: Limits = Field(default_factory=Limits)
    sandbox: Sandbox = Field(default_factory=Sandbox)
    tiers: Tiers = Field(default_factory=Tiers)
    destructive: Destructive = Field(default_factory=Destructive)
    learning: Learning = Field(default_factory=Learning)
    forge: Forge = Field(default_factory=Forge)
    workers: Workers = Field(default=Workers(), exclude=True)
    """Never on the record, since its URL may hold a password."""
    gates: dict[RoleName, Gate] = {}
    teams: dict[str, Team] = {}
    mcp: dict[RoleName, McpServer] = {}
    charters: dict[str, str] = {}
    """T6: the files of `.remit/charters/` that extend or replace a packaged part, by name. No key sets this."""

    def on(self, machine: "Settings") -> "Settings":
        """A run's settings, with what differs from one worker to the next."""
        own = {name: agent.model_dump(include={"command", "pass_env"}) for name, agent in machine.agents.items()}
        travelled = {name: value for name, value in self.project.env.items() if "[vault:" not in value}
        return self.but(
            agents={name: agent.but(**own.get(name, {})) for name, agent in self.agents.items()},
            sandbox=machine.sandbox,
            limits=self.limits.but(**machine.limits.model_dump(include={"memory_mb", "processes", "disk_mb"})),
            project=self.project.but(env=travelled | machine.project.env),
            notify=machine.notify,
            mcp={name: machine.mcp.get(name, server).but(roles=server.roles) for name, server in self.mcp.items()},
        )

    def refusal_of(self, host: str) -> str:
        return hosts.refusal(host, self.sandbox.allow_domains or (), self.project.services)

    @property
    def all_gates(self) -> tuple[str, ...]:
        return (*GATES, *self.gates)

    @property
    def all_roles(self) -> tuple[str, ...]:
        return (*ROLES, *self.gates, *(team.supervisor for team in self.teams.values()))
