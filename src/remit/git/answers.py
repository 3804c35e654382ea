"""What git has said of objects. They never change, so it need not be asked again."""

from collections.abc import Callable, Hashable

_MOST_BYTES = 16 * 2**20
_MOST_ANSWERS = 5000


class Answers:
    """Forgets all at once when it is full. Two threads that ask together may both work an answer out."""

    def __init__(self) -> None:
        self._known: dict[Hashable, bytes] = {}
        self._bytes = 0

    def get(self, question: Hashable, work_out: Callable[[], bytes]) -> bytes:
        if (answer := self._known.get(question)) is not None:
            return answer
        answer = work_out()
        if len(answer) <= _MOST_BYTES:
            if len(self._known) >= _MOST_ANSWERS or self._bytes > _MOST_BYTES:
                self._known = {}
                self._bytes = 0
            self._known[question] = answer
            self._bytes += len(answer)
        return answer
