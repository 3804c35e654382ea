import re
import shutil
import threading

from support.world import FIX

from remit.app.examining import examine
from remit.mcp import pages


def test_a_slow_check_is_picked_up_by_the_next_call(world, planner, monkeypatch):
    go, began, real = threading.Event(), [], examine.check

    def slow(*arguments):
        began.append(arguments)
        go.wait()
        return real(*arguments)

    monkeypatch.setattr(examine, "check", slow)
    world.write({"test_cart.py": FIX["test_cart.py"]})
    assert "still running" in planner.call("check", range="HEAD", seconds=0)
    assert planner.progress == ["no check has ended"]
    go.set()
    while "still running" in (said := planner.call("check", range="HEAD")):
        pass
    assert said.startswith("A check failed.")
    assert "test_clamps" in said
    assert len(began) == 1


def test_a_change_that_no_test_speaks_for_is_no_pass_and_no_flag(world, planner):
    world.git("rm", "--quiet", "test_cart.py")
    world.commit({".remit/config.toml": ""})
    world.write({"cart.py": FIX["cart.py"]})
    while "still running" in (report := planner.call("check", range="HEAD")):
        pass
    assert report.startswith("No check failed, but this is no pass: a check lacks the evidence")


def test_refusals_are_tool_errors_and_a_range_is_never_a_flag(world, planner):
    assert re.match("ERROR .*There is no run or item '9.1'", planner.call("evidence", item="9.1"))
    for flag in ("--no-sandbox", "--output=x..HEAD"):
        assert re.match(f"ERROR .*{flag.partition('..')[0]}", planner.call("check", range=flag))
    assert planner.call("follow", run=1, seconds=600).startswith("ERROR")
    shutil.rmtree(world.root / ".git")
    assert re.match("ERROR .*git repository", planner.call("status"))


def test_pages_are_bounded_and_lose_nothing():
    text, read, offset = "".join(f"+line {number}," for number in range(5000)), "", 0
    while offset is not None:
        said = pages.page("The diff.", text, offset)
        assert len(said) < pages.PAGE + 300
        read += said.split("```")[1].strip("\n")
        offset = int(more[1]) if (more := re.search(r"offset=(\d+)", said)) else None
    assert read == text
    assert len(pages.as_json(pages.clipped({"output": text, "paths": ["a"] * 5000}))) < 2000
