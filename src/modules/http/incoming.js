// IncomingMessage. Its headers stay one string until a program reads them.
"use strict";

const { Readable } = require("modules/stream/readable");
const { extend, nextTick } = require("host/tools");

const kLines = Symbol("lines");
const kAbortController = Symbol("abortController");
const kIsAbandoned = Symbol("isAbandoned");
const kParsed = Symbol("parsed");
// A second one of these is dropped, where others are joined.
const singular = new Set(
  (
    "age authorization content-length content-type etag expires from host if-modified-since " +
    "if-unmodified-since last-modified location max-forwards proxy-authorization referer retry-after" +
    " server user-agent"
  ).split(" "),
);

function IncomingMessage(socket) {
  Readable.call(this);
  if (socket?._readableState) this._readableState.highWaterMark = socket._readableState.highWaterMark;
  this._readableState.readingMore = true;
  this.socket = socket;
  this.httpVersionMajor = null;
  this.httpVersionMinor = null;
  this.httpVersion = null;
  this.complete = false;
  this.aborted = false;
  this.upgrade = null;
  this.url = "";
  this.method = null;
  this.statusCode = null;
  this.statusMessage = null;
  this.joinDuplicateHeaders = false;
  this._consuming = false;
  this._dumped = false;
  this[kLines] = "";
  this[kParsed] = null;
}

/** Fills in what the parser found. */
function setHead(message, lines, flags) {
  const major = (flags >> 8) & 0xf;
  const minor = flags >> 12;
  message.httpVersionMajor = major;
  message.httpVersionMinor = minor;
  message.httpVersion = major === 1 && minor === 1 ? "1.1" : `${major}.${minor}`;
  message[kLines] = lines;
}

function splitLines(lines) {
  const fields = lines.split("\n");
  fields.pop();
  return fields;
}

function finishMessage(message, trailerLines) {
  message.complete = true;
  if (trailerLines)
    message[kParsed] = {
      ...message[kParsed],
      rawTrailers: splitLines(trailerLines),
      trailers: undefined,
      trailersDistinct: undefined,
    };
  message.push(null);
}

/** Destroys a request whose connection has closed before its response was sent. */
function abandonMessage(message, error) {
  message[kIsAbandoned] = true;
  message.destroy(error);
  message[kAbortController]?.abort();
}

function joinFields(fields, joinsAll) {
  const headers = {};
  for (let i = 0; i < fields.length; i += 2) {
    const name = fields[i].toLowerCase();
    const value = fields[i + 1];
    if (name === "set-cookie") (headers[name] ??= []).push(value);
    else if (typeof headers[name] !== "string") headers[name] = value;
    else if (joinsAll || !singular.has(name)) headers[name] += `${name === "cookie" ? ";" : ","} ${value}`;
  }
  return headers;
}

function listFields(fields) {
  const headers = { __proto__: null };
  for (let i = 0; i < fields.length; i += 2) (headers[fields[i].toLowerCase()] ??= []).push(fields[i + 1]);
  return headers;
}

extend(IncomingMessage, Readable, {
  _read() {
    if (!this._consuming) this._readableState.readingMore = false;
    this._consuming = true;
    if (!this.complete && this.socket?.readable) this.socket.resume();
  },

  _destroy(error, callback) {
    if (!this.readableEnded || !this.complete) {
      this.aborted = true;
      this.emit("aborted");
      this.socket?.destroy(error);
    }
    if (this.aborted) this[kAbortController]?.abort();
    nextTick(callback, this.listenerCount("error") ? error : null);
  },

  /** Throws away the body that nobody read. */
  _dump() {
    if (this._dumped) return;
    this._dumped = true;
    this.removeAllListeners("data");
    this.resume();
  },

  setTimeout(milliseconds, callback) {
    if (callback) this.on("timeout", callback);
    this.socket.setTimeout(milliseconds);
    return this;
  },

  /** Aborts if the message is destroyed early, or if its connection closes before the response has been sent. */
  get signal() {
    if (!this[kAbortController]) {
      this[kAbortController] = new (require("modules/abort/abort").AbortController)();
      if (this.aborted || this[kIsAbandoned]) this[kAbortController].abort();
    }
    return this[kAbortController].signal;
  },

  get connection() {
    return this.socket;
  },

  set connection(socket) {
    this.socket = socket;
  },

  get client() {
    return this.socket;
  },
});

for (const [name, make] of Object.entries({
  rawHeaders: (message) => splitLines(message[kLines] ?? ""),
  rawTrailers: () => [],
  headers: (message) => joinFields(message.rawHeaders, message.joinDuplicateHeaders),
  trailers: (message) => joinFields(message.rawTrailers, message.joinDuplicateHeaders),
  headersDistinct: (message) => listFields(message.rawHeaders),
  trailersDistinct: (message) => listFields(message.rawTrailers),
})) {
  Object.defineProperty(IncomingMessage.prototype, name, {
    get() {
      return ((this[kParsed] ??= {})[name] ??= make(this));
    },
    set(value) {
      (this[kParsed] ??= {})[name] = value;
    },
    configurable: true,
  });
}

Object.assign(exports, { IncomingMessage, setHead, finishMessage, abandonMessage });
