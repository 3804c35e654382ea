import pytest


@pytest.fixture
def short_story(world):
    """No steward takes a seat, and a test that fails half way leaves nothing waiting."""
    world.config["learning"] = {"retros": False}
    yield
    for mark in world.stage.glob("at-*"):
        world.release(mark.name.removeprefix("at-"))
    for process in world.started:
        process.kill()
        process.wait()
