"""Values for a function that no test has called: from its signature, its constants and how it uses them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from random import Random

from remit.checks.behaviour import shapes, terms
from remit.checks.behaviour.recording import Recording, call_of
from remit.checks.behaviour.scope import Pair, Scope
from remit.checks.behaviour.shapes import ANY, INTEGER, NUMBER, TEXT
from remit.checks.behaviour.terms import Term, Value, is_number
from remit.toolchains.functions import Constant, Function, Parameter

DEEPEST = 4

_WORDS = ("a", "b", "c", "A", "ab", "Ab c", "1", "12", "x_y", "é")
_ODD_NUMBERS = re.compile(r"\b(?:is_?)?(?:nan|inf|infinity|finite)\b", re.I)
_READS_CHARACTERS = {"ord", "charCodeAt", "codePointAt"}
_UNKNOWN = (INTEGER, INTEGER, NUMBER, TEXT, TEXT)
_LIBRARY: dict[str, tuple[str, tuple[Sequence[Value], ...]]] = {
    "Decimal": ("decimal:Decimal", (("0", "1", "0.5", "2.5", "0.125", "2.675", "-1.5", "19.99", "100"),)),
    "Fraction": ("fractions:Fraction", (range(-9, 10), range(1, 9))),
    "date": ("datetime:date", ((2020, 2021), range(1, 13), range(1, 29))),
    "datetime": ("datetime:datetime", ((2020, 2021), range(1, 13), range(1, 29), range(24), (0, 30))),
    "timedelta": ("datetime:timedelta", (range(4), range(0, 7200, 30))),
    "Path": ("pathlib:Path", (("a", "a/b.txt", ".c"),)),
    "StringIO": ("io:StringIO", ()),
    "Date": (":Date", (range(1_577_836_800_000, 1_640_000_000_000, 43_200_000),)),
}
"""By a type's name: its address, and the choices for each argument."""


class Inputs:
    """For one function. Its constants are its own in both versions, and those of the changed code that it may reach."""

    def __init__(self, scope: Scope, pair: Pair, recording: Recording, random: Random) -> None:
        self.scope, self.pair, self.recording, self.random = scope, pair, recording, random
        self.functions, self._old_functions = scope.new.functions, scope.old.functions
        near = [pair, *(other for other in scope.changed[:8] if other is not pair)]
        constants = [constant for one in near for constant in self._constants(one)]
        constants += scope.edited_constants * (1 + len(constants) // (3 * len(scope.edited_constants) + 1))
        edited = [constant for one in near for constant in set(one.old.constants) ^ set(one.new.constants)]
        self.numbers = [
            number
            for number in (*constants, *sorted(edited, key=repr) * 3)
            if is_number(number) and abs(number) < 1e200
        ] or [2]
        self.texts = [piece for text in constants if isinstance(text, str) for piece in _pieces(text)] or [" "]
        if any(_READS_CHARACTERS.intersection(one.old.tokens) for one in near):
            self.texts += [text for number in self.numbers for text in _characters_near(number)]
        self.keys = list(dict.fromkeys(name for one in near for name in _member_names(one.new))) or ["a"]
        self.minds_odd_numbers = any(_ODD_NUMBERS.search(" ".join(one.old.tokens)) for one in near)
        self.is_typed = bool(pair.old.parameters) and all(
            self._is_exact(shapes.of_annotation(one.annotation)) for one in pair.old.parameters
        )
        """Then an input of another type is none that the function must take."""
        self.takes_fractions = self.is_typed and any(
            re.search(r"\b(number|float)\b", one.annotation) for one in pair.old.parameters
        )
        self.is_unsure = False
        """Set when a value's type was a mere guess."""
        self.shape_of = cache(self._shape_of)
        self.tested_for = cache(self._tested_for)
        own_calls = recording.all_of(pair.new)
        sampled = random.sample(own_calls, min(len(own_calls), 150))
        self.seen_texts = [text for call in sampled for _, text in terms.places(call) if isinstance(text, str)]

    def _constants(self, pair: Pair) -> list[Constant]:
        found: list[Constant] = []
        for side, function in ((self.scope.old, pair.old), (self.scope.new, pair.new)):
            source, used = side.sources[function.path], set(function.tokens)
            helpers = [other for other in source.functions if other.last_name in used and other is not function]
            values = [statement for statement in source.statements if statement.defines & used]
            found += [*function.constants * 2, *(one for code in (*values, *helpers) for one in code.constants[:200])]
        return found

    @cached_property
    def siblings(self) -> dict[str, list[list[str]]]:
        """For a word in lower case, the words of each table and function that has it among its constants."""
        found: dict[str, list[list[str]]] = defaultdict(list)
        for source in self.scope.old.sources.values():
            for code in (*source.statements, *source.functions):
                texts = (text for text in code.constants if isinstance(text, str))
                words = list(dict.fromkeys(word for text in texts for word in _pieces(text) if word[:1].isalnum()))
                for word in words if len(words) > 1 else ():
                    found[word.lower()].append(words)
        return dict(found)

    def function_of(self, call: Term) -> Function | None:
        if call.kind not in terms.USES:
            return self.functions.get(call.name)
        named = [one for one in self.functions.values() if (one.last_name, one.kind) == (call.name, call.kind)]
        return next((one for one in named if one.owner == self.pair.new.owner), named[0] if named else None)

    def call(self, function: Function, depth: int = 0, *, has_receiver: bool = True) -> Term:
        arguments: list[Value] = []
        is_complete = True
        for parameter in function.parameters:
            if parameter.passing == "rest" and is_complete:
                arguments += (self.argument(function, parameter, depth) for _ in range(self.random.randint(0, 3)))
            elif parameter.passing == "keywords" or (parameter.default is not None and self.random.random() < 0.6):
                is_complete = is_complete and parameter.passing != "position"
            elif parameter.passing == "keyword":
                arguments.append(Term("keyword", parameter.name, (self.argument(function, parameter, depth),)))
            elif is_complete:
                arguments.append(self.argument(function, parameter, depth))
        receiver = self.receiver(function, depth) if has_receiver and function.kind in terms.USES else None
        return call_of(function, receiver, arguments)

    def receiver(self, method: Function, depth: int = 0) -> Value:
        members = self.members_beside(method)
        used = [call.parts[0] for one in members for call in self.recording.calls.get(one.id, ()) if call.parts[0]]
        if used and self.random.random() < 0.8:
            return self.random.choice(used)
        steps = [self.step(method, depth + 1) for _ in range(self.random.choice((0, 1, 1, 2, 3)) if depth < 2 else 0)]
        home = self.pair.old if self.pair.is_inherited and method.id == self.pair.new.id else method
        return Term("after", "", (self.instance(f"{home.path}:{home.owner}", depth + 1), *steps))

    def members_beside(self, method: Function) -> list[Function]:
        same_class = (one for one in self.functions.values() if (one.path, one.owner) == (method.path, method.owner))
        return [one for one in same_class if one.kind in terms.USES]

    def step(self, method: Function, depth: int = 1) -> Term:
        """A use of a public member of the method's class, most often of a changed one."""
        members = [one for one in self.members_beside(method) if one.is_callable and not one.is_private]
        changed = [pair.new for pair in self.scope.changed if pair.new in members]
        member = self.random.choice(changed if changed and self.random.random() < 0.5 else members or [method])
        recorded = self.recording.calls.get(member.id)
        if recorded and self.random.random() < 0.7:
            call = self.random.choice(recorded)
            return call.having(None, *call.parts[1:])
        return self.call(member, depth, has_receiver=False)

    def use_of(self, call: Term, class_name: str) -> Term | None:
        """A use of a public member of the object that a call gives."""
        members = [one for one in self.functions.values() if one.kind == "method" and one.owner == class_name]
        step = self.step(self.random.choice(members)) if members else None
        return step.having(call, *step.parts[1:]) if step and not step.name.startswith(("_", "#")) else None

    def instance(self, address: str, depth: int) -> Term:
        if recorded := self.recording.calls.get(address):
            return self.random.choice(recorded)
        constructor = self.functions.get(address)
        return self.call(constructor, depth) if constructor and depth < DEEPEST else Term("new", address)

    def argument(self, function: Function, parameter: Parameter, depth: int = 0) -> Value:
        tested = self.tested_for(function.id, parameter.name)
        if tested and not parameter.annotation and self.random.random() < 0.25:
            return self.of_a_shape(self.random.choice(tested), depth)
        seen = self.recording.given.get(f"{function.id} {parameter.name}") or self.recording.given.get(parameter.name)
        shape = self.shape_of(function.id, parameter)
        if seen and (shape == ANY or self.random.random() < 0.6):
            return self.random.choice(seen)
        default = shapes.default_of(parameter)
        if shape == ANY and self.random.random() < 0.4:
            self.is_unsure = True
            shape = self.random.choice(
                (Term("list", "", (ANY,)), shapes.BOOLEAN, Term("tuple", "", (INTEGER, INTEGER)))
            )
        if isinstance(default, bool):
            return not default
        value = self.of_a_shape(shape, depth)
        is_declared = parameter.annotation or default is not None
        self.is_unsure |= bool(seen) and not is_declared and _type_of(value) not in map(_type_of, seen or ())
        return value

    def _tested_for(self, id: str, name: str) -> list[Term]:
        return shapes.tested_for(self._old_functions[id], name) if id in self._old_functions else []

    def of_a_shape(self, shape: Term, depth: int = 0) -> Value:
        return self.value(self._settled(shape), depth)

    def _shape_of(self, id: str, parameter: Parameter) -> Term:
        """By the old code, which decides what is a fair input."""
        function, declared = self._old_functions.get(id, self.functions[id]), shapes.declared(parameter)
        if parameter.name not in function.tokens:
            function = self.functions[id]
        if parameter.passing == "rest" and declared.kind == "list":
            return _shape(declared.parts[0])
        is_vague = declared == ANY or (declared.kind == "named" and not self._is_known(declared.name))
        is_vague = is_vague or (declared.kind == "list" and declared.parts == (ANY,))
        by_use = shapes.from_use(function, parameter.name) if is_vague else ANY
        for helper in self._given_to(function, parameter.name) if is_vague and by_use == ANY else ():
            by_use = helper
        return declared if by_use == ANY else by_use

    def _given_to(self, function: Function, name: str) -> list[Term]:
        """The shapes that the functions want to which it is handed on first."""
        callees = re.findall(rf"(\w+) \( {re.escape(name)} [,)]", " ".join(function.tokens))
        helpers = [
            one
            for one in self.functions.values()
            if one.last_name in callees and one.parameters and one is not function
        ]
        found = [
            shape
            for one in helpers
            for shape in (shapes.from_use(one, one.parameters[0].name), shapes.declared(one.parameters[0]))
        ]
        return [shape for shape in found if shape != ANY]

    def _is_exact(self, shape: Term) -> bool:
        if shape.kind == "named":
            return self._address(shape.name) is not None
        return shape != ANY and all(self._is_exact(part) for part in shape.parts if isinstance(part, Term))

    def _is_known(self, name: str) -> bool:
        return name in _LIBRARY or self._alias(name) is not None or self._address(name) is not None

    def _alias(self, name: str) -> str | None:
        found = (source.aliases[name] for source in self.scope.new.sources.values() if name in source.aliases)
        return next((alias for alias in found if "TypeVar" not in alias), None)

    def _address(self, name: str) -> str | None:
        enumerations = (address for source in self.scope.new.sources.values() for address in source.members)
        classes = (id for id, function in self.functions.items() if function.kind == "constructor")
        return next((address for address in (*enumerations, *classes) if address.endswith(f":{name}")), None)

    def _settled(self, shape: Term) -> Term:
        """With one choice for what is unknown, so that the items of a list are alike."""
        if shape.kind == "union":
            return self._settled(_shape(self.random.choice(shape.parts)))
        if shape == ANY or (shape.kind == "named" and not self._is_known(shape.name)):
            self.is_unsure = True
            return self.random.choice(_UNKNOWN)
        return (
            shape
            if shape.kind in ("exactly", "function")
            else shape.having(*(self._settled(_shape(part)) for part in shape.parts))
        )

    def value(self, shape: Term, depth: int = 0) -> Value:
        random = self.random

        def inner(part: Value) -> Value:
            return self.value(_shape(part), depth + 1)

        size = random.choice((0, 1, 2, 2, 3, 3, 4, 5)) if depth < DEEPEST else 0
        match shape.kind:
            case "integer":
                return self.integer()
            case "number":
                return self.integer() + random.choice((0, 0.5, 0.5, 0.25, 0.125, 0.005, 0.1))
            case "text":
                return self.text()
            case "boolean":
                return random.random() < 0.5
            case "bytes":
                return Term("bytes", "", (self.text(),))
            case "exactly":
                return shape.parts[0]
            case "function":
                lambdas = self.scope.language.lambdas
                return Term("source", random.choice(lambdas.get(int(str(shape.parts[0])), lambdas[1])))
            case "tuple" | "record" | "keyword":
                return shape.having(*map(inner, shape.parts))
            case "dict":
                return Term("dict", "", tuple(Term("pair", "", tuple(map(inner, shape.parts))) for _ in range(size)))
            case "dict-of":
                members = [one for one in map(_shape, shape.parts) if one.kind == "keyword" or random.random() < 0.5]
                return Term("dict", "", tuple(Term("pair", "", (one.name, inner(one.parts[0]))) for one in members))
            case "named":
                return self._named(shape.name, depth)
        return Term(shape.kind.removeprefix("open-"), "", tuple(inner(shape.parts[0]) for _ in range(size)))

    def _named(self, name: str, depth: int) -> Value:
        if address := self._address(name):
            members = [one for source in self.scope.new.sources.values() for one in source.members.get(address, ())]
            return (
                Term("named", f"{address}.{self.random.choice(members)}")
                if members
                else self.instance(address, depth + 1)
            )
        if name in _LIBRARY:
            address, choices = _LIBRARY[name]
            return Term("new", address, tuple(map(self.random.choice, choices)))
        alias = shapes.of_annotation(self._alias(name) or "") if depth < DEEPEST else ANY
        return self.of_a_shape(alias, depth + 1)

    def integer(self) -> int:
        if self.random.random() < 0.65:
            return self.random.choice((0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 10))
        return int(self.random.choice(self.numbers)) + self.random.choice((-1, 0, 0, 1))

    def text(self) -> str:
        """A word, a constant, or words with constants between them."""
        random = self.random
        if random.random() < 0.5:
            return random.choice(random.choice((_WORDS[:3], _WORDS, self.texts)))
        pieces = [random.choice(self.texts if at % 2 else _WORDS) for at in range(random.choice((2, 3, 3, 5, 7)))]
        return "".join(pieces)


def _type_of(value: Value) -> object:
    return value.kind if isinstance(value, Term) else type(value)


def _shape(part: Value) -> Term:
    return part if isinstance(part, Term) else ANY


def _pieces(text: str) -> list[str]:
    """A short constant whole. Of a pattern, its words and its marks."""
    pieces = [text] if len(text) <= 24 else []
    if re.search(r"[\\\[|^$]", text) or not pieces:
        literal = re.sub(r"\\[a-zA-Z]|\(\?(?:P?<\w+>|.)|\{[\d,]+\}|(?<!\\)[\[\]()|^$*+?]", " ", text)
        pieces += re.findall(r"[A-Za-z]+|[^\sA-Za-z\\]", literal)[: 60 if "|" in text else 8]
    return pieces


def _characters_near(number: float) -> list[str]:
    """The first half of a pair of UTF-16 gets a second."""
    codes = [code for code in range(int(number) - 1, int(number) + 2) if 8 < code < 0x110000]
    return [chr(code) + "\udc00" if 0xD800 <= code < 0xDC00 else chr(code) for code in codes]


def _member_names(function: Function) -> list[str]:
    """What an object of options might hold."""
    tokens = function.tokens
    members = [
        name
        for dot, name, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if dot in (".", "?.") and after != "("
    ]
    taken_apart = re.findall(r"[{,] (\w+) (?=[,}=:])", " ".join(tokens))
    words = [text for text in function.constants if isinstance(text, str) and text.isidentifier()]
    return [name for name in (*members, *taken_apart, *words) if name not in ("length", "prototype")]
