// FileHandle
"use strict";

const EventEmitter = require("events");
const fs = require("fs");
const promises = require("fs/promises");
const { operations, runAsync, runSync, kDescriptor, kStreamCount } = require("modules/fs/operations");
const { kPromisify } = require("host/tools");

/** As in Node, dropping an open handle is an error. */
const openHandles = new FinalizationRegistry((fd) => {
  runSync(operations.close(fd));
  const message = `A FileHandle was closed by garbage collection. Close it explicitly. File descriptor: ${fd}`;
  throw require("host/errors").coded(Error, "ERR_INVALID_STATE", message);
});

/** The script that tracks the descriptors of this thread, if it is a worker. */
const getWorkerScript = () =>
  native("engine").isLoaded("modules/worker_threads/main") ? require("modules/worker_threads/main") : undefined;

class FileHandle extends EventEmitter {
  #fd;
  #running = new Set();
  #closing;

  constructor(fd) {
    super();
    this.#fd = fd;
    openHandles.register(this, fd, this);
  }

  static {
    /** For modules/messaging/clone.js. */
    exports.transfer = {
      isTransferable: (handle) =>
        handle.#fd >= 0 && !handle.#closing && handle.#running.size === 0 && !handle[kStreamCount],
      detach(handle) {
        const fd = handle.#fd;
        openHandles.unregister(handle);
        handle.#fd = -1;
        handle.#closing = Promise.resolve();
        getWorkerScript()?.untrackDescriptor(fd);
        return [fd];
      },
      attach(fd) {
        getWorkerScript()?.trackDescriptor(fd);
        return new FileHandle(fd);
      },
    };

    const onDescriptor = (name) => (handle, args) => runAsync(operations[name](handle.fd, ...args));
    const withBuffer = (name) => (handle, args) => fs[name][kPromisify](handle.fd, ...args);
    const onHandle = (name) => (handle, args) => promises[name](handle, ...args);
    const methods = {
      chmod: onDescriptor("fchmod"),
      chown: onDescriptor("fchown"),
      datasync: onDescriptor("fdatasync"),
      sync: onDescriptor("fsync"),
      stat: onDescriptor("fstat"),
      truncate: onDescriptor("ftruncate"),
      utimes: onDescriptor("futimes"),
      read: withBuffer("read"),
      readv: withBuffer("readv"),
      write: withBuffer("write"),
      writev: withBuffer("writev"),
      readFile: onHandle("readFile"),
      writeFile: onHandle("writeFile"),
      appendFile: onHandle("appendFile"),
    };
    for (const [name, start] of Object.entries(methods)) {
      this.prototype[name] = async function (...args) {
        if (this.#fd < 0 || this.#closing)
          throw Object.assign(new Error("file closed"), { code: "EBADF", syscall: name });
        const operation = start(this, args);
        this.#running.add(operation);
        try {
          return await operation;
        } finally {
          this.#running.delete(operation);
        }
      };
    }
  }

  get fd() {
    return this.#fd;
  }

  get [kDescriptor]() {
    return this.#fd;
  }

  async #closeWhenIdle() {
    if (this.#running.size) await Promise.allSettled(this.#running);
    const fd = this.#fd;
    this.#fd = -1;
    await runAsync(operations.close(fd));
  }

  close() {
    if (!this.#closing) {
      openHandles.unregister(this);
      this.#closing = this.#closeWhenIdle();
      this.emit("close");
    }
    return this.#closing;
  }

  createReadStream(options) {
    return fs.createReadStream(undefined, { ...options, fd: this });
  }

  createWriteStream(options) {
    return fs.createWriteStream(undefined, { ...options, fd: this });
  }

  readLines(options) {
    return require("readline").createInterface({ input: this.createReadStream(options), crlfDelay: Infinity });
  }

  readableWebStream(options) {
    return require("stream").Readable.toWeb(this.createReadStream({ autoClose: options?.autoClose ?? false }), {
      type: "bytes",
    });
  }

  async [Symbol.asyncDispose]() {
    await this.close();
  }
}

exports.FileHandle = FileHandle;
