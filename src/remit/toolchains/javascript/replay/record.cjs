// Writes down the calls that the tests make. Each function under comparison calls `record` first.
"use strict";
const { openSync, writeSync } = require("node:fs");
const { threadId } = require("node:worker_threads");
const { term, encoder } = require("./terms.cjs");

const MOST_FROM_ONE_LINE = 40;
const MOST_OF_ONE_FUNCTION = 400;
const MOST_LOOKS = 20000;
const MOST_STEPS = 12;

const folder = process.env.REMIT_CALLS;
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
  Object.assign(Error, { prepareStackTrace: (_, found) => found, stackTraceLimit: 2 });
  Error.captureStackTrace(holder, record);
  const found = holder.stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return Array.isArray(found) ? found : [];
}

function write(id, kind, receiver, given, [own, caller]) {
  const place = `${id} ${caller?.getFileName()}:${caller?.getLineNumber()}`;
  const isWanted = count(place) <= MOST_FROM_ONE_LINE && count(id) <= MOST_OF_ONE_FUNCTION;
  if (!isWanted && kind === "function") return;
  const encode = encoder(histories);
  const args = Array.from(given, encode);
  const isMember = kind !== "function" && kind !== "constructor";
  if (isMember && !histories.has(receiver) && !counts.has(`made ${id.replace(/\.[^.]*$/, "")}`)) {
    histories.set(receiver, [term("recorded", id.replace(/\.[^.]*$/, ""), [null])]);
  }
  if (isWanted) {
    file ??= openSync(`${folder}/remit-${process.pid}-${threadId}`, "a");
    const call = { function: id, receiver: isMember ? encode(receiver) : null, arguments: args };
    writeSync(file, `${JSON.stringify(call)}\n`);
  }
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

if (folder) process.__remit = { record };
