// util.MIMEType and MIMEParams, which parse and serialize as the MIME Sniffing Standard says.
"use strict";

const { coded } = require("host/errors");

const notToken = /[^\w!#$%&'*+.^`|~-]/;
const notValue = /[^\t\x20-\x7e\x80-\xff]/;
const trimEnd = (text) => text.replace(/(?<![\t\n\r ])[\t\n\r ]+$/, "");
const isToken = (text) => text !== "" && !notToken.test(text);

function syntaxError(what, text, at) {
  const place = at < 0 ? "" : ` at ${at}`;
  return coded(TypeError, "ERR_INVALID_MIME_SYNTAX", `The MIME syntax for a ${what} in "${text}" is invalid${place}`);
}

function toToken(text, what, whole = text) {
  if (!isToken(text)) throw syntaxError(what, whole, text.search(notToken));
  return text;
}

class MIMEParams {
  #values = new Map();

  get(name) {
    return this.#values.get(name) ?? null;
  }

  has(name) {
    return this.#values.has(name);
  }

  set(name, value) {
    name = toToken(`${name}`, "parameter name");
    value = `${value}`;
    if (notValue.test(value)) throw syntaxError("parameter value", value, value.search(notValue));
    this.#values.set(name, value);
  }

  delete(name) {
    this.#values.delete(name);
  }

  entries() {
    return this.#values.entries();
  }

  keys() {
    return this.#values.keys();
  }

  values() {
    return this.#values.values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    const quote = (value) => (isToken(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`);
    return Array.from(this.#values, ([name, value]) => `${name}=${quote(value)}`).join(";");
  }

  toJSON() {
    return this.toString();
  }
}

/** A malformed parameter is left out, and the first of a name wins. */
function parseParams(text) {
  const params = new MIMEParams();
  for (const [, name, quoted, plain] of text.matchAll(
    /;[\t\n\r ]*([^;=]*)(?:=(?:"((?:\\[^]?|[^"\\])*)[^;]*|([^;]*)))?/g,
  )) {
    const value = quoted?.replace(/\\([^])/g, "$1") ?? (trimEnd(plain ?? "") || undefined);
    if (value !== undefined && isToken(name) && !notValue.test(value) && !params.has(name.toLowerCase()))
      params.set(name.toLowerCase(), value);
  }
  return params;
}

class MIMEType {
  #type;
  #subtype;
  #params;

  constructor(input) {
    input = `${input}`;
    const [, type, subtype, rest] = /^([^/]*)\/([^;]*)([^]*)$/.exec(trimEnd(input).replace(/^[\t\n\r ]+/, "")) ?? [];
    if (type === undefined) throw syntaxError("type", input, -1);
    this.#type = toToken(type, "type", input).toLowerCase();
    this.#subtype = toToken(trimEnd(subtype), "subtype", input).toLowerCase();
    this.#params = parseParams(rest);
  }

  get type() {
    return this.#type;
  }

  set type(value) {
    this.#type = toToken(`${value}`, "type").toLowerCase();
  }

  get subtype() {
    return this.#subtype;
  }

  set subtype(value) {
    this.#subtype = toToken(`${value}`, "subtype").toLowerCase();
  }

  get essence() {
    return `${this.#type}/${this.#subtype}`;
  }

  get params() {
    return this.#params;
  }

  toString() {
    return [this.essence, `${this.#params}`].filter(Boolean).join(";");
  }

  toJSON() {
    return this.toString();
  }
}

Object.assign(exports, { MIMEType, MIMEParams });
