"""The configuration, as a run freezes it."""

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
    test_files: ForFiles | None = None
    paths: Texts = ()
    """What the suite tests. Empty means everything."""


class Project(Section):
    test: Command | None = None
    test_files: ForFiles | None = None
    suites: tuple[Suite, ...] = ()
    lint: Annotated[tuple[Command, ...], BeforeValidator(_one_or_many)] | None = None
    """None until it has been detected."""
    setup: Command | None = None
    preview: Command | None = None
    preview_paths: Texts = ()
    copied: Texts = Field(default=(), alias="copy")
    decrypt: Texts = ()
    """Files under a git filter that checkouts get as the owner has them, and not as git stores them."""
    hooks: bool = True
    sign_off: bool = False
    env: dict[Variable, Annotated[str, BeforeValidator(_scalar_as_text)]] = {}
    services: Annotated[tuple[Port, ...], BeforeValidator(_one_or_many)] = ()
    withhold: Annotated[
        tuple[Annotated[str, BeforeValidator(_scalar_as_text)], ...], BeforeValidator(_one_or_many)
    ] = ()
    """What the owner's tests have, and those in a checkout must do without."""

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
    model: str | None = None
    effort: str | None = None
    command: tuple[str, ...] = ()
    """The program and its arguments. For `claude`, `codex` and a preset it replaces the one on PATH."""
    pass_env: Texts = ()
    prices: Prices | None = None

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
    command: tuple[str, ...] = ()
    url: Annotated[str, Field(pattern=r"^https?://")] | None = None
    env: dict[Variable, Annotated[str, BeforeValidator(_scalar_as_text)]] = {}
    pass_env: Texts = ()
    allow_domains: Texts = ()

    @model_validator(mode="after")
    def _is_one_or_the_other(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('give either command = ["program", "argument"] or url')
        return self

    @property
    def secrets(self) -> list[str]:
        """In its variables, its options and its address."""
        options = re.findall(r"--?([\w-]+)[= ](\S+)", " ".join(self.command))
        query = re.findall(r"[?&]([\w-]+)=([^&#]+)", self.url or "")
        named = [*self.env.items(), *options, *query, ("url", self.url or "")]
        return [secret for name, value in named for secret in keys.secrets_of(name.replace("-", "_"), value)]


class Limits(Section):
    seats: int = Field(default=4, ge=1, le=64)
    checks: int = Field(default=2, ge=1, le=64)
    seat_seconds: Seconds = 2700
    idle_seconds: Seconds = 600
    check_seconds: Seconds = 1800
    probe_seconds: Seconds = 120
    mutant_seconds: float = Field(default=120, ge=0)
    behaviour_seconds: float = Field(default=30, ge=0, le=86400)
    budget_usd: Budget | None = "auto"
    """A run from before there was a default has None, and no limit."""
    budget_tokens: int | None = Field(default=None, gt=0)
    budget_seconds: float | None = Field(default=None, gt=0)
    seat_usd: float | None = Field(default=None, gt=0)
    seat_tokens: int | None = Field(default=None, gt=0)
    memory_mb: int | None = Field(default=None, gt=0)
    processes: int = Field(default=4096, gt=0)
    disk_mb: int | None = Field(default=None, gt=0)
    researchers: int = Field(default=2, ge=2, le=8)
    continue_builders: bool = True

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
    read: Texts = ()
    write: Texts = ()
    check_network: bool = False
    allow_domains: Texts | None = None


class Tiers(Section):
    light_files: int = Field(default=1, ge=0)
    standard_files: int = Field(default=3, ge=0)
    risky: Texts = ()
    quick: bool = False


class Destructive(Section):
    dry_run: Command | None = None
    backup_check: Command | None = None
    files: int = Field(default=20, ge=1)
    lines: int = Field(default=2000, ge=1)
    paths: Texts = ()


class Learning(Section):
    retros: bool = True
    clean_runs: int = Field(default=10, ge=0)
    """How many runs without a retrospective call for one. 0 means never."""


class Forge(Section):
    remote: str | None = None
    fork: str | None = None
    kind: ForgeKind | None = None
    api: str | None = None
    branch: Annotated[str, AfterValidator(branch_names.checked)] | None = None
    draft: bool = False
    labels: Texts = ()
    issue_command: Command | None = None
    trusted: Texts = ()
    merge: bool = False
    merge_method: MergeMethod = "squash"
    approvals: int = Field(default=0, ge=0)
    poll_seconds: Seconds = 30
    ci_seconds: float = Field(default=120, ge=0)
    """How long after a push CI may take to show up."""
    needs_ci: bool | None = None
    """Whether a merge waits for CI that has not shown up. By default it does if the repository seems to have any."""
    stale_days: float = Field(default=3, gt=0)
    watch_seconds: float | None = Field(default=None, ge=0)


class Workers(Section):
    database: str | None = None
    remote: str = "origin"
    lease_seconds: float = Field(default=60, ge=2, le=3600)


class Gate(Section):
    paths: Texts = ()
    charter: str = ""
    """As written, or filled in from `.remit/charters/NAME.md`."""


class Team(Section):
    paths: Annotated[Texts, Field(min_length=1)]
    supervisor: RoleName
    charter: str = ""
    gates: Texts = ()


class Settings(Section):
    owner: str | None = None
    notify: Command | None = None
    project: Project = Project()
    agents: dict[str, Agent] = {}
    roles: dict[str, str | dict[Tier, str]] = {}
    limits: Limits = Limits()
    sandbox: Sandbox = Sandbox()
    tiers: Tiers = Tiers()
    destructive: Destructive = Destructive()
    learning: Learning = Learning()
    forge: Forge = Forge()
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
