// URL and URLSearchParams
"use strict";

const parser = require("modules/url/parser");
const { mixin, setTag, kInspect } = require("host/tools");

const errors = () => require("host/errors");
const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";
const toText = (value) => `${value}`.toWellFormed();
const withoutBreaks = (value) => toText(value).replace(/[\t\n\r]/g, "");

function indexOrEnd(text, character, start) {
  const index = text.indexOf(character, start);
  return index < 0 ? text.length : index;
}

const decodeField = (text) => parser.percentDecode(text.replaceAll("+", " "));
const encodeField = (text) => (/[^\w*.-]/.test(text) ? parser.encode.form(text).replaceAll(" ", "+") : text);

function parseQuery(query) {
  const pairs = [];
  const isEscaped = query.includes("%") || query.includes("+");
  for (let start = 0, equals = -1, end; start < query.length; start = end + 1) {
    end = indexOrEnd(query, "&", start);
    if (end === start) continue;
    if (equals < start) equals = indexOrEnd(query, "=", start);
    const name = query.slice(start, Math.min(equals, end));
    const value = equals < end ? query.slice(equals + 1, end) : "";
    pairs.push(isEscaped ? [decodeField(name), decodeField(value)] : [name, value]);
  }
  return pairs;
}

/** Returns `pairs.length` if no pair from `start` on has `name`. */
function indexOfName(pairs, name, start) {
  let index = start;
  while (index < pairs.length && pairs[index][0] !== name) index++;
  return index;
}

/** Removes, in place, each pair from `start` on that has `name`, and `value` unless that is undefined. */
function removePairs(pairs, name, value, start) {
  let length = indexOfName(pairs, name, start);
  for (let index = length; index < pairs.length; index++) {
    const pair = pairs[index];
    if (pair[0] !== name || (value !== undefined && pair[1] !== value)) pairs[length++] = pair;
  }
  pairs.length = length;
}

function serializeQuery(pairs) {
  let query = "";
  for (const pair of pairs) query += `${query && "&"}${encodeField(pair[0])}=${encodeField(pair[1])}`;
  return query;
}

let isParams;

function checkCall(receiver, count, ...names) {
  if (!isParams(receiver)) throw errors().ERR_INVALID_THIS("URLSearchParams");
  requireArguments(count, ...names);
}

class ParamsIterator extends Iterator {
  #getPairs;
  #pick;
  #index = 0;

  constructor(getPairs, pick) {
    super();
    this.#getPairs = getPairs;
    this.#pick = pick;
  }

  next() {
    if (Object(this) !== this || !(#index in this)) throw errors().ERR_INVALID_THIS("URLSearchParamsIterator");
    const pair = this.#getPairs()[this.#index];
    if (pair) this.#index++;
    return { value: pair && this.#pick(pair), done: !pair };
  }

  [kInspect](depth, options, inspect) {
    const rest = inspect(this.#getPairs().slice(this.#index).map(this.#pick), options);
    return `URLSearchParams Iterator {${rest.slice(1, -1).replace(/\n$/, " ") || "  "}}`;
  }
}
setTag(ParamsIterator, "URLSearchParams Iterator");

function requireArguments(count, ...names) {
  if (count < names.length) throw errors().ERR_MISSING_ARGS(...names);
}

let linkParams;
let flushParams;

class URLSearchParams {
  #pairs = [];
  #record; // of the URL that these belong to
  #isQueryStale = false; // the record's query is serialized when it is next read

  static {
    isParams = (value) => isObject(value) && #pairs in value;
    linkParams = (params, record) => {
      params.#record = record;
      params.#pairs = parseQuery(record.query ?? "");
      params.#isQueryStale = false;
      return params;
    };
    flushParams = (params) => {
      if (params.#isQueryStale) params.#record.query = serializeQuery(params.#pairs) || null;
      params.#isQueryStale = false;
    };
  }

  constructor(init = undefined) {
    if (!isObject(init)) {
      if (init === undefined) return;
      const query = toText(init);
      this.#pairs = parseQuery(query[0] === "?" ? query.slice(1) : query);
      return;
    }
    for (const pair of init[Symbol.iterator] === undefined || init[Symbol.iterator] === null
      ? Object.entries(init)
      : init) {
      const items = Object(pair) === pair && pair[Symbol.iterator] ? [...pair] : [];
      if (items.length !== 2)
        throw errors().coded(TypeError, "ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
      this.#pairs.push(items.map(toText));
    }
  }

  #matcher(name, value) {
    name = toText(name);
    if (value !== undefined) value = toText(value);
    return (pair) => pair[0] === name && (value === undefined || pair[1] === value);
  }

  get size() {
    checkCall(this);
    return this.#pairs.length;
  }

  append(name, value) {
    checkCall(this, arguments.length, "name", "value");
    this.#pairs.push([toText(name), toText(value)]);
    this.#isQueryStale = true;
  }

  delete(name, value = undefined) {
    checkCall(this, arguments.length, "name");
    removePairs(this.#pairs, toText(name), value === undefined ? undefined : toText(value), 0);
    this.#isQueryStale = true;
  }

  get(name) {
    checkCall(this, arguments.length, "name");
    name = toText(name);
    for (const pair of this.#pairs) if (pair[0] === name) return pair[1];
    return null;
  }

  getAll(name) {
    checkCall(this, arguments.length, "name");
    return this.#pairs.filter(this.#matcher(name)).map((pair) => pair[1]);
  }

  has(name, value = undefined) {
    checkCall(this, arguments.length, "name");
    return this.#pairs.some(this.#matcher(name, value));
  }

  set(name, value) {
    checkCall(this, arguments.length, "name", "value");
    name = toText(name);
    value = toText(value);
    const pairs = this.#pairs;
    const index = indexOfName(pairs, name, 0);
    pairs[index] = [name, value];
    removePairs(pairs, name, undefined, index + 1);
    this.#isQueryStale = true;
  }

  sort() {
    checkCall(this);
    this.#pairs.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
    this.#isQueryStale = true;
  }

  entries() {
    checkCall(this);
    return new ParamsIterator(
      () => this.#pairs,
      (pair) => [...pair],
    );
  }

  keys() {
    checkCall(this);
    return new ParamsIterator(
      () => this.#pairs,
      (pair) => pair[0],
    );
  }

  values() {
    checkCall(this);
    return new ParamsIterator(
      () => this.#pairs,
      (pair) => pair[1],
    );
  }

  forEach(visit, receiver = undefined) {
    checkCall(this);
    errors().validateFunction(visit, "callback");
    for (const [name, value] of this.entries()) visit.call(receiver, value, name, this);
  }

  toString() {
    checkCall(this);
    return serializeQuery(this.#pairs);
  }

  [kInspect](depth, options, inspect) {
    checkCall(this);
    if (depth !== null && depth < 0) return options.stylize("[Object]", "special");
    const entries = this.#pairs.map((pair) => pair.map((text) => inspect(text, options)).join(" => "));
    const body =
      entries.join(", ").length > options.breakLength
        ? `\n  ${entries.join(",\n  ")} `
        : entries.length
          ? ` ${entries.join(", ")} `
          : "";
    return `${this.constructor.name} {${body}}`;
  }
}
mixin(URLSearchParams.prototype, { [Symbol.iterator]: URLSearchParams.prototype.entries }, false);

// A program mostly resolves against the same base again and again. The parser never changes a base's record.
let lastBase = { text: "", record: undefined };

function parseWithBase(input, base) {
  const text = toText(input);
  if (base === undefined) return parser.parse(text);
  const baseText = toText(base);
  if (baseText !== lastBase.text) lastBase = { text: baseText, record: parser.parse(baseText) };
  return lastBase.record && parser.parse(text, lastBase.record);
}

function parseOrThrow(input, base) {
  const record = parseWithBase(input, base);
  if (record) return record;
  throw Object.assign(
    errors().coded(TypeError, "ERR_INVALID_URL", "Invalid URL"),
    { input: `${input}` },
    base !== undefined && { base: `${base}` },
  );
}

class URL {
  #record;
  #params;

  constructor(input, base = undefined) {
    if (arguments.length === 0) throw errors().ERR_MISSING_ARGS("url");
    this.#record = parseOrThrow(input, base);
  }

  static canParse(input, base = undefined) {
    requireArguments(arguments.length, "url");
    return parseWithBase(input, base) !== undefined;
  }

  static createObjectURL(blob) {
    if (!(blob instanceof require("modules/blob/blob").Blob)) throw errors().ERR_INVALID_ARG_TYPE("obj", "Blob", blob);
    const url = `blob:nodedata:${require("crypto").randomUUID()}`;
    require("modules/blob/blob").objectUrls.set(url, blob);
    return url;
  }

  static revokeObjectURL(url) {
    requireArguments(arguments.length, "url");
    require("modules/blob/blob").objectUrls.delete(`${url}`);
  }

  static parse(input, base = undefined) {
    requireArguments(arguments.length, "url");
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  #getCurrentRecord() {
    if (this.#params !== undefined) flushParams(this.#params);
    return this.#record;
  }

  get #takesCredentials() {
    return Boolean(this.#record.host) && this.#record.scheme !== "file";
  }

  #setHost(value, takesPort) {
    const record = this.#record;
    const special = parser.isSpecial(record.scheme);
    const [authority] = withoutBreaks(value).split(special ? /[/\\?#]/ : /[/?#]/);
    const [, name, port] = /^(\[[^\]]*\]?[^:]*|[^:]*)(?::(\d*))?/.exec(authority);
    const isFile = record.scheme === "file";
    if (parser.hasOpaquePath(record) || (port !== undefined && (!takesPort || name === "" || isFile))) return;
    if (name === "" && (record.username || record.password || record.port !== null)) return;
    const host = isFile && name === "" ? "" : parser.parseHost(name, special);
    if (host === undefined) return;
    record.host = isFile && host === "localhost" ? "" : host;
    if (port) this.port = port;
  }

  get href() {
    return parser.serialize(this.#getCurrentRecord());
  }

  set href(value) {
    this.#record = parseOrThrow(value);
    if (this.#params) linkParams(this.#params, this.#record);
  }

  get origin() {
    const { scheme, path } = this.#record;
    const inner = scheme === "blob" ? URL.parse(path) : null;
    if (inner?.protocol === "http:" || inner?.protocol === "https:") return inner.origin;
    return parser.defaultPorts[scheme] ? `${scheme}://${this.host}` : "null";
  }

  get protocol() {
    return `${this.#record.scheme}:`;
  }

  set protocol(value) {
    const record = this.#record;
    const scheme = /^[a-z][a-z\d+.-]*(?=:|$)/i.exec(withoutBreaks(value))?.[0].toLowerCase();
    if (
      !scheme ||
      parser.isSpecial(scheme) !== parser.isSpecial(record.scheme) ||
      (record.scheme === "file" && !record.host)
    )
      return;
    if (scheme === "file" && (record.username || record.password || record.port !== null)) return;
    record.scheme = scheme;
    if (record.port === parser.defaultPorts[scheme]) record.port = null;
  }

  get username() {
    return this.#record.username;
  }

  set username(value) {
    if (this.#takesCredentials) this.#record.username = parser.encode.userinfo(toText(value));
  }

  get password() {
    return this.#record.password;
  }

  set password(value) {
    if (this.#takesCredentials) this.#record.password = parser.encode.userinfo(toText(value));
  }

  get host() {
    const { host, port } = this.#record;
    return port === null ? (host ?? "") : `${host}:${port}`;
  }

  set host(value) {
    this.#setHost(value, true);
  }

  get hostname() {
    return this.#record.host ?? "";
  }

  set hostname(value) {
    this.#setHost(value, false);
  }

  get port() {
    return `${this.#record.port ?? ""}`;
  }

  set port(value) {
    const text = toText(value);
    const digits = text === "" ? "" : /^\d+/.exec(withoutBreaks(text))?.[0];
    const port = digits === undefined ? undefined : parser.parsePort(digits, this.#record.scheme);
    if (port !== undefined && this.#takesCredentials) this.#record.port = port;
  }

  get pathname() {
    return this.#record.path;
  }

  set pathname(value) {
    if (!parser.hasOpaquePath(this.#record)) parser.setPath(this.#record, withoutBreaks(value));
  }

  get search() {
    const { query } = this.#getCurrentRecord();
    return query ? `?${query}` : "";
  }

  set search(value) {
    const text = withoutBreaks(value);
    this.#record.query = text === "" ? null : parser.encodeQuery(this.#record, text.replace(/^\?/, ""));
    if (this.#params) linkParams(this.#params, this.#record);
  }

  get searchParams() {
    return (this.#params ??= linkParams(new URLSearchParams(), this.#record));
  }

  get hash() {
    return this.#record.fragment ? `#${this.#record.fragment}` : "";
  }

  set hash(value) {
    const text = withoutBreaks(value);
    this.#record.fragment = text === "" ? null : parser.encode.fragment(text.replace(/^#/, ""));
  }

  toString() {
    return parser.serialize(this.#getCurrentRecord());
  }

  toJSON() {
    return parser.serialize(this.#getCurrentRecord());
  }

  [kInspect](depth, options, inspect) {
    if (depth !== null && depth < 0) return this;
    return `${this.constructor.name} ${inspect(Object.fromEntries(parts.map((part) => [part, this[part]])), options)}`;
  }
}

const parts = [
  "href",
  "origin",
  "protocol",
  "username",
  "password",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "searchParams",
  "hash",
];
for (const { prototype } of [URL, URLSearchParams]) {
  for (const name of Object.getOwnPropertyNames(prototype))
    Object.defineProperty(prototype, name, { enumerable: name !== "constructor" });
}
for (const name of ["canParse", "parse", "createObjectURL", "revokeObjectURL"])
  Object.defineProperty(URL, name, { enumerable: true });
setTag(URL);
setTag(URLSearchParams);

Object.assign(exports, { URL, URLSearchParams });
