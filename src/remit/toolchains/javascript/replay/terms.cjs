// From a value to a term that can build it again in another process. checks/behaviour/terms.py lists the terms.
"use strict";
const { types } = require("node:util");

const MOST_PARTS = 400;
const MOST_ITEMS = 40;
const DEEPEST = 8;
const LONGEST_TEXT = 2000;

const term = (kind, name = "", parts = []) => [kind, name, parts];

// A test runner may give each file an Object of its own.
function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || (Object.getPrototypeOf(prototype) === null && prototype.constructor?.name === "Object");
}

// The term of a value that has no parts, or undefined.
function simple(value) {
  if (value === null || typeof value === "boolean" || typeof value === "string") return value;
  if (typeof value === "number") return Number.isFinite(value) ? value : term("source", String(value));
  if (value === undefined) return term("source", "undefined");
  if (typeof value === "bigint") return term("source", `${value}n`);
  if (typeof value === "symbol") return term("source", `Symbol.for(${JSON.stringify(value.description ?? "")})`);
  return types.isRegExp(value) ? term("source", String(value)) : undefined;
}

// It runs no getter and advances no iterator, since the test is about to.
function encoder(histories) {
  let room = MOST_PARTS;

  function encode(value, depth) {
    if (--room < 0 || depth > DEEPEST) throw new RangeError("too large");
    if (typeof value === "string") return value.slice(0, LONGEST_TEXT);
    if (simple(value) !== undefined) return simple(value);
    const each = (values) => Array.from(values).slice(0, MOST_ITEMS).map((part) => encode(part, depth + 1));
    const pairs = (entries) => entries.slice(0, MOST_ITEMS).map((entry) => term("pair", "", each(entry)));
    if (histories.has(value)) return term("after", "", [...histories.get(value)]);
    if (typeof value === "function") {
      const source = Function.prototype.toString.call(value);
      if (source.length > LONGEST_TEXT) throw new RangeError("too large");
      return term("source", source.includes("[native code]") ? value.name : source);
    }
    if (types.isProxy(value) || types.isPromise(value) || types.isGeneratorObject(value)) throw new TypeError("opaque");
    if (Array.isArray(value)) return term("list", "", each(value));
    if (types.isDate(value)) return term("new", ":Date", each([value.getTime()]));
    if (types.isSet(value)) return term("new", ":Set", [term("list", "", each(value))]);
    if (types.isMap(value)) return term("new", ":Map", [term("list", "", each(value))]);
    if (Buffer.isBuffer(value)) return term("bytes", "", [value.toString("latin1", 0, LONGEST_TEXT)]);
    if (types.isTypedArray(value)) return term("new", `:${value.constructor.name}`, [term("list", "", each(value))]);
    if (types.isNativeError(value)) return term("new", ":Error", each([value.message]));
    if (value instanceof URL) return term("new", ":URL", [value.href]);
    const own = Object.entries(Object.getOwnPropertyDescriptors(value))
      .filter(([, property]) => property.enumerable && "value" in property)
      .map(([name, property]) => [name, property.value]);
    if (isPlain(value)) return term("dict", "", pairs(own));
    return term("state", `:${value.constructor?.name}`, own.map(([name, part]) => term("keyword", name, each([part]))));
  }

  return (value) => {
    try {
      return encode(value, 0);
    } catch {
      return term("opaque");
    }
  };
}

module.exports = { term, simple, isPlain, encoder };
