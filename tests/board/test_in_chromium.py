"""The board in a real browser. The agents are scripted, or their facts are appended directly."""

import base64
import json

import pytest
import tomlkit
from playwright.sync_api import expect
from support import browser, ledgers
from support.browser import button, drawer
from support.story import result
from support.world import CART, FIX, FIXED, builds, finding, item, question

from remit.rules import facts
from remit.rules.values import ToolCall
from remit.store import live

HOSTILE = "\"'></textarea></title></svg><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}\u202e\x1b[2J"
IN_A_DIFF = HOSTILE.replace("\u202e", "<U+202E>").replace("\x1b", "<U+001B>")
AS_TEXT = HOSTILE.replace("\u202e", "\ufffd").replace("\x1b", "\ufffd")
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")


def test_the_owner_asks_answers_watches_it_land_and_undoes_it(page, checking, record):
    world = checking
    world.script(builder=[builds({}, outcome="blocked", question=question()), builds()])
    world.config["learning"] = {"retros": False}
    world.config_file.write_text(tomlkit.dumps(world.config))
    with browser.board(world) as link:
        page.goto(link)
        page.get_by_role("link", name="Make the first request").click()
        page.get_by_label("What do you want?").fill("Totals must never be negative.")
        page.get_by_label("Budget").fill("plenty")
        button(page, "Start the run").click()
        expect(page.locator(".refusal")).to_contain_text("'plenty' is not a budget.")
        page.get_by_label("Budget").fill("")
        button(page, "Start the run").click()
        expect(page.locator("h1")).to_have_text("Totals must never be negative.")

        page.goto(link)
        page.evaluate("window.neverReloaded = true")
        expect(page.locator(".option", has_text="Recommended")).to_contain_text("Clamp")
        page.get_by_role("radio", name="Clamp").focus()
        for key in ("ArrowDown", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#stage-landed")).to_contain_text("Clamp negative totals")
        expect(page.locator("h1")).to_have_text("Nothing waits for you")
        assert page.evaluate("window.neverReloaded")
        assert "The owner's answer: Raise" in world.briefs("builder")[1]
        assert world.git("show", "trunk:cart.py") == FIXED.strip()

        page.get_by_role("link", name="Clamp negative totals").click()
        expect(page.locator("[id='receipt-1.1'] .tag")).to_have_text("verified")
        undo = drawer(page, "Undo")
        assert record.project.ledger.runs() == [1]
        button(undo, "Yes, undo 1.1").click()
        expect(page.locator(".row", has_text="Revert").locator(".state")).to_have_text("Landed")
        assert world.git("show", "trunk:cart.py") == CART.strip()
    world.wait_for(lambda: not any(map(record.project.ledger.is_followed, (1, 2))))


def test_hostile_text_stays_text_on_every_page_and_in_the_shared_file(page, checking, record, link, tmp_path):
    ledger, name = record.project.ledger, "<img src=x onerror=alert(3)>.py"
    change = record.change({name: f"{HOSTILE}\n{'long' * 100}\n"})
    record.start(item(title=HOSTILE, delivers=HOSTILE), item(title=HOSTILE, after=[1]), item(), request=HOSTILE)
    tools = ledger.store(json.dumps([{"name": HOSTILE, "summary": HOSTILE}]))
    images = {"after-home.gif": ledger.store(PIXEL)}
    record.add(
        "1.1",
        ledgers.built(change, {"tools": tools, "served": HOSTILE}, summary=HOSTILE),
        ledgers.checked(change, result("note", output=HOSTILE, images=images).but(detail=HOSTILE)),
        ledgers.reviewed(change, "quality", finding(path=name, line=1, title=HOSTILE, harm=HOSTILE, probe=HOSTILE)),
        ledgers.probed(change, HOSTILE, 42, HOSTILE),
    )
    record.add("1.3", ledgers.asked(text=HOSTILE, options=[HOSTILE]))
    shared = tmp_path / "run.html"
    shared.write_text(checking.remit("show", "1", "--html").out)
    assert checking.remit("show", "1", "--html", "--json").code == 2

    page.set_viewport_size({"width": 360, "height": 700})
    story = (
        "h1",
        ".finding h3",
        ".added td:last-child",
        ".added + .on-line a",
        ".probes pre",
        ".tools b",
        ".checks pre",
    )
    places = {link: (".card h3", ".option span", ".row a"), f"{link}1": ("h1",), f"{link}runs": (".row a",)}
    for address, selectors in {**places, f"{link}1.1": story, shared.as_uri(): story}.items():
        page.goto(address)
        for selector in selectors:
            text = IN_A_DIFF if selector == ".added td:last-child" else AS_TEXT
            assert text in page.locator(selector).all_text_contents(), (address, selector)
        assert page.locator("main script, [onerror]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.evaluate("[...document.images].map(one => one.naturalWidth)") == [1] * (selectors is story)
    assert page.locator("script, form, link, [href]:not([href^='#'])").count() == 0
    assert page.locator(".story").count() == 4
    assert page.evaluate("getComputedStyle(document.querySelector('.chapter')).display") == "grid"


def test_updates_leave_the_owners_place_and_words_alone(page, record, link):
    record.start(item(), item(title="Another", paths=["other.py"]))
    record.add("1.1", *ledgers.parked(record.change()))
    page.set_viewport_size({"width": 800, "height": 300})
    page.goto(link)
    reason = drawer(page, "Waive").get_by_role("textbox")
    reason.press_sequentially("Internal")
    top = reason.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0

    record.add("1.2", ledgers.asked())
    expect(page.locator(".card").first).to_contain_text("Clamp or raise?")
    page.keyboard.type(" tool.")
    assert reason.input_value() == "Internal tool."
    assert reason.bounding_box()["y"] == pytest.approx(top, abs=1)

    record.add("1.1", (None, facts.Told(text="Again.")))
    expect(page.locator(".gone")).to_contain_text("no longer waits for you")
    second = record.change({**FIX, "cart.py": "total = sum\n"})
    record.add("1.1", *ledgers.parked(second))
    expect(page.locator("[id='held-1.1']:not(.gone)")).to_contain_text("$3.00")
    assert page.locator("[id='waive-1.1-finding:security-1'] textarea").input_value() == "Internal tool."


def test_a_waiver_that_was_begun_on_another_change_is_refused_and_its_words_are_kept(page, record, link):
    record.start()
    record.add("1.1", *ledgers.parked(record.change()))
    page.goto(f"{link}1.1")
    waive = drawer(page, "Waive")
    waive.get_by_role("textbox").fill("Internal tool.")
    second = record.change({**FIX, "cart.py": "total = sum\n"})
    record.add("1.1", (None, facts.Told(text="Again.")), *ledgers.parked(second))
    expect(page.locator(".file").first).to_contain_text("total = sum")

    seen = waive.locator("[name=seen]").input_value()
    button(waive, "Waive finding:security-1").click()
    expect(waive.locator(".refusal")).to_contain_text("1.1 has changed since you looked.")
    assert record.facts(facts.Waived) == []
    expect(waive.locator("[name=seen]")).not_to_have_value(seen)
    button(waive, "Waive finding:security-1").click()
    expect(page.locator("[id='not-proved-1.1']")).to_contain_text("waived: Internal tool.")
    assert [one.change for one in record.facts(facts.Waived)] == [second.id]


def test_tool_calls_show_as_they_happen_and_stop_asks_once_more(page, checking, record):
    ledger, seat = record.project.ledger, ledgers.seat("builder")
    record.start()
    record.add("1.1", (None, facts.Started(task="builder", seat=seat)))
    *_, started = ledger.entries()
    with ledger.presence.serving(), ledger.presence.following(1), browser.board(checking) as link:
        page.goto(f"{link}1.1")
        live.show(ledger, started, facts.SeatEnded(task="builder", seat=seat), [ToolCall(name="Bash", summary="ls")])
        expect(page.locator(".live .tools")).to_have_text("Bash ls")

        drawer(page, "Stop")
        page.keyboard.press("Escape")
        assert (page.locator(".drawer[open]").count(), record.facts(facts.Stopped)) == (0, [])
        for key in ("Enter", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".head .state")).to_have_text("Stopped")
    expect(page.locator("#offline")).to_be_visible()
