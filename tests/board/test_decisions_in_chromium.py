"""The board records what the owner said, and nothing else. Agents are scripted, or their facts are appended."""

import json

import pytest
import tomlkit
from playwright.sync_api import expect
from support import ledgers
from support.browser import button, drawer
from support.world import FIX, finding, item

from remit.rules import budget, facts, questions
from remit.rules.replies import LeadReply, RetroReply

EXAMPLE = {"about": "a lone refund", "probe": "python3 -c 'import cart; exit(42 * (cart.total([-7]) != 0))'"}


def in_own_words(page, words, option="In my own words"):
    page.get_by_role("radio", name=option).check()
    page.locator(".options [name=text]").fill(words)
    button(page, "Answer").click()


def with_a_plan_to_approve(record, *items):
    number = record.start(*items, interactive=True, adopted=False)
    question = questions.plan(LeadReply.model_validate({"items": items}))
    record.add(str(number), (None, facts.Asked(question=question, by="remit", about=questions.PLAN)))


@pytest.fixture
def can_start_runs(checking):
    checking.script()
    for file in (checking.config_file, checking.root / "gone.toml"):
        file.write_text(tomlkit.dumps(checking.config))


def test_words_that_look_like_an_option_are_words(page, record, link):
    record.start()
    page.goto(link)
    for words in ("2", "3", "Never"):
        record.add("1.1", ledgers.asked(text="How many retries?", options=["Never", "Retry for ever"]))
        in_own_words(page, words)
        expect(page.locator("#said")).to_contain_text(f'You answered in your own words: "{words}".')
        expect(page.locator(".options")).to_have_count(0)
    assert [(one.text, one.option) for one in record.facts(facts.Answered)] == [
        ("2", None),
        ("3", None),
        ("Never", None),
    ]


def test_a_number_on_the_budget_card_is_the_new_total(page, record, link):
    record.start(budget_usd=1)
    record.add("1.1", ledgers.built(record.change(), {"cost_usd": 1.5}), ledgers.checked(record.change()))
    run = record.project.find("1")
    record.add("1", (None, budget.question(run)))
    page.goto(link)
    in_own_words(page, "1", "Go on with another total")
    expect(page.locator("[id^=answer-form] .refusal")).to_contain_text("already used $1.50")
    in_own_words(page, "2", "Go on with another total")
    expect(page.locator("#said")).to_contain_text("The budget is now $2.00 in all.")
    assert (record.project.find("1").budget_usd, record.project.item("1.1").hold) == (2, None)


def test_no_on_a_plan_card_goes_back_to_the_lead(page, record, link):
    with_a_plan_to_approve(record, item())
    page.goto(link)
    in_own_words(page, "no")
    expect(page.locator("#said")).to_contain_text("The lead looks at it next")
    assert (record.project.find("1").replan, record.project.find("1").hold) == (True, None)


def test_a_plan_is_shown_whole_and_goes_ahead_as_it_was_edited(page, record, link):
    notes, command = "Keep the\x1b signature.\n\nIt is public.", "cd . &&\n  make check"
    with_a_plan_to_approve(
        record, item(notes=notes, accept=[command, "make lint"], examples=[EXAMPLE]), item(after=[1])
    )
    page.goto(link)
    for text in ("test_cart.py", "It is public.", "make check", EXAMPLE["probe"]):
        expect(page.locator(".proposed")).to_contain_text(text)
    first = drawer(page, "Edit the plan").locator("fieldset").first
    expect(button(page, "Answer")).to_be_hidden()
    first.get_by_label("Paths").fill("../outside")
    first.get_by_label("Acceptance command 2").fill("")
    first.get_by_label("A new acceptance command").fill("make types")
    button(page, "Go ahead with my version").click()
    expect(page.locator(".drawer .refusal")).to_contain_text("item 1 has the path '../outside'")
    first.get_by_label("Paths").fill("cart.py\n\nmoney.py\n")
    button(page, "Go ahead with my version").click()
    expect(page.locator("#said")).to_contain_text("Your version of the plan goes ahead.")
    plan = record.project.item("1.1").plan
    assert (plan.paths, plan.accept, plan.notes) == (("cart.py", "money.py"), (command, "make types"), notes)
    assert ([one.probe for one in plan.examples], record.project.item("1.2").after) == ([EXAMPLE["probe"]], ("1.1",))

    page.goto(f"{link}1.1")
    expect(page.locator("[id='plan-1.1']")).to_contain_text("make types")
    drawer(page, "Edit the plan").get_by_label("Title").fill("Clamp at zero")
    button(page, "Save the plan").click()
    expect(page.locator("h1")).to_have_text("Clamp at zero")
    assert record.project.item("1.1").plan == plan.but(title="Clamp at zero")


def test_one_click_promotes_one_standard_and_that_can_be_undone(page, checking, record, link):
    record.start()
    record.add("1.1", *ledgers.landed(record.change()))
    reply = RetroReply.model_validate({"standards": [{"text": f"Rule {name}."} for name in "ABC"]})
    record.add("1", ledgers.seated("steward", facts.Retrospected(reply=reply, covers=())))
    page.set_viewport_size({"width": 600, "height": 900})
    page.goto(link)
    box = button(page, "Promote").first.bounding_box()
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    # The second click of a double click, and then a slow one, each after the next card has slid up.
    page.mouse.down(), page.mouse.up()
    page.wait_for_function("() => document.querySelectorAll('.card').length === 2", polling=10)
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    page.mouse.down(), page.mouse.up()
    assert page.evaluate("([x, y]) => document.elementFromPoint(x, y).value", [box["x"] + 9, box["y"] + 9]) == "promote"
    assert page.locator("[aria-busy]").count() == 0
    standards = checking.root / ".remit/standards.md"
    assert standards.read_text() == "# Standards\n\n- all: Rule A.\n"

    button(page, "Undo s1.1").click()
    expect(page.locator(".card")).to_have_count(3)
    assert not standards.exists() and len(record.facts(facts.StandardDecided)) == 1
    button(page, "Promote").first.click()
    expect(page.locator("#decided")).to_contain_text("You promoted s1.1")


def test_a_request_keeps_its_draft_takes_files_and_confirms_a_new_branch(page, checking, record, can_start_runs, link):
    checking.git("branch", "main")
    page.goto(f"{link}new")
    assert set(page.locator("#branches option").evaluate_all("all => all.map(one => one.value)")) == {"main", "trunk"}
    page.get_by_label("What do you want?").fill("Match the picture.")
    page.get_by_label("Budget").fill(".5")
    page.reload()
    for kind, name in (("paste", "pasted.txt"), ("drop", "dropped.txt")):
        page.evaluate(
            """([kind, name]) => {
                const data = new DataTransfer();
                data.items.add(new File([name], name));
                const Event = kind === "drop" ? DragEvent : ClipboardEvent;
                document.dispatchEvent(new Event(kind, { clipboardData: data, dataTransfer: data }));
            }""",
            [kind, name],
        )
    refusals = {"a..b": "Choose another branch to land on.", "main/x": "beside main", "mian": "Did you mean main?"}
    for branch, refusal in refusals.items():
        page.get_by_label("Land on").fill(branch)
        button(page, "Start the run").click()
        expect(page.locator(".refusal")).to_contain_text(refusal)
        assert "--" not in page.locator(".refusal").inner_text()
    assert record.project.repo.tip("mian") is None
    page.get_by_label("Make a new branch named mian").check()
    button(page, "Start the run").click()
    expect(page.locator("h1")).to_have_text("Match the picture.")
    [started] = record.facts(facts.RunStarted)
    assert (started.target, started.budget_usd) == ("mian", 0.5)
    assert {name: record.project.ledger.blob(blob) for name, blob in started.attachments.items()} == {
        "pasted.txt": "pasted.txt",
        "dropped.txt": "dropped.txt",
    }
    page.goto(f"{link}new")
    expect(page.get_by_label("What do you want?")).to_have_value("")


def test_every_way_out_that_the_terminal_names_is_on_the_card(page, checking, record, link, carried_on):
    change = record.change()
    record.start(item(), item(paths=["other.py"]))
    record.add("1.1", *ledgers.parked(change))
    record.add("1.2", *ledgers.landed(change)[:-1], ("land", facts.Obstructed(text="cart.py has edits of yours")))
    page.goto(link)
    shared = checking.remit("show", "1", "--html").out.replace("&#34;", '"')
    for listed in checking.remit("status", "--json").json["runs"][0]["items"]:
        for text in (*listed["next"], listed["branch"]):
            expect(page.locator(f"[id='held-{listed['id']}']")).to_contain_text(text)
            assert text in shared
    drawer(page, "Waive")
    button(page, "Waive finding:security-1").click()
    expect(page.locator(".drawer[open] .refusal")).to_have_text(
        "A waiver needs a reason.\nSay why it may land like this."
    )
    page.keyboard.press("Escape")

    page.locator("[id='take-1.1'] summary").click()
    button(page, "Take 1.1").click()
    expect(page.locator("[id='held-1.1']")).to_contain_text("Its files are in")
    folder = checking.root / page.locator("[id='ways-1.1'] code").first.inner_text()
    (folder / "cart.py").write_text("total = sum\n")
    button(page, "Return").click()
    expect(page.locator("#said")).to_contain_text("1.1 is given back.")
    assert [fact.edited for fact in record.facts(facts.Supplied)] == [("cart.py",)]
    button(page, "Resume").click()
    expect(page.locator("#said")).to_contain_text("1.2 is tried again.")
    assert ([fact.item for fact in record.facts(facts.Retried)], carried_on) == (["1.2"], [1, 1])


def test_comments_on_lines_outlive_a_new_version_and_a_reload_and_go_as_one_tell(page, record, link):
    record.start()
    record.add("1.1", ledgers.built(record.change()))
    page.goto(f"{link}1.1")
    cart = page.locator(".file[data-path='cart.py']")
    for name, words in (("Comment on line 2", "Raise instead."), ("Comment on removed line 2", "This was right.")):
        button(cart, name).click()
        page.keyboard.type(words)
    record.add("1.1", ledgers.built(record.change({**FIX, "cart.py": "def total(prices):\n    return 0\n"})))
    expect(page.locator("#comments .comment textarea")).to_have_value("Raise instead.")
    page.reload()
    expect(cart.locator(".removed + .comment textarea")).to_have_value("This was right.")
    button(page, "Send the comments").click()
    expect(page.locator("#said")).to_contain_text("Sent 2 comments on 1.1.")
    expect(page.locator(".comment")).to_have_count(0)
    [told] = record.facts(facts.Told)
    assert 'Raise instead.\n(On cart.py, line 2: "return max(0, sum(prices))")' in told.text
    assert 'This was right.\n(On cart.py, removed line 2: "return sum(prices)")' in told.text


def test_a_landed_item_is_followed_up_by_comment_or_by_finding(page, record, can_start_runs, link):
    change = record.change({"cart.py": f"LOG = {json.dumps(str(record.project.repo.root.parent / 'remit.log'))}\n"})
    (record.project.repo.root.parent / "remit.log").touch()
    record.start()
    *before, landing = ledgers.landed(change)
    low = [finding(severity="low", title=title) for title in ("A poor name", "A slow loop")]
    record.add("1.1", *before, ledgers.reviewed(change, "quality", *low), landing)
    page.goto(f"{link}1.1")
    button(page.locator(".finding", has_text="A slow loop"), "Start as a follow-up").click()
    expect(page.locator("h1")).to_contain_text("Follow up on the review of 1.1: A slow loop")
    page.goto(f"{link}1.1")
    followed = page.locator(".finding", has_text="A slow loop")
    expect(followed).to_contain_text("Followed up by run 2")
    expect(button(followed, "Start as a follow-up")).to_have_count(0)
    button(page, "Comment on line 1").click()
    page.keyboard.type("No fixed paths.")
    page.get_by_label("Anything else?").fill("And soon.")
    page.reload()
    expect(page.get_by_label("Anything else?")).to_have_value("And soon.")
    button(page, "Send the comments").click()
    expect(page.locator("#said")).to_contain_text("run 3 follows it up")
    page.goto(f"{link}1.1")
    expect(page.locator("[id='asked-1.1']")).to_contain_text("No fixed paths. Taken on by run 3")
    expect(page.get_by_label("Anything else?")).to_have_value("")
    _, of_finding, of_comment = (started.request for started in record.facts(facts.RunStarted))
    assert "A poor name" not in of_finding and "No fixed paths." in of_comment and "Item 1.1 landed" in of_comment
