"""The functions of a Python file, and the line that makes each record its calls."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from remit.toolchains import syntax
from remit.toolchains.functions import (
    Constant,
    Function,
    FunctionKind,
    Insertion,
    Language,
    Parameter,
    Source,
    Statement,
    as_a_value,
    first_lines,
    inserted,
    leaves,
    lines_of,
    named_children,
    text_of,
)

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_HOLD_DEFINITIONS = (
    "if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "finally_clause",
    "with_statement", "block",
)  # fmt: skip
_HAS_FIELDS = re.compile(r"dataclass|\battrs?\.|@(?:define|frozen)\b|NamedTuple|BaseModel|Struct")
_HOOKS = (
    "__post_init__", "__init_subclass__", "__set_name__", "__del__", "__getstate__", "__setstate__", "__reduce__",
    "__reduce_ex__",
)  # fmt: skip
"""Only Python calls these, and what passes through them is the class's own business."""


def read(path: str, text: str) -> Source | None:
    root = syntax.parse(path, text)
    if root is None or root.find(kind="ERROR"):
        return None
    source = Source()
    for node, owner in _parts(root):
        definition = node.field("definition") or node
        if definition.kind() == "class_definition":
            _read_class(path, node, owner, source)
        elif definition.kind() != "function_definition":
            _read_statement(path, node, owner, source)
        elif function := _function(path, node, owner):
            source.functions.append(function)
    published = {value for name, value in source.aliases.items() if not name.startswith("_")}
    source.functions = [
        replace(function, is_private=False) if function.name in published else function for function in source.functions
    ]
    return source


def _parts(scope: "SgNode", owner: str = "") -> Iterator[tuple["SgNode", str]]:
    """The definitions and statements outside of any function, each with its class."""
    for node in named_children(scope):
        definition = node.field("definition") or node
        if node.kind() in _HOLD_DEFINITIONS and (node.find(kind="function_definition") or node.kind() == "block"):
            yield from _parts(node, owner)
            continue
        yield node, owner
        body = definition.field("body")
        if definition.kind() == "class_definition" and body:
            yield from _parts(body, _within(owner, definition))


def _within(owner: str, definition: "SgNode") -> str:
    return f"{owner}.{text_of(definition.field('name'))}".lstrip(".")


def _is_prose(node: "SgNode") -> bool:
    is_docstring = node.kind() == "expression_statement" and node.children()[0].kind() == "string"
    return is_docstring or node.kind() == "comment"


def _code(*nodes: "SgNode") -> tuple[tuple[str, ...], tuple[Constant, ...]]:
    """Returns the tokens and constants of the nodes. Each block's length counts as a token, in place of brackets."""
    tokens: list[str] = []
    constants: list[Constant] = []
    all_leaves = [leaf for node in nodes for leaf in leaves(node, ["string_content"], _is_prose)]
    for leaf in all_leaves:
        tokens.append(leaf.text())
        if leaf.kind() in ("integer", "float"):
            with suppress(ValueError, SyntaxError):
                number = ast.literal_eval(leaf.text())
                if not isinstance(number, complex):
                    constants.append(number)
        elif leaf.kind() == "string_content":
            constants.append(leaf.text().replace("\\n", "\n").replace("\\t", "\t"))
    for node in nodes:
        for block in node.find_all(kind="block"):
            statements = [child for child in named_children(block) if not _is_prose(child)]
            tokens.append(str(len(statements)))
    return tuple(tokens), tuple(constants)


def _read_statement(path: str, node: "SgNode", owner: str, source: Source) -> None:
    tokens, constants = _code(node)
    assignments = [*node.find_all(kind="assignment"), *node.find_all(kind="augmented_assignment")]
    if node.kind().startswith("import"):
        imported = node.field_children("name")
        source.statements += [_import(text_of(node.field("module_name")), name) for name in imported]
    elif tokens:
        written = " ".join(text_of(assignment.field("left")) for assignment in assignments) or tokens[0]
        defines = frozenset(re.findall(r"\w+", written))
        acts = node.kind() in ("for_statement", "while_statement") or (not assignments and node.find(kind="call"))
        statement = Statement(tokens=(owner, *tokens), constants=constants, defines=defines)
        source.statements.append(replace(statement, acts_at=lines_of(node)[0]) if acts else statement)
    name = text_of(assignments[0].field("left")) if assignments else ""
    if name and not owner:
        source.aliases[name] = text_of(assignments[0].field("right"))
    if name.isidentifier() and assignments[0].field("right") and not _is_private(f"{owner}.{name.rstrip('_')}"):
        source.values.append(as_a_value(path, f"{owner}.{name}".lstrip("."), node))


def _import(module: str, name: "SgNode") -> Statement:
    bound = text_of(name.field("alias")) or name.text().partition(".")[0]
    return Statement(tokens=(module, name.text()), constants=(), defines=frozenset([bound]))


def _read_class(path: str, node: "SgNode", owner: str, source: Source) -> None:
    definition = node.field("definition") or node
    name = _within(owner, definition)
    body = definition.field("body")
    heading = node.text()[: body.range().start.index - node.range().start.index] if body else ""
    heading_tokens = tuple(re.findall(r"\w+", re.sub(r"#.*", "", heading)))
    source.statements.append(Statement(tokens=heading_tokens, constants=(), defines=frozenset([name])))
    bases = named_children(definition.field("superclasses"))
    source.bases[f"{path}:{name}"] = [base.text().partition("[")[0].rpartition(".")[2] for base in bases]
    statements = [child.children()[0] for child in named_children(body) if child.kind() == "expression_statement"]
    fields = [statement for statement in statements if statement.kind() == "assignment"]
    if re.search(r"(Enum|Flag)\b", heading):
        source.members[f"{path}:{name}"] = [text_of(member.field("left")) for member in fields]
    elif "TypedDict" in heading:
        source.aliases[name] = "{" + ", ".join(member.text() for member in fields) + "}"
    elif not re.search(r"(?m)^\s*def __(init|new)__\b", text_of(body)):
        typed = [member for member in fields if member.field("type") and "ClassVar" not in member.text()]
        given = typed if _HAS_FIELDS.search(heading) else []
        tokens, constants = _code(*given)
        lines = lines_of(node)[:1]
        source.functions.append(
            Function(
                path=path,
                name=name,
                kind="constructor",
                parameters=tuple(map(_field, given)),
                tokens=(*heading_tokens, *tokens),
                constants=constants,
                lines=lines,
                is_private=_is_private(name),
                is_inherited=not given,
            )
        )


def _field(member: "SgNode") -> Parameter:
    default = member.field("right")
    return Parameter(text_of(member.field("left")), text_of(member.field("type")), text_of(default) or None, "keyword")


def _is_private(name: str) -> bool:
    return any(part.startswith("_") and not part.endswith("__") for part in name.split("."))


def _function(path: str, node: "SgNode", owner: str) -> Function | None:
    definition = node.field("definition") or node
    decorators = " ".join(child.text() for child in node.children() if child.kind() == "decorator")
    if re.search(r"overload\b|\.deleter\b", decorators):
        return None
    name = _within(owner, definition)
    parameters = _parameters(definition)
    own_name = name.rpartition(".")[2]
    kind = _kind(name, owner, decorators)
    if owner and "staticmethod" not in decorators and parameters and parameters[0].passing == "position":
        parameters = parameters[1:]
    tokens, constants = _code(node)
    function = Function(
        path=path,
        name=owner if kind == "constructor" else name,
        kind=kind,
        parameters=tuple(parameters),
        tokens=tokens,
        constants=constants,
        lines=lines_of(node),
        statement_lines=first_lines(_statements_in(definition)),
        is_private=_is_private(name),
    )
    is_mangled = bool(owner) and own_name.startswith("__") and not own_name.endswith("__")
    return replace(function, is_callable=not is_mangled and own_name not in _HOOKS)


def _statements_in(definition: "SgNode") -> Iterator["SgNode"]:
    """Yields the function's statements at any depth, except those that do not run."""
    for block in definition.find_all(kind="block"):
        for statement in named_children(block):
            if not _is_prose(statement) and statement.kind() not in ("global_statement", "nonlocal_statement"):
                yield statement


def _kind(name: str, owner: str, decorators: str) -> FunctionKind:
    if not owner or re.search("staticmethod|classmethod", decorators):
        return "function"
    if name.endswith((".__init__", ".__new__")):
        return "constructor"
    if ".setter" in decorators:
        return "assign"
    return "get" if "property" in decorators else "method"


def _parameters(definition: "SgNode") -> list[Parameter]:
    parameters: list[Parameter] = []
    only_keywords = False
    for node in named_children(definition.field("parameters")):
        written = text_of(node.field("name")) or node.text().partition(":")[0].strip()
        default = node.field("value")
        parameter = Parameter(written.lstrip("*"), text_of(node.field("type")), text_of(default) or None)
        if written == "/":
            parameters = [earlier._replace(passing="position") for earlier in parameters]
        elif written.startswith("**"):
            parameters.append(parameter._replace(passing="keywords"))
        elif written.startswith("*"):
            only_keywords = True
            if parameter.name:
                parameters = [earlier._replace(passing="position") for earlier in parameters]
                parameters.append(parameter._replace(passing="rest"))
        else:
            parameters.append(parameter._replace(passing="keyword") if only_keywords or default else parameter)
    return parameters


def for_recording(path: str, text: str, folder: str) -> str:
    root = syntax.parse(path, text)
    assert root
    system = '__import__("sys")'
    name = '"remit_replay.record"'
    recorder = f"({system}.modules.get({name}) or {system}.path.append({folder!r}) or __import__({name}).record)"
    insertions = []
    for node, owner in _parts(root):
        definition = node.field("definition") or node
        function = _function(path, node, owner) if definition.kind() == "function_definition" else None
        if function is None:
            continue
        insertions += _first_in(
            definition, text, f"{recorder}.record({function.id!r}, {function.kind!r}, {bool(owner)})"
        )
        given = ", ".join(f"{parameter.name!r}: {parameter.name}" for parameter in function.parameters)
        if function.kind != "function":
            continue
        for inner in _returned_functions(definition):
            insertions += _first_in(inner, text, f"{recorder}.record_returned({function.id!r}, lambda: {{{given}}})")
    return inserted(text, insertions)


def _first_in(definition: "SgNode", text: str, call: str) -> list[Insertion]:
    body = [child for child in named_children(definition.field("body")) if not _is_prose(child)]
    if not body:
        return []
    at = body[0].range().start.index
    before = text[text.rfind("\n", 0, at) + 1 : at]
    return [Insertion(at, f"{call}; " if before.strip() else f"{call}\n{before}")]


def _returned_functions(definition: "SgNode") -> list["SgNode"]:
    statements = [node.field("definition") or node for node in named_children(definition.field("body"))]
    returned = {node.text().removeprefix("return").strip() for node in statements if node.kind() == "return_statement"}
    return [
        node for node in statements if node.kind() == "function_definition" and text_of(node.field("name")) in returned
    ]


LANGUAGE = Language(
    name="Python",
    suffixes=(".py",),
    read=read,
    for_recording=for_recording,
    programs="remit.toolchains.python",
    replay_command='exec "${2:-$(command -v python3 || command -v python)}" '
    "-c 'import sys; sys.path.append(sys.argv.pop()); from remit_replay.replay import main; main()' \"$1\"",
    words={None: "None", True: "True", False: "False", "new": ""},
    near_integers=("True", "False", "Level.HIGH"),
    odd_numbers=("float('nan')", "float('inf')", "float('-inf')"),
    lambdas={
        0: ("lambda: 0",),
        1: ("lambda x: x", "lambda x: x % 2", "lambda x: -x", "lambda x: len(str(x))", "lambda x: None"),
        2: ("lambda a, b: a + b", "lambda a, b: a - b", "lambda a, b: (a, b)"),
    },
)
