"""The board in a thread of this process, and the Chromium on PATH."""

import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from support.world import MACHINE_PATH

from remit.app.project import Project
from remit.board import server
from remit.git.repo import Repo

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    program = shutil.which("chromium", path=MACHINE_PATH)
    assert program, "chromium is not installed; run scripts/test"
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
        yield browser


@contextmanager
def board(world):
    """Yields the link. The world's environment must be this process's, since the board starts Remit in it."""
    link, running, serve = server.listen(Project(Repo.find(world.root)), world.config_file, 0)
    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield link
    finally:
        running.should_exit = True
        thread.join()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def drawer(page, name):
    page.locator("summary").get_by_text(name, exact=True).click()
    return page.locator(".drawer[open]")
