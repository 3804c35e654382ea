"""M7: the lead writes them, and items keep them current."""

from support.world import builds, item, plans, until

from remit.git import changes
from remit.git.repo import Repo

PAGES = ("overview", "architecture", "code-map", "stack", "decisions", "known-issues", "plan")
MAP = ".remit/docs/code-map.md"


def test_init_has_the_lead_write_the_missing_pages_as_a_reviewed_item(world):
    world.commit({".remit/docs/plan.md": "Mine.\n", MAP: "> UNPOPULATED\n"})
    pages = [{"path": f".remit/docs/{name}.md", "text": f"# {name}\n\n`cart.py` adds prices."} for name in PAGES]
    world.script(
        lead=[{"reply": {"pages": [*pages, {"path": "cart.py", "text": "x"}]}}, {"reply": {"pages": pages[:-1]}}]
    )
    done = world.remit("init", "--docs", "--config", world.config_file, "--json")
    assert (done.code, done.item["tier"]) == (0, "standard")
    assert "`pages` must hold exactly" in world.briefs("lead")[1]
    assert "+`cart.py` adds prices." in world.briefs("arch")[0]
    assert (world.root / MAP).read_text() == "# code-map\n\n`cart.py` adds prices.\n"
    assert (world.root / ".remit/docs/plan.md").read_text() == "Mine.\n"
    assert (world.seats("builder"), world.git("status", "--porcelain")) == ([], "")
    assert "already in .remit/docs" in world.remit("init", "--docs").err


def test_two_items_add_to_one_page_at_once_and_neither_goes_back_to_its_builder(world):
    world.commit({MAP: "# Map\n\n- `cart.py`\n"})
    world.script(lead=plans(*(item(kind="chore", paths=[f"{name}.py", MAP]) for name in "ab")))
    for id, name in (("1.1", "a"), ("1.2", "b")):
        sh = f"echo '- `{name}.py`' >>{MAP}; {until(name)}"
        world.script({f"builder {id}": builds({f"{name}.py": "X = 1\n"}, sh=sh)})
    process = world.start_run()
    for act in (world.reached, world.release):
        act("a"), act("b")
    done = world.finish(process)
    assert (done.code, len(world.seats("builder"))) == (0, 2)
    assert [one["tier"] for one in done.json["items"]] == ["light", "light"]
    assert sorted((world.root / MAP).read_text().splitlines()[2:]) == ["- `a.py`", "- `b.py`", "- `cart.py`"]


def test_only_additions_to_prose_are_joined(checking):
    world, repo = checking, Repo.find(checking.root)
    names = (MAP, ".remit/docs/stack.md", "app.py")
    base = world.commit(dict.fromkeys(names, "Old\n"))
    head = world.commit(dict(zip(names, ("Old\n## A\nSame\n", "A\n", "Old\nA\n"), strict=True)))
    world.git("reset", "--hard", base)
    tip = world.commit(dict(zip(names, ("Old\n## B\nSame\n", "B\n", "Old\nB\n"), strict=True)))
    tree, conflicts = changes.carried_to(repo, changes.describe(repo, base, head), tip)
    assert (repo.read(tree, MAP), conflicts) == ("Old\n## B\nSame\n## A\nSame\n", names[1:])


def test_a_bemyagent_workspace_gives_its_docs_settings_and_open_tasks(world):
    rows = (
        "| Task | Description | Status |\n|---|---|---|\n| 1.1 | Add the cart | done |\n| 1.2 | Clamp totals | todo |\n"
    )
    settings = '{"language": "it", "strictVerification": true, "interactiveMode": true, "obstacleThreshold": 5}'
    files = {"settings.json": settings, "docs/06-implementation-plan.md": rows, "docs/00-ai-rules.md": "Totals: obey."}
    world.commit({f".bemyagent/{name}": text for name, text in files.items()})
    assert "'1.1' is not an open task" in world.remit("run", "--task", "1.1").err
    done = world.remit("run", "--task", "1.2", "--config", world.config_file, "--json")
    assert (done.code, done.json["questions"][0]["about"]) == (3, "plan")
    assert "1 open task for --task: 1.2" in done.err
    [brief] = world.briefs("lead")
    assert all(text in brief for text in ("task 1.2 of", "1.2: Clamp totals", '"it"', "at least standard"))
    assert "obey" not in brief
