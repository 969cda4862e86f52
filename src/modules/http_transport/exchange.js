// @ts-check
// One request and its response, independent of the protocol version and of the connection that carries them.
"use strict";

const { Buffer } = require("buffer");

/**
 * @typedef {object} Request
 * @property {string} origin Serialized, as in "https://example.com:8443".
 * @property {string} method
 * @property {string} path With the query.
 * @property {string} headerText "name: value\r\n" for each validated end-to-end header, Content-Length included.
 * @property {Uint8Array | ReadableStream | undefined} body
 * @property {number | undefined} bodyLength Undefined for a stream of unknown length.
 * @property {boolean} closesConnection
 *
 * @typedef {object} Handler Receives `onHead`, any number of `onData` and `onEnd`; `onError` ends that sequence early.
 * @property {(status: number, statusText: string, lines: string) => void} onHead `lines` has "name\nvalue\n" for each header.
 * @property {(chunk: Buffer) => void} onData The handler may detach the chunk's ArrayBuffer.
 * @property {() => void} onEnd
 * @property {(error: unknown) => void} onError
 *
 * @typedef {object} Carrier What currently has the exchange: a connection, a connection attempt or a dispatcher.
 * @property {(exchange: Exchange) => void} cancel
 * @property {(exchange: Exchange) => void} [updateFlow] Called when `isPaused` has changed.
 */

/** The most bytes that one write passes to a connection, which copies what the kernel does not accept at once. */
const MAX_WRITE_SIZE = 1 << 18;
/** How long a response may make no progress, in milliseconds. */
const RESPONSE_TIMEOUT = 300_000;

/** The `name` of each error `code`, as programs written for Node's fetch expect them. */
const errorNames = {
  UND_ERR_BODY_TIMEOUT: "BodyTimeoutError",
  UND_ERR_CONNECT_TIMEOUT: "ConnectTimeoutError",
  UND_ERR_HEADERS_OVERFLOW: "HeadersOverflowError",
  UND_ERR_HEADERS_TIMEOUT: "HeadersTimeoutError",
  UND_ERR_INVALID_ARG: "InvalidArgumentError",
  UND_ERR_NOT_SUPPORTED: "NotSupportedError",
  UND_ERR_REQ_CONTENT_LENGTH_MISMATCH: "RequestContentLengthMismatchError",
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: "ResponseContentLengthMismatchError",
  UND_ERR_SOCKET: "SocketError",
};

/**
 * @param {keyof typeof errorNames} code
 * @param {string} message
 */
const createError = (code, message) => Object.assign(new Error(message), { name: errorNames[code], code });

const createLengthError = () =>
  createError("UND_ERR_REQ_CONTENT_LENGTH_MISMATCH", "Request body length does not match content-length header");

class Exchange {
  /** @type {Carrier | undefined} */
  carrier;
  isDone = false;
  isPaused = false;
  hasHead = false;
  /** How often a server has declared that it did not process the request. */
  refusalCount = 0;
  /** @type {ReadableStreamDefaultReader | undefined} */
  #reader;

  /**
   * @param {Request} request
   * @param {Handler} handler
   */
  constructor(request, handler) {
    this.request = request;
    this.handler = handler;
  }

  /** @param {boolean} isPaused Whether the handler has as much data as it can buffer. */
  setPaused(isPaused) {
    if (this.isDone || this.isPaused === isPaused) return;
    this.isPaused = isPaused;
    this.carrier?.updateFlow?.(this);
  }

  /**
   * Stops the exchange, and reports `error` to the handler.
   * @param {unknown} error
   */
  fail(error) {
    if (this.isDone) return;
    const { carrier } = this;
    this.#finish(error);
    carrier?.cancel(this);
    this.handler.onError(error);
  }

  /** Reports that the response is complete. A request body that is still being sent is cancelled. */
  end() {
    if (this.isDone) return;
    this.#finish(undefined);
    this.handler.onEnd();
  }

  /** @param {unknown} reason */
  #finish(reason) {
    this.isDone = true;
    this.carrier = undefined;
    const { body } = this.request;
    if (body && !(body instanceof Uint8Array)) (this.#reader ?? body).cancel(reason).catch(() => {});
  }

  /** @param {number} idleTime Milliseconds since the last progress. */
  checkTimeout(idleTime) {
    if (idleTime < RESPONSE_TIMEOUT || this.isPaused) return;
    if (this.hasHead) this.fail(createError("UND_ERR_BODY_TIMEOUT", "Body Timeout Error"));
    else this.fail(createError("UND_ERR_HEADERS_TIMEOUT", "Headers Timeout Error"));
  }

  /** Yields the request body in non-empty chunks, and throws if its length is not the declared one. */
  async *readBody() {
    const { body, bodyLength } = this.request;
    if (body instanceof Uint8Array) return yield* splitChunk(body);
    const reader = (this.#reader = /** @type {ReadableStream} */ (body).getReader());
    let byteCount = 0;
    for (let step; !(step = await reader.read()).done;) {
      const chunk = typeof step.value === "string" ? Buffer.from(step.value) : step.value;
      if (!(chunk instanceof Uint8Array)) throw new TypeError("Received non-Uint8Array chunk");
      byteCount += chunk.length;
      if (byteCount > (bodyLength ?? Infinity)) throw createLengthError();
      yield* splitChunk(chunk);
    }
    if (byteCount < (bodyLength ?? 0)) throw createLengthError();
  }

  /**
   * Passes the request body to `write`, whose result says whether to continue. The last call has an empty chunk.
   * @param {(chunk: Uint8Array) => Promise<boolean>} write
   */
  async sendBody(write) {
    const { carrier } = this;
    try {
      for await (const chunk of this.readBody()) if (this.carrier !== carrier || !(await write(chunk))) return;
      if (this.carrier === carrier) await write(new Uint8Array(0));
    } catch (error) {
      this.fail(error);
    }
  }
}

/** @param {Uint8Array} chunk */
function* splitChunk(chunk) {
  for (let offset = 0; offset < chunk.length; offset += MAX_WRITE_SIZE)
    yield chunk.subarray(offset, offset + MAX_WRITE_SIZE);
}

/**
 * @param {string} headerText As in a Request.
 * @returns {[string, string][]}
 */
function splitHeaderText(headerText) {
  return headerText
    .split("\r\n")
    .slice(0, -1)
    .map((line) => [line.slice(0, line.indexOf(":")), line.slice(line.indexOf(":") + 2)]);
}

exports.Exchange = Exchange;
exports.MAX_WRITE_SIZE = MAX_WRITE_SIZE;
exports.createError = createError;
exports.createLengthError = createLengthError;
exports.splitHeaderText = splitHeaderText;
