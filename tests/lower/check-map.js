'use strict';
// Checks the source map of a lowered thrower.js. Usage: check-map.js FILE SOURCE_URL ERROR_PLACE CALL_PLACE
const assert = require('node:assert');
const fs = require('node:fs');

const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
const [file, url, errorPlace, callPlace] = process.argv.slice(2);
const lines = fs.readFileSync(file, 'utf8').split('\n');
const map = JSON.parse(fs.readFileSync(`${file}.map`, 'utf8'));

function decode(segment) {
  const numbers = [];
  let bits = 0;
  let shift = 0;
  for (const digit of segment) {
    bits |= (DIGITS.indexOf(digit) & 31) << shift;
    shift += 5;
    if (DIGITS.indexOf(digit) & 32) continue;
    numbers.push(bits & 1 ? -(bits >> 1) : bits >> 1);
    bits = shift = 0;
  }
  return numbers;
}

const places = new Map();
let sourceLine = 0;
let sourceColumn = 0;
map.mappings.split(';').forEach((segments, line) => {
  let column = 0;
  for (const numbers of segments.split(',').map(decode)) {
    if (numbers.length < 4) continue;
    column += numbers[0];
    sourceLine += numbers[2];
    sourceColumn += numbers[3];
    places.set(`${line}:${column}`, `${sourceLine + 1}:${sourceColumn + 1}`);
  }
});

function originOf(text) {
  const line = lines.findIndex((candidate) => candidate.includes(text));
  return places.get(`${line}:${lines[line].indexOf(text)}`);
}

assert.strictEqual(map.version, 3);
assert.deepStrictEqual(map.sources, [url]);
assert.ok(map.sourcesContent[0].includes("'€'"));
assert.strictEqual(lines.at(-2), '//# sourceMappingURL=lowered.js.map');
assert.strictEqual(originOf("new Error('€')"), errorPlace);
assert.strictEqual(originOf('inner(_context.sent)'), callPlace);
