// The names of Node's encodings, and the numbers that host/bytes.h gives them.
"use strict";

const ids = { UTF8: 0, LATIN1: 1, ASCII: 2, UTF16: 3, HEX: 4, BASE64: 5, BASE64URL: 6 };
const names = ["utf8", "latin1", "ascii", "utf16le", "hex", "base64", "base64url"];
const byName = new Map(names.map((name, id) => [name, id]));
byName
  .set("utf-8", ids.UTF8)
  .set("binary", ids.LATIN1)
  .set("ucs2", ids.UTF16)
  .set("ucs-2", ids.UTF16)
  .set("utf-16le", ids.UTF16);

/** Undefined for an unknown name. No name means UTF-8. */
function findEncoding(name) {
  if (name === undefined || name === "utf8" || name === null || name === "") return ids.UTF8;
  return byName.get(name) ?? byName.get(`${name}`.toLowerCase());
}

function encodingId(name) {
  const id = findEncoding(name);
  if (id === undefined) throw require("host/errors").ERR_UNKNOWN_ENCODING(name);
  return id;
}

Object.assign(exports, ids, { names, findEncoding, encodingId });
