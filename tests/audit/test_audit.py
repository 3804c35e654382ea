from datetime import UTC, datetime, timedelta

import pytest

from remit.app.project import Project
from remit.app.upkeep import audit, last_done, setup
from remit.audit import all as checks
from remit.git.repo import Repo
from remit.knowledge import layout

both_layouts = pytest.mark.parametrize("shop", [layout.OWN, layout.BEMYAGENT], indirect=True, ids=["own", "bemyagent"])


def plant_six(shop):
    plan = shop.page("plan")
    shop.commit(shop.more(shop.page("code map"), "- `shop/tax.py` adds tax\n"))
    shop.commit(shop.more(".env.example", "SHOP_CACHE=1\n"))
    shop.commit({"web/package.json": "{}"})
    shop.commit({"shop/cart.py": "def cart_total(prices):\n    return max(0, sum(prices))\n"})
    shop.commit({"pyproject.toml": '[project]\nname = "shop"\ndependencies = [\n  "flask",\n  "redis>=5",\n]\n'})
    shop.commit(shop.more(plan, "\nLaunch: TBD\n"))
    return [
        ("code-map:shop/tax.py", shop.page("code map"), 5),
        ("environment:SHOP_CACHE", ".env.example", 2),
        ("gitignore:web/node_modules/", "web/package.json", 1),
        ("tests:shop/cart.py", "shop/cart.py", 2),
        ("decisions:redis", "pyproject.toml", 5),
        (f"placeholders:{plan}:Launch: TBD", plan, 7),
    ]


@both_layouts
def test_a_clean_workspace_passes_and_six_drifts_are_found_at_their_lines(shop):
    assert [result.status for result in shop.audit().values()] == ["pass"] * 6
    planted = plant_six(shop)
    assert shop.found() == planted


def test_files_saved_on_windows_give_the_same_findings(shop):
    planted = plant_six(shop)
    shop.write({".bemyagent/settings.json": '{"language": "en"}\n'})
    for path in shop.world.git("ls-files", "--cached", "--others").splitlines():
        file = shop.world.root / path
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().rstrip(b"\n").replace(b"\n", b"\r\n"))
    assert shop.found() == planted


def test_the_command_fails_until_each_finding_is_accepted(shop):
    plant_six(shop)
    done = shop.world.remit("audit", "--json")
    ids = [one["id"] for check in done.json["checks"] for one in check["findings"]]
    assert (done.code, done.json["ok"], len(ids), shop.world.git("status", "-s")) == (1, False, 6, "")
    assert last_done.last(shop.repo, audit.AUDIT) is not None
    lines = ["# Known", "code-map:shop/*", *(f"{id}  # it is fine" for id in ids[1:])]
    shop.write({".remit/audit-accepted.txt": "\r\n".join(lines)})
    done = shop.world.remit("audit")
    assert (done.code, done.out.count("1 accepted"), "No findings." in done.out) == (0, 6, True)
    assert shop.world.remit("audit", "--days", "0").code == 2
    shop.commit({"shop/cart.py": "def cart_total(prices):\n    return 1\n"})
    assert shop.found() == [("tests:shop/cart.py", "shop/cart.py", 2)]


def statuses(root):
    return {result.name: result.status for result in checks.run(Repo.find(root), 30)}


def test_without_docs_four_checks_skip_and_doctor_has_no_reminder(checking):
    skipped = [name for name, status in statuses(checking.root).items() if status == "skip"]
    assert skipped == ["code-map", "environment", "decisions", "placeholders"]
    assert audit.reminder(Repo.find(checking.root)) is None


def test_history_is_judged_only_if_the_clone_has_it(shop):
    shop.commit({"README.md": "Old.\n"}, days_ago=60)
    shop.commit({"README.md": "New.\n"})
    for depth, expected in (("1", "skip"), ("2", "pass")):
        clone = shop.world.folder / depth
        shop.world.git("clone", "--quiet", "--depth", depth, shop.world.root.as_uri(), str(clone))
        assert [statuses(clone)[name] for name in ("tests", "decisions", "code-map")] == [expected, expected, "pass"]
    shop.world.git("checkout", "--quiet", "--orphan", "fresh")
    assert statuses(shop.world.root)["tests"] == "skip"


def test_an_untidy_workspace_is_read(shop):
    work, docs = ".bemyagent/work", ".bemyagent/docs"
    shop.write(
        {
            shop.page("stack"): None,
            shop.page("code map"): "> ⚠️ UNPOPULATED until there is code\n",
            shop.page("plan"): "## Milestone 2.5\n\n| 3.4-fix | Mend | done |\n\n## Milestone 9.0\n```\n`open [",
            f"{docs}/00-ai-rules.md": "TODO: [Title]",
            f"{docs}/specs/_template.md": "# [Feature]\nTBD",
            f"{work}/1/micro.log": "2025-01-01 | 1.10 | typo | PASS\n",
            f"{work}/1/1.10/04_verify.md": "# Verifica: PASS\n- [ ] TODO\n",
            f"{work}/milestone-2/task-2.1-name/04_verify.md": "## PASS_WITH_CAVEATS\nVerdict: FAIL",
        }
    )
    root = shop.world.root
    (root / docs / "caf\udce9.md").write_bytes(b"caf\xe9 \x00 TBD")
    (root / docs / "loop.md").symlink_to("loop.md")
    (shop.world.home / "private.md").write_text("TODO: private")
    (root / docs / "outside.md").symlink_to(shop.world.home / "private.md")
    assert shop.audit()["code-map"].status == "skip"
    assert [path.removeprefix(docs) for _, path, _ in shop.found()] == [
        *("/03-code-map.md", "/caf\\xe9.md", "/loop.md", "/outside.md")
    ]
    assert "private" not in str(shop.audit())


def test_doctor_warns_after_31_days_without_an_audit(shop):
    said = []
    setup.doctor(Project(shop.repo), None, said.append)
    assert [line.status for line in said if line.topic == "Audit"] == ["warning"]
    for days, status in ((33, "warning"), (30, "ok")):
        last_done.record(shop.repo, audit.AUDIT, datetime.now(UTC).date() - timedelta(days=days))
        assert audit.reminder(shop.repo).status == status


def test_new_docs_are_not_overdue(checking):
    checking.commit({".remit/docs/overview.md": "# Cart\n"})
    assert audit.reminder(Repo.find(checking.root)).status == "ok"
