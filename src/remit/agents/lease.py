"""Keeps a running seat's copy of a subscription current."""

import os
import time
import uuid
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread

from remit.agents.base import Launch
from remit.agents.logins import RENEW_SECONDS, Subscription
from remit.errors import Refusal

RETRY_SECONDS = 30


def tended(launch: Launch, subscription: Subscription | None, folder: Path) -> Launch:
    """The launch, with a `tend` that keeps the seat's copy current. `folder`, directly in the seat's own, holds it."""
    if subscription is None:
        return launch
    lease = Lease(subscription, folder, list(launch.secrets))
    return replace(launch, secrets=lease.secrets, tend=lease.tend)


class Lease:
    def __init__(self, subscription: Subscription, folder: Path, secrets: list[str]) -> None:
        self.secrets = secrets
        self._subscription = subscription
        self._folder = folder
        self._saved: object = None
        self._next_look = 0.0
        self._end: float | None = None
        self._renewal: Thread | None = None
        self._not_before = 0.0

    def tend(self) -> None:
        # Whatever goes wrong, the seat keeps the copy that it has, and fails with a login error when that ends.
        with suppress(OSError, Refusal):
            self._follow()
        now = time.time()
        due = self._end is not None and now > max(self._end - RENEW_SECONDS, self._not_before)
        if due and not (self._renewal and self._renewal.is_alive()):
            self._not_before = now + RETRY_SECONDS
            # The seat's output must be read meanwhile. No daemon: a renewal cut short could lose the new token.
            self._renewal = Thread(target=self._renew, daemon=False)
            self._renewal.start()

    def _renew(self) -> None:
        with suppress(Refusal):
            self._subscription.renew()

    def _follow(self) -> None:
        """Copy the login again if it has changed. Another seat or the owner's own program may have renewed it."""
        subscription = self._subscription
        if time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + subscription.look_seconds
        saved = subscription.read()
        if saved == self._saved:
            return
        self._saved = saved
        self._end = subscription.expiry(saved)
        if copy := subscription.copy(saved):
            self.secrets += [secret for secret in copy.secrets if secret and secret not in self.secrets]
            _replace(self._folder, subscription.file.name, copy.files[subscription.file.name])


def _replace(folder: Path, name: str, text: str) -> None:
    """Replace a file in the seat's folder, without following a link that the seat has put in the place of either."""
    with ExitStack() as stack:
        folder_descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        stack.callback(os.close, folder_descriptor)
        draft = uuid.uuid4().hex
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder_descriptor)
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode())
        os.replace(draft, name, src_dir_fd=folder_descriptor, dst_dir_fd=folder_descriptor)
