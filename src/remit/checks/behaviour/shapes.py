"""What a parameter takes, as a term whose parts are shapes: from its annotation, its default, or how it is used."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from remit.checks.behaviour.terms import Term, Value
from remit.toolchains.functions import Function, Parameter

ANY, INTEGER, NUMBER, TEXT, BOOLEAN = (Term(kind) for kind in ("any", "integer", "number", "text", "boolean"))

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
    """Python's and TypeScript's are near enough alike. What is not understood is any value."""
    if re.fullmatch(r"""(["']).*[A-Z\[].*\1""", text) and text.count(text[0]) == 2:
        text = text[1:-1]
    return _union(_TOKEN.findall(text)[:300])


def _split(tokens: Sequence[str], separators: Sequence[str]) -> list[list[str]]:
    """Outside of any brackets."""
    groups: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in _CLOSING) - (token in _CLOSING.values())
        if depth == 0 and token in separators:
            groups.append([])
        else:
            groups[-1].append(token)
    return [group for group in groups if group]


def _union(tokens: Sequence[str]) -> Term:
    if len(arrow := _split(tokens, ["=>"])) > 1:
        return Term("function", "", (len(_split(arrow[0][1:-1], [","])),))
    return union(*(_single(one) for one in _split(tokens, ["|"]))) if set(tokens) - {"|"} else ANY


def _single(tokens: list[str]) -> Term:
    first, name = tokens[0], tokens[0].rpartition(".")[2]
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
    return _PLAIN.get(name) or _generic(name, [_union(one) for one in _split(tokens[2:-1], [","])], "..." in tokens)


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
    """None if it has none, or if that is no plain value."""
    with suppress(ValueError, SyntaxError, TypeError):
        value = ast.literal_eval(
            {"true": "True", "false": "False"}.get(parameter.default or "", parameter.default or "")
        )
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
    tokens = ("", "", *function.tokens, "", "", "", "")
    found: list[Term] = []
    fields: list[str] = []
    for at in (at for at, token in enumerate(tokens) if token == name and tokens[at - 1] != "."):
        before, after, member = tokens[at - 1], tokens[at + 1], tokens[at + 2]
        if after in (".", "?.") and tokens[at + 3] != "(" and member not in _OF_EITHER:
            fields.append(member)
        elif after in (".", "?."):
            found += _by_member(function, name, member, depth)
        elif after == "[" and member in ("'", '"'):
            found.append(_keyed(function))
        elif after == "[" and member in ("0", "1", "2") and tokens[at + 3] == "]":
            found.append(Term("tuple", "", (ANY,) * (3 if f"{name} [ 2 ]" in " ".join(tokens) else 2)))
        elif after == "[" or before in ("in", "of", "...") or (before == "(" and tokens[at - 2] in _TAKE_LISTS):
            found.append(Term("list", "", (_element(function, name, depth),)))
        elif after == "(" and before not in ("def", "function"):
            found.append(Term("function", "", (1,)))
        elif before == "(" and tokens[at - 2] in ("entries", "keys", "values"):
            found.append(Term("dict", "", (TEXT, ANY)))
        elif before in _ARITHMETIC or after in _ARITHMETIC or (before == "(" and tokens[at - 2] in _TAKE_NUMBERS):
            found += [INTEGER, NUMBER]
    if fields and not found:
        return _record(fields)
    return union(*found) if found else ANY


def tested_for(function: Function, name: str) -> list[Term]:
    """The values and the types that a function asks a parameter or an option about, and so is meant to take."""
    text, name = " ".join(function.tokens), re.escape(name)
    words = re.findall(rf"\b{name} (?:is not|is|[=!]==?) (None|True|False|null|undefined|true|false)\b", text)
    found = [
        Term("exactly", "", (word.lower() == "true",)) if word.lower() in ("true", "false") else _PLAIN[word]
        for word in words
    ]
    types = re.findall(rf"""typeof (?:\w+ \. )?{name} [=!]==? ["'] (\w+)""", text)
    for listed in re.findall(rf"isinstance \( (?:\w+ \. )?{name} , ([^)]*)", text):
        types += re.findall(r"\w+", listed)
    types += ("list" for _ in re.finditer(rf"isArray \( (?:\w+ \. )?{name} \)", text))
    return found + [shape for shape in map(of_annotation, types) if shape != ANY and shape.kind != "named"]


def _by_member(function: Function, name: str, member: str, depth: int) -> list[Term]:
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
    """From the variables of the function's loops and small functions, whichever list they go through."""
    if depth > 1:
        return ANY
    text = " ".join(function.tokens)
    found: list[Term] = []
    for names in re.findall(r"\bfor (?:\( )?(?:const |let |var )?[\[(]? ?(\w+(?: , \w+)+) [\])]? ?(?:in|of)\b", text):
        found.append(Term("tuple", "", tuple(from_use(function, one, depth + 1) for one in names.split(" , "))))
    variables = re.findall(r"\b(?:for|lambda|const|let) (\w+) (?:in|of|:) ", text)
    variables += re.findall(r"(\w+) (?:\) |, \w+ \) )?=>", text) + re.findall(r"function \( (\w+)", text)
    for variable in dict.fromkeys(variables):
        if variable != name and (shape := from_use(function, variable, depth + 1)) != ANY:
            found.append(shape)
    if indexes := re.findall(r"(?<! = )[\w\]] \[ ([0-3]) \]", text):
        found.append(Term("tuple", "", (ANY,) * max(2, int(max(indexes)) + 1)))
    return union(*found, ANY)
