"""Django, Ruby, PHP, C and the runners that print TAP, for real, on tiny projects."""

import pytest
from toolchains.test_runners import IN_GROUP, SUITE, Project, in_file


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


OUTCOMES = {"test_fails": "fail", "test_passes": "pass", "test_skips": "skip"}
PYTHON = """
class T(TestCase):
    def test_fails(self): self.assertEqual(1, 2)
    def test_passes(self): pass
    def test_skips(self): self.skipTest("why")
"""
DJANGO = {
    "manage.py": "from django.core.management import execute_from_command_line as main\n"
    "if __name__ == '__main__': main()",
    "conf.py": "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}",
    "shop/__init__.py": "",
    "shop/tests.py": "from django.test import TestCase" + PYTHON,
    "shop/test_broken.py": "import missing",
}


@pytest.mark.parametrize("program", ["python manage.py", "python -m django"])
def test_django(project, program):
    project.write(DJANGO)
    command = f"DJANGO_SETTINGS_MODULE=conf {program} test --failfast"
    results = project.run(command)
    expected = in_file("shop/tests.py::T", OUTCOMES)
    assert (results.tests, results.complete, project.code) == (expected | {"shop/test_broken.py": "fail"}, True, 1)
    assert results.reasons["shop/test_broken.py"] == "ModuleNotFoundError: No module named 'missing'"
    assert project.only(command, "shop/tests.py").tests == expected


def test_unittest_behind_a_script(project):
    script = f"from unittest import *\nimport beside{PYTHON}main(verbosity=0, failfast=True)"
    project.write({"tests/runtests.py": script, "tests/beside.py": ""})
    results = project.run("python -u tests/runtests.py")
    assert (results.tests, results.complete, project.code) == (in_file("tests/runtests.py::T", OUTCOMES), True, 1)
    assert results.reasons["tests/runtests.py::T::test_fails"] == "AssertionError: 1 != 2"


def test_a_script_without_unittest_gives_its_exit_code(project):
    project.write({"test.py": "import sys; sys.exit(int(sys.argv[1]))"})
    assert (project.run("python test.py 3"), project.code) == (None, 3)


C = {
    "a.c": '#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char **v) { puts("said so"); return atoi(v[1]); }',
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.21)
project(tiny C)
enable_testing()
add_executable(a a.c)
add_test(NAME test_fails COMMAND a 1)
add_test(NAME test_passes COMMAND a 0)
add_test(NAME test_skips COMMAND a 77)
add_test(NAME absent COMMAND nowhere)
set_tests_properties(test_skips PROPERTIES SKIP_RETURN_CODE 77)
""",
    "meson.build": """
project('tiny', 'c')
a = executable('a', 'a.c')
foreach name, code : {'test_fails': '1', 'test_passes': '0', 'test_skips': '77'}
  test(name, a, args: code)
endforeach
""",
}


@pytest.mark.parametrize(
    ("command", "more"),
    [
        ('cmake -S . -B "$B" && cmake --build "$B" && ctest --test-dir "$B" --stop-on-failure', {"absent": "fail"}),
        ('meson setup "$B" && meson test -C "$B" --maxfail 1', {}),
    ],
)
def test_ctest_and_meson(project, command, more):
    project.write(C)
    command = command.replace("$B", "$PWD/../build")
    results = project.run(command)
    assert {test.removeprefix("tiny:"): outcome for test, outcome in results.tests.items()} == OUTCOMES | more
    assert results.complete
    assert project.code != 0
    assert sum("said so" in reason for reason in results.reasons.values()) == 2
    assert "test_fails" in project.first_lines
    project.write({"a.c": "this is not code"})
    assert (project.run(command).complete, project.reason) == (False, None)
    assert "a.c:1:1: error" in project.first_lines


RSPEC = """
RSpec.describe "group" do
  it("fails") { raise "the reason" }
  it("passes") { print "no newline" }
  it("skips") { skip "why" }
  it("passes") { expect(1).to eq 2 }
end
"""


@pytest.mark.parametrize("command", ["rspec --fail-fast --order rand", "bundle exec rake spec"])
def test_rspec(project, command):
    rakefile = "require 'rspec/core/rake_task'\nRSpec::Core::RakeTask.new(:spec)"
    project.write({"spec/a_spec.rb": RSPEC, "Rakefile": rakefile, "Gemfile": "gem 'rspec'\ngem 'rake'"})
    results = project.run(command)
    assert results.tests == in_file("spec/a_spec.rb", IN_GROUP | {"group > passes #2": "fail"})
    assert (results.complete, project.code) == (True, 1)
    assert results.reasons["spec/a_spec.rb::group > fails"] == "RuntimeError: the reason"
    assert results.reasons["spec/a_spec.rb::group > skips"] == "why"
    project.write({"spec/broken_spec.rb": "require 'missing'"})
    broken = project.run(command)
    assert broken.reasons == {"spec/broken_spec.rb": "LoadError: cannot load such file -- missing"}
    assert (broken.complete, project.reason) == (False, None)
    assert project.only("rspec spec", "spec/a_spec.rb") == results


RUBY = """
require "{library}"
class T < {base}
  def test_fails; raise "the reason"; end
  def test_passes; end
  def test_skips; {skip} "why"; end
end
"""
MINITEST = RUBY.format(library="minitest/autorun", base="Minitest::Test", skip="skip")
TEST_UNIT = RUBY.format(library="test/unit", base="Test::Unit::TestCase", skip="omit")
RAKEFILE = "require 'rake/testtask'\nRake::TestTask.new\ntask :more\ntask default: [:test, :more]"


@pytest.mark.parametrize("source", [MINITEST, TEST_UNIT], ids=["minitest", "test-unit"])
def test_minitest_and_test_unit(project, source):
    project.write({"test/test_a.rb": source, "Rakefile": RAKEFILE})
    results = project.run("rake test")
    assert results.tests == {f"test/test_a.rb::T > {test}": outcome for test, outcome in OUTCOMES.items()}
    assert (results.complete, project.code) == (True, 1)
    assert results.reasons["test/test_a.rb::T > test_fails"] == "RuntimeError: the reason"
    assert "the reason" in project.first_lines
    assert project.run("ruby -Itest test/test_a.rb") == results
    assert project.run("rake") == results.but(complete=False)
    project.write({"test/test_broken.rb": "require 'missing'"})
    results = project.run("rake test")
    assert results.reasons == {"test/test_broken.rb": "LoadError: cannot load such file -- missing"}
    assert (results.complete, project.reason) == (False, None)


def test_rake_that_cannot_start_or_runs_no_framework(project):
    project.write({"Rakefile": "task :test", "Gemfile": "gem 'rake'\ngem 'absent'"})
    assert (project.run("rake test"), project.code) == (None, 0)
    project.run("rake spec")
    assert "Don't know how to build task 'spec'" in project.reason
    project.run("bundle exec rake test")
    assert "Could not find gem 'absent'" in project.reason


PHP = """<?php class ATest extends PHPUnit\\Framework\\TestCase {
  function test_fails() { new Missing; }
  function test_passes() {}
  function test_skips() { $this->markTestSkipped("it's [why]"); }
}"""


def test_phpunit(project):
    project.write({"tests/ATest.php": PHP})
    results = project.run("phpunit --stop-on-failure tests")
    assert (results.tests, results.complete) == (in_file("tests/ATest.php::ATest", OUTCOMES), True)
    assert list(results.reasons.values()) == ['Error: Class "Missing" not found', "it's [why]"]
    project.write({"phpunit.xml": '<phpunit stopOnError="true"/>'})
    assert not project.run("phpunit tests").complete
    project.write({"phpunit.xml": "<phpunit/>", "tests/BTest.php": "<?php class BTest extends Missing {}"})
    broken = project.run("phpunit tests")
    assert 'Class "Missing" not found' in broken.reasons["tests/BTest.php"]
    assert (broken.complete, project.reason) == (False, None)
    assert project.only("phpunit tests", "tests/ATest.php") == results


def test_jasmine(project):
    source = "jasmine.getEnv().configure({ forbidDuplicateNames: false })" + SUITE.replace("it.skip", "xit")
    project.javascript("jasmine spec/*.js", {"spec/a.js": source})
    results = project.run("npm test")
    assert (results.tests, results.complete) == (in_file("spec/a.js", IN_GROUP), True)
    assert results.reasons["spec/a.js::group > fails"] == "Error: the reason"
    project.write({"spec/broken.js": "require('missing')"})
    assert project.run("npm test").reasons == {"spec/broken.js": "Error: Cannot find module 'missing'"}
    assert project.only("npm test", "spec/a.js") == results


@pytest.mark.parametrize(("runner", "equal"), [("ava", "is"), ("tape", "equal")])
def test_ava_and_tape(project, runner, equal):
    source = f"""const test = require("{runner}")
    test("test_fails", async (t) => t.{equal}(1, 2, "the reason"))
    test("test_passes", async (t) => t.{equal}(1, 1))
    test.skip("test_skips", () => {{}})"""
    project.javascript(f"{runner} test.js", {"test.js": source})
    results = project.run("npm test")
    assert (results.tests, results.complete) == (OUTCOMES, True)
    assert "the reason" in results.reasons["test_fails"]
    project.write({"test.js": "require('missing')"})
    results = project.run("npm test")
    assert (results.reasons, results.complete) == ({"test.js": "Error: Cannot find module 'missing'"}, False)


BATS = """
@test "test_fails" {
  echo "the reason"; false
}
@test "test_passes" {
  true
}
@test "test_skips" {
  skip why
}
"""


def test_bats(project):
    project.write({"test/a.bats": BATS, "test/b.bats": BATS, "Makefile": "check:\n\tbats test/a.bats"})
    results = project.run("bats test")
    assert (results.tests, results.complete) == (
        in_file("test/a.bats", OUTCOMES) | in_file("test/b.bats", OUTCOMES),
        True,
    )
    assert list(project.only("bats test", "test/b.bats").reasons.values()) == ["the reason", "why"]
    results = project.run("make check")
    assert (results.tests, results.complete) == (OUTCOMES, False)


def test_prove(project):
    source = "use Test::More; is(1, 2, 'fails'); pass('passes'); pass('passes'); done_testing"
    project.write({"t/a.t": source, "t/broken.t": "use Missing;", "t/skips.t": "use Test::More skip_all => 'why';"})
    results = project.run("prove -j2 t")
    expected = in_file("t/a.t", {"fails": "fail", "passes": "pass", "passes #2": "pass"})
    assert (results.tests, results.complete) == (expected | {"t/broken.t": "fail", "t/skips.t": "skip"}, True)
    assert results.reasons["t/a.t::fails"] == "got: '1' expected: '2'"
    assert results.reasons["t/broken.t"].startswith("Can't locate Missing.pm")
    assert project.only("prove t", "t/a.t").tests == expected


def test_proves_own_ok_is_no_test(project):
    project.write({"t/a.t": "use Test::More tests => 1; pass('passes')", "t/b.t": r'print "1..1\nok\n"'})
    assert project.run("prove t").tests == {"t/a.t::passes": "pass", "t/b.t::(no title)": "pass"}
