"use strict";
// Finds the original places behind a script that names a version 3 source map.
const { Buffer } = require("modules/buffer/buffer");
const fs = require("modules/fs/fs");
const { fileURLToPath, pathToFileURL, URL } = require("modules/url/url");

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const DIGIT_VALUES = new Int8Array(128).fill(-1);
for (let i = 0; i < DIGITS.length; i++) DIGIT_VALUES[DIGITS.charCodeAt(i)] = i;
const FIELDS = 4;

// For each line, its mappings end to end: a column, and the source, line and column behind it. A source of -1 is none.
function decode(mappings) {
  const lines = [[]];
  const fields = [0, 0, 0, 0, 0];
  let count = 0;
  for (let at = 0, bits = 0, shift = 0; at <= mappings.length; at++) {
    const digit = DIGIT_VALUES[mappings.charCodeAt(at)] ?? -1;
    if (digit >= 0) {
      bits |= (digit & 31) << shift;
      shift += 5;
      if (digit & 32) continue;
      fields[count++] += bits & 1 ? -(bits >>> 1) : bits >>> 1;
      bits = shift = 0;
      continue;
    }
    if (count) lines[lines.length - 1].push(fields[0], count < FIELDS ? -1 : fields[1], fields[2], fields[3]);
    count = 0;
    if (mappings[at] !== ";") continue;
    lines.push([]);
    fields[0] = 0;
  }
  return lines;
}

function sourceName(source, map, base) {
  const root = map.sourceRoot ? map.sourceRoot.replace(/\/?$/, "/") : "";
  const url = new URL(root + source, base);
  return url.protocol === "file:" ? fileURLToPath(url) : url.href;
}

// Gives a function from a line and column, counted from 0, to `[name, line, column]` or undefined.
function finder(map, base) {
  if (map.sections) {
    const parts = map.sections.map(({ offset, map: part }) => ({ ...offset, find: finder(part, base) }));
    return (line, column) => {
      const part = parts.findLast((start) => start.line < line || (start.line === line && start.column <= column));
      return part?.find(line - part.line, part.line === line ? column - part.column : column);
    };
  }
  const lines = decode(map.mappings);
  return (line, column) => {
    const mappings = lines[line] ?? [];
    let at = mappings.length - FIELDS;
    while (at >= 0 && mappings[at] > column) at -= FIELDS;
    const source = at < 0 ? undefined : map.sources[mappings[at + 1]];
    return typeof source === "string" ? [sourceName(source, map, base), mappings[at + 2], mappings[at + 3]] : undefined;
  };
}

// Reads the map at `url`, which the script called `name` refers to. Only a regular file or a data URL is read.
function readMap(name, url) {
  const script = name.startsWith("file:") ? new URL(name) : pathToFileURL(name);
  const inline = /^data:[^,]*?(;base64)?,/.exec(url);
  if (inline) {
    const data = url.slice(inline[0].length);
    return finder(JSON.parse(inline[1] ? Buffer.from(data, "base64").toString() : decodeURIComponent(data)), script);
  }
  const location = new URL(url, script);
  if (location.protocol !== "file:" || !fs.statSync(location).isFile()) return null;
  return finder(JSON.parse(fs.readFileSync(location, "utf8").replace(/^\ufeff/, "")), location);
}

// `exports.support` is what module.setSourceMapsSupport was last given, if it was called.
exports.load = (name, url, isGenerated) => {
  const find = readMap(name, url);
  const option = isGenerated ? "generatedCode" : name.includes("/node_modules/") ? "nodeModules" : undefined;
  return find && ((line, column) => (exports.support?.[option] === false ? undefined : find(line, column)));
};
