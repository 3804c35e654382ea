// A reporter for Mocha. Mocha takes only one, so this also prints the failures.
const { describe, print, write } = require("./events.cjs");

module.exports = function (runner) {
  const failures = [];
  const fileOf = (test) => test && (test.file || fileOf(test.parent));
  const record = (test, outcome, reason) => write({ file: fileOf(test), titles: test.titlePath(), outcome, reason });

  runner.on("start", () => write({ run: "start" }));
  runner.on("pass", (test) => record(test, "pass"));
  runner.on("pending", (test) => record(test, "skip"));
  runner.on("fail", (test, error) => {
    record(test, "fail", describe(error));
    failures.push(`${failures.length + 1}) ${test.titlePath().join(" > ")}\n${error.stack || describe(error)}\n`);
  });
  runner.on("end", () => {
    write({ run: "end" });
    print(`\n  ${runner.stats.passes} passing\n`);
    if (failures.length) print(`  ${failures.length} failing\n\n${failures.join("\n")}`);
  });
};
