import pytest

from remit.forge.owners import code_owners
from remit.git.repo import Repo

GITHUB = """\
# The last match wins.
*               @all
*.js            @js @Team/web # both
/build/logs/    @logs
docs/*          docs@example.org @docs
apps/           @apps
/apps/free
**/cache        @cache
/src/**/gen?.py @gen
my\\ notes.txt   @notes
!README.md      @negated
[ab].txt        @ranged
typo.txt        nobody
"""


def owners_in(world, kind, files):
    repo, commit = Repo.find(world.root), world.commit(files)
    return lambda *paths: code_owners(repo, commit, kind, paths)


@pytest.mark.parametrize("text", [GITHUB, "\ufeff" + GITHUB.rstrip().replace("\n", "\r\n")], ids=["plain", "windows"])
def test_github_matches_much_as_gitignore_does(checking, text):
    owners = owners_in(checking, "github", {"CODEOWNERS": text})
    expected = {
        "a/b.js": ["js", "Team/web"],
        "a/b.JS": ["all"],
        "build/logs/a/b.js": ["logs"],
        "x/build/logs/a": ["all"],
        "docs/a.md": ["docs"],
        "docs/deep/a.md": ["all"],
        "x/apps/a": ["apps"],
        "apps": ["all"],
        "apps/free/a": [],
        "cache/a": ["cache"],
        "x/y/cache/a": ["cache"],
        "src/gen1.py": ["gen"],
        "src/a/b/gen1.py": ["gen"],
        "my notes.txt": ["notes"],
        "README.md": ["all"],
        "a.txt": ["all"],
        "typo.txt": ["all"],
    }
    assert {path: owners(path) for path in expected} == expected
    assert owners("a.js", "b.js", "README.md") == ["js", "Team/web", "all"]


def test_gitea_takes_every_regular_expression_that_matches(checking):
    text = ".*\\\\.go @go\r\n!docs/.* @code\r\n(.* @invalid\r\nsrc @folder\r\na\\#b\\ c @odd # note\r\nlonely"
    owners = owners_in(checking, "gitea", {".forgejo/CODEOWNERS": text})
    assert owners("src/a.go") == ["go", "code"]
    assert owners("docs/a.md", "docs/ago") == []
    assert owners("a#b c") == ["code", "odd"]


def test_gitlab_takes_the_last_match_of_each_section(checking):
    text = (
        "* @all\n/src/ @code @team/shop/web\n# *.md @nobody\n"
        "^[Docs][2] @writer\n*.md\n!/src/generated/\nREADME.md docs@example.org @@maintainer @editor\n"
    )
    owners = owners_in(checking, "gitlab", {".gitlab/CODEOWNERS": text})
    expected = {
        "a.py": ["all"],
        "src/deep/a.md": ["code", "team/shop/web", "writer"],
        "src/generated/a.md": ["code", "team/shop/web"],
        "lib/src/README.md": ["all", "editor"],
    }
    assert {path: owners(path) for path in expected} == expected


def test_each_forge_reads_only_the_first_of_its_own_places(checking):
    assert owners_in(checking, "github", {".gitea/CODEOWNERS": "a @gitea"})("a") == []
    files = {".github/CODEOWNERS": "a @github", "docs/CODEOWNERS": "a @docs"}
    assert owners_in(checking, "github", files)("a") == ["github"]
    assert owners_in(checking, "gitea", {"a": ""})("a") == ["docs"]
