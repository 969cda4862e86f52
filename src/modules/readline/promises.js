"use strict";

const readline = require("readline");
const errors = require("host/errors");
const cursor = require("modules/readline/cursor");
const { nextTick, kPromisify } = require("host/tools");

class Interface extends readline.Interface {}
Interface.prototype.question = readline.Interface.prototype.question[kPromisify];

/** Gathers changes to a terminal, to make them all at once. */
class Readline {
  #stream;
  #autoCommit;
  #waiting = [];

  constructor(stream, options) {
    if (!require("modules/stream/status").isWritable(stream))
      throw errors.ERR_INVALID_ARG_TYPE("stream", "Writable", stream);
    errors.validateBoolean(options?.autoCommit ?? false, "options.autoCommit");
    this.#stream = stream;
    this.#autoCommit = options?.autoCommit;
  }

  static {
    for (const [name, sequenceFor] of Object.entries(cursor)) {
      this.prototype[name] = function (...args) {
        for (const value of args) if (value !== undefined) errors.validateInteger(value, name);
        this.#waiting.push(sequenceFor(...args));
        if (this.#autoCommit) nextTick(() => this.#waiting.length && this.commit());
        return this;
      };
    }
  }

  commit() {
    return new Promise((resolve) => this.#stream.write(this.#waiting.splice(0).join(""), resolve));
  }

  rollback() {
    this.#waiting = [];
    return this;
  }
}

Object.assign(exports, { Interface, Readline, createInterface: (...args) => new Interface(...args) });
