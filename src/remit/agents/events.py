"""What the readers share: one-line summaries, kinds of failure, and streams of JSON events."""

import json
import re
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

from remit.agents.base import Progress
from remit.rules.values import Failure
from remit.rules.words import short

# No program gives every error a code, so the words decide. The first match wins.
SIGNS = {
    "setup": r"model is not supported when using|model_not_found|do(?:es)? not have access to (?:the )?model",
    "balance": (
        r"credit balance|billing_error|insufficient_quota|out of credits|spend cap|status:? 402"
        r"|quota exceeded\. check your plan"
    ),
    "limit": r"rate.?limit|usage.limit|hit your .*limit|quota exceeded|resource.exhausted|status:? 429",
    "login": r"authentication|unauthorized|api key|not logged in|(log|sign) in again|refresh token|status:? 40[13]",
    "unreachable": r"status:? 5\d\d|server_error|overloaded|high demand|at capacity|connect|timed out|sending request",
}
ADVICE = {
    "setup": "Give this agent a `model` that your account has, in .remit/config.toml.",
    "balance": "Add credit to this agent's account or raise its cap, or give its roles another agent under [roles].",
    "limit": "Wait for the limit to end, or give this agent's roles another agent under [roles].",
    "login": "Log in to this agent's program again or set a valid key; `remit doctor` shows which login it uses.",
    "unreachable": "Check the network, the provider's status and any base URL that you have set.",
    "crash": "Check this agent's login, and its `model` and `effort` in .remit/config.toml.",
}


def api_failure(text: str, *, codes: str = "", until: float | None = None) -> Failure:
    kind = _kind_of_failure(f"{codes} {text}")
    text = f"{short(text, 400).rstrip('.')}. {ADVICE[kind]}"
    fields = {"kind": kind, "text": text, "until": until if kind == "limit" else None}
    return Failure.model_validate(fields)


def _kind_of_failure(text: str) -> str:
    for kind, sign in SIGNS.items():
        if re.search(sign, text, re.IGNORECASE):
            return kind
    return "crash"


def no_reply(output: str) -> Failure:
    ending = f" It said: {short(output)}" if output.strip() else ""
    return Failure(kind="invalid", text=f"The agent gave no structured reply.{ending}")


def ended(exit_code: int | None, stderr: str) -> Failure:
    if exit_code is None:
        return Failure(kind="timeout", text="The agent was ended before it replied.")
    last_words = " ".join(stderr[-2000:].split())[-400:]
    ending = f": {last_words}" if last_words else "."
    return Failure(kind="crash", text=f"The agent exited with code {exit_code}{ending}")


class EventReader(ABC):
    """For a program that prints one JSON event a line, the last of which holds a reply or a failure."""

    def __init__(self) -> None:
        self.progress = Progress()

    @abstractmethod
    def take(self, event: Any) -> None: ...

    def feed(self, line: str) -> None:
        with suppress(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
            self.take(json.loads(line))

    def finish(self, outcome: dict[str, Any] | Failure) -> None:
        if isinstance(outcome, Failure):
            self.progress.reply = None
            self.progress.failure = outcome
        else:
            self.progress.reply = outcome
            self.progress.failure = None
        self.progress.finished = True
        self.progress.busy = False

    def close(self, exit_code: int | None, stderr: str) -> None:
        if not self.progress.finished:
            self.finish(ended(exit_code, stderr))
