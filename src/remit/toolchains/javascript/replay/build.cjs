// From a term to the value that it stands for.
"use strict";
const { observer, MOST_ITEMS } = require("./observe.cjs");
const { term: termOf } = require("./terms.cjs");

const offered = new Map();
const modules = new Map();

// By each function that is given as an argument: the calls that it got.
const heard = new WeakMap();

const offer = (address, read) => offered.set(address, read);

// What an address names, and the object that holds it.
function named(address) {
  const at = address.lastIndexOf(":");
  const [file, names] = [address.slice(0, at), address.slice(at + 1).split(".")];
  const walk = (start, rest) => rest.reduce(([holder], name) => [holder[name], holder], [start, undefined]);
  if (!file) return walk(globalThis, names);
  for (let length = names.length; length >= 0; length--) {
    const read = offered.get(`${file}:${names.slice(0, length).join(".")}`);
    const offer = read && walk(read(), names.slice(length));
    if (typeof offer?.[0] === "function") return offer;
  }
  const exported = modules.get(file);
  const member = walk(names[0] in Object(exported) ? exported : exported.default, names);
  if (typeof member[0] !== "function") throw new ReferenceError(`${names.join(".")} is not a function`);
  return member;
}

function classNamed(name) {
  const exported = [...modules.values(), ...Object.values(require.cache).map((module) => module.exports)];
  const own = [...offered].filter(([address]) => address.endsWith(`:${name}`)).map(([, read]) => read());
  const candidates = [...own, ...exported.flatMap((value) => [value, value?.[name]])];
  return candidates.find((candidate) => candidate?.prototype && candidate.name === name);
}

const keywords = (parts) => Object.fromEntries(parts.map(([, name, [value]]) => [name, build(value)]));

function build(term) {
  if (!Array.isArray(term)) return term;
  const [kind, name, parts] = term;
  switch (kind) {
    case "list":
    case "tuple":
    case "pair":
      return parts.map(build);
    case "set":
      return new Set(parts.map(build));
    case "iterator":
      return parts.map(build).values();
    case "dict":
      return Object.fromEntries(parts.map(build));
    case "record":
      return keywords(parts);
    case "bytes":
      return Buffer.from(parts[0], "latin1");
    case "named":
      return offered.get(name.replace(/\.[^.]*$/, ""))()[name.split(".").at(-1)];
    case "source":
      return (0, eval)(`(${name})`);
    case "state":
      return Object.setPrototypeOf(keywords(parts), classNamed(name.slice(1))?.prototype ?? Object.prototype);
    case "after": {
      const value = build(parts[0]);
      for (const [stepKind, stepName, given] of parts.slice(1)) {
        try {
          on(value, stepKind, stepName, given.slice(1).map(build))();
        } catch {
          // A step that fails is a part of the object's history too.
        }
      }
      return value;
    }
    default:
      return prepared(term).call();
  }
}

function on(receiver, kind, name, args) {
  if (kind === "get") return () => receiver[name];
  if (kind === "assign") return () => void (receiver[name] = args[0]);
  return () => (name ? receiver[name](...args) : receiver(...args));
}

// A test's function may use variables of that test, which are gone. It then does nothing.
function listening(argument) {
  if (typeof argument !== "function") return argument;
  const calls = [];
  const apply = (target, receiver, given) => {
    const call = { given: termOf("tuple", "", given.map((argument) => observer(false)(argument))) };
    if (calls.length < MOST_ITEMS) calls.push(call);
    try {
      return (call.result = Reflect.apply(target, receiver, given));
    } catch (error) {
      if (error?.name !== "ReferenceError") throw error;
    }
  };
  const listener = new Proxy(argument, { apply });
  heard.set(listener, calls);
  return listener;
}

// A call that is ready to be made, with its object and its arguments.
function prepared([kind, name, parts]) {
  if (kind === "value") return { args: [], receiver: null, call: offered.get(name) };
  if (kind === "call" || kind === "new") {
    const [callee, holder] = named(name);
    const args = parts.map(build).map(listening);
    return { args, receiver: null, call: () => (kind === "new" ? new callee(...args) : callee.apply(holder, args)) };
  }
  const receiver = build(parts[0]);
  const args = parts.slice(1).map(build).map(listening);
  return { args, receiver, call: on(receiver, kind, name, args) };
}

module.exports = { offer, modules, prepared, heard };
