"use strict";

function unescapeBuffer(text, plusIsSpace) {
  const { Buffer } = require("buffer");
  const bytes = Buffer.from(plusIsSpace ? text.replaceAll("+", " ") : text).toString("latin1");
  return Buffer.from(
    bytes.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16))),
    "latin1",
  );
}

function unescape(text, plusIsSpace) {
  try {
    return decodeURIComponent(text);
  } catch {
    return unescapeBuffer(text, plusIsSpace).toString();
  }
}

function escape(value) {
  let text = `${value}`;
  if (text.isWellFormed()) return encodeURIComponent(text);
  // As in Node, a surrogate makes a pair with whatever follows it.
  const join = (pair) =>
    String.fromCharCode(0xd800 | (pair.charCodeAt(0) & 0x3ff), 0xdc00 | (pair.charCodeAt(1) & 0x3ff));
  text = text.replace(/[\ud800-\udfff][^]/g, join);
  if (!text.isWellFormed()) throw require("host/errors").coded(URIError, "ERR_INVALID_URI", "URI malformed");
  return encodeURIComponent(text);
}

const isPrintable = (value) =>
  typeof value === "string" || typeof value === "bigint" || typeof value === "boolean" || Number.isFinite(value);

function stringify(object, separator, equals, options) {
  if (typeof object !== "object" || object === null) return "";
  const encode = options?.encodeURIComponent ?? exports.escape;
  let query;
  function add(key, value) {
    const pair = encode(key) + (equals || "=") + encode(isPrintable(value) ? `${value}` : "");
    query = query === undefined ? pair : `${query}${separator || "&"}${pair}`;
  }
  for (const key of Object.keys(object)) {
    const value = object[key];
    if (Array.isArray(value)) value.forEach((item) => add(key, item));
    else add(key, value);
  }
  return query ?? "";
}

function parse(query, separator, equals, options) {
  const result = { __proto__: null };
  if (typeof query !== "string") return result;
  const limit = typeof options?.maxKeys === "number" ? options.maxKeys : 1000;
  const custom = options?.decodeURIComponent ?? exports.unescape;
  function decode(text) {
    if (custom === unescape) return /[%+]/.test(text) ? unescape(text.replaceAll("+", " ")) : text;
    try {
      return text && custom(text.replaceAll("+", "%20"));
    } catch {
      return unescape(text, true);
    }
  }
  equals = String(equals || "=");
  for (const pair of query.split(String(separator || "&"), limit > 0 && limit < 2 ** 32 ? limit : undefined)) {
    if (pair === "") continue;
    const at = pair.indexOf(equals);
    const key = decode(at < 0 ? pair : pair.slice(0, at));
    const value = at < 0 ? "" : decode(pair.slice(at + equals.length));
    if (Array.isArray(result[key])) result[key].push(value);
    else result[key] = result[key] === undefined ? value : [result[key], value];
  }
  return result;
}

Object.assign(exports, { parse, decode: parse, stringify, encode: stringify, escape, unescape, unescapeBuffer });
