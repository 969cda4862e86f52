// @ts-check
// The stream that a server's "upgrade" event passes instead of the socket while the request's body is still arriving.
"use strict";

const { Duplex } = require("stream");

/** Writes go to the socket at once. Reads start with the first byte after the request's body. */
class UpgradeStream extends Duplex {
  #socket;
  /** @type {import("http").IncomingMessage | undefined} Undefined once its body has ended. */
  #request;

  /**
   * @param {import("net").Socket} socket
   * @param {import("http").IncomingMessage} request
   */
  constructor(socket, request) {
    super({ allowHalfOpen: socket.allowHalfOpen });
    this.#socket = socket;
    this.#request = request;
    socket.on("error", (error) => this.destroy(error));
    socket.on("close", () =>
      socket.readableEnded && !this.#request ? this.once("end", this.destroy) : this.destroy(),
    );
  }

  /** @param {Buffer} rest The bytes that were read together with the end of the body. */
  finishRequest(rest) {
    const socket = this.#socket;
    this.#request = undefined;
    if (rest.length) this.push(rest);
    socket.on("data", (chunk) => this.push(chunk) || socket.pause()).on("end", () => this.push(null));
    socket.resume();
  }

  /** A program that reads this stream and not the request discards the request's body. */
  _read() {
    if (!this.#request) this.#socket.resume();
    else if (this.#request.readableFlowing === null && !this.#request.listenerCount("readable")) this.#request.resume();
  }

  /** @type {InstanceType<typeof Duplex>["_write"]} */
  _write(chunk, encoding, callback) {
    this.#socket.write(chunk, encoding, callback);
  }

  /** @param {() => void} callback */
  _final(callback) {
    this.#socket.end(callback);
  }

  /** @type {InstanceType<typeof Duplex>["_destroy"]} */
  _destroy(error, callback) {
    this.#socket.destroy();
    callback(error);
  }
}

module.exports = { UpgradeStream };
