import httpx
import pytest
from support import browser, ledgers

from remit.app.serving import attention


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
