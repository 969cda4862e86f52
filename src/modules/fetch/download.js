// @ts-check
// A response as it arrives: its head, and a bounded buffer of its decoded body.
"use strict";

const accumulators = native("accumulator");
const { Buffer } = require("buffer");
/** @type {any} */
const { onAbort } = require("host/tools");
/** @type {any} */
const { getField } = require("modules/http/common");
const { Exchange } = require("modules/http_transport/exchange");

/** Reading from the network stops while this many bytes wait for a reader. */
const HIGH_WATER_MARK = 1 << 18;

/** @param {unknown} cause */
const createNetworkError = (cause) =>
  new TypeError("fetch failed", { cause: typeof cause === "string" ? new Error(cause) : cause });

/** @param {number} status */
const isNullBodyStatus = (status) =>
  status === 101 || status === 103 || status === 204 || status === 205 || status === 304;

/**
 * The connection retains this object, which references its reader only during a read. So a response that the program
 * has dropped can be collected, and that cancels the download.
 */
class Download {
  status = 0;
  statusText = "";
  headerLines = "";
  hasBody = false;
  /** @type {"open" | "complete" | "failed"} */
  state = "open";
  /** @type {unknown} */
  error;
  /** @type {WeakRef<{ error(reason: unknown): void }> | undefined} The controller of the body's stream. */
  controller;
  /** @type {Buffer[]} */
  #chunks = [];
  #size = 0;
  /** @type {(() => void) | undefined} */
  #wake;
  /** @type {import("./decoders").Sink} */
  #input = this;
  /** @type {import("./decoders").Source} */
  #output;
  /** @type {(() => void) | undefined} */
  #stopListening;

  /**
   * @param {import("modules/http_transport/exchange").Request} request
   * @param {AbortSignal | undefined} signal
   */
  constructor(request, signal) {
    this.#output = this.exchange = new Exchange(request, this);
    if (signal) this.#stopListening = onAbort(signal, () => this.cancel(signal.reason));
  }

  /** Settles when the head has arrived, or later when there is data, the end or an error. */
  waitForProgress() {
    return new Promise((resolve) => (this.#wake = /** @type {() => void} */ (resolve)));
  }

  #notify() {
    const wake = this.#wake;
    this.#wake = undefined;
    wake?.();
  }

  // The exchange's Handler.

  /**
   * @param {number} status
   * @param {string} statusText
   * @param {string} lines
   */
  onHead(status, statusText, lines) {
    const { request } = this.exchange;
    this.hasBody = request.method !== "HEAD" && !isNullBodyStatus(status);
    const contentEncoding = this.hasBody && getField(lines, "content-encoding");
    if (contentEncoding) {
      try {
        const { insertDecoders } = require("modules/fetch/decoders");
        ({ input: this.#input, output: this.#output } = insertDecoders(contentEncoding, this.exchange, this));
      } catch (error) {
        return this.exchange.fail(error);
      }
    }
    this.status = status;
    this.statusText = statusText;
    this.headerLines = lines;
    this.#notify();
  }

  /** @param {Buffer} chunk */
  onData(chunk) {
    this.#input.write(chunk);
  }

  onEnd() {
    if (this.status) this.#input.end();
    else this.destroy(new Error("The response has no head"));
  }

  /** @param {unknown} error */
  onError(error) {
    this.destroy(error);
  }

  // The decoders' Sink.

  /** @param {Buffer} chunk */
  write(chunk) {
    if (this.state !== "open") return;
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size > HIGH_WATER_MARK) this.#output.setPaused(true);
    this.#notify();
  }

  end() {
    if (this.state !== "open") return;
    this.state = "complete";
    // A decoder ends early if other bytes follow the compressed data.
    this.#release(undefined);
  }

  /** @param {unknown} cause */
  destroy(cause) {
    if (this.state !== "open") return;
    this.#fail(this.status ? new TypeError("terminated", { cause }) : createNetworkError(cause));
  }

  /**
   * Discards the rest of the response. Reads fail with `reason`.
   * @param {unknown} reason
   */
  cancel(reason) {
    if (this.state !== "open") return;
    this.#chunks = [];
    this.#size = 0;
    this.#fail(reason);
  }

  /** @param {unknown} error */
  #fail(error) {
    this.state = "failed";
    this.error = error;
    if (this.#chunks.length === 0) this.controller?.deref()?.error(error);
    this.#release(error);
  }

  /** @param {unknown} reason */
  #release(reason) {
    this.#stopListening?.();
    this.exchange.fail(reason);
    this.#input.destroy(reason);
    this.#notify();
  }

  /** Removes the buffered chunks, and returns them. */
  takeChunks() {
    const chunks = this.#chunks;
    this.#chunks = [];
    this.#size = 0;
    this.#output.setPaused(false);
    return chunks;
  }

  /** Removes the buffered chunks, and returns them as one Buffer. */
  takeBytes() {
    const chunks = this.takeChunks();
    return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
  }

  /** Resolves with at least one chunk, or with none at the end of the body. */
  async read() {
    while (this.#chunks.length === 0 && this.state === "open") await this.waitForProgress();
    if (this.#chunks.length === 0 && this.state === "failed") throw this.error;
    const chunks = this.takeChunks();
    // A byte stream detaches what it is given, and a decoder's chunks may share an ArrayBuffer.
    return this.#input === this ? chunks : chunks.map((chunk) => new Uint8Array(chunk));
  }

  /** Resolves with the complete body, in memory that nothing else references. */
  async readAll() {
    const accumulator = accumulators.create();
    for (;;) {
      while (this.#chunks.length) for (const chunk of this.takeChunks()) accumulators.append(accumulator, chunk);
      if (this.state === "failed") throw this.error;
      if (this.state === "complete") return Buffer.from(accumulators.takeBuffer(accumulator));
      await this.waitForProgress();
    }
  }
}

module.exports = { Download, createNetworkError, isNullBodyStatus };
