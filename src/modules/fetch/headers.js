// Headers
"use strict";

const errors = require("host/errors");
const { setTag, kInspect } = require("host/tools");

const { getField } = require("modules/http/common");

const { isValid } = native("http");
const isToken = (text) => isValid(text, true);
/** After this many scans of a response's header lines, building the map costs less. */
const MAX_SCAN_COUNT = 8;

function checkName(given) {
  const name = `${given}`;
  if (!isToken(name)) throw new TypeError(`Headers: "${name}" is an invalid header name.`);
  return name;
}

const trim = (text) => text.replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, "");

/** An entry has the name as first given, the combined value, and for Set-Cookie the separate values. */
function addValue(entries, name, value) {
  const key = name.toLowerCase();
  const entry = entries.get(key);
  if (!entry) return void entries.set(key, { name, value, cookies: key === "set-cookie" ? [value] : undefined });
  entry.value += `${key === "cookie" ? ";" : ","} ${value}`;
  entry.cookies?.push(value);
}

/** Web IDL's operations and attributes are enumerable. */
function makeMembersEnumerable({ prototype }) {
  for (const key of Object.getOwnPropertyNames(prototype))
    if (key !== "constructor") Object.defineProperty(prototype, key, { enumerable: true });
}

/** Web IDL: converts a record to pairs. */
function toRecordPairs(record) {
  if (Object.getOwnPropertySymbols(record).some((key) => Object.prototype.propertyIsEnumerable.call(record, key)))
    throw new TypeError("Headers constructor: a symbol cannot be a header name.");
  return Object.entries(record);
}

function checkValue(given) {
  const value = trim(`${given}`);
  if (/[\0\n\r\u0100-\uffff]/.test(value))
    throw new TypeError(`Headers: ${JSON.stringify(value)} is an invalid header value.`);
  return value;
}

/** Gives a class the methods of an iterable of pairs. `pairsOf` is asked again at each step, as Web IDL has it. */
function makeIterable(Class, pairsOf) {
  const iterator = (select) =>
    function () {
      pairsOf(this);
      let index = 0;
      const next = () =>
        index < pairsOf(this).length
          ? { value: select(pairsOf(this)[index++]), done: false }
          : { value: undefined, done: true };
      return { __proto__: prototype, next };
    };
  const prototype = { __proto__: Iterator.prototype, [Symbol.toStringTag]: `${Class.name} Iterator` };
  Object.assign(Class.prototype, {
    keys: iterator((pair) => pair[0]),
    values: iterator((pair) => pair[1]),
    entries: iterator((pair) => [...pair]),
    forEach(callback, receiver = undefined) {
      errors.validateFunction(callback, "callback");
      for (let i = 0; i < pairsOf(this).length; i++)
        callback.call(receiver, pairsOf(this)[i][1], pairsOf(this)[i][0], this);
    },
  });
  Object.defineProperty(Class.prototype, Symbol.iterator, {
    value: Class.prototype.entries,
    writable: true,
    configurable: true,
  });
  makeMembersEnumerable(Class);
  setTag(Class);
}

class Headers {
  /** Entries by lower-case name. */
  #map;
  /** Lines from a server, which are split only when a script looks. */
  #unread = "";
  #scanCount = 0;
  #sorted;
  #isImmutable = false;

  static {
    makeIterable(this, (headers) => (headers.#sorted ??= headers.#sort()));
    exports.freeze = (headers) => ((headers.#isImmutable = true), headers);
    exports.receivedHeaders = (lines) => {
      const headers = new Headers();
      headers.#unread = lines;
      return exports.freeze(headers);
    };
    exports.isFrozen = (headers) => headers.#isImmutable;
    /** Name and value pairs as they go on the wire. */
    exports.linesOf = (headers) => {
      const lines = [];
      for (const { name, value } of headers.#entries.values()) lines.push([name, value]);
      return lines;
    };
  }

  constructor(init = undefined) {
    if (init === undefined) return;
    if (Object(init) !== init) throw errors.ERR_INVALID_ARG_TYPE("init", ["Headers", "Array", "object"], init);
    if (#entries in init && init[Symbol.iterator] === Headers.prototype.entries) {
      for (const { name, value, cookies } of init.#entries.values())
        for (const each of cookies ?? [value]) this.#add(name, each);
      return;
    }
    for (const pair of init[Symbol.iterator] === undefined ? toRecordPairs(init) : init) {
      const parts = Object(pair) === pair ? [...pair] : [];
      if (parts.length !== 2)
        throw new TypeError(`Headers constructor: expected name/value pair to be length 2, found ${parts.length}.`);
      this.#add(checkName(parts[0]), checkValue(parts[1]));
    }
  }

  get #entries() {
    if (this.#map) return this.#map;
    this.#map = new Map();
    if (!this.#unread) return this.#map;
    const fields = this.#unread.split("\n");
    for (let i = 0; i + 1 < fields.length; i += 2) addValue(this.#map, fields[i], fields[i + 1]);
    return this.#map;
  }

  #sort() {
    return [...this.#entries.keys()]
      .sort()
      .flatMap((key) => (key === "set-cookie" ? this.getSetCookie() : [this.get(key)]).map((value) => [key, value]));
  }

  #change() {
    if (this.#isImmutable) throw new TypeError("immutable");
    this.#sorted = undefined;
    return this.#entries;
  }

  #add(name, value) {
    addValue(this.#change(), name, value);
  }

  append(name, value) {
    if (arguments.length < 2) throw errors.ERR_MISSING_ARGS("name", "value");
    this.#add(checkName(name), checkValue(value));
  }

  set(givenName, value) {
    if (arguments.length < 2) throw errors.ERR_MISSING_ARGS("name", "value");
    const entry = { name: checkName(givenName), value: checkValue(value), cookies: undefined };
    const key = entry.name.toLowerCase();
    if (key === "set-cookie") entry.cookies = [entry.value];
    this.#change().set(key, entry);
  }

  #find(name) {
    const key = checkName(name).toLowerCase();
    if (!this.#map && key !== "cookie" && this.#scanCount++ < MAX_SCAN_COUNT) return getField(this.#unread, key);
    return this.#entries.get(key)?.value ?? null;
  }

  delete(name) {
    if (arguments.length < 1) throw errors.ERR_MISSING_ARGS("name");
    const key = checkName(name).toLowerCase();
    this.#change().delete(key);
  }

  get(name) {
    if (arguments.length < 1) throw errors.ERR_MISSING_ARGS("name");
    return this.#find(name);
  }

  has(name) {
    if (arguments.length < 1) throw errors.ERR_MISSING_ARGS("name");
    return this.#find(name) !== null;
  }

  getSetCookie() {
    return [...(this.#entries.get("set-cookie")?.cookies ?? [])];
  }

  [kInspect](depth, options, inspect) {
    return `Headers ${inspect(Object.fromEntries([...this.#entries].map(([key, { name }]) => [name, this.get(key)])), options)}`;
  }
}

Object.assign(exports, { Headers, isToken, makeIterable, makeMembersEnumerable });
