"""What a parameter takes, as a term whose parts are shapes: from its annotation, its default, or how it is used."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from remit.checks.behaviour.terms import Term, Value
from remit.toolchains.functions import Function, Parameter

ANY = Term("any")
INTEGER = Term("integer")
NUMBER = Term("number")
TEXT = Term("text")
BOOLEAN = Term("boolean")

_PLAIN = {
    "int": INTEGER, "float": NUMBER, "number": NUMBER, "Real": NUMBER, "str": TEXT, "string": TEXT, "bool": BOOLEAN,
    "boolean": BOOLEAN, "bytes": Term("bytes"), "None": Term("exactly", "", (None,)),
    "null": Term("exactly", "", (None,)), "undefined": Term("exactly", "", (Term("source", "undefined"),)),
    "true": BOOLEAN, "false": BOOLEAN, "Any": ANY, "any": ANY, "unknown": ANY, "object": ANY,
}  # fmt: skip
_LISTS = ("list", "sequence", "mutablesequence", "iterable", "collection", "array", "readonlyarray")
_DICTS = ("dict", "mapping", "mutablemapping", "record")
_TOKEN = re.compile(r"""[\w$]+(?:\.[\w$]+)*|"[^"]*"|'[^']*'|=>|\.\.\.|\S""")
_CLOSING = {"[": "]", "<": ">", "(": ")", "{": "}"}

_OF_TEXT = re.compile(
    r"[lr]?(split|strip|partition|just)|splitlines|(to)?(lower|upper)(case)?|trim\w*|(starts|ends)with|replace\w*"
    r"|encode|title|capitalize|casefold|is(digit|alpha|alnum|space)|char(code)?at|match\w*|pad\w+|substr\w*|normalize"
    r"|remove(prefix|suffix)|zfill",
    re.I,
)
_OF_LISTS = re.compile(
    r"append|extend|sort|reverse|insert|push|pop|shift|map|filter|reduce|forEach|some|every|join|concat|splice|flat\w*"
    r"|find(Index)?|toSorted"
)
_OF_EITHER = ("length", "slice", "indexOf", "includes", "index", "count", "at")
_OF_DICTS = ("items", "keys", "values", "get", "setdefault", "update")
_TAKE_LISTS = ("len", "sorted", "sum", "list", "set", "tuple", "enumerate", "zip", "reversed", "iter", "Set", "from")
_TAKE_NUMBERS = ("round", "abs", "range", "int", "float", "divmod", "floor", "ceil", "sqrt", "trunc", "Number")
_ARITHMETIC = ("-", "*", "/", "//", "%", "**", "<", "<=", ">", ">=", "-=", "*=", "/=", ">>", "<<", "&")


def union(*shapes: Term) -> Term:
    return shapes[0] if len(shapes) == 1 else Term("union", "", shapes)


def of_annotation(text: str) -> Term:
    """Reads a Python or TypeScript annotation, which are alike enough. What is not understood gives `ANY`."""
    if re.fullmatch(r"""(["']).*[A-Z\[].*\1""", text) and text.count(text[0]) == 2:
        text = text[1:-1]
    return _union(_TOKEN.findall(text)[:300])


def _split(tokens: Sequence[str], separators: Sequence[str]) -> list[list[str]]:
    """Splits the tokens at the separators that stand outside of any brackets."""
    groups: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        if token in _CLOSING:
            depth += 1
        elif token in _CLOSING.values():
            depth -= 1
        if depth == 0 and token in separators:
            groups.append([])
        else:
            groups[-1].append(token)
    return [group for group in groups if group]


def _union(tokens: Sequence[str]) -> Term:
    arrow = _split(tokens, ["=>"])
    if len(arrow) > 1:
        parameters = _split(arrow[0][1:-1], [","])
        return Term("function", "", (len(parameters),))
    if set(tokens) <= {"|"}:
        return ANY
    return union(*(_single(choice) for choice in _split(tokens, ["|"])))


def _single(tokens: list[str]) -> Term:
    first = tokens[0]
    name = tokens[0].rpartition(".")[2]
    if first == "readonly":
        return _union(tokens[1:])
    if tokens[-2:] == ["[", "]"] and len(tokens) > 2:
        return Term("list", "", (_union(tokens[:-2]),))
    if first == "{":
        return Term("dict-of", "", tuple(_members(tokens[1:-1])))
    if first == "(":
        return _union(tokens[1:-1])
    if first == "[":
        return Term("tuple", "", tuple(map(_union, _split(tokens[1:-1], [","]))))
    if first[0] in "'\"" or first.isdigit():
        return Term("exactly", "", (int(first) if first.isdigit() else first[1:-1],))
    if name in _PLAIN:
        return _PLAIN[name]
    arguments = [_union(argument) for argument in _split(tokens[2:-1], [","])]
    return _generic(name, arguments, is_open="..." in tokens)


def _generic(name: str, given: list[Term], is_open: bool) -> Term:
    first = given[0] if given else ANY
    match name.lower():
        case kind if kind in _LISTS:
            return Term("list", "", (first,))
        case "set" | "frozenset" | "iterator" as kind:
            return Term(kind, "", (first,))
        case "tuple":
            return Term("open-tuple", "", (first,)) if is_open or not given else Term("tuple", "", tuple(given))
        case kind if kind in _DICTS:
            return Term("dict", "", tuple(given) if len(given) == 2 else (TEXT, ANY))
        case "optional":
            return union(first, _PLAIN["None"])
        case "union" | "literal" if given:
            return union(*given)
        case "annotated" | "readonly" | "partial" | "final":
            return first
        case "callable" | "function":
            return Term("function", "", (len(first.parts) if first.kind == "tuple" else 1,))
    return Term("named", name)


def _members(tokens: list[str]) -> Iterator[Term]:
    """A member begins at a name before a colon, since an interface needs no commas."""
    groups = _split(tokens, [":"])
    names = [group[-2:] if group[-1] == "?" else group[-1:] for group in groups[:-1]]
    for number, name in enumerate(names):
        following = len(names[number + 1]) if number + 1 < len(names) else 0
        written = groups[number + 1][: len(groups[number + 1]) - following]
        shape = _union([token for group in _split(written, [",", ";", "readonly"])[:1] for token in group])
        yield Term("optional" if name[-1] == "?" else "keyword", name[0].strip("'\""), (shape,))


@cache
def default_of(parameter: Parameter) -> Value:
    """Returns the parameter's default if that is a plain text, number or boolean, and otherwise None."""
    written = parameter.default or ""
    as_python = {"true": "True", "false": "False"}.get(written, written)
    with suppress(ValueError, SyntaxError, TypeError):
        value = ast.literal_eval(as_python)
        if isinstance(value, str | int | float):
            return value
    return None


def declared(parameter: Parameter) -> Term:
    if parameter.annotation:
        return of_annotation(parameter.annotation)
    by_default = {bool: BOOLEAN, int: INTEGER, float: NUMBER, str: TEXT}
    return by_default.get(type(default_of(parameter)), ANY)


@lru_cache(maxsize=512)
def from_use(function: Function, name: str, depth: int = 0) -> Term:
    """Guesses a variable's shape from the tokens around each of its uses."""
    tokens = ("", "", *function.tokens, "", "", "", "")
    guesses: list[Term] = []
    fields: list[str] = []
    for at, token in enumerate(tokens):
        if token != name or tokens[at - 1] == ".":
            continue
        before = tokens[at - 1]
        after = tokens[at + 1]
        member = tokens[at + 2]
        if after in (".", "?.") and tokens[at + 3] != "(" and member not in _OF_EITHER:
            fields.append(member)
        elif after in (".", "?."):
            guesses += _by_member(function, name, member, depth)
        elif after == "[" and member in ("'", '"'):
            guesses.append(_keyed(function))
        elif after == "[" and member in ("0", "1", "2") and tokens[at + 3] == "]":
            guesses.append(Term("tuple", "", (ANY,) * (3 if f"{name} [ 2 ]" in " ".join(tokens) else 2)))
        elif after == "[" or before in ("in", "of", "...") or (before == "(" and tokens[at - 2] in _TAKE_LISTS):
            guesses.append(Term("list", "", (_element(function, name, depth),)))
        elif after == "(" and before not in ("def", "function"):
            guesses.append(Term("function", "", (1,)))
        elif before == "(" and tokens[at - 2] in ("entries", "keys", "values"):
            guesses.append(Term("dict", "", (TEXT, ANY)))
        elif before in _ARITHMETIC or after in _ARITHMETIC or (before == "(" and tokens[at - 2] in _TAKE_NUMBERS):
            guesses += [INTEGER, NUMBER]
    if fields and not guesses:
        return _record(fields)
    return union(*guesses) if guesses else ANY


def tested_for(function: Function, name: str) -> list[Term]:
    """The values and the types that a function asks a parameter or an option about, and so is meant to take."""
    text = " ".join(function.tokens)
    name = re.escape(name)
    words = re.findall(rf"\b{name} (?:is not|is|[=!]==?) (None|True|False|null|undefined|true|false)\b", text)
    values = [
        Term("exactly", "", (word.lower() == "true",)) if word.lower() in ("true", "false") else _PLAIN[word]
        for word in words
    ]
    types = re.findall(rf"""typeof (?:\w+ \. )?{name} [=!]==? ["'] (\w+)""", text)
    for listed in re.findall(rf"isinstance \( (?:\w+ \. )?{name} , ([^)]*)", text):
        types += re.findall(r"\w+", listed)
    types += ("list" for _ in re.finditer(rf"isArray \( (?:\w+ \. )?{name} \)", text))
    return values + [shape for shape in map(of_annotation, types) if shape != ANY and shape.kind != "named"]


def _by_member(function: Function, name: str, member: str, depth: int) -> list[Term]:
    """Guesses a shape from a method that is called on it. A shape is repeated to give it more weight."""
    if _OF_TEXT.fullmatch(member):
        return [TEXT] * 4
    if member == "write":
        return [Term("named", "StringIO")]
    if member in _OF_DICTS:
        return [_keyed(function), Term("dict", "", (TEXT, ANY))]
    listed = Term("list", "", (_element(function, name, depth),))
    if _OF_LISTS.fullmatch(member):
        return [listed] * 4
    return [listed, TEXT] if member in _OF_EITHER else []


def _record(fields: Sequence[str]) -> Term:
    return Term("record", "", tuple(Term("keyword", name, (ANY,)) for name in dict.fromkeys(fields)))


def _keyed(function: Function) -> Term:
    text = " ".join(function.tokens)
    keys = re.findall(r"""(?:[\w\]] \[|\. get \() ["'] (\S+) ["']""", text)
    members = tuple(Term("keyword", name, (ANY,)) for name in dict.fromkeys(keys))
    return Term("dict-of", "", members) if members else Term("dict", "", (TEXT, ANY))


@lru_cache(maxsize=512)
def _element(function: Function, name: str, depth: int) -> Term:
    """Guesses the shape of a list's items from the variables of all the function's loops and lambdas."""
    if depth > 1:
        return ANY
    text = " ".join(function.tokens)
    guesses: list[Term] = []
    for names in re.findall(r"\bfor (?:\( )?(?:const |let |var )?[\[(]? ?(\w+(?: , \w+)+) [\])]? ?(?:in|of)\b", text):
        guesses.append(Term("tuple", "", tuple(from_use(function, part, depth + 1) for part in names.split(" , "))))
    variables = re.findall(r"\b(?:for|lambda|const|let) (\w+) (?:in|of|:) ", text)
    variables += re.findall(r"(\w+) (?:\) |, \w+ \) )?=>", text) + re.findall(r"function \( (\w+)", text)
    for variable in dict.fromkeys(variables):
        if variable == name:
            continue
        shape = from_use(function, variable, depth + 1)
        if shape != ANY:
            guesses.append(shape)
    if indexes := re.findall(r"(?<! = )[\w\]] \[ ([0-3]) \]", text):
        guesses.append(Term("tuple", "", (ANY,) * max(2, int(max(indexes)) + 1)))
    return union(*guesses, ANY)
