// The shortest way to turn one list into another, by Myers's algorithm: for util.diff and the messages of assert.
"use strict";

/** Past this many edits the search, which needs memory for their square, gives up on finding anything in common. */
const MAX_EDITS = 3000;

/**
 * Row `d` of the result holds, for each diagonal from -d to d in steps of two, how far along `first` a path of `d`
 * edits can get.
 */
function search(first, second, isSame) {
  const rows = [];
  for (let edits = 0; edits <= MAX_EDITS; edits++) {
    const [previous, row] = [rows.at(-1), new Int32Array(edits + 1)];
    rows.push(row);
    for (let i = 0; i <= edits; i++) {
      let x = !previous ? 0 : takesFromSecond(previous, i) ? previous[i] : previous[i - 1] + 1;
      let y = x - (2 * i - edits);
      for (; x < first.length && y < second.length && isSame(first[x], second[y]); y++) x++;
      row[i] = x;
      if (x >= first.length && y >= second.length) return rows;
    }
  }
  return undefined;
}

const takesFromSecond = (previous, i) => i === 0 || (i < previous.length && previous[i - 1] < previous[i]);

/** A list of [1, item] for what only `first` has, [-1, item] for only `second`, and [0, item, its match]. */
function findEdits(first, second, isSame) {
  const rows = search(first, second, isSame);
  if (!rows) return [...first.map((item) => [1, item]), ...second.map((item) => [-1, item])];
  const result = [];
  let [x, y] = [first.length, second.length];
  for (let edits = rows.length - 1; edits >= 0; edits--) {
    const [previous, i] = [rows[edits - 1], (x - y + edits) / 2];
    const isSecond = previous && takesFromSecond(previous, i);
    const start = !previous ? 0 : isSecond ? previous[i] : previous[i - 1] + 1;
    while (x > start) result.push([0, first[--x], second[--y]]);
    if (previous) result.push(isSecond ? [-1, second[--y]] : [1, first[--x]]);
  }
  return result.reverse();
}

function toItems(value, name) {
  const { validateString } = require("host/errors");
  if (!Array.isArray(value)) validateString(value, name);
  else value.forEach((item, i) => validateString(item, `${name}[${i}]`));
  return Array.isArray(value) ? value : value.split("");
}

function diff(actual, expected) {
  if (actual === expected) return [];
  return findEdits(toItems(actual, "actual"), toItems(expected, "expected"), Object.is).map(([side, item]) => [
    side,
    item,
  ]);
}

Object.assign(exports, { findEdits, diff });
