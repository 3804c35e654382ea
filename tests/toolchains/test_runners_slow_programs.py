"""Maven, Gradle, node-tap and Automake are slow to start, so a script stands in and prints what they print."""

import pytest
from toolchains.test_runners import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def stand_in(project, name, printed, code, before=""):
    project.write({name: f"#!/bin/sh\n{before}\ncat <<EOF\n{printed}\nEOF\nexit {code}\n"})
    (project.root / name).chmod(0o755)


JUNIT = """<testsuite name="p.ATest">
  <testcase name="passes" classname="p.ATest"/>
  <testcase name="fails" classname="p.ATest">
    <failure message="expected:&lt;1&gt;" type="java.lang.AssertionError">at p.ATest.fails(ATest.java:1)</failure>
  </testcase>
</testsuite>"""
MAVEN = """[INFO] BUILD FAILURE
[ERROR] Failed to execute goal org.apache.maven.plugins:maven-{} on project a: {}
[INFO] Build failures were ignored."""
GRADLE = """* What went wrong:
Execution failed for task ':a:{}'.
> {}

BUILD FAILED in 1s"""
BUILDS = {
    "mvnw": {
        "reports": "target/surefire-reports",
        "code": 0,
        "red": MAVEN.format("surefire-plugin:2.22.3:test", "There are test failures."),
        "uncompiled": "[ERROR] $PWD/a/A.java:[1,26] cannot find symbol\n"
        + MAVEN.format("compiler-plugin:3.10.1:compile", "Compilation failure"),
        "offline": "[ERROR] Plugin a:b:1 could not be resolved: Cannot access central in offline mode\n"
        "[INFO] Build failures were ignored.",
    },
    "gradlew": {
        "reports": "build/test-results/test",
        "code": 1,
        "red": GRADLE.format("test", "There were failing tests."),
        "uncompiled": ":a:compileJava$PWD/a/A.java:1: error: cannot find symbol\n"
        + GRADLE.format("compileJava", "Compilation failed; see the compiler error output for details."),
        "offline": GRADLE.format("compileJava", "No cached version of a:b:1 available for offline mode"),
    },
}


@pytest.mark.parametrize("program", BUILDS)
def test_maven_and_gradle(project, program):
    build = BUILDS[program]
    reports = build["reports"]
    project.write({"junit": JUNIT, "a/src/test/java/p/ATest.java": "", f"stale/{reports}/TEST-p.ATest.xml": JUNIT})
    write = f"sleep 0.1; for m in a b; do mkdir -p $m/{reports}; cp junit $m/{reports}/TEST-p.ATest.xml; done"
    stand_in(project, program, build["red"], build["code"], write)
    results = project.run(f"./{program} test")
    assert results.tests == {
        "a/src/test/java/p/ATest.java::ATest::passes": "pass",
        "a/src/test/java/p/ATest.java::ATest::fails": "fail",
        "b/p.ATest::passes": "pass",
        "b/p.ATest::fails": "fail",
    }
    assert results.reasons["b/p.ATest::fails"] == "java.lang.AssertionError: expected:<1>"
    assert (results.complete, project.code) == (True, 1)

    stand_in(project, program, build["uncompiled"], build["code"])
    results = project.run(f"./{program} test")
    assert results.reasons == {"a/A.java": "cannot find symbol"}
    assert (results.complete, project.code, project.reason) == (False, 1, None)

    stand_in(project, program, build["offline"], build["code"])
    assert not project.run(f"./{program} test").complete
    assert "offline mode" in project.reason


NODE_TAP = """TAP version 14
1..2
# Subtest: test/a.js
    # Subtest: group
        not ok 1 - equal
          ---
          stack: |
            ok 9 - not a result
          diff: |
            -2
            +1
          ...
        ok 2 - equal
        1..2
    not ok 1 - group # time=2ms
    1..1
not ok 1 - test/a.js # time=5ms
Error: Cannot find module 'missing'
    at require (node:internal/modules/helpers:182:18)
# Subtest: test/b.js
    1..0 # no tests found
not ok 2 - test/b.js # time=3ms"""


def test_node_tap(project):
    stand_in(project, "tap", NODE_TAP, 1)
    results = project.run("./tap")
    assert results.reasons == {
        "test/a.js::group > equal": "diff: -2 +1",
        "test/a.js::group": "",
        "test/a.js": "",
        "test/b.js": "Error: Cannot find module 'missing'",
    }
    assert (results.tests["test/a.js::group > equal #2"], results.complete) == ("pass", True)


@pytest.mark.parametrize(("target", "complete"), [("check-am", True), ("check-recursive", False)])
def test_automake(project, target, complete):
    lines = f"PASS: a\nFAIL: b\nSKIP: c\n# PASS:  1\nmake: *** [Makefile:9: {target}] Error 2\n"
    stand_in(project, "make", f"{lines}# TOTAL: 3", 2)
    results = project.run("./make check")
    assert (results.tests, results.complete) == ({"a": "pass", "b": "fail", "c": "skip"}, complete)
    stand_in(project, "make", lines, 2)
    assert project.run("./make check") is None
