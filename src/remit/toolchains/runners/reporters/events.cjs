// What the JavaScript reporters share. The runners' events.py describes the lines that are written.
const fs = require("fs");

// Tests may replace these with mocks, or change the environment.
const { appendFileSync } = fs;
const { stringify } = JSON;
const report = process.env.REMIT_REPORT;

exports.print = process.stdout.write.bind(process.stdout);

exports.write = (event) => appendFileSync(report, stringify(event) + "\n");

// The cause often holds the real error, as with a failed fetch.
exports.describe = function describe(error, depth = 0) {
  if (!error || typeof error.message !== "string") return String(error);
  const own = `${error.name || "Error"}: ${error.message || error.code || ""}`;
  return error.cause && depth < 3 ? `${own} (${describe(error.cause, depth + 1)})` : own;
};
