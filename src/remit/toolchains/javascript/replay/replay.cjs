// Makes each call that it is asked for, and says what came of it. checks/behaviour/replayer.py has the protocol.
"use strict";
const { openSync, readSync, writeSync } = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");
const { offer, modules, prepared, heard } = require("./build.cjs");
const { load } = require("./load.cjs");
const { observer, text, privateFields, MOST_ITEMS } = require("./observe.cjs");
const operands = require("./operands.cjs");
const { term, isPlain } = require("./terms.cjs");

const LINES_OF_A_FILE = 1_000_000;
const ENGINES_ERRORS = ["TypeError", "RangeError", "ReferenceError", "SyntaxError", "URIError"];
const NONSENSE = /NaN|undefined[\w :/,-]|[\w :/,-]undefined|\[object \w+\]/;
const ENDLESS = { endless: true };

const requests = openSync(`${process.env.REMIT_PIPES}/requests`, "r");
const answers = openSync(`${process.env.REMIT_PIPES}/answers`, "w");
const { setTimeout, clearTimeout } = globalThis;
const exit = process.reallyExit.bind(process);
const buffer = Buffer.alloc(2 ** 16);
const offsets = new Map();
let lines = new Set();
let steps = 0;
let hasThrown = false;
let printed = "";

function nextRequest() {
  let line = "";
  while (!line.endsWith("\n")) line += buffer.toString("latin1", 0, readSync(requests, buffer) || exit(0));
  return JSON.parse(line);
}

function say(line) {
  const data = Buffer.from(`${line}\n`);
  for (let done = 0; done < data.length; ) done += writeSync(answers, data, done);
}

function ran(file, line, throws) {
  lines.add(offsets.get(file) + line);
  steps++;
  hasThrown ||= Boolean(throws);
}

const see = (file, line, ...rest) => operands.see(offsets.get(file) + line, ...rest);

function seed(state) {
  Math.random = () => (state = (Math.imul(state + 1, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

function failure(error) {
  const raised = typeof error?.name === "string" ? error.name : typeof error;
  const deliberate = hasThrown || !(ENGINES_ERRORS.includes(raised) || error?.syscall);
  return { raised, message: text(error?.message ?? error), deliberate };
}

// Only a script's time-out can end a loop.
const guard = new vm.Script("work()");
const context = vm.createContext({});

function within(milliseconds, work) {
  context.work = work;
  try {
    return guard.runInContext(context, { timeout: milliseconds });
  } catch (error) {
    return error?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? ENDLESS : { unbuilt: text(error) };
  }
}

async function settled(value) {
  if (!value[Symbol.asyncIterator]) return value;
  const items = [];
  for await (const item of value) if (items.push(item) === MOST_ITEMS) break;
  return items.values();
}

// A call that is made for its value, such as of a sort key, shows in the result, and may be made more or less often.
function callsOf(argument, outcome) {
  const givesNothing = JSON.stringify(outcome.returned) === JSON.stringify(term("source", "undefined"));
  const calls = heard.get(argument)?.filter((call) => givesNothing || call.result === undefined);
  return calls && term("calls", "", calls.map((call) => call.given));
}

// A caller that changes such a result changes something else with it.
function shared(value, receiver, args) {
  const isData = Array.isArray(value) || (value && typeof value === "object" && isPlain(value));
  if (!isData || Object.keys(value).length === 0) return null;
  if (args.includes(value)) return args.indexOf(value);
  const fields = Object.values(Object.getOwnPropertyDescriptors(Object(receiver)));
  return fields.some((field) => field.value === value) ? -1 : null;
}

function start(request) {
  const { call, receiver, args } = prepared(request.case);
  const before = lines;
  [lines, hasThrown, printed] = [new Set(), false, ""];
  const finish = (outcome) => {
    const own = [...lines];
    const observed = observer(false);
    const given = term("list", "", args.map((argument) => callsOf(argument, outcome) ?? observed(argument)));
    const seen = { ...outcome, output: text(printed), arguments: given, state: observed(receiver) };
    for (const line of before) lines.add(line);
    return { seen, own };
  };
  const returning = (value) => {
    const returned = observer(true)(value);
    return finish({ returned, shared: shared(value, receiver, args), nonsense: NONSENSE.test(JSON.stringify(returned)) });
  };
  try {
    const value = call();
    const mayCallBack = value === undefined && args.some((argument) => heard.get(argument)?.length === 0);
    if (mayCallBack) return { later: new Promise((resolve) => setTimeout(resolve, 1)).then(returning) };
    if (typeof value?.then !== "function" && !value?.[Symbol.asyncIterator]) return returning(value);
    return { later: settled(value).then(returning, (error) => finish(failure(error))) };
  } catch (error) {
    return finish(failure(error));
  }
}

async function answer(request) {
  const milliseconds = Math.ceil(request.seconds * 1000);
  seed(request.seed);
  lines = new Set();
  steps = 0;
  operands.start();
  let result = within(milliseconds, () => start(request));
  if (result.later) {
    let timer;
    const late = new Promise((resolve) => (timer = setTimeout(resolve, milliseconds, ENDLESS)));
    result = await Promise.race([result.later.catch((error) => ({ unbuilt: text(error) })), late]);
    clearTimeout(timer);
  }
  const trace = [[...lines], result.own ?? [], steps, [...operands.entries.values()]];
  return `${JSON.stringify(result.seen ?? result)}\t${JSON.stringify(trace)}`;
}

async function main() {
  process.__remit = { offer, ran, see };
  process.exit = (code) => {
    throw Object.assign(new Error(String(code)), { name: "process.exit" });
  };
  process.on("uncaughtException", () => {}).on("unhandledRejection", () => {});
  process.stdout.write = process.stderr.write = (chunk) => Boolean((printed = (printed + chunk).slice(0, 10_000)));
  const { files, private_fields, watched } = nextRequest();
  for (const [first, end] of watched) for (let line = first; line < end; line++) operands.watched.add(line);
  for (const name of private_fields) privateFields.add(name);
  const places = files.map((file) => path.join(process.env.REMIT_CHECKOUT, file));
  const failed = {};
  for (const [number, file] of files.entries()) offsets.set(file, number * LINES_OF_A_FILE);
  for (const [number, file] of files.entries()) {
    try {
      modules.set(file, await load(places[number], places));
    } catch (error) {
      failed[file] = text(error);
    }
  }
  say(JSON.stringify(failed));
  for (let request = nextRequest(); request; request = nextRequest()) say(await answer(request));
  exit(0);
}

main();
