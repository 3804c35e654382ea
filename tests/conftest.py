import os
import signal
from unittest import mock

import pytest
from support.by_hand import Owner
from support.world import CART, TESTS, World

pytest_plugins = ["support.hosting", "support.sampling"]

# A shell starts background commands with Ctrl-C ignored, and the processes under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# nohup does the same with a hang-up.
signal.signal(signal.SIGHUP, signal.SIG_DFL)

SLOW_FOLDERS = ("real", "runs", "agents", "sandbox")


def pytest_collection_modifyitems(items):
    """With the short tests last, the workers finish together."""
    rank = {name: number for number, name in enumerate(SLOW_FOLDERS)}
    items.sort(key=lambda item: rank.get(item.path.parent.name, len(rank)))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Whole runs spend part of their time waiting, so one worker for each core would leave cores idle."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores * 3 // 2


@pytest.fixture
def empty_world(tmp_path):
    return World(tmp_path)


@pytest.fixture
def world(empty_world):
    empty_world.commit({"cart.py": CART, "test_cart.py": TESTS, ".gitignore": "__pycache__/\n"}, "Add the cart")
    return empty_world


@pytest.fixture
def checking(world):
    """A world whose environment is this process's own."""
    with mock.patch.dict(os.environ, world.env, clear=True):
        yield world


@pytest.fixture
def owner(tmp_path):
    return Owner(tmp_path)


@pytest.fixture(params=["system git", "newest git"])
def each_git(request, world):
    if request.param == "newest git":
        world.use_the_newest_git()
