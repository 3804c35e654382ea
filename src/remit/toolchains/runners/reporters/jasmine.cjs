// A reporter for Jasmine. It takes the place of the default one, so it also prints the failures.
const { print, write } = require("./events.cjs");

module.exports = class {
  groups = [];
  failures = [];

  jasmineStarted(run) {
    this.left = run.totalSpecsDefined;
    write({ run: "start" });
  }

  suiteStarted(suite) {
    this.groups.push(suite.description);
  }

  specDone(spec) {
    this.left -= 1;
    if (spec.status !== "excluded") this.record(spec, [...this.groups, spec.description]);
  }

  suiteDone(suite) {
    if (suite.failedExpectations.length) this.record(suite, this.groups);
    this.groups.pop();
  }

  jasmineDone(run) {
    if (run.failedExpectations.length) this.record(run, ["(outside any suite)"]);
    write({ run: this.left > 0 ? "cut" : "end" });
    print(`\n  ${this.failures.length} failing\n\n${this.failures.join("\n")}`);
  }

  record(result, titles) {
    const errors = result.failedExpectations;
    const outcome = errors.length || result.status === "failed" ? "fail" : result.status === "passed" ? "pass" : "skip";
    const reason = errors.map((error) => error.message).join("; ") || result.pendingReason || "";
    // Specs run in a random order, but their ids count up as they are declared.
    const place = (String(result.id).match(/\d+/g) || []).map(Number);
    write({ file: result.filename, titles, outcome, reason, place });
    if (outcome === "fail") this.failures.push(`${titles.join(" > ")}\n${reason}\n${errors[0]?.stack || ""}\n`);
  }
};
