import pytest

from remit.knowledge import layout

ITALIAN = "\nIl carrello somma i prezzi e non tiene conto delle tasse, che sono aggiunte dopo dal negozio.\n"


def test_the_code_map_names_what_is_gone(shop):
    shop.commit({"shop/old.json": "{}", "shop/cart.py": "def cart_total():\n    'Was é old_sum.'  # old_sum\n"})
    shop.commit({"shop/old.json": None, "tests/test_cart.py": "old_sum()\n"})
    gone = (
        "- `old_sum(prices)`, `old.json`, `shop/jobs/*.py`, `shop/{cart,tax}.py`, [it](../../shop/link.py#L3)\n"
        "- `legacy/` and shop/bare.py and `shop/cart.py::refund`\n\n| `cart_total` | `store/db.py` |\n\n"
        "```\nclone/\n├── shop/\n│   ├── cart.py\n│   └── drawn.py  # gone\n└── tests/\n```\n"
    )
    shop.write(shop.more(shop.page("code map"), gone))
    assert shop.subjects("code-map") == [
        *("cart_total", "legacy/", "old.json", "old_sum", "refund", "shop/bare.py"),
        *("shop/drawn.py", "shop/jobs/*.py", "shop/link.py", "shop/tax.py"),
    ]


def test_routes_types_and_outputs_are_no_paths(shop):
    text = (
        "- `/api/orders/` and `GET /orders/{id}` send `application/json` and/or `Flow<List<Order>>`\n"
        "- Node.js, `Next.js`, `@scope/name`, `out/report.csv`, `shop/<name>.py`, `~/.shop/rc.py`, `os.getenv()`\n"
        "- `shop/__pycache__/`, `python shop/cart.py`, ~~`shop/old.py`~~, <https://example.org/a/b.py>, `cart.py:2`\n"
        "- `app/(shop)/[id]/page.tsx`\n\n```python\nold/thing.py\n```\n"
    )
    shop.write({**shop.more(shop.page("code map"), text), "app/(shop)/[id]/page.tsx": ""})
    assert shop.found("code-map") == []


def test_source_that_the_map_leaves_out(shop):
    shop.write(dict.fromkeys(("shop/tax.py", "shop/pay/a.py", "shop/pay/card/b.py", "shop/store/c.py", "setup.py"), ""))
    assert shop.subjects("code-map") == ["shop/pay/", "shop/tax.py"]
    shop.write({shop.page("code map"): "`shop/` is all of it; start at `shop/cart.py`.\n"})
    assert shop.subjects("code-map") == []


def test_variables_that_are_read_but_not_documented(shop):
    sources = {
        "a.py": 'import os\n"é"\nKEY = "PY_B"\nos.environ.get(\n  "PY_A")\nb = f"{os.getenv(KEY)}"\n'
        'os.environ["SET"] = "1"\n'
        '# os.getenv("NO")\nx = "os.getenv(\'NO\')"\nenviron["PATH_INFO"]\nos.getenv("HOME")\n',
        "a.ts": "const { JS_A, JS_B = 1 } = process.env;\n`${process.env.JS_C}`; // process.env.NO\nprocess.env.NO = 1",
        "a.go": 'package a\nvar a = os.Getenv("GO_A")\n',
        "a.rs": 'fn a() { std::env::var("RS_A"); env!("CARGO_PKG_NAME"); }\n',
        "a.rb": 'ENV.fetch("RB_A", 1)\n# ENV["NO"]\n',
        "a.sh": "OWN=1\nSH_A=${SH_A:-1} # it's $NO\necho \"$OWN $SH_B\" '$NO'\nread -r LINE; echo $LINE\n",
        "compose.yaml": "services:\n  a:\n    command: ${DC_A:-1} $$NO\n",
        "tests/test_a.py": 'os.getenv("NO")\n',
    }
    shop.write(sources)
    assert shop.subjects("environment") == [
        *("DC_A", "GO_A", "JS_A", "JS_B", "JS_C", "PY_A", "PY_B", "RB_A", "RS_A", "SH_A", "SH_B")
    ]
    assert ("environment:PY_A", "a.py", 4) in shop.found()


def test_variables_that_are_documented_but_not_used(shop):
    rows = "| `OLD_A` / `OLD_B` | `NOT_ONE` |\n| OLD_C | |\n| `APP_MAIL_HOST` | |\n\n- HTTP is used.\n"
    settings = 'class S(BaseSettings):\n    mail_host: str\n    env_prefix = "APP_"\n# OLD_A\n'
    shop.write({**shop.more(shop.page("overview"), rows), "shop/settings.py": settings})
    assert shop.subjects("environment") == ["OLD_A", "OLD_B", "OLD_C"]


def test_secrets_and_made_folders(shop):
    shop.write({".env": "A=1\n"})
    shop.world.git("add", "--force", ".env")
    shop.commit({"dist/shop.js": "", "build/release.sh": "", ".env.production": "COLOR=red\n", "tests/.env.local": ""})
    shop.write({"env/pyvenv.cfg": "", ".env.staging": "A=1\nDB_PASSWORD=x7Kq92mfLp0Zr4\n", "ca.pem": "public"})
    assert shop.subjects("gitignore") == [".env", ".env.staging", "dist/", "env/"]
    assert "x7Kq" not in str(shop.audit())


def test_only_a_gitignore_covers_a_stack(shop):
    shop.write({"Cargo.toml": "", "crates/a/Cargo.toml": "", "web/package.json": "{}", ".gitignore": ""})
    shop.write({".git/info/exclude": "target\n", "web/.gitignore": "/node_modules\n"})
    (shop.world.root / "web/node_modules").symlink_to(shop.world.stage)
    assert shop.subjects("gitignore") == [".env", "__pycache__/", "target/"]


def test_a_change_needs_a_test_with_it_or_for_it(shop):
    shop.commit(shop.more("shop/cart.py", "LIMIT = 1\n"), days_ago=40)
    assert (shop.found("tests"), shop.found("tests", days=45)) == ([], [("tests:shop/cart.py", "shop/cart.py", 3)])
    shop.write(shop.more("shop/cart.py", "LIMIT = 2\n"))
    assert shop.subjects("tests") == ["shop/cart.py"]
    shop.commit(shop.more("shop/cart.py", ""))
    shop.commit({"tests/test_other.py": "import json\n"})
    assert shop.subjects("tests") == ["shop/cart.py"]
    shop.commit(shop.more("tests/test_cart.py", "assert LIMIT\n"))
    assert shop.subjects("tests") == []


def test_comments_moves_merges_and_inline_tests_are_no_drift(shop):
    shop.commit({"shop/cart.py": '# Sums.\ndef cart_total( prices ):\n    """Sums."""\n\n    return sum(prices)\n'})
    shop.world.git("mv", "shop/store/db.py", "shop/store/disk.py")
    shop.commit({"src/lib.rs": "fn a() {}\n#[cfg(test)]\nmod tests {}\n"})
    shop.world.git("checkout", "--quiet", "-b", "side")
    shop.commit({"tests/test_new.py": "assert True\n"})
    shop.commit({"shop/tax.py": "RATE = 1\n"})
    shop.world.git("checkout", "--quiet", "trunk")
    shop.world.git("merge", "--quiet", "--no-ff", "--no-edit", "side")
    result = shop.audit()["tests"]
    assert (result.status, result.detail) == ("pass", "2 source files changed in 30 days")


@pytest.mark.parametrize(
    ("shop", "expected"),
    [(layout.OWN, ["001-sqlite.md"]), (layout.BEMYAGENT, ["001-sqlite.md", "queue.md"])],
    indirect=["shop"],
)
def test_the_index_against_the_decision_files(shop, expected):
    folder = f"{shop.layout.folder}/decisions"
    shop.write({f"{folder}/001-sqlite.md": None, f"{folder}/queue.md": "# Queue\n", f"{folder}/_template.md": ""})
    assert shop.subjects("decisions") == expected


def test_a_new_dependency_or_service_needs_a_mention(shop):
    shop.write(shop.more(shop.page("stack"), "Prisma on PostgreSQL, and React Router.\n"))
    names = '{"dependencies": {"@prisma/client": "1", "react-router": "1", "@types/node": "1", "zod": "1"}}'
    compose = "services:\n  a:\n    image: postgres:17\n  b:\n    image: redis:7\n"
    shop.commit({"package.json": names, "compose.yaml": compose, "requirements.txt": "flask\n"})
    assert shop.found("decisions") == [("decisions:redis", "compose.yaml", 5), ("decisions:zod", "package.json", 1)]


def test_placeholders(shop):
    left = ["# ADR: [Title]", "TODO: write", "**Date**: YYYY-MM | x", "- **Problem**: …", "| ? | ? | x |", "{{name}}"]
    fine = ["A TODO list, `TODO`, [name](a.md).", "**Status**: TODO", "Dates are YYYY-MM-DD.", "```", "TBD", "```"]
    shop.write({f"{shop.layout.folder}/specs/a.md": "\n".join(left + fine)})
    assert [line for _, _, line in shop.found()] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("passage", "language"), [(ITALIAN, "Italian"), ("\nカートは価格を合計しますが、税金は含みません。\n", "Japanese")]
)
def test_a_passage_in_another_language(shop, passage, language):
    stack = shop.page("stack")
    shop.write(shop.more(stack, f"\nWe chose it because it is small and we all know it.\n{passage}"))
    assert shop.found() == [(f"placeholders:{stack}:language", stack, 7)]
    [finding] = shop.audit()["placeholders"].findings
    assert finding.text == f"this passage seems to be in {language}, but the docs are in English"


def test_the_settings_name_the_language(shop):
    settings, overview = ".bemyagent/settings.json", shop.page("overview")
    shop.write({**shop.more(shop.page("stack"), ITALIAN), settings: '{"language": "it-IT", "older": 1}'})
    assert shop.found() == [(f"placeholders:{overview}:language", overview, 3)]
    shop.write({settings: '{"language": "Klingon"}'})
    assert shop.audit()["placeholders"].status == "skip"
    shop.write({settings: '{\n"language": }'})
    assert shop.found() == [(f"placeholders:{settings}", settings, 2)]
    shop.write({settings: '{\n"language": "en"}', shop.page("stack"): ITALIAN * 9})
    assert shop.found() == [("placeholders:language", settings, 2)]
    [finding] = shop.audit()["placeholders"].findings
    assert finding.text == "the language is set to English, but most of the docs seem to be in Italian"
