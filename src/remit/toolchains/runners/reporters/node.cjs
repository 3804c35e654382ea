// A reporter for node:test. It prints nothing.
const path = require("path");
const { fileURLToPath } = require("url");
const { describe, write } = require("./events.cjs");

// A test that starts `node --test` itself must not get this reporter.
process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || "").replace(/--test-reporter=.*/, "");

const absolute = (file) => file && (file.startsWith("file:") ? fileURLToPath(file) : path.resolve(file));

module.exports = async function* (events) {
  const open = [];
  const printed = new Map();
  write({ run: "start" });
  for await (const { type, data } of events) {
    if (type === "test:start") {
      open[data.nesting] = data;
    } else if (type === "test:stderr") {
      const file = absolute(data.file);
      printed.set(file, `${printed.get(file) || ""}${data.message.replace(/\n?$/, "\n")}`.slice(-20000));
    } else if (type === "test:pass" || type === "test:fail") {
      const chain = [...open.slice(0, data.nesting), data];
      const file = absolute(chain[0].file);
      // A file that fails to load, or holds no test, is reported as a test of its own.
      const isFile = data.nesting === 0 && absolute(data.name) === file;
      const test = { file, titles: isFile ? [] : chain.map(({ name }) => name), outcome: "pass" };
      const skipped = [data.skip, data.todo].find((why) => why !== undefined && why !== false);
      if (skipped !== undefined) {
        write({ ...test, outcome: "skip", reason: typeof skipped === "string" ? skipped : "" });
      } else if (type === "test:fail") {
        const { error } = data.details;
        write({ ...test, outcome: "fail", reason: describe(error.cause ?? error), printed: isFile ? printed.get(file) : "" });
      } else {
        write(test);
      }
    }
  }
  write({ run: "end" });
};
