"""What `behaviour` needs to know of a language: the functions of a file, and how to record and replay their calls."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from ast_grep_py import SgNode

Constant = int | float | str
FunctionKind = Literal["function", "constructor", "method", "get", "assign", "value"]
"""A static method is a function. A value is a public constant, which is read and not called."""


class Parameter(NamedTuple):
    name: str
    annotation: str = ""
    default: str | None = None
    """The default, as it is written in the source."""
    passing: Literal["position", "keyword", "rest", "keywords"] = "position"
    """One that may be given either way has "position" if it is required, and "keyword" if not."""


@dataclass(frozen=True, kw_only=True)
class Code:
    """A function, or a statement outside of any."""

    tokens: tuple[str, ...]
    """The code's tokens, without layout and comments."""
    constants: tuple[Constant, ...]


@dataclass(frozen=True, kw_only=True)
class Statement(Code):
    defines: frozenset[str]
    acts_at: int | None = None
    """Its line, if it does something other than give a name a value."""


@dataclass(frozen=True, kw_only=True)
class Function(Code):
    path: str
    name: str
    """The name with its class or object, such as `Cart.add`."""
    kind: FunctionKind
    parameters: tuple[Parameter, ...]
    lines: range
    statement_lines: tuple[int, ...] = ()
    """Where each statement of its body begins, in order."""
    is_private: bool = False
    is_callable: bool = True
    """False if only its own class can call it."""
    is_inherited: bool = False
    """A constructor that is not written down, and takes what that of a base class takes."""

    @property
    def id(self) -> str:
        return f"{self.path}:{self.name}{'=' if self.kind == 'assign' else ''}"

    @property
    def owner(self) -> str:
        """The class of a constructor or a method."""
        return self.name if self.kind == "constructor" else self.name.rpartition(".")[0]

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass
class Source:
    functions: list[Function] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    values: list[Function] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    """Named types, as annotations."""
    private_fields: set[str] = field(default_factory=set)
    """The fields that are declared private, whatever their names."""
    members: dict[str, list[str]] = field(default_factory=dict)
    """By class: the members of each enumeration."""
    bases: dict[str, list[str]] = field(default_factory=dict)
    """By the address of each class: the names of the classes that it extends."""


@dataclass(frozen=True, kw_only=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[str, str], Source | None]
    """Reads a file, given its path and its text. Returns None if it does not parse."""
    for_recording: Callable[[str, str, str], str]
    """Given a path, its text and the folder above the programs: the text that also records each call."""
    for_replay: Callable[[str, str], str] = lambda path, text: text
    programs: str
    """The package whose folder `replay` holds the programs that run in the sandbox, where it is `remit_replay`."""
    recording_variables: Callable[[str], Mapping[str, str]] = lambda folder: {}
    replay_command: str
    """Shell. `$1` is the folder above the programs, and `$2` the interpreter that the tests used, if that is known."""
    words: Mapping[object, str]
    """How None, True, False and "new" are written."""
    near_integers: tuple[str, ...] = ()
    """Expressions for integers that print as something else."""
    odd_numbers: tuple[str, ...]
    other_nulls: tuple[str, ...] = ()
    lets_arguments_be_left_out: bool = False
    lambdas: Mapping[int, tuple[str, ...]]
    """Small functions as source, by how many arguments they take."""


class Insertion(NamedTuple):
    at: int
    text: str


def inserted(text: str, insertions: Sequence[Insertion]) -> str:
    """Returns the text with the insertions. Those at the same place keep their order."""
    pieces = []
    done = 0
    for at, new in sorted(insertions, key=lambda insertion: insertion.at):
        pieces += [text[done:at], new]
        done = at
    return "".join([*pieces, text[done:]])


def leaves(node: "SgNode", whole: Sequence[str], left_out: Callable[["SgNode"], bool]) -> Iterator["SgNode"]:
    """The tokens under a node. One of a kind in `whole` is not taken apart."""
    waiting = [node]
    while waiting:
        current = waiting.pop()
        if left_out(current):
            continue
        if current.is_leaf() or current.kind() in whole:
            yield current
        else:
            waiting += reversed(current.children())


def lines_of(node: "SgNode") -> range:
    return range(node.range().start.line + 1, node.range().end.line + 2)


def as_a_value(path: str, name: str, statement: "SgNode") -> Function:
    return Function(
        path=path, name=name, kind="value", parameters=(), tokens=(), constants=(), lines=lines_of(statement)
    )


def first_lines(statements: Iterable["SgNode"]) -> tuple[int, ...]:
    return tuple(sorted({statement.range().start.line + 1 for statement in statements}))


def text_of(node: "SgNode | None") -> str:
    return node.text() if node else ""


def named_children(node: "SgNode | None") -> list["SgNode"]:
    return [child for child in node.children() if child.is_named() and child.kind() != "comment"] if node else []
