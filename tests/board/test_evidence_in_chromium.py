"""The board shows what happened. The facts are appended directly."""

from playwright.sync_api import expect
from support import ledgers
from support.browser import button
from support.story import result
from support.world import CART, FIX, FIXED, finding, item

from remit.rules import facts, modes
from remit.rules.values import Behaviour, Difference, Failure

BROKEN_TAGS = "tags => tags.filter(tag => tag.offsetHeight > 26 || tag.scrollWidth > tag.clientWidth + 1)"


def crashed(role, **ended):
    return ledgers.seated(role, facts.Failed(task=role, failure=Failure(kind="crash", text="It died.")), **ended)


def test_a_finding_follows_its_line_or_quotes_it_and_each_version_can_be_seen(page, record, link):
    first = record.change({"new.py": "import os\nkept = 1\nfixed = 2\nlast = 3\n"})
    second = record.change({"moved.py": "# Added\n# above\nimport os\nkept = 1\nfixed = 20\nlast = 3\n"})
    raised = [finding(path="new.py", line=line, title=f"On {line}", severity="low") for line in (2, 3)]
    record.start()
    record.add("1.1", ledgers.built(first), ledgers.checked(first), ledgers.reviewed(first, "quality", *raised))
    record.add("1.1", ledgers.built(second))
    page.goto(f"{link}1.1")
    assert page.locator("tr:has(+ .on-line) td:last-child").all_inner_texts() == ["kept = 1"]
    expect(page.locator(".file > .remark")).to_contain_text("line 3 of an earlier version, which read: fixed = 2")
    expect(page.locator("[id='finding-1.1-quality-1']")).to_contain_text("moved.py:4")

    page.get_by_role("link", name="Whole diff").first.click()
    expect(page.locator("tr:has(+ .on-line) td:last-child")).to_have_text(["kept = 1", "fixed = 2"])
    page.get_by_role("link", name="Since version 1").click()
    expect(page.locator(".file mark")).to_have_text(["2", "20"])
    expect(page.locator(".file .keyword")).to_have_text("import")


def test_each_figure_equals_a_count_by_hand(page, record, link):
    change = record.change()
    record.start(item(), item(paths=["other.py"]))
    built, checked, _, *rest = ledgers.landed(change)
    quality = ledgers.reviewed(change, "quality")
    record.add(
        "1.1", built, checked, crashed("quality", cost_usd=None), crashed("quality", cost_usd=0.9), quality, *rest
    )
    record.add("1.2", built, checked, ("land", facts.Landed(commit=change.head)))
    record.start(mode=modes.Review())
    record.add("2.1", (None, facts.Supplied(change=change, commit=change.head)), checked, quality)
    page.goto(f"{link}figures")
    expect(page.locator(".totals dd")).to_have_text(
        ["2 of 2 items", "1 of 1 reviewed and landed", "0", "At least $2.40 on 8 seats"]
    )
    assert page.locator(".catches li", has_text="quality").locator(".under span").all_inner_texts()[1:] == [
        "2 reviews",
        "2 seats with no verdict",
        "at least $1.40",
    ]


def test_the_timeline_tells_why_the_builder_ran_twice_and_shows_no_seat_that_never_ran(page, record, link):
    wrong, right = record.change({"cart.py": "total = None\n"}), record.change()
    record.start()
    failed = result("fail", output="AssertionError: -1 != 0").but(detail="test_clamps")
    record.add("1.1", ledgers.built(wrong), ledgers.checked(wrong, failed))
    never_ran = (
        "security",
        facts.Started(task="security", seat=ledgers.seat("security")),
        facts.CutShort(task="security"),
    )
    built, checked, *rest = ledgers.landed(right)
    record.add("1.1", built, checked, never_ran, *rest)
    page.goto(f"{link}1.1")
    assert page.locator(".timeline .who b").all_inner_texts() == [
        *("builder", "check", "builder", "check", "quality", "security", "contrarian")
    ]
    lines = page.locator(".story-line").all_inner_texts()
    assert (lines[1], lines[3]) == ("Tests failed: test_clamps", "Passed") and lines[2].startswith(
        "Because tests failed."
    )
    fills = page.locator(".timeline rect").evaluate_all("bars => bars.map(bar => getComputedStyle(bar).fill)")
    assert fills[1] != fills[3]


def test_an_interrupted_run_is_not_under_way(page, checking, record, link):
    record.start()
    record.add("1.1", (None, facts.Started(task="builder", seat=ledgers.seat("builder"))))
    for name in ("", "1", "1.1", "runs", "search?state=interrupted"):
        page.goto(link + name)
        assert set(page.locator(".state").all_inner_texts()) == {"Interrupted"}, name
    page.goto(link)
    expect(page.locator("#head")).to_contain_text("Nothing under way")
    assert "1.1   interrupted" in checking.remit("status").out


def test_a_huge_line_is_folded_and_a_change_of_line_ends_is_named(page, record, link):
    record.start()
    record.add(
        "1.1", ledgers.built(record.change({"app.min.js": "a=1;" * 80_000, "cart.py": CART.replace("\n", "\r\n")}))
    )
    page.goto(f"{link}1.1")
    expect(page.locator(".long-line")).to_contain_text("a line of 320,000 characters")
    page.locator(".long-line summary").click()
    assert page.evaluate("document.documentElement.scrollHeight") < 3000
    expect(page.locator(".file[data-path='cart.py']:not([open])")).to_contain_text(
        "only its line ends change from LF to CRLF"
    )


def test_an_items_page_opens_with_the_verdict_and_no_page_breaks_at_any_width(page, record, link):
    change = record.change()
    row = Difference(function="total", path="cart.py", line=1, call="total([-1])", old="-1", new="0")
    behaviour = Behaviour(differences=(row,), compared={"total": 9}, unreached={"refund": "no input"})
    results = result(), result("note", "behaviour", behaviour=behaviour, is_caveat=False), result("skip", "mutants")
    record.start(item(), item(paths=["other.py"]), item(paths=["third.py"]))
    built, _, *rest = ledgers.landed(change)
    record.add("1.1", built, ledgers.checked(change, *results), *rest)
    record.add("1.2", *ledgers.parked(record.change({**FIX, "cart.py": FIXED + "# More\n"})))
    record.add("1.3", ledgers.asked())
    page.goto(f"{link}1.1")
    headings = page.locator(".verdict h3, .chapter h2").all_inner_texts()
    assert headings[:5] == ["Asked", "Behaves differently", "Proved", "Not proved", "Diff"]
    expect(page.locator(".differences")).to_have_text("total([-1]) -1 → 0")
    expect(page.locator("[id='proved-1.1']")).to_contain_text("passed by quality, security")
    for text in ("mutants (skip)", "could not be compared: refund"):
        expect(page.locator("[id='not-proved-1.1']")).to_contain_text(text)
    for width in (340, 1200):
        page.set_viewport_size({"width": width, "height": 700})
        for name in ("", "1", "1.1", "1.2", "runs", "search?q=total", "figures", "new"):
            page.goto(link + name)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name
            assert page.locator(".checks .tag").evaluate_all(BROKEN_TAGS) == [], name


def test_an_old_item_is_found_by_its_words_and_its_state(page, record, link):
    record.start(item(title="Round the VAT"), item(title="Print the VAT", paths=["other.py"]))
    record.add("1.1", *ledgers.landed(record.change()))
    page.goto(link)
    page.get_by_role("link", name="Search").click()
    page.get_by_label("Words").fill("vat")
    button(page, "Search").click()
    expect(page.locator("#matches .row a")).to_have_text(["Round the VAT", "Print the VAT"])
    page.get_by_label("State").select_option("landed")
    button(page, "Search").click()
    expect(page.locator("#matches .row a")).to_have_text(["Round the VAT"])


def test_the_title_counts_what_waits_and_the_browser_tells_of_what_is_new(page, record, link):
    record.start()
    record.add("1.1", ledgers.asked(text="An old question?"))
    page.context.grant_permissions(["notifications"])
    page.add_init_script(
        """window.told = [];
        window.Notification = new Proxy(Notification, {
            construct: (real, given) => (told.push(given[1].body), new real(...given)),
        });"""
    )
    page.goto(f"{link}runs")
    assert page.title().startswith("(1) Runs")
    button(page, "Notify me").click()
    expect(button(page, "Stop notifying")).to_be_visible()
    record.add("1.1", ledgers.asked(text="A new question?"))
    page.wait_for_function("() => document.title.startsWith('(2) ')")
    assert page.evaluate("told") == ["A new question?"]
