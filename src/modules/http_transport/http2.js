// @ts-check
// A client connection that carries HTTP/2 exchanges, each on a stream of a session from modules/http_transport/http2.c.
"use strict";

const binding = native("http2");
const { now } = native("engine");
const { queueMicrotask } = native("timers");
const { Buffer } = require("buffer");
/** @type {any} */
const { MAX_HEADER_SIZE } = require("modules/http/common");
const { createError, splitHeaderText } = require("modules/http_transport/exchange");

/**
 * @typedef {import("./exchange").Exchange} Exchange
 * @typedef {object} Stream
 * @property {number} id
 * @property {Exchange} exchange
 * @property {number} unconsumedSize Bytes that arrived while the exchange was paused, and still occupy the window.
 * @property {number} lastActivity
 * @property {boolean} isSending Whether the request has not been framed completely.
 * @property {((isOpen: boolean) => void) | undefined} onDrain
 */

// modules/http_transport/http2.c has the same numbers.
const [HEADERS, DATA, END, CLOSE] = [0, 1, 2, 3];
const IDLE_TIMEOUT = 4000;
const MAX_REFUSAL_COUNT = 3;
const STATUS_PREFIX = ":status\n";

class Http2Connection {
  isClosed = false;
  #session = binding.createClient(Math.min(4 * MAX_HEADER_SIZE, 2 ** 31 - 1));
  /** @type {Map<number, Stream>} */
  #streamsById = new Map();
  /** @type {Map<Exchange, Stream>} */
  #streams = new Map();
  #origin;
  #socket;
  #isFlushScheduled = false;
  #lastActivity = now();

  /**
   * @param {import("./pool").Origin} origin
   * @param {import("tls").TLSSocket} socket
   */
  constructor(origin, socket) {
    this.#origin = origin;
    this.#socket = socket;
    const onEnd = () => this.#close(createError("UND_ERR_SOCKET", "other side closed"));
    socket.on("data", (/** @type {Buffer} */ chunk) => this.#receive(chunk)).on("drain", () => this.#flush());
    socket.on("error", (error) => this.#close(error));
    socket.on("end", onEnd).on("close", onEnd);
    this.#scheduleFlush();
  }

  /** Whether the server allows one more stream. */
  hasCapacity() {
    return this.#streams.size < binding.getStreamLimit(this.#session);
  }

  /** @param {Exchange} exchange */
  start(exchange) {
    const { method, path, headerText, body, bodyLength } = exchange.request;
    let lines = `:method\n${method}\n:scheme\nhttps\n:authority\n${this.#origin.host}\n:path\n${path}\n`;
    for (const [name, value] of splitHeaderText(headerText)) lines += `${name}\n${value}\n`;
    const isSending = body !== undefined && !(body instanceof Uint8Array && bodyLength === 0);
    const id = binding.submitRequest(this.#session, Buffer.from(lines, "latin1"), isSending);
    /** @type {Stream} */
    const stream = { id, exchange, unconsumedSize: 0, lastActivity: now(), isSending, onDrain: undefined };
    this.#streamsById.set(id, stream);
    this.#streams.set(exchange, stream);
    exchange.carrier = this;
    this.#scheduleFlush();
    if (isSending) exchange.sendBody((chunk) => this.#writeBody(stream, chunk));
  }

  /**
   * @param {Stream} stream
   * @param {Uint8Array} chunk Empty at the end of the body.
   * @returns {Promise<boolean>}
   */
  #writeBody(stream, chunk) {
    binding.write(this.#session, stream.id, chunk, chunk.length === 0);
    this.#scheduleFlush();
    return new Promise((resolve) => {
      stream.onDrain = (isOpen) => {
        if (isOpen && chunk.length === 0) stream.isSending = false;
        resolve(isOpen);
      };
    });
  }

  /** Frames that are submitted together leave in one write. */
  #scheduleFlush() {
    if (this.#isFlushScheduled) return;
    this.#isFlushScheduled = true;
    queueMicrotask(() => {
      this.#isFlushScheduled = false;
      this.#flush();
    });
  }

  #flush() {
    try {
      while (!this.isClosed && !this.#socket.writableNeedDrain) {
        const events = binding.send(this.#session);
        const output = events.pop();
        if (output.length) this.#socket.write(output);
        this.#dispatch(events);
        if (!output.length) break;
      }
    } catch (error) {
      this.#close(error);
    }
    if (this.isClosed) return;
    const limit = binding.getStreamLimit(this.#session);
    if (limit < 0 || (limit === 0 && this.#streams.size === 0))
      return this.#close(createError("UND_ERR_SOCKET", "The HTTP/2 session ended before the response did"));
    // As with HTTP/1, a response whose reader is behind does not keep the process alive.
    if (this.#streams.keys().some((exchange) => !exchange.isPaused)) this.#socket.ref();
    else this.#socket.unref();
  }

  /** @param {Buffer} chunk */
  #receive(chunk) {
    if (this.isClosed) return;
    try {
      this.#dispatch(binding.receive(this.#session, chunk));
    } catch (error) {
      this.#close(error);
    }
    this.#scheduleFlush();
  }

  /** @param {any[]} events */
  #dispatch(events) {
    const time = now();
    for (let index = 0; index < events.length; index += 3) {
      const stream = this.#streamsById.get(events[index + 1]);
      if (!stream) continue;
      const event = events[index];
      const value = events[index + 2];
      stream.lastActivity = time;
      if (event === HEADERS) this.#onHeaders(stream.exchange, value);
      else if (event === DATA) this.#onData(stream, value);
      else if (event === END) this.#onEnd(stream);
      else if (event === CLOSE) this.#onReset(stream, value);
      else stream.onDrain?.(true);
    }
  }

  /**
   * nghttp2 has checked that a response starts with a three-digit status.
   * @param {Exchange} exchange
   * @param {string} lines
   */
  #onHeaders(exchange, lines) {
    const status = +lines.slice(STATUS_PREFIX.length, STATUS_PREFIX.length + 3);
    if (exchange.hasHead || status < 200) return;
    exchange.hasHead = true;
    exchange.handler.onHead(status, "", lines.slice(STATUS_PREFIX.length + 4));
  }

  /**
   * @param {Stream} stream
   * @param {Buffer} chunk
   */
  #onData(stream, chunk) {
    stream.unconsumedSize += chunk.length;
    stream.exchange.handler.onData(chunk);
    this.updateFlow(stream.exchange);
  }

  /** @param {Stream} stream */
  #onEnd(stream) {
    if (stream.isSending) binding.cancel(this.#session, stream.id);
    this.#removeStream(stream);
    stream.exchange.end();
  }

  /**
   * @param {Stream} stream
   * @param {string} errorName
   */
  #onReset(stream, errorName) {
    const { exchange } = stream;
    const { body } = exchange.request;
    this.#removeStream(stream);
    // RFC 9113, Request Reliability: the server has not processed a refused stream, or one past its GOAWAY.
    const isReplayable = !exchange.hasHead && (!body || body instanceof Uint8Array);
    if (errorName === "REFUSED_STREAM" && isReplayable && exchange.refusalCount++ < MAX_REFUSAL_COUNT)
      return this.#origin.dispatch(exchange);
    const message = `Stream closed with error code NGHTTP2_${errorName}`;
    exchange.fail(Object.assign(new Error(message), { code: "ERR_HTTP2_STREAM_ERROR" }));
  }

  /** @param {Stream} stream */
  #removeStream(stream) {
    this.#streamsById.delete(stream.id);
    this.#streams.delete(stream.exchange);
    this.#lastActivity = now();
    stream.exchange.carrier = undefined;
    stream.onDrain?.(false);
  }

  /** @param {Exchange} exchange */
  updateFlow(exchange) {
    const stream = this.#streams.get(exchange);
    if (!stream) return;
    if (!exchange.isPaused) {
      binding.consume(this.#session, stream.id, stream.unconsumedSize);
      stream.unconsumedSize = 0;
      stream.lastActivity = now();
    }
    this.#scheduleFlush();
  }

  /** @param {Exchange} exchange */
  cancel(exchange) {
    const stream = this.#streams.get(exchange);
    if (!stream) return;
    binding.cancel(this.#session, stream.id);
    this.#removeStream(stream);
    this.#scheduleFlush();
  }

  /** @param {number} time */
  checkTimeouts(time) {
    for (const { exchange, lastActivity } of this.#streams.values()) exchange.checkTimeout(time - lastActivity);
    if (this.#streams.size === 0 && time - this.#lastActivity >= IDLE_TIMEOUT) this.#close(undefined);
  }

  /** @param {unknown} error Why the open streams fail. */
  #close(error) {
    if (this.isClosed) return;
    this.isClosed = true;
    binding.close(this.#session);
    this.#socket.destroy();
    this.#origin.removeConnection(this);
    for (const stream of this.#streams.values()) {
      this.#removeStream(stream);
      stream.exchange.fail(error);
    }
  }
}

exports.Http2Connection = Http2Connection;
