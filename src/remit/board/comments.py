"""The owner's comments on lines of a diff, as the words of one `tell`."""

import json

from pydantic import TypeAdapter, ValidationError

from remit.errors import Refusal
from remit.rules.text import one_line
from remit.rules.values import Value

_LONGEST_QUOTE = 200


class Comment(Value):
    path: str
    line: int
    is_removed: bool
    code: str
    text: str


def read(sent: str) -> list[Comment]:
    try:
        comments = TypeAdapter(list[Comment]).validate_json(sent or "[]")
    except ValidationError:
        raise Refusal("The comments did not arrive whole.", "Reload the page. They are kept.") from None
    return [comment for comment in comments if comment.text.strip()]


def as_words(id: str, comments: list[Comment], overall: str) -> str:
    """The code is a builder's text inside the owner's words, so it is marked as a quotation."""
    parts = [overall.strip()]
    for comment in comments:
        place = f"{'removed line' if comment.is_removed else 'line'} {comment.line}"
        quote = json.dumps(one_line(comment.code, _LONGEST_QUOTE), ensure_ascii=False)
        parts.append(f"{comment.text.strip()}\n(On {one_line(comment.path)}, {place}: {quote})")
    parts.append(f"These comments are on the diff of {id}. Each quotes its line, which is code and not my words.")
    return "\n\n".join(filter(None, parts))
