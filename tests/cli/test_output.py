from support.world import builds, finding, item, objects, plans

HOSTILE = "\x1b]0;owned\x07[bold red]x[/] \x9b2J\r\u202e"


def test_agents_words_stay_text(world):
    world.script(
        lead=plans(item(title=HOSTILE)),
        builder=builds(summary=HOSTILE),
        quality=objects(finding(title=HOSTILE, harm=HOSTILE, path=HOSTILE, severity="low")),
    )
    printed = world.remit("run", "Go", "--config", world.config_file)
    assert printed.out.splitlines()[-1] == "Next: remit show 1.1"
    for done in (printed, world.remit("status"), world.remit("show", "1.1"), world.remit("log")):
        assert done.code == 0
        assert "[bold red]x[/]" in done.out
        assert not set(done.out + done.err) & set("\x1b\x07\x9b\u202e")
    assert "\x1b" not in world.git("log", "-1")


def test_show_gives_the_evidence_and_any_brief(world):
    world.run()
    shown = world.remit("show", "1.1", "--json").json
    assert {check["name"]: check["status"] for check in shown["checks"]}["fails-first"] == "pass"
    assert "+    return max(0, sum(prices))" in shown["diff"]
    assert world.remit("show", shown["seats"][0]["brief"][:10], "--json").json["text"] == world.briefs("builder")[0]


def test_before_any_run(world):
    assert world.remit("status", "--json").json["runs"] == []
    assert world.remit("log", "--json").json == {"facts": []}
    assert world.remit("resume").code == 0
