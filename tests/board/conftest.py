import httpx
import pytest
from playwright.sync_api import expect
from support import browser, ledgers

from remit.app.serving import attention

expect.set_options(timeout=15_000)


# Not for the whole session, since Playwright keeps an event loop running in this thread.
@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as chromium:
        yield chromium


@pytest.fixture
def page(chromium):
    """A script's error, a dialog, a breach of the content policy or a Referer fails the test."""
    trouble = []
    with chromium.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda said: "Content Security Policy" in said.text and trouble.append(said.text))
        page.on("request", lambda sent: sent.headers.get("referer") and trouble.append(sent.headers))
        yield page
    assert trouble == []


@pytest.fixture
def record(checking):
    return ledgers.Record(checking)


@pytest.fixture
def carried_on(monkeypatch):
    """The runs for which a Remit would have been started. These ledgers have no agents to go on with."""
    runs = []
    monkeypatch.setattr(attention, "detach", lambda _, run: runs.append(run))
    return runs


@pytest.fixture
def link(checking, carried_on):
    with browser.board(checking) as link:
        yield link


@pytest.fixture
def client(link):
    with httpx.Client(base_url=link, headers={"Origin": link.rsplit("/", 2)[0]}, verify=False, timeout=60) as client:
        yield client
