"""Fixtures that put `world` on a forge: a real Gitea, or a stand-in for GitHub or GitLab. Each server starts once."""

import importlib
from contextlib import ExitStack

import pytest

_servers = {}


def host(request, kind, world):
    if kind not in _servers:
        stack, folder = ExitStack(), request.getfixturevalue("tmp_path_factory").mktemp(kind)
        request.config.add_cleanup(stack.close)
        _servers[kind] = stack.enter_context(importlib.import_module(f"support.{kind}").serving(folder))
    if kind != "gitea":
        request.addfinalizer(_servers[kind].check)
    return _servers[kind].repository(world)


@pytest.fixture(params=["gitea", "github", "gitlab"])
def hosted(request, world):
    return host(request, request.param, world)


@pytest.fixture
def on_gitea(request, world):
    return host(request, "gitea", world)


@pytest.fixture
def on_github(request, world):
    return host(request, "github", world)


@pytest.fixture
def on_gitlab(request, world):
    return host(request, "gitlab", world)
