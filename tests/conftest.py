import os
from unittest import mock

import pytest
from support.world import CART, TESTS, World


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
