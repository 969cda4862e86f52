// fs.Dir, which reads a folder a part at a time.
"use strict";

const binding = native("fs");
const errors = require("host/errors");
const { step, runSync, runAsync } = require("modules/fs/operations");
const { toEntries, joinPath } = require("modules/fs/trees");
const { encodeName } = require("modules/fs/options");
const { nextTick, noop } = require("host/tools");

/** Closes the descriptor of a Dir that was dropped while open. */
const abandoned = new FinalizationRegistry((cursor) => cursor.fd !== undefined && binding.close(undefined, cursor.fd));

class Dir {
  #path;
  #options;
  /** The `folder` that is being read, and its `fd` until it has ended. Undefined once closed. */
  #cursor;
  /** In reverse order. */
  #entries = [];
  #subfolders = [];
  /** The last of the asynchronous calls, which take turns, until it has ended. */
  #lastCall;

  constructor(fd, folder, options) {
    if (fd === undefined) throw errors.ERR_MISSING_ARGS("handle");
    this.#path = folder;
    this.#options = options;
    this.#cursor = { fd, folder };
    abandoned.register(this, this.#cursor);
  }

  get path() {
    if (!(#path in this)) throw errors.ERR_INVALID_THIS("Dir");
    return this.#path;
  }

  #openCursor() {
    if (!this.#cursor) throw errors.coded(Error, "ERR_DIR_CLOSED", "Directory handle was closed");
    return this.#cursor;
  }

  *#release(cursor) {
    const { fd } = cursor;
    cursor.fd = undefined;
    if (fd !== undefined) yield step(binding.close, [fd]);
  }

  *#read() {
    const cursor = this.#openCursor();
    while (this.#entries.length === 0) {
      if (cursor.fd === undefined) {
        if (this.#subfolders.length === 0) return null;
        cursor.folder = this.#subfolders.shift();
        cursor.fd = yield step(binding.opendir, [cursor.folder]);
      }
      const found = yield step(binding.readSome, [cursor.fd]);
      if (found) this.#entries = (yield toEntries(found, cursor.folder)).reverse();
      else yield this.#release(cursor);
    }
    const entry = this.#entries.pop();
    if (this.#options.recursive && entry.isDirectory()) this.#subfolders.push(joinPath(entry.parentPath, entry.name));
    entry.name = encodeName(entry.name, this.#options.encoding);
    return entry;
  }

  *#close() {
    const cursor = this.#openCursor();
    this.#cursor = undefined;
    yield this.#release(cursor);
  }

  #now(plan) {
    if (!this.#lastCall) return runSync(plan);
    const message = "Cannot do synchronous work on directory handle with concurrent asynchronous operations";
    throw errors.coded(Error, "ERR_DIR_CONCURRENT_OPERATION", message);
  }

  #later(plan, callback) {
    if (callback !== undefined) errors.validateFunction(callback, "callback");
    const result = (this.#lastCall?.then(() => runAsync(plan)) ?? runAsync(plan)).finally(() => {
      if (this.#lastCall === ended) this.#lastCall = undefined;
    });
    const ended = (this.#lastCall = result.then(noop, noop));
    if (callback === undefined) return result;
    return void result.then(
      (value) => nextTick(callback, null, value),
      (error) => nextTick(callback, error),
    );
  }

  readSync() {
    return this.#now(this.#read());
  }

  closeSync() {
    this.#now(this.#close());
  }

  read(callback) {
    if (callback !== undefined) this.#openCursor();
    return this.#later(this.#read(), callback);
  }

  close(callback) {
    return this.#later(this.#close(), callback);
  }

  async *[Symbol.asyncIterator]() {
    await using open = this;
    const next = () => (this.#entries.length && !this.#lastCall ? open.readSync() : open.read());
    for (let entry; (entry = await next());) yield entry;
  }

  [Symbol.dispose]() {
    if (this.#cursor) this.closeSync();
  }

  async [Symbol.asyncDispose]() {
    if (this.#cursor) await this.close();
  }
}

function openDirectory(folder, options) {
  if (options.bufferSize !== undefined) errors.validateUint32(options.bufferSize, "options.bufferSize", 1);
  return step(binding.opendir, [folder], (fd) => new Dir(fd, folder, options));
}

Object.assign(exports, { Dir, openDirectory });
