"""The functions of a JavaScript or TypeScript file. One inside another counts as a part of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from remit.toolchains import syntax
from remit.toolchains.functions import (
    Constant,
    Function,
    FunctionKind,
    Parameter,
    Source,
    Statement,
    as_a_value,
    first_lines,
    leaves,
    lines_of,
    named_children,
    text_of,
)

if TYPE_CHECKING:
    from ast_grep_py import SgNode

FUNCTIONS = (
    "function_declaration", "generator_function_declaration", "function_expression", "generator_function",
    "arrow_function", "method_definition",
)  # fmt: skip
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_BLOCKS = ("statement_block", "switch_case", "switch_default")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_ONLY_TYPES = ("interface_declaration", "type_alias_declaration", "function_signature", "ambient_declaration")
_KEYWORDS = {
    "import",
    "from",
    "as",
    "const",
    "let",
    "var",
    "type",
    "function",
    "return",
    "if",
    "for",
    "of",
    "this",
    "new",
}
_ACTING = ("expression_statement", "if_statement", "for_statement", "for_in_statement", "while_statement")
_EXPORTS = re.compile(r"(?:module\.)?exports(?:\.|$)")
_ASSIGNING_CALL = re.compile(r"Object\.(?:assign|defineProperty|defineProperties)\(")
_PRIVATE_FIELD = re.compile(r"\b(?:private|protected) +(?:readonly +|static +|override +|get +)*([\w$]+)")
_PLAIN_PATH = re.compile(r"[\w$]+(?:\.[\w$]+)*")


@dataclass(frozen=True)
class Definition:
    node: "SgNode"
    name: str
    kind: FunctionKind
    is_hidden: bool = False
    """TypeScript calls it private."""


@dataclass(frozen=True)
class Binding:
    """A name that a statement gives a value."""

    name: str
    expression: str
    """What reads the value in the statement's scope. Empty for a default export with no name."""
    value: "SgNode"
    statement: "SgNode"


def scopes(root: "SgNode") -> Iterator["SgNode"]:
    """The file, and the body of each function that only wraps a module."""
    yield root
    for statement in named_children(root):
        if statement.kind() not in ("expression_statement", "variable_declaration", "lexical_declaration"):
            continue
        call = statement.find(kind="call_expression")
        callee = _unwrapped(call.field("function")) if call and not _is_in_a_function(call, statement) else None
        if callee and callee.kind() == "member_expression":
            callee = _unwrapped(callee.field("object"))
        if call and callee and (callee.kind() in FUNCTIONS or callee.text() == "define"):
            for wrapper in (callee, *named_children(call.field("arguments"))):
                body = wrapper.field("body")
                if wrapper.kind() in FUNCTIONS and body and body.kind() == "statement_block":
                    yield from scopes(body)


def _is_in_a_function(node: "SgNode", statement: "SgNode") -> bool:
    start = statement.range().start.index
    return any(above.kind() in FUNCTIONS and above.range().start.index > start for above in node.ancestors())


def _unwrapped(node: "SgNode | None") -> "SgNode | None":
    while node and node.kind() in _WRAPPERS:
        node = named_children(node)[0]
    return node


def bindings(statement: "SgNode") -> Iterator[Binding]:
    inner = statement
    if statement.kind() == "export_statement":
        inner = _unwrapped(statement.field("declaration") or statement.field("value")) or statement
    if statement.kind() == "export_statement" and statement.field("value") and inner.kind() != "identifier":
        yield Binding("default", "", inner, statement)
    elif inner.kind() in (*FUNCTIONS, *_CLASSES, "enum_declaration"):
        yield Binding(text_of(inner.field("name")), text_of(inner.field("name")), inner, statement)
    elif inner.kind() in ("lexical_declaration", "variable_declaration"):
        for declarator in named_children(inner):
            yield from _assigned(text_of(declarator.field("name")), declarator.field("value"), statement)
    elif _is_an_assignment(inner):
        assignment = inner.children()[0]
        yield from _assigned(text_of(assignment.field("left")), assignment.field("right"), statement)
    elif inner.kind() == "expression_statement":
        yield from _merged(inner.children()[0], statement)


def _merged(call: "SgNode", statement: "SgNode") -> Iterator[Binding]:
    """Reads `Object.assign(target, {...})` as an assignment, if the object defines functions."""
    if call.kind() != "call_expression" or text_of(call.field("function")) != "Object.assign":
        return
    arguments = named_children(call.field("arguments"))
    for source in arguments[1:]:
        if source.kind() == "object" and any(definitions("", source)):
            yield from _assigned(arguments[0].text(), source, statement)


def _is_an_assignment(statement: "SgNode") -> bool:
    return statement.kind() == "expression_statement" and statement.children()[0].kind() == "assignment_expression"


def _assigned(expression: str, value: "SgNode | None", statement: "SgNode") -> Iterator[Binding]:
    value = _unwrapped(value)
    while value and value.kind() == "assignment_expression":
        value = _unwrapped(value.field("right"))
    if value and _PLAIN_PATH.fullmatch(expression):
        name = _EXPORTS.sub("", expression, 1) if _EXPORTS.match(expression) else expression
        yield Binding(name or _name_of_the_module(value), expression, value, statement)


def _name_of_the_module(value: "SgNode") -> str:
    """Names what is assigned to `module.exports`. An object has no name, since its members go by their own."""
    if value.kind() in (*FUNCTIONS, *_CLASSES) and value.field("name"):
        return text_of(value.field("name"))
    return "" if value.kind() == "object" else "default"


def definitions(name: str, value: "SgNode") -> Iterator[Definition]:
    if value.kind() in FUNCTIONS and value.field("body"):
        owner, is_method, own = name.partition(".prototype.")
        is_class = re.fullmatch(r"[A-Z]\w*", name) and re.search(r"\bthis\.\w+ *=[^=]", value.text())
        if is_method:
            yield Definition(value, f"{owner}.{own}", "method")
        else:
            yield Definition(value, name, "constructor" if is_class else "function")
    elif value.kind() in _CLASSES:
        yield from _members(name, value)
    elif value.kind() == "object":
        for member in named_children(value):
            key = text_of(member.field("key") or member.field("name")).strip("'\"")
            function = member if member.kind() == "method_definition" else _unwrapped(member.field("value"))
            if function and _PLAIN_PATH.fullmatch(key) and not _modifiers(member) & {"get", "set"}:
                yield from definitions(f"{name}.{key}".lstrip("."), function)


def _modifiers(member: "SgNode") -> set[str]:
    return {child.text() for child in member.children() if not child.is_named() or "modifier" in child.kind()}


def _members(owner: str, node: "SgNode") -> Iterator[Definition]:
    members = []
    for member in named_children(node.field("body")):
        name = text_of(member.field("name") or member.field("property"))
        function = member if member.kind() == "method_definition" else _unwrapped(member.field("value"))
        if not function or function.kind() not in FUNCTIONS:
            continue
        modifiers = _modifiers(member)
        if name == "constructor":
            members.append(Definition(function, owner, "constructor"))
        else:
            is_hidden = bool(modifiers & {"private", "protected"})
            members.append(Definition(function, f"{owner}.{name}", _kind_of_member(modifiers), is_hidden))
    if not any(definition.kind == "constructor" for definition in members):
        members.append(Definition(node, owner, "constructor"))
    yield from members


def _kind_of_member(modifiers: set[str]) -> FunctionKind:
    if "get" in modifiers:
        return "get"
    if "set" in modifiers:
        return "assign"
    return "function" if "static" in modifiers else "method"


def read(path: str, text: str) -> Source | None:
    root = syntax.parse(path, text)
    if root is None or root.find(kind="ERROR"):
        return None
    source = Source()
    wrapped = list(scopes(root))
    statements = [statement for scope in wrapped for statement in named_children(scope)]
    exported = {word for statement in statements for word in _exported_by(statement)}
    wrappers = [scope.range().start.index for scope in wrapped[1:]]
    for statement in statements:
        if any(statement.range().start.index <= at < statement.range().end.index for at in wrappers):
            continue
        bound = list(bindings(statement))
        for binding in bound:
            is_public = binding.name.partition(".")[0] in exported or binding.expression != binding.name
            defined = list(definitions(binding.name, binding.value))
            source.functions += (_function(path, definition, is_public) for definition in defined)
            if is_public and binding.expression and binding.name and not defined:
                source.values.append(as_a_value(path, binding.name, statement))
            if binding.value.kind() in _CLASSES:
                source.bases[f"{path}:{binding.name}"] = _bases(binding.value)
            if binding.value.kind() == "enum_declaration":
                members = named_children(binding.value.field("body"))
                source.members[f"{path}:{binding.name}"] = [
                    text_of(member.field("name") or member) for member in members
                ]
        _read_the_rest(statement, bound, source)
    source.private_fields = set(_PRIVATE_FIELD.findall(text))
    return source


def _bases(definition: "SgNode") -> list[str]:
    heritage = "".join(child.text() for child in definition.children() if child.kind() == "class_heritage")
    return re.findall(r"^extends\s+(?:[\w$]+\.)*([\w$]+)", heritage)


def _exported_by(statement: "SgNode") -> list[str]:
    """Whatever a module hands out, or hangs onto something else."""
    is_assigned = _is_an_assignment(statement) or _ASSIGNING_CALL.match(statement.text())
    if not (is_assigned or statement.kind() in ("export_statement", "return_statement", "if_statement")):
        return []
    bodies = () if statement.kind() == "if_statement" else ("statement_block", "arrow_function", "class_body")
    return [leaf.text() for leaf in leaves(statement, (), lambda node: node.kind() in bodies)]


def _read_the_rest(statement: "SgNode", bound: list[Binding], source: Source) -> None:
    inner = statement.field("declaration") or statement
    if inner.kind() in _ONLY_TYPES:
        source.aliases[text_of(inner.field("name"))] = text_of(inner.field("body") or inner.field("value"))
        return
    inside: set[int] = set()
    for binding in bound:
        nodes = [definition.node for definition in definitions(binding.name, binding.value)]
        inside.update(node.range().start.index for node in nodes if node.kind() in FUNCTIONS)
    tokens, constants = _code(statement, inside)
    defines = {binding.name.rpartition(".")[2] for binding in bound if binding.value.kind() not in FUNCTIONS}
    if not bound:
        defines = {token for token in tokens if token.isidentifier()} if inner.kind() != "export_statement" else set()
    acts = not bound and inner.kind() in _ACTING and inner.find(kind="call_expression")
    acts_at = lines_of(statement)[0] if acts else None
    names = frozenset(defines - _KEYWORDS)
    source.statements.append(Statement(tokens=tokens, constants=constants, defines=names, acts_at=acts_at))


def _code(node: "SgNode", skipped_functions: set[int] | None = None) -> tuple[tuple[str, ...], tuple[Constant, ...]]:
    def is_left_out(part: "SgNode") -> bool:
        is_skipped = skipped_functions and part.kind() in FUNCTIONS and part.range().start.index in skipped_functions
        return bool(is_skipped) or part.kind() == "comment"

    tokens: list[str] = []
    constants: list[Constant] = []
    for leaf in leaves(node, (), is_left_out):
        written = leaf.text()
        tokens.append(written)
        if leaf.kind() == "number":
            with suppress(ValueError):
                number = int(written, 0) if written[:2].lower() in ("0x", "0b", "0o") else float(written)
                constants.append(int(number) if number == number // 1 and abs(number) < 2**53 else number)
        elif leaf.kind() in ("string_fragment", "regex_pattern") or _is_a_key(leaf):
            constants.append(written)
        elif leaf.kind() == "escape_sequence":
            constants.append({"\\n": "\n", "\\t": "\t", "\\r": "\r"}.get(written, written[1:]))
    return tuple(tokens), tuple(constants)


def _is_a_key(leaf: "SgNode") -> bool:
    above = leaf.parent() if leaf.kind() == "property_identifier" else None
    return above is not None and above.kind() == "pair"


def _function(path: str, definition: Definition, is_public: bool) -> Function:
    node = definition.node
    own_name = definition.name.rpartition(".")[2]
    is_implied = node.kind() in _CLASSES
    tokens, constants = _code(node, {member.range().start.index for member in _methods(node)} if is_implied else None)
    is_member = definition.kind in ("method", "get", "assign")
    return Function(
        path=path,
        name=definition.name,
        kind=definition.kind,
        parameters=tuple(map(_parameter, parameters_of(node))),
        tokens=tokens,
        constants=constants,
        lines=lines_of(node)[:1] if is_implied else lines_of(node),
        statement_lines=() if is_implied else first_lines(statements_in(node)),
        is_private=definition.is_hidden or own_name.startswith(("_", "#")) or not (is_public or is_member),
        is_callable=not own_name.startswith(("#", "[")),
        is_inherited=is_implied,
    )


def statements_in(function: "SgNode") -> Iterator["SgNode"]:
    """Yields the function's statements that stand in a block, at any depth."""
    for block in function.find_all(any=[{"kind": kind} for kind in _BLOCKS]):
        statements = named_children(block) if block.kind() == "statement_block" else block.field_children("body")
        for statement in statements:
            if statement.kind() != "comment" and not statement.text().startswith(("super(", "'use ", '"use ')):
                yield statement


def _methods(node: "SgNode") -> list["SgNode"]:
    return [member for member in named_children(node.field("body")) if member.kind() == "method_definition"]


def parameters_of(function: "SgNode") -> list["SgNode"]:
    only = function.field("parameter")
    listed = [only] if only else named_children(function.field("parameters"))
    return [node for node in listed if text_of(node.field("pattern")) != "this"]


def pattern_of(parameter: "SgNode") -> "SgNode":
    return parameter.field("pattern") or parameter.field("left") or parameter


def _parameter(node: "SgNode") -> Parameter:
    pattern = pattern_of(node)
    default = node.field("value") or node.field("right")
    annotation = text_of(node.field("type")).lstrip(": ")
    if pattern.kind() == "object_pattern" and not annotation:
        annotation = "{" + ", ".join(map(_field, named_children(pattern))) + "}"
    elif pattern.kind() == "array_pattern" and not annotation:
        annotation = "[" + ", ".join("number" for _ in named_children(pattern)) + "]"
    written = None
    if default:
        written = default.text()
    elif node.kind() == "optional_parameter":
        written = "undefined"
    return Parameter(
        pattern.text().removeprefix("..."),
        annotation,
        written,
        "rest" if pattern.kind() == "rest_pattern" else "position",
    )


def _field(member: "SgNode") -> str:
    """Writes a member of a destructured parameter as a member of a type, with the type of its default."""
    default = member.field("right")
    name = text_of(member.field("key") or member.field("left")) or member.text().lstrip(".")
    kinds = {"number": "number", "string": "string", "true": "boolean", "false": "boolean"}
    return f"{name}?: {kinds.get(default.kind(), 'any')}" if default else f"{name}: any"
