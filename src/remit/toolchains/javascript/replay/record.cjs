// Writes down the calls that the tests make. Each function under comparison calls `record` first.
"use strict";
const { openSync, writeSync } = require("node:fs");
const { threadId } = require("node:worker_threads");
const { term, encoder } = require("./terms.cjs");

const MOST_FROM_ONE_LINE = 40;
const MOST_OF_ONE_FUNCTION = 400;
// For a changed function, beyond those limits.
const MOST_EXTRA = 1000;
const MOST_LOOKS = 20000;
const MOST_STEPS = 12;

const folder = process.env.REMIT_CALLS;
const changed = new Set(process.env.REMIT_CHANGED?.split("\n"));
const counts = new Map();
// By object: its construction and the calls on it since. They fit a class whose fields have changed.
const histories = new WeakMap();
let file;
let isBusy = false;

function count(key) {
  counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts.get(key);
}

// The frames of the recorded function and of its caller.
function frames() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = {};
  Object.assign(Error, { prepareStackTrace: (_, stack) => stack, stackTraceLimit: 2 });
  Error.captureStackTrace(holder, record);
  const stack = holder.stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return Array.isArray(stack) ? stack : [];
}

function save(call) {
  file ??= openSync(`${folder}/remit-${process.pid}-${threadId}`, "a");
  writeSync(file, `${JSON.stringify(call)}\n`);
}

function write(id, kind, receiver, given, [own, caller]) {
  const place = `${id} ${caller?.getFileName()}:${caller?.getLineNumber()}`;
  const isWithinLimits = count(place) <= MOST_FROM_ONE_LINE && count(id) <= MOST_OF_ONE_FUNCTION;
  const isWanted = isWithinLimits || (changed.has(id) && count(`extra ${id}`) <= MOST_EXTRA);
  if (!isWanted && kind === "function") return;
  const encode = encoder(histories);
  const args = Array.from(given, encode);
  const isMember = kind !== "function" && kind !== "constructor";
  if (isMember && !histories.has(receiver) && !counts.has(`made ${id.replace(/\.[^.]*$/, "")}`)) {
    histories.set(receiver, [term("recorded", id.replace(/\.[^.]*$/, ""), [null])]);
  }
  if (isWanted) save({ function: id, receiver: isMember ? encode(receiver) : null, arguments: args });
  const step = term("recorded", id, [null, ...args]);
  const isOutermost = !own || own.getFileName() !== caller?.getFileName();
  if (kind === "constructor") {
    count(`made ${id}`);
    histories.set(receiver, [step]);
  } else if (kind !== "get" && isOutermost && histories.get(receiver)?.length <= MOST_STEPS) {
    histories.get(receiver).push(step);
  }
}

function record(id, kind, receiver, given) {
  if (isBusy || count(`looks ${id}`) > MOST_LOOKS) return;
  isBusy = true;
  try {
    write(id, kind, receiver, given, frames());
  } catch {
    // The test goes on, whatever cannot be recorded.
  } finally {
    isBusy = false;
  }
}

// A call of the inner function that the function `id` returned.
function recordReturned(id, outerArguments, given) {
  if (isBusy || count(`returned ${id}`) > MOST_OF_ONE_FUNCTION) return;
  try {
    const encode = encoder(histories);
    save({ function: id, receiver: null, arguments: outerArguments().map(encode), then: Array.from(given, encode) });
  } catch {
    // The inner function may have a variable with the name of an outer parameter, which cannot be read yet.
  }
}

if (folder) process.__remit = { record, recordReturned };
