// FormData, and its two encodings.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const { kInspect } = require("host/tools");
const { makeIterable } = require("modules/fetch/headers");
const { Blob, File, bytesOf } = require("modules/blob/blob");

const text = (value) => `${value}`.toWellFormed();

function toName(argumentCount, name) {
  if (argumentCount < 1) throw errors.ERR_MISSING_ARGS("name");
  return text(name);
}

function makeEntry(argumentCount, name, value, filename) {
  if (argumentCount < 2) throw errors.ERR_MISSING_ARGS("name", "value");
  if (!(value instanceof Blob) && argumentCount > 2) throw errors.ERR_INVALID_ARG_TYPE("value", "Blob", value);
  if (!(value instanceof Blob)) return [text(name), text(value)];
  const keeps = value instanceof File && filename === undefined;
  return [
    text(name),
    keeps ? value : new File([value], filename ?? "blob", { type: value.type, lastModified: value.lastModified }),
  ];
}

class FormData {
  #entries = [];

  static {
    makeIterable(this, (form) => form.#entries);
  }

  constructor(form = undefined) {
    if (form !== undefined) throw errors.ERR_INVALID_ARG_TYPE("form", "undefined", form);
  }

  append(name, value, filename = undefined) {
    this.#entries.push(makeEntry(arguments.length, name, value, filename));
  }

  set(name, value, filename = undefined) {
    const entry = makeEntry(arguments.length, name, value, filename);
    const index = this.#entries.findIndex((each) => each[0] === entry[0]);
    if (index < 0) return void this.#entries.push(entry);
    this.#entries[index] = entry;
    this.#entries = this.#entries.filter((each) => each === entry || each[0] !== entry[0]);
  }

  delete(name) {
    const key = toName(arguments.length, name);
    this.#entries = this.#entries.filter((entry) => entry[0] !== key);
  }

  getAll(name) {
    const key = toName(arguments.length, name);
    return this.#entries.filter((entry) => entry[0] === key).map((entry) => entry[1]);
  }

  get(name) {
    const key = toName(arguments.length, name);
    return this.#entries.find((entry) => entry[0] === key)?.[1] ?? null;
  }

  has(name) {
    const key = toName(arguments.length, name);
    return this.#entries.some((entry) => entry[0] === key);
  }

  [kInspect](depth, options, inspect) {
    const groups = Map.groupBy(this.#entries, (entry) => entry[0]);
    const toShown = ([name, group]) => [name, group.length > 1 ? group.map((entry) => entry[1]) : group[0][1]];
    return `FormData ${inspect(Object.fromEntries(groups.entries().map(toShown)), options)}`;
  }
}

const withLineEnds = (value) => value.replace(/\r\n?|\n/g, "\r\n");
const quoted = (name) => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;

function encodeMultipart(form) {
  const boundary = `----formdata-${require("modules/crypto/random").api.randomUUID()}`;
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(withLineEnds(name))}`;
    if (typeof value === "string") return [Buffer.from(`${head}\r\n\r\n${withLineEnds(value)}\r\n`)];
    const more = `; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}\r\n\r\n`;
    return [Buffer.from(head + more), bytesOf(value), Buffer.from("\r\n")];
  });
  return [Buffer.concat([...parts, Buffer.from(`--${boundary}--\r\n`)]), `multipart/form-data; boundary=${boundary}`];
}

const malformed = () => new TypeError("Failed to parse body as FormData.");

/** Returns the parameters of a Content-Disposition value, by lower-case name. */
function parseDisposition(disposition) {
  const parameters = new Map();
  for (const [, key, inQuotes, bare] of disposition.matchAll(/;[ \t]*([\w*]+)=(?:"([^"]*)"|([^; \t]*))/g))
    parameters.set(key.toLowerCase(), (inQuotes ?? bare).replace(/%(22|0D|0A)/gi, decodeURIComponent));
  const encoded = /^utf-8'[^']*'(.*)$/is.exec(parameters.get("filename*") ?? "")?.[1];
  if (encoded !== undefined) parameters.set("filename", require("querystring").unescape(encoded));
  return parameters;
}

/** `part` starts at the line break that follows a boundary. */
function addPart(form, part) {
  const headEnd = part.indexOf("\r\n\r\n");
  const [padding, ...lines] = part.toString("utf8", 0, Math.max(headEnd, 0)).split("\r\n");
  const fields = new Map(
    lines.map((line) => [
      line.slice(0, line.indexOf(":")).trim().toLowerCase(),
      line.slice(line.indexOf(":") + 1).trim(),
    ]),
  );
  const disposition = fields.get("content-disposition") ?? "";
  const parameters = parseDisposition(disposition);
  if (padding.trim() || !/^form-data\s*;/i.test(disposition) || !parameters.has("name")) throw malformed();
  let content = part.subarray(headEnd + 4);
  if (fields.get("content-transfer-encoding")?.toLowerCase() === "base64")
    content = Buffer.from(content.toString("latin1"), "base64");
  const filename = parameters.get("filename");
  const type = fields.get("content-type") ?? "text/plain";
  form.append(
    parameters.get("name"),
    filename === undefined ? content.toString() : new File([content], filename, { type }),
  );
}

/** `type` is a MIMEType, or undefined. */
function decodeForm(bytes, type) {
  const form = new FormData();
  if (type?.essence === "application/x-www-form-urlencoded") {
    for (const [name, value] of new (require("modules/url/whatwg").URLSearchParams)(`&${bytes}`))
      form.append(name, value);
    return form;
  }
  if (type?.essence !== "multipart/form-data") {
    throw new TypeError('Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".');
  }
  if (!type.params.get("boundary")) throw malformed();
  const delimiter = Buffer.from(`\r\n--${type.params.get("boundary")}`, "latin1");
  const all = Buffer.concat([Buffer.from("\r\n"), bytes]);
  for (let offset = all.indexOf(delimiter); offset >= 0;) {
    const start = offset + delimiter.length;
    if (all.toString("latin1", start, start + 2) === "--") return form;
    offset = all.indexOf(delimiter, start);
    if (offset >= 0) addPart(form, all.subarray(start, offset));
  }
  throw malformed();
}

Object.assign(exports, { FormData, encodeMultipart, decodeForm });
