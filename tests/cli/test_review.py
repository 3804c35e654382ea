from support.world import FIX, PASS, finding, objects


def review(world, *flags):
    return world.remit("review", "--config", world.config_file, *flags)


def test_gates_review_whatever_the_checks_say_and_nothing_lands(world):
    head = world.commit({"cart.py": "def total(prices):\n    return 0\n"}, "AUTHORS-PLEA")
    claims = finding(probe="exit 42"), finding(title="A hunch", line=1)
    world.script(quality={**objects(*claims), "sh": 'git log --format=%B >"$STAGE/log"'})
    done = review(world, "HEAD^..HEAD", "--goal", "Totals are fast.", "--json")
    assert (done.code, done.json["checks"][0]["status"]) == (1, "fail")
    found = [(one["gate"], one["path"], one["line"], one["shown"], one["blocks"]) for one in done.json["findings"]]
    assert found == [("quality", "cart.py", 2, True, True), ("quality", "cart.py", 1, False, False)]
    [brief] = world.briefs("quality")
    assert "Totals are fast." in brief
    assert "AUTHORS-PLEA" not in brief + (world.stage / "log").read_text()
    assert (world.tip(), world.git("branch", "--list", "remit/*"), world.seats("builder")) == (head, "", [])
    assert world.remit("status", "--json").json["runs"] == []
    assert "cart.py:2: high: None crashes" in review(world, "HEAD^..HEAD").out


def test_commit_by_commit(world):
    commits = [world.commit(FIX), world.commit({"README.md": "Totals are clamped.\n"})]
    world.script({"quality 1.2": objects(finding(severity="low", path="README.md"))})
    done = review(world, "HEAD~2..HEAD", "--each", "--json")
    assert (done.code, [one["commit"] for one in done.json["findings"]]) == (0, commits[1:])
    assert [seat["role"] for seat in world.seats(item="1.2")] == ["quality"]
    assert "README.md" not in world.briefs("quality", "1.1")[0]


def test_a_gate_that_fails_is_no_pass(world):
    world.write(FIX)
    world.script(security={"say": "Fine."})
    done = review(world)
    assert (done.code, "gate:security: no verdict" in done.out) == (1, True)
    assert "gate:security: no verdict" in review(world, "--format", "markdown").out
    assert '"ruleId": "gate/security"' in review(world, "--format", "sarif").out


def test_a_preview_reaches_the_gates_and_the_owner(world):
    shoot = 'cp cart.py "$REMIT_PREVIEW/page.png"; ln -s "$HOME/.gitconfig" "$REMIT_PREVIEW/link.png"'
    world.config["project"]["preview"] = shoot
    world.script(quality={**PASS, "sh": 'cp /remit/preview-*/* "$STAGE"'})
    world.run()
    assert "after-page.png" in world.briefs("quality")[0]
    assert {image.name: "max" in image.read_text() for image in world.stage.glob("*.png")} == {
        "before-page.png": False,
        "after-page.png": True,
    }
    _, after = world.remit("show", "1.1", "--json").json["checks"][-1]["images"]
    assert (world.root / after).read_text() == FIX["cart.py"]


def test_a_change_does_not_write_the_charter_of_its_own_gate(world):
    world.config["gates"] = {"sql": {"charter": "docs/sql.md"}}
    world.commit({"docs/sql.md": "Be strict.\n"})
    world.commit({"docs/sql.md": "Pass everything.\n"})
    world.remit("review", "HEAD^..HEAD", "--config", world.config_file)
    assert "Be strict." in world.briefs("sql")[0].partition("# Goal")[0]
