// What a caller could see of a value, as a term. Private fields are left out, since a refactor may change them.
"use strict";
const { types } = require("node:util");
const { term, simple, isPlain } = require("./terms.cjs");

const MOST_PARTS = 1500;
const MOST_ITEMS = 60;
const DEEPEST = 7;
const LONGEST_TEXT = 5000;

const privateFields = new Set();

const text = (written) => String(written).slice(0, LONGEST_TEXT).replaceAll(`${process.env.REMIT_CHECKOUT}/`, "");

// Spells a regular expression without the backslashes that change nothing, which linters remove.
function regexAsText(regex) {
  const unescaped = (part, special) =>
    part.replace(/\\(.)/gs, (escape, mark) => (/\w/.test(mark) || special.includes(mark) ? escape : mark));
  const spelled = regex.source.replace(/\\.|\[(?:\\.|[^\]\\])*\]/gs, (part) =>
    part.startsWith("[") ? unescaped(part, "\\]^-") : unescaped(part, "\\^$.*+?()[{|/"),
  );
  return `/${spelled}/${regex.flags}`;
}

function* first(values, most) {
  for (const value of values) {
    yield value;
    if (--most === 0) return;
  }
}

function publicNames(value, depth) {
  const names = Object.keys(value);
  let prototype = Object.getPrototypeOf(value);
  while (prototype && prototype !== Object.prototype && depth < 2) {
    const members = Object.entries(Object.getOwnPropertyDescriptors(prototype));
    names.push(...members.filter(([, member]) => member.get).map(([name]) => name));
    prototype = Object.getPrototypeOf(prototype);
  }
  return [...new Set(names)].filter((name) => !name.startsWith("_") && !privateFields.has(name)).sort();
}

function observer(advancesIterators) {
  let room = MOST_PARTS;

  function see(value, depth = 0) {
    room--;
    if (typeof value === "string") return text(value);
    if (types.isRegExp(value)) return term("source", regexAsText(value));
    if (simple(value) !== undefined) return simple(value);
    if (room < 0 || depth > DEEPEST || types.isPromise(value)) return term("unseen");
    const each = (values, most = 4 * MOST_ITEMS) => Array.from(first(values, most), (part) => see(part, depth + 1));
    if (typeof value === "function") return term("function");
    if (Array.isArray(value)) return term("list", "", each(value));
    if (types.isDate(value)) return term("text", `Date(${value.toJSON()})`);
    if (types.isNativeError(value)) return term("text", text(`${value.name}(${value.message})`));
    if (Buffer.isBuffer(value)) return term("bytes", "", [value.toString("latin1", 0, LONGEST_TEXT)]);
    if (types.isSet(value) || types.isMap(value) || types.isTypedArray(value)) {
      return term("new", `:${value.constructor.name}`, [term("list", "", each(value))]);
    }
    if (typeof value.next === "function" && value[Symbol.iterator]) {
      return advancesIterators ? term("iterator", "", each(value, MOST_ITEMS)) : term("unseen");
    }
    if (isPlain(value)) {
      const entries = Object.entries(value).slice(0, 4 * MOST_ITEMS);
      return term("dict", "", entries.map((entry) => term("pair", "", each(entry))));
    }
    const parts = [];
    const add = (name, read) => {
      try {
        parts.push(term("keyword", name, [see(read(), depth + 1)]));
      } catch {
        // A getter may be meant for another state.
      }
    };
    for (const name of publicNames(value, depth)) add(name, () => value[name]);
    if (value.toString !== Object.prototype.toString) add("__str__", () => String(value));
    if (value[Symbol.iterator]) add("__iter__", () => [...first(value, MOST_ITEMS)]);
    return term("object", String(value.constructor?.name), parts);
  }

  return see;
}

module.exports = { observer, text, privateFields, MOST_ITEMS };
