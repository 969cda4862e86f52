// @ts-check
// Standard output or error that is not a terminal. No data waits in the Writable's buffer, where an exit would lose it:
// each chunk goes to the queue of loop/stdio.c, and that queue's backlog drives callbacks and backpressure.
"use strict";

const { getOutputBacklog, awaitOutput, getContext, setContext } = native("engine");
/** @type {any} */
const { Writable } = require("modules/stream/writable");
/** @type {any} */
const { writeNow } = require("modules/process/stdio");

/** @typedef {(error?: Error | null) => void} WriteCallback */

class Output extends Writable {
  /** Callbacks that wait for the backlog, each with its async context. @type {[WriteCallback, unknown][]} */
  #callbacks = [];
  #isAwaiting = false;
  #needsDrain = false;

  /** @param {number} fd */
  constructor(fd) {
    super({ decodeStrings: false });
    this.fd = fd;
  }

  #awaitBacklog() {
    if (this.#isAwaiting) return;
    const callbacks = this.#callbacks.splice(0);
    awaitOutput(this.fd, (/** @type {number} */ errno) => {
      const error = errno ? /** @type {any} */ (require("host/errors")).errnoError(errno, "write") : null;
      const drains = this.#needsDrain && getOutputBacklog(this.fd) < this.writableHighWaterMark + 1;
      this.#isAwaiting = false;
      if (drains || error) this.#needsDrain = false;
      // One error fails every waiting write, and is emitted once.
      if (error) for (const entry of this.#callbacks.splice(0)) callbacks.push(entry);
      if (this.#needsDrain || this.#callbacks.length) this.#awaitBacklog();
      if (drains && !error) this.emit("drain");
      for (const [callback, context] of callbacks) {
        setContext(context);
        callback(error);
      }
      if (error) this.destroy(error);
    });
    this.#isAwaiting = true;
  }

  /**
   * @param {WriteCallback} callback
   * @param {Error | null} [error]
   */
  #callWhenWritten(callback, error) {
    if (error || (!this.#isAwaiting && getOutputBacklog(this.fd) === 0)) {
      callback(error);
      return;
    }
    this.#callbacks.push([callback, getContext()]);
    this.#awaitBacklog();
  }

  /**
   * @param {unknown} chunk
   * @param {string | WriteCallback} [encoding]
   * @param {WriteCallback} [callback]
   */
  write(chunk, encoding, callback) {
    const listener = typeof encoding === "function" ? encoding : callback;
    const hasCapacity = super.write(
      chunk,
      typeof encoding === "function" ? undefined : encoding,
      typeof listener === "function" && (#callbacks in this ? this.#callWhenWritten.bind(this, listener) : listener),
    );
    const backlog = getOutputBacklog(this.fd);
    if (backlog === 0 || backlog < this.writableHighWaterMark || !(#callbacks in this)) return hasCapacity;
    this.#needsDrain = true;
    this.#awaitBacklog();
    return false;
  }

  get writableLength() {
    return this._writableState.length + getOutputBacklog(this.fd);
  }

  get writableNeedDrain() {
    return (#callbacks in this && this.#needsDrain) || super.writableNeedDrain;
  }
}
Output.prototype._write = writeNow;

exports.Output = Output;
