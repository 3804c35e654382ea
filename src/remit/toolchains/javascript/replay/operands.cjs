// Notes what the conditions of changed functions compare, so that the search can steer towards their boundaries.
"use strict";

const MOST_LOOKS = 2000;
const LONGEST_TEXT = 80;

const watched = new Set();
const previous = new Map();
// Of one call. checks/behaviour/replayer.py describes an entry.
const entries = new Map();
let room = 0;

function start() {
  entries.clear();
  room = MOST_LOOKS;
}

function isPlain(value) {
  return typeof value === "string" ? value.length <= LONGEST_TEXT : typeof value === "number" && Math.abs(value) < 1e15;
}

function note(line, site, order, left, right) {
  const key = `${line} ${site} ${order}`;
  const known = entries.get(key);
  if (!known || Math.abs(left - right) < Math.abs(known[3] - known[4])) entries.set(key, [line, site, order, left, right]);
}

function see(line, site, role, value) {
  if (!watched.has(line) || --room < 0) return;
  if (role === "truth") return note(line, site, value ? 1 : 0, null, null);
  if (role === "first") return previous.set(site, value);
  const left = previous.get(site);
  if (isPlain(left) && isPlain(value) && typeof left === typeof value) {
    note(line, site, (left > value) - (left < value), left, value);
  }
}

module.exports = { watched, entries, start, see };
