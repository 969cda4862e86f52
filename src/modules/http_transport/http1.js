// @ts-check
// A client connection that carries HTTP/1.1 exchanges, one at a time.
"use strict";

const binding = native("http");
const { descriptorOf } = native("sockets");
const { now } = native("engine");
/** @type {any} */
const sockets = require("modules/net/socket");
/** @type {any} */
const { flags, bodyKinds, dispatch, createParser, getField } = require("modules/http/common");
const { MAX_WRITE_SIZE, createError } = require("modules/http_transport/exchange");

/** @typedef {import("./exchange").Exchange} Exchange */

// In milliseconds. An idle connection expires before the server's own timeout, so that no request races with that.
const DEFAULT_IDLE_TIMEOUT = 4000;
const MAX_IDLE_TIMEOUT = 600_000;
const IDLE_TIMEOUT_MARGIN = 2000;

/** @param {string | null} keepAlive The value of the Keep-Alive header. */
function parseIdleTimeout(keepAlive) {
  const seconds = keepAlive && /timeout=(\d+)/i.exec(keepAlive)?.[1];
  return seconds ? Math.min(+seconds * 1000 - IDLE_TIMEOUT_MARGIN, MAX_IDLE_TIMEOUT) : DEFAULT_IDLE_TIMEOUT;
}

class Http1Connection {
  isClosed = false;
  /** @type {Exchange | undefined} */
  #exchange;
  #parser = createParser(false);
  #origin;
  #socket;
  #isPlain;
  #descriptor;
  #isRequestSent = false;
  #isResponseComplete = false;
  #isPersistent = false;
  #hasLength = false;
  /** @type {string | null} */
  #keepAlive = null;
  #idleTimeout = DEFAULT_IDLE_TIMEOUT;
  #lastActivity = now();

  /**
   * @param {import("./pool").Origin} origin
   * @param {any} socket A connected net.Socket or tls.TLSSocket.
   */
  constructor(origin, socket) {
    this.#origin = origin;
    this.#socket = socket;
    this.#isPlain = sockets.isPlain(socket);
    this.#descriptor = descriptorOf((socket._parent ?? socket)._handle);
    if (this.#isPlain) sockets.divert(socket, this.#parser, this.#receive.bind(this));
    else socket.on("data", (/** @type {Buffer} */ chunk) => this.#receive(binding.execute(this.#parser, chunk)));
    socket.on("error", (/** @type {Error} */ error) => this.#close(error));
    socket.on("end", () => this.#onInputEnd()).on("close", () => this.#onInputEnd());
    socket.resume();
  }

  /**
   * Whether this idle connection can carry a request. The loop may not have seen yet that the server has closed it,
   * and a request is never sent twice, so the kernel is asked.
   */
  checkReusable() {
    const isExpired = now() - this.#lastActivity >= this.#idleTimeout;
    if (isExpired || (!this.isClosed && this.#descriptor >= 0 && !binding.isQuiescent(this.#descriptor))) this.#close();
    return !this.isClosed;
  }

  /** @param {Exchange} exchange */
  start(exchange) {
    const { method, path, headerText, body, bodyLength, closesConnection } = exchange.request;
    const { targetPrefix, hostLines } = this.#origin;
    this.#exchange = exchange;
    exchange.carrier = this;
    this.#lastActivity = now();
    this.#socket.ref();
    // Some servers send a body in response to HEAD, which would be read as the next response.
    this.#isPersistent = !closesConnection && method !== "HEAD";
    if (method === "HEAD") binding.setBodyKind(this.#parser, bodyKinds.NONE);
    const connection = this.#isPersistent ? "connection: keep-alive\r\n" : "connection: close\r\n";
    const isChunked = bodyLength === undefined;
    const lastLines = isChunked ? "transfer-encoding: chunked\r\n\r\n" : "\r\n";
    const head = `${method} ${targetPrefix}${path} HTTP/1.1\r\n${hostLines}${connection}${headerText}${lastLines}`;
    this.#isRequestSent = !body || (body instanceof Uint8Array && body.length <= MAX_WRITE_SIZE);
    this.#write(head, (this.#isRequestSent && /** @type {Uint8Array} */ (body)) || "", "");
    if (!this.#isRequestSent) exchange.sendBody((chunk) => this.#writeBody(chunk, isChunked));
  }

  /**
   * A failed write does not close a plain socket: the server may have sent a response before it stopped reading.
   * @param {string} head
   * @param {Uint8Array | ""} body
   * @param {string} tail
   * @param {(error?: unknown) => void} [onFlushed]
   */
  #write(head, body, tail, onFlushed) {
    const socket = this.#socket;
    if (this.#isPlain) {
      const result = sockets.send(socket, head, body, tail);
      if (result > 0 && onFlushed) socket._write("", "utf8", onFlushed);
      else onFlushed?.(result);
      return;
    }
    socket.cork();
    if (head) socket.write(head, "latin1");
    if (body.length) socket.write(body);
    if (tail || onFlushed) socket.write(tail, "latin1", onFlushed);
    socket.uncork();
  }

  /**
   * @param {Uint8Array} chunk Empty at the end of the body.
   * @param {boolean} isChunked
   * @returns {Promise<boolean>}
   */
  #writeBody(chunk, isChunked) {
    this.#lastActivity = now();
    this.#isRequestSent = chunk.length === 0;
    const sizeLine = isChunked ? `${chunk.length.toString(16)}\r\n` : "";
    return new Promise((resolve) => this.#write(sizeLine, chunk, isChunked ? "\r\n" : "", (error) => resolve(!error)));
  }

  /** @param {unknown[]} events */
  #receive(events) {
    const exchange = this.#exchange;
    if (!exchange) return this.#close();
    this.#lastActivity = now();
    dispatch(events, this);
    if (!this.#isResponseComplete) return;
    this.#isResponseComplete = false;
    this.#exchange = undefined;
    const isReusable = this.#isPersistent && this.#isRequestSent && !binding.isInMessage(this.#parser);
    if (isReusable && !this.isClosed) this.release();
    else this.#close();
  }

  /** Makes the connection idle. It goes on reading, to detect that the server has closed it. */
  release() {
    this.#setReading(true);
    this.#socket.unref();
    this.#origin.idleConnections.push(this);
  }

  /**
   * @param {number} status
   * @param {string} statusText
   * @param {string} lines
   * @param {number} bits
   */
  onHead(status, statusText, lines, bits) {
    const exchange = this.#exchange;
    if (!exchange || exchange.hasHead || status === 101 || status < 100) {
      this.#close(createError("UND_ERR_SOCKET", status === 101 ? "bad upgrade" : "bad response"));
      return false;
    }
    if (status < 200) return true;
    if (!(bits & flags.KEEP_ALIVE)) this.#isPersistent = false;
    // A server that declares a body where the status forbids one may also send it.
    if ((status === 204 || status === 304) && bits & flags.FRAMED_BODY && getField(lines, "content-length") !== "0")
      this.#isPersistent = false;
    this.#hasLength = !this.#isPersistent && getField(lines, "content-length") !== null;
    const keepAlive = getField(lines, "keep-alive");
    if (keepAlive !== this.#keepAlive) this.#idleTimeout = parseIdleTimeout((this.#keepAlive = keepAlive));
    exchange.hasHead = true;
    exchange.handler.onHead(status, statusText, lines);
    return !this.isClosed;
  }

  /** @param {Buffer} chunk */
  onBody(chunk) {
    this.#exchange?.handler.onData(chunk);
  }

  onEnd() {
    if (!this.#exchange?.hasHead) return;
    this.#isResponseComplete = true;
    this.#exchange.end();
  }

  /** @param {{ code: string, reason: string }} error */
  onError({ code, reason }) {
    if (code === "HPE_HEADER_OVERFLOW")
      return this.#close(createError("UND_ERR_HEADERS_OVERFLOW", "Headers Overflow Error"));
    const message = `Response does not match the HTTP/1.1 protocol (${reason})`;
    this.#close(Object.assign(new Error(message), { name: "HTTPParserError", code }));
  }

  #onInputEnd() {
    // This completes a body of unknown length.
    if (this.#exchange) dispatch(binding.execute(this.#parser), { onEnd: () => this.onEnd(), onError() {} });
    if (!this.#exchange || this.#exchange.isDone) return this.#close();
    this.#close(
      this.#hasLength
        ? createError(
            "UND_ERR_RES_CONTENT_LENGTH_MISMATCH",
            "Response body length does not match content-length header",
          )
        : createError("UND_ERR_SOCKET", "other side closed"),
    );
  }

  /** @param {boolean} isReading */
  #setReading(isReading) {
    if (this.#isPlain) (isReading ? sockets.startReading : sockets.stopReading)(this.#socket);
    else this.#socket[isReading ? "resume" : "pause"]();
  }

  /** @param {Exchange} exchange */
  updateFlow(exchange) {
    this.#lastActivity = now();
    if (!this.#socket.destroyed) this.#setReading(!exchange.isPaused);
  }

  cancel() {
    this.#close();
  }

  /** @param {number} time */
  checkTimeouts(time) {
    if (this.#exchange) this.#exchange.checkTimeout(time - this.#lastActivity);
    else if (time - this.#lastActivity >= this.#idleTimeout) this.#close();
  }

  /** @param {Error} [error] Why the current exchange fails, if there is one that has not finished. */
  #close(error) {
    if (this.isClosed) return;
    const exchange = this.#exchange;
    this.isClosed = true;
    this.#exchange = undefined;
    this.#socket.destroy();
    this.#origin.removeConnection(this);
    exchange?.fail(error);
  }
}

exports.Http1Connection = Http1Connection;
