"""From one call to another like it: boundaries, halves, ties, empty values, another order, repeated separators."""

import math
import re

from remit.checks.behaviour import shapes, terms
from remit.checks.behaviour.inputs import Inputs
from remit.checks.behaviour.recording import given_in
from remit.checks.behaviour.terms import Term, Value, is_a, is_number

LONGEST_TEXT = 3000
MOST_ITEMS = 60

_MARKS = (
    " ",
    "  ",
    "\n",
    "\t",
    "-",
    "_",
    ".",
    ",",
    "=",
    ":",
    "/",
    "0",
    "A",
    "a",
    "é",
    "ß",
    "ﬁ",
    "😀",
    '"',
    "'",
    "\\",
    "\r\n",
)
_NUMERAL = re.compile(r"\d{1,15}(?:\.\d{1,15})?")
_OTHER_SHAPES = (
    shapes.INTEGER, shapes.NUMBER, shapes.TEXT, shapes.BOOLEAN, Term("list", "", (shapes.INTEGER,)),
    Term("list", "", (shapes.TEXT,)), Term("dict", "", (shapes.TEXT, shapes.INTEGER)), Term("function", "", (1,)),
    Term("bytes"),
)  # fmt: skip
_TAKES_MANY_TYPES = {"isinstance", "type", "hasattr", "iter", "Iterable", "yield", "typeof", "instanceof", "isArray"}
_OPERATORS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__add__", "__sub__", "__or__", "__and__")
_HANDLES_NULL = {"None", "null", "undefined", "??", "?.", "not", "!", "or", "||"}


class Varier:
    """Varies calls. It sets `inputs.is_unsure` when it gives a value a type that nothing suggests."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.random = inputs.random
        self.values_in_call: list[Value] = []
        """All values of the call that is being varied."""

    def varied(self, call: Term) -> Term:
        self.values_in_call = [value for _, value in terms.places(call)]
        with_a_twin = self._with_a_twin(call) if self.random.random() < 0.1 else None
        varied = with_a_twin or self._somewhere_in(call, 0.3)
        return varied if is_a(varied, *terms.CALLS) else call

    def joined(self, call: Term, second_call: Term) -> Term:
        """Two calls as one. Arguments that belong together, such as a pattern and its text, grow together."""
        separator = self.random.choice(("", " ", ",", "\n", self.random.choice(self.inputs.texts)))
        joined = self._joined(call, second_call, separator)
        return joined if is_a(joined, *terms.CALLS) else call

    def _joined(self, first: Value, second: Value, separator: str) -> Value:
        if isinstance(first, str) and isinstance(second, str):
            return first if first == second and self.random.random() < 0.5 else first + separator + second
        if not (isinstance(first, Term) and isinstance(second, Term)) or _sort_of(first) != _sort_of(second):
            return first
        if first.kind == "dict":
            pairs = (pair for pair in (*second.parts, *first.parts) if is_a(pair, "pair"))
            return first.having(*{terms.key(pair.parts[0]): pair for pair in pairs}.values())
        if first.kind == "list":
            return first.having(*(first.parts + second.parts)[:MOST_ITEMS])
        if first.kind not in (*terms.CALLS, "after"):
            return first
        parts = [self._joined(left, right, separator) for left, right in zip(first.parts, second.parts, strict=False)]
        names = {part.name for part in first.parts if is_a(part, "keyword")}
        added = [part for part in second.parts if is_a(part, "keyword") and part.name not in names]
        return first.having(*parts, *first.parts[len(parts) :], *added)

    def _with_a_twin(self, call: Term) -> Term | None:
        """One value becomes the same as another, or nearly so, as a test of equality or a tie-break needs."""
        places = [(place, value) for place, value in terms.places(call) if place and not is_a(value, "keyword", "pair")]
        outer = [(place, value) for place, value in places if len(place) == 1]
        among = outer if len(outer) > 1 and self.random.random() < 0.6 else places
        if not among:
            return None
        place, value = self.random.choice(among)
        twins = [
            candidate for at, candidate in among if not _overlap(at, place) and _sort_of(candidate) == _sort_of(value)
        ]
        if call.name in _OPERATORS and place == (1,):
            twins = [call.parts[0]]
        if not twins:
            return None
        twin = self.random.choice(twins)
        varied = terms.replaced(call, place, self._somewhere_in(twin, 0) if self.random.random() < 0.7 else twin)
        return varied if isinstance(varied, Term) else None

    def _somewhere_in(self, value: Value, chance_of_here: float) -> Value:
        """Varies the value or one of its parts, which have even chances whatever their size. Keys seldom vary."""
        if not isinstance(value, Term) or value.kind in terms.SEALED or not value.parts:
            return self._value(value)
        if value.kind not in ("pair", "keyword", "bytes") and self.random.random() < chance_of_here:
            return self._value(value)
        at = self.random.randrange(len(value.parts))
        if value.kind == "pair" and self.random.random() < 0.8:
            at = len(value.parts) - 1
        if value.kind in terms.USES and at == 0 and value.parts[0] is None:
            return self._value(value)
        return terms.replaced(value, (at,), self._somewhere_in(value.parts[at], 0.4))

    def _value(self, value: Value) -> Value:
        if is_a(value, *terms.CALLS):
            return self._call(value)
        if is_a(value, "after"):
            return self._history(value)
        if self.random.random() < (0.6 if value is None or is_a(value, *terms.SEALED) else 0.07):
            return self._of_another_type(value)
        if isinstance(value, bool):
            return not value
        if is_number(value):
            return self._number(value)
        if isinstance(value, str):
            vary = self.random.choice((self._text,) * 5 + (self._with_a_sibling, self._spliced, self._as_a_list))
            return vary(value)[:LONGEST_TEXT]
        if is_a(value, "dict"):
            return self._dict(value)
        # A short tuple is a record, whose length is a part of its type.
        if is_a(value, "tuple") and len(value.parts) in (2, 3):
            self.inputs.is_unsure = True
        if is_a(value, *terms.SEQUENCES):
            return value.having(*self._items(list(value.parts))[:MOST_ITEMS])
        return value

    def _of_another_type(self, value: Value) -> Value:
        inputs = self.inputs
        random = self.random
        language = inputs.scope.language
        chance = random.random()
        if is_number(value) and language.near_integers and chance < 0.5:
            return Term("source", random.choice(language.near_integers))
        if is_a(value, "named") and chance < 0.7:
            members: list[str] = []
            for source in inputs.scope.new.sources.values():
                for enum, names in source.members.items():
                    members += [f"{enum}.{name}" for name in names]
            return Term("named", random.choice(members)) if members else value
        if chance > 0.75:
            inputs.is_unsure |= inputs.is_typed or _HANDLES_NULL.isdisjoint(inputs.pair.old.tokens)
            return random.choice((None, *(Term("source", name) for name in language.other_nulls)))
        takes_many_types = not _TAKES_MANY_TYPES.isdisjoint(inputs.pair.old.tokens)
        if not (takes_many_types or is_number(value) or value is None or is_a(value, *terms.SEALED)):
            return value
        inputs.is_unsure = True
        if is_number(value) and (chance < 0.65 or not takes_many_types):
            odd_number = Term("source", random.choice(language.odd_numbers))
            choices: list[Value] = [str(value)]
            if inputs.minds_odd_numbers:
                choices.append(odd_number)
            return random.choice(choices)
        if is_a(value, *terms.SEQUENCES) and chance < 0.5:
            return value._replace(kind=random.choice(("list", "tuple", "iterator")))
        return inputs.value(random.choice(_OTHER_SHAPES))

    def _number(self, number: int | float) -> int | float:
        random = self.random
        numbers = self.inputs.numbers
        constant = random.choice(numbers)
        step = random.choice((-1, 0, 0, 1))
        lengths = [
            len(value if isinstance(value, str) else value.parts)
            for value in self.values_in_call
            if isinstance(value, str | Term)
        ]
        other_numbers = [value for value in self.values_in_call if is_number(value)] or [number]
        whole = [
            number + random.choice((-1, 1)),
            random.randint(-2, 12),
            random.choice((0, 1, -1, 2)),
            -number,
            constant + step,
            constant + step,
            constant * random.choice(numbers) + step,
            constant * random.choice((-1, 2, 3, 10, 100)) + step,
            constant ** random.randint(2, 4) + step if abs(constant) < 1e6 else constant,
            number + random.choice((-1, 1)) * constant,
            number * random.choice((2, 10, 100, constant)),
            number // random.choice((2, 10)),
            random.choice(other_numbers) + step,
            random.choice(other_numbers) + random.choice((-1, 1)) * random.choice(other_numbers) + step,
            random.choice(lengths or [0]) + step,
            random.randint(0, 10 ** random.randint(2, 4)),
        ]
        fractions = [
            math.floor(number) + 0.5,
            random.randint(-3, 6) + 0.5,
            constant * random.choice((0.5, 1.5, 2.5, 0.9999, 0.99995, 1.0001)),
            math.floor(number) + random.choice((0.25, 0.125, 0.375, 0.05, 0.005, 0.675, 0.999, 0.9999995)),
            number / random.choice((2, 10, 1000)),
            float(number),
        ]
        is_fraction = random.random() < (0.5 if isinstance(number, float) else 0.12)
        chosen = random.choice(fractions if is_fraction else whole)
        if not abs(chosen) < 1e200:
            return number
        if isinstance(number, int) and type(chosen) is not type(number) and not self.inputs.takes_fractions:
            self.inputs.is_unsure = True
        return float(chosen) if isinstance(number, float) else chosen

    def _text(self, text: str) -> str:
        random = self.random
        inputs = self.inputs
        at, end = sorted((random.randint(0, len(text)), random.randint(0, len(text))))
        constant = random.choice(inputs.texts)
        mark = random.choice(_MARKS)
        piece = random.choice((constant, constant, mark))
        separator = random.choice(re.findall(r"\W", text) or [constant])
        word = random.choice([*re.finditer(r"[^\W\d]+|\W", text), re.match("", text)])
        assert word
        other_text = random.choice([text, *(value for value in self.values_in_call if isinstance(value, str))])
        length = int(min(abs(random.choice(inputs.numbers)), LONGEST_TEXT)) + random.choice((-1, 0, 1))
        numeral = random.choice([*_NUMERAL.finditer(text), None])
        if numeral and random.random() < 0.4:
            was_unsure = inputs.is_unsure
            number = self._number(float(numeral[0]) if "." in numeral[0] else int(numeral[0]))
            inputs.is_unsure = was_unsure
            return f"{text[: numeral.start()]}{number}{text[numeral.end() :]}"
        return random.choice(
            (
                "",
                constant,
                inputs.text(),
                other_text,
                piece + text,
                text + piece,
                text[:at] + piece + text[at:],
                text[:at] + piece + text[at + 1 :],
                text[: word.start()] + piece + text[word.end() :],
                text[: word.start()] + constant + text[word.end() :],
                text[: word.start()] + text[word.end() :],
                text + separator + random.choice(("a", "1", "", text, other_text)),
                text.replace(separator, separator * 2, 1),
                text[:at] + text[end:],
                text[:end] + text[at:],
                text[:at],
                text[at:],
                text[:1],
                text[:-1],
                random.choice((text.upper(), text.lower(), text.title(), text.swapcase())),
                ((text or "a") * (length // max(1, len(text)) + 1))[: max(0, length)],
            )
        )

    def _with_a_sibling(self, text: str) -> str:
        """Replaces a word of the text with another word from a table or function that has it."""
        siblings = self.inputs.siblings
        words = [*re.finditer(r"(?s).+", text), *re.finditer(r"[^\W\d]+", text), *re.finditer(r"[^\W\d]$", text)]
        known = [word for word in words if word[0].lower() in siblings]
        if not known:
            return self._text(text)
        word = self.random.choice(known)
        sibling = self.random.choice(self.random.choice(siblings[word[0].lower()]))
        return text[: word.start()] + sibling + text[word.end() :]

    def _spliced(self, text: str) -> str:
        """Splices in a stretch of a text that the tests gave."""
        own = re.findall(r"\w+|\W", text)
        donor = re.findall(r"\w+|\W", self.random.choice(self.inputs.seen_texts or [text]))
        start, end = sorted(self.random.randint(0, len(own)) for _ in range(2))
        first, last = sorted(self.random.randint(0, len(donor)) for _ in range(2))
        spliced = (own[:start] + donor[first:], own[:start] + donor[first:last] + own[end:], own + donor, donor + own)
        return "".join(self.random.choice(spliced))

    def _as_a_list(self, text: str) -> str:
        """Splits the text at a separator, and repeats, drops or reorders the parts."""
        separator: str = self.random.choice(re.findall(r"\W", text) or [","])
        was_unsure = self.inputs.is_unsure
        parts = self._items(list(text.split(separator)))
        self.inputs.is_unsure = was_unsure
        return separator.join(part for part in parts if isinstance(part, str))

    def _items(self, items: list[Value]) -> list[Value]:
        random = self.random
        if not items:
            alike = [part for value in self.values_in_call if is_a(value, *terms.SEQUENCES) for part in value.parts]
            self.inputs.is_unsure |= not alike
            return [random.choice(alike or [1, "a"])]
        at = random.randrange(len(items))
        item = random.choice(items)
        near = self._somewhere_in(item, 0)
        length = int(min(abs(random.choice(self.inputs.numbers)), MOST_ITEMS)) + random.choice((-1, 0, 1))
        return random.choice(
            (
                [],
                [item],
                items[:at] + items[at + 1 :],
                items[:at],
                [*items, item],
                [*items, near],
                [near, *items],
                [*items[:at], near, *items[at:]],
                [item, near],
                items[::-1],
                random.sample(items, len(items)),
                (items * (length + 1))[: max(0, length)],
            )
        )

    def _option(self) -> tuple[str, Value]:
        """A name that the code reads or the tests give, and a value for it."""
        inputs = self.inputs
        recorded_keys = inputs.recording.keys[inputs.pair.new.id] or inputs.keys
        keys = self.random.choice((inputs.keys, recorded_keys))
        name = self.random.choice(keys)
        tested = inputs.tested_for(inputs.pair.old.id, name)
        if tested and not inputs.is_typed and self.random.random() < 0.4:
            return name, inputs.of_a_shape(self.random.choice(tested))
        seen = inputs.recording.given.get(f".{name}")
        inputs.is_unsure |= not seen
        return name, self.random.choice(seen or (True, True, False, inputs.integer(), inputs.integer(), inputs.text()))

    def _dict(self, value: Term) -> Term:
        if value.parts and self.random.random() < 0.5:
            pairs = self._items(list(value.parts))
            return value.having(*{terms.key(pair.parts[0]): pair for pair in pairs if is_a(pair, "pair")}.values())
        name, added = self._option()
        kept = [pair for pair in value.parts if is_a(pair, "pair") and pair.parts[0] != name]
        return value.having(*kept, Term("pair", "", (name, added)))

    def _call(self, call: Term) -> Term:
        """Gives a parameter another value, or leaves an optional one out."""
        inputs = self.inputs
        function = self.inputs.function_of(call)
        if function is None:
            return call
        has_receiver = call.kind in terms.USES
        if has_receiver and call.parts[0] is not None and (not function.parameters or self.random.random() < 0.2):
            return call.having(inputs.receiver(function), *call.parts[1:])
        if not function.parameters:
            return call
        number = self.random.randrange(len(function.parameters))
        parameter = function.parameters[number]
        at = number + 1 if has_receiver else number
        is_given = any(given is parameter for given, _ in given_in(call, function))
        is_optional = (
            parameter.default is not None
            or parameter.passing == "rest"
            or (number > 0 and inputs.scope.language.lets_arguments_be_left_out)
        )
        drops = is_given and is_optional and self.random.random() < 0.4
        value = inputs.argument(function, parameter)
        if parameter.passing in ("keyword", "keywords"):
            name = parameter.name
            if parameter.passing == "keywords":
                name, value = self._option()
            other_parts = [part for part in call.parts if not (is_a(part, "keyword") and part.name == name)]
            return call.having(*other_parts) if drops else call.having(*other_parts, Term("keyword", name, (value,)))
        by_position = [part for part in call.parts if not is_a(part, "keyword")]
        by_name = [part for part in call.parts if is_a(part, "keyword")]
        if at > len(by_position):
            return call
        if drops:
            inputs.is_unsure |= parameter.default is None and parameter.passing != "rest"
            return call.having(*by_position[: -1 if parameter.passing == "rest" else at], *by_name)
        if parameter.passing == "rest":
            at = len(by_position)
        return call.having(*by_position[:at], value, *by_position[at + 1 :], *by_name)

    def _history(self, history: Term) -> Term:
        made, *steps = history.parts
        constructor = self.inputs.function_of(made) if isinstance(made, Term) else None
        member = constructor if constructor and self.inputs.members_beside(constructor) else self.inputs.pair.new
        if self.inputs.members_beside(member) and (not steps or self.random.random() < 0.6):
            at = self.random.choice((len(steps), self.random.randint(0, len(steps))))
            steps.insert(at, self.inputs.step(member))
        elif steps:
            steps = [step for step in self._items(steps) if is_a(step, *terms.USES)]
        return history.having(made, *steps[:20])


def _sort_of(value: Value) -> object:
    return (value.kind, value.name) if isinstance(value, Term) else type(value)


def _overlap(first: terms.Place, second: terms.Place) -> bool:
    """Whether one place is the other, or lies inside it."""
    return first[: len(second)] == second[: len(first)]
