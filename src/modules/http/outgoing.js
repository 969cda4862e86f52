// OutgoingMessage: headers and a framed body, for requests and responses alike.
"use strict";

const { Buffer } = require("buffer");
const errors = require("host/errors");
const sockets = require("modules/net/socket");
const { Stream } = require("modules/stream/legacy");
const { getDefaultHighWaterMark } = require("modules/stream/lifecycle");
const { validateHeaderName, validateHeaderValue, readValidation } = require("modules/http/common");
const { extend, nextTick, noop } = require("host/tools");

/** A flat list of a lower-case name, the name as given and the value, for each header. */
const kFields = Symbol("fields");
/** A method that hears that the last byte has gone out, before "finish" is emitted. */
const kOnSent = Symbol("onSent");
const kWaiting = Symbol("waiting");
/** Maps keys to indexes in a long kFields. While it exists, a removed header leaves a null key in the list. */
const kIndex = Symbol("index");
/** What `readMessageOptions` returns. */
const kOptions = Symbol("options");
const MAX_UNINDEXED_LENGTH = 3 * 32;

/** Reads the options of a server or a request that affect its outgoing messages. */
function readMessageOptions(options) {
  const { uniqueHeaders, rejectNonStandardBodyWrites = false } = options;
  errors.validateBoolean(rejectNonStandardBodyWrites, "options.rejectNonStandardBodyWrites");
  const validation = readValidation(options);
  return {
    validation,
    isRelaxed: validation !== "strict",
    uniqueKeys: Array.isArray(uniqueHeaders) ? new Set(uniqueHeaders.map((name) => name.toLowerCase())) : undefined,
    rejectsBodyWrites: rejectNonStandardBodyWrites,
  };
}

function OutgoingMessage() {
  Stream.call(this);
  this.socket = null;
  this.finished = false;
  this.destroyed = false;
  this.errored = null;
  this.writable = true;
  this.writableFinished = false;
  this.writableNeedDrain = false;
  this.chunkedEncoding = false;
  this.shouldKeepAlive = true;
  this.useChunkedEncodingByDefault = true;
  this.sendDate = false;
  this._header = null;
  this._headerSent = false;
  this._hasBody = true;
  this._last = false; // the connection ends after this message
  this._closed = false;
  this._contentLength = null;
  this._keepAliveTimeout = 0;
  this._removed = ""; // automatic headers that a program has asked not to have
  this._trailer = "";
  this[kFields] = [];
  this[kIndex] = null;
  this[kOptions] = null;
  this[kWaiting] = null; // writes made before there was a socket
}

function indexOfField(message, name) {
  if (typeof name !== "string") errors.validateString(name, "name");
  const key = name.toLowerCase();
  const fields = message[kFields] ?? [];
  if (fields.length > MAX_UNINDEXED_LENGTH) {
    message[kIndex] ??= new Map(everyThird(message, 0).map((each, i) => [each, 3 * i]));
    return message[kIndex].get(key) ?? -1;
  }
  for (let i = 0; i < fields.length; i += 3) if (fields[i] === key) return i;
  return -1;
}

let dateLine = "";
let dateExpiry = 0;

function currentDateLine() {
  const now = Date.now();
  if (now >= dateExpiry || now < dateExpiry - 1000) {
    dateExpiry = now - (now % 1000) + 1000;
    dateLine = `Date: ${new Date(now).toUTCString()}\r\n`;
  }
  return dateLine;
}

/** Headers given as an object, a flat list or a list of pairs, as pairs. */
function toPairs(headers) {
  if (!Array.isArray(headers)) return Object.entries(headers);
  if (Array.isArray(headers[0])) return headers;
  if (headers.length % 2) throw errors.ERR_INVALID_ARG_VALUE("headers", headers);
  return headers.flatMap((name, i) => (i % 2 ? [] : [[name, headers[i + 1]]]));
}

/** Such headers, checked, in the form of kFields. */
function toFields(message, headers) {
  const fields = [];
  for (const [name, value] of toPairs(headers)) {
    validateHeaderName(name);
    validateHeaderValue(name, value, message[kOptions]?.isRelaxed);
    fields.push(name.toLowerCase(), name, value);
  }
  return fields;
}

function linesFor(message, key, name, value) {
  if (typeof value === "string" || typeof value === "number") return `${name}: ${value}\r\n`;
  // An object may have changed since it was validated, so the text that is sent is validated again.
  const texts = (Array.isArray(value) ? value : [value]).map((item) => `${item}`);
  for (const text of texts) validateHeaderValue(name, text, message[kOptions]?.isRelaxed);
  const isJoined = texts.length > 1 && (key === "cookie" || message[kOptions]?.uniqueKeys?.has(key));
  return (isJoined ? [texts.join("; ")] : texts).map((text) => `${name}: ${text}\r\n`).join("");
}

/** Validates headers in any form that `toPairs` accepts, and returns their lines. */
function formatHeaders(message, headers) {
  const fields = toFields(message, headers);
  let lines = "";
  for (let i = 0; i < fields.length; i += 3) lines += linesFor(message, fields[i], fields[i + 1], fields[i + 2]);
  return lines;
}

/** Fixes the head, and with it how the body is framed and whether the connection lasts. */
function storeHead(message, firstLine, fields) {
  const removed = message._removed;
  let head = firstLine;
  let needsDate = message.sendDate;
  let hasConnection = false;
  let hasKeepAlive = false;
  let hasLength = false;
  let hasEncoding = false;
  let hasTrailer = false;
  for (let i = 0; i < fields.length; i += 3) {
    const key = fields[i];
    const value = fields[i + 2];
    if (key === null) continue;
    head += linesFor(message, key, fields[i + 1], value);
    if (key === "content-length") hasLength = true;
    else if (key === "date") needsDate = false;
    else if (key === "keep-alive") hasKeepAlive = true;
    else if (key === "trailer") hasTrailer = true;
    else if (key === "transfer-encoding") [hasEncoding, message.chunkedEncoding] = [true, /\bchunked\b/i.test(value)];
    else if (key === "connection") [hasConnection, message.shouldKeepAlive] = [true, !/\bclose\b/i.test(value)];
  }
  if (needsDate) head += currentDateLine();
  if (message.chunkedEncoding && !message._hasBody) message.chunkedEncoding = message.shouldKeepAlive = false;
  if (!hasConnection && !(removed && removed.includes("connection"))) {
    const canPersist = hasLength || message.useChunkedEncodingByDefault || message.agent;
    if (!canPersist) message.shouldKeepAlive = false;
    // At `maxRequestsPerSocket` the connection stays open, to answer requests that are already on their way with 503.
    const persists = message.shouldKeepAlive && !message.maxRequestsOnConnectionReached;
    head += persists ? "Connection: keep-alive\r\n" : "Connection: close\r\n";
    if (persists && message._keepAliveTimeout && !hasKeepAlive) {
      const limit = message._maxRequestsPerSocket ? `, max=${message._maxRequestsPerSocket}` : "";
      head += `Keep-Alive: timeout=${Math.floor(message._keepAliveTimeout / 1000)}${limit}\r\n`;
    }
  }
  if (!message.shouldKeepAlive) message._last = true;
  if (!hasLength && !hasEncoding && message._hasBody) {
    if (!message.useChunkedEncodingByDefault) {
      message._last = true;
    } else if (message._contentLength !== null && !hasTrailer && !(removed && removed.includes("content-length"))) {
      head += `Content-Length: ${message._contentLength}\r\n`;
    } else if (removed.includes("transfer-encoding")) {
      message._last = true;
    } else {
      head += "Transfer-Encoding: chunked\r\n";
      message.chunkedEncoding = true;
    }
  }
  if (hasTrailer && !message.chunkedEncoding)
    throw errors.coded(Error, "ERR_HTTP_TRAILER_INVALID", "Trailers are invalid with this transfer encoding");
  message._header = `${head}\r\n`;
}

/** Writes Latin-1 text, a body and Latin-1 text. Returns whether there is room for more. */
function transmit(message, head, body, tail, callback) {
  const { socket } = message;
  if (socket?._httpMessage !== message) {
    const waiting = (message[kWaiting] ??= { writes: [], size: 0 });
    waiting.writes.push([head, body, tail, callback]);
    waiting.size += head.length + body.length + tail.length;
    return waiting.size < message.writableHighWaterMark;
  }
  if (!socket.writable) return false;
  // The end of a message on an idle socket needs no back pressure, so it goes straight to the system.
  const state = socket._writableState;
  if (
    message.finished &&
    !socket.connecting &&
    sockets.isPlain(socket) &&
    !state.writing &&
    !state.corked &&
    state.length === 0
  ) {
    const result = sockets.send(socket, head, body, tail);
    if (result < 0) socket.destroy(errors.errnoError(result, "write"));
    else if (result > 0) socket.write("", callback);
    else if (callback) nextTick(callback);
    return true;
  }
  // What is written in one tick leaves in one packet.
  if (!socket.writableCorked) {
    socket.cork();
    nextTick(() => socket.uncork());
  }
  if (head) socket.write(head, "latin1");
  if (tail && body.length) socket.write(body, "utf8");
  const hasRoom = tail ? socket.write(tail, "latin1", callback) : socket.write(body, "utf8", callback);
  if (message.finished) while (socket.writableCorked) socket.uncork();
  return hasRoom;
}

function send(message, head, body, tail, callback) {
  if (!message._headerSent) head = message._header + head;
  message._headerSent = true;
  return transmit(message, head, body, tail, callback);
}

/** Call once a message has its socket, and whenever that has drained. */
function flush(message) {
  const writes = message[kWaiting]?.writes ?? [];
  message[kWaiting] = null;
  for (const write of writes) transmit(message, ...write);
  if (!message.writableNeedDrain || message.socket?.writableNeedDrain || message.finished) return;
  message.writableNeedDrain = false;
  message.emit("drain");
}

function toBody(chunk, encoding) {
  if (typeof chunk === "string") return encoding && encoding !== "utf8" ? Buffer.from(chunk, encoding) : chunk;
  if (chunk instanceof Uint8Array) return chunk;
  throw chunk === null
    ? errors.ERR_STREAM_NULL_VALUES()
    : errors.ERR_INVALID_ARG_TYPE("chunk", ["string", "Buffer", "Uint8Array"], chunk);
}

const sizeLine = (body) => `${Buffer.byteLength(body).toString(16)}\r\n`;

function refuseWrite(message, callback) {
  const error = message.finished ? errors.ERR_STREAM_WRITE_AFTER_END() : errors.ERR_STREAM_DESTROYED("write");
  const emits = !message.destroyed;
  nextTick(() => {
    callback?.(error);
    if (emits && !message._closed) message.emit("error", error);
  });
}

function checkLength(message, body, isLast) {
  const declared = Number(/\r\ncontent-length: (\d+)/i.exec(message._header)?.[1]);
  const size = (message._bodySize ?? 0) + Buffer.byteLength(body);
  if (message._hasBody && (size > declared || (isLast && size < declared))) {
    const text = `Response body's content-length of ${size} byte(s) does not match the content-length of ${declared} byte(s) set in header`;
    throw errors.coded(Error, "ERR_HTTP_CONTENT_LENGTH_MISMATCH", text);
  }
  message._bodySize = size;
}

function checkNotSent(message, verb) {
  if (message._header) throw errors.ERR_HTTP_HEADERS_SENT(verb);
}

function checkBodyAllowed(message) {
  if (!message[kOptions]?.rejectsBodyWrites) return;
  const text = "Adding content for this request method or response status is not allowed.";
  throw errors.coded(Error, "ERR_HTTP_BODY_NOT_ALLOWED", text);
}

const everyThird = (message, offset) =>
  (message[kFields] ?? []).filter((_, i, fields) => i % 3 === offset && fields[i - offset] !== null);

extend(OutgoingMessage, Stream, {
  setHeader(name, value) {
    checkNotSent(this, "set");
    validateHeaderName(name);
    validateHeaderValue(name, value, this[kOptions]?.isRelaxed);
    const index = indexOfField(this, name);
    const fields = (this[kFields] ??= []);
    if (index < 0) {
      this[kIndex]?.set(name.toLowerCase(), fields.length);
      fields.push(name.toLowerCase(), name, value);
    } else {
      fields[index + 1] = name;
      fields[index + 2] = value;
    }
    return this;
  },

  appendHeader(name, value) {
    checkNotSent(this, "append");
    validateHeaderName(name);
    validateHeaderValue(name, value, this[kOptions]?.isRelaxed);
    const index = indexOfField(this, name);
    if (index < 0) return this.setHeader(name, value);
    const fields = this[kFields];
    if (!Array.isArray(fields[index + 2])) fields[index + 2] = [fields[index + 2]];
    for (const item of [value].flat()) fields[index + 2].push(item);
    return this;
  },

  setHeaders(headers) {
    checkNotSent(this, "set");
    if (typeof headers?.keys !== "function" || typeof headers.get !== "function")
      throw errors.ERR_INVALID_ARG_TYPE("headers", ["Headers", "Map"], headers);
    for (const name of new Set(headers.keys()))
      this.setHeader(name, (name === "set-cookie" && headers.getSetCookie?.()) || headers.get(name));
    return this;
  },

  getHeader(name) {
    const index = indexOfField(this, name);
    return index < 0 ? undefined : this[kFields][index + 2];
  },

  hasHeader(name) {
    return indexOfField(this, name) >= 0;
  },

  removeHeader(name) {
    const index = indexOfField(this, name);
    checkNotSent(this, "remove");
    if (this[kIndex]?.delete(name.toLowerCase())) this[kFields].fill(null, index, index + 3);
    else if (index >= 0) this[kFields].splice(index, 3);
    if (/^(connection|content-length|transfer-encoding)$/i.test(name)) this._removed += name.toLowerCase();
    if (/^date$/i.test(name)) this.sendDate = false;
  },

  getHeaderNames() {
    return everyThird(this, 0);
  },

  getRawHeaderNames() {
    return everyThird(this, 1);
  },

  getHeaders() {
    const headers = { __proto__: null };
    const values = everyThird(this, 2);
    everyThird(this, 0).forEach((key, i) => (headers[key] = values[i]));
    return headers;
  },

  addTrailers(headers) {
    this._trailer = formatHeaders(this, headers);
  },

  _writeRaw(data, encoding, callback) {
    return transmit(
      this,
      "",
      toBody(data, typeof encoding === "string" ? encoding : undefined),
      "",
      typeof encoding === "function" ? encoding : callback,
    );
  },

  _implicitHeader() {
    throw errors.ERR_METHOD_NOT_IMPLEMENTED("_implicitHeader()");
  },

  flushHeaders() {
    if (!this._header) this._implicitHeader();
    if (!this._headerSent) send(this, "", "", "");
  },

  write(chunk, encoding, callback) {
    if (typeof encoding === "function") [encoding, callback] = [undefined, encoding];
    const body = toBody(chunk, encoding);
    if (this.finished || this.destroyed) {
      refuseWrite(this, callback);
      return false;
    }
    if (!this._header) this._implicitHeader();
    if (this.strictContentLength) checkLength(this, body, false);
    if (!this._hasBody) {
      checkBodyAllowed(this);
      nextTick(callback ?? noop);
      return true;
    }
    const hasRoom =
      this.chunkedEncoding && body.length
        ? send(this, sizeLine(body), body, "\r\n", callback)
        : send(this, "", body, "", callback);
    if (!hasRoom) this.writableNeedDrain = true;
    return hasRoom;
  },

  end(chunk, encoding, callback) {
    if (typeof chunk === "function") [chunk, callback] = [undefined, chunk];
    if (typeof encoding === "function") [encoding, callback] = [undefined, encoding];
    let body = chunk ? toBody(chunk, encoding) : "";
    if (this.finished) {
      if (chunk) refuseWrite(this, callback);
      else if (typeof callback === "function" && !this.writableFinished) this.once("finish", callback);
      else if (typeof callback === "function") callback(errors.ERR_STREAM_ALREADY_FINISHED("end"));
      return this;
    }
    if (!this._header) {
      this._contentLength = Buffer.byteLength(body);
      this._implicitHeader();
    }
    if (this.strictContentLength) checkLength(this, body, true);
    if (!this._hasBody && chunk) checkBodyAllowed(this);
    if (!this._hasBody) body = "";
    if (typeof callback === "function") this.once("finish", callback);
    const onSent = (error) => {
      if (error) return;
      this.writableFinished = true;
      this[kOnSent]?.();
      this.emit("finish");
    };
    this.finished = true;
    if (!this.chunkedEncoding) send(this, "", body, "", onSent);
    else
      send(
        this,
        body.length ? sizeLine(body) : "",
        body,
        `${body.length ? "\r\n" : ""}0\r\n${this._trailer}\r\n`,
        onSent,
      );
    if (this._events.prefinish !== undefined) this.emit("prefinish");
    return this;
  },

  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.errored = error ?? null;
    if (this.socket) this.socket.destroy(error);
    else this.once("socket", (socket) => socket.destroy(error));
    return this;
  },

  setTimeout(milliseconds, callback) {
    if (callback) this.on("timeout", callback);
    if (this.socket) this.socket.setTimeout(milliseconds);
    else this.once("socket", (socket) => socket.setTimeout(milliseconds));
    return this;
  },

  cork() {
    this.socket?.cork();
  },

  uncork() {
    this.socket?.uncork();
  },

  pipe() {
    this.emit("error", errors.ERR_STREAM_CANNOT_PIPE());
  },

  [Symbol.for("nodejs.rejection")](error) {
    this.destroy(error);
  },

  get headersSent() {
    return Boolean(this._header);
  },

  get connection() {
    return this.socket;
  },

  set connection(socket) {
    this.socket = socket;
  },

  get closed() {
    return this._closed;
  },

  get writableEnded() {
    return this.finished;
  },

  get writableObjectMode() {
    return false;
  },

  get writableLength() {
    return (this[kWaiting]?.size ?? 0) + (this.socket?.writableLength ?? 0);
  },

  get writableCorked() {
    return this.socket?.writableCorked ?? 0;
  },

  get writableHighWaterMark() {
    return this.socket?.writableHighWaterMark ?? getDefaultHighWaterMark();
  },
});

function emitClose(message) {
  if (message._closed) return;
  message._closed = message.destroyed = true;
  message.emit("close");
}

Object.assign(exports, {
  OutgoingMessage,
  kFields,
  kOnSent,
  kOptions,
  readMessageOptions,
  formatHeaders,
  storeHead,
  toPairs,
  toFields,
  transmit,
  flush,
  emitClose,
});
