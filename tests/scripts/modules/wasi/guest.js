"use strict";
// Issues WASI system calls from JavaScript, as a guest would, in a temporary directory.

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { WASI } = require("node:wasi");

const ERROR_NAMES = {
  0: "ok",
  6: "EAGAIN",
  8: "EBADF",
  10: "EBUSY",
  20: "EEXIST",
  28: "EINVAL",
  31: "EISDIR",
  32: "ELOOP",
  37: "ENAMETOOLONG",
  44: "ENOENT",
  52: "ENOSYS",
  54: "ENOTDIR",
  55: "ENOTEMPTY",
  61: "EOVERFLOW",
  63: "EPERM",
  76: "ENOTCAPABLE",
};
const PREOPEN_FD = 3;
const RESULT_ADDRESS = 0;
const READ_RIGHTS = 0x0ffffebe - 0x400000; // without datasync, write, allocate and filestat_set_size
const RIGHTS = { read: BigInt(READ_RIGHTS), write: 0x8e001ffn };
const OPEN_FLAGS = { create: 1, directory: 2, exclusive: 4, truncate: 8 };

class Guest {
  #nextAddress = 256;

  constructor(options = {}) {
    this.parentDirectory = fs.mkdtempSync(path.join(os.tmpdir(), "bide-wasi-"));
    process.on("exit", () => fs.rmSync(this.parentDirectory, { recursive: true }));
    this.directory = path.join(this.parentDirectory, "root");
    fs.mkdirSync(this.directory);
    // --jitless has no WebAssembly.
    this.memory = globalThis.WebAssembly ? new WebAssembly.Memory({ initial: 1 }) : { buffer: new ArrayBuffer(65536) };
    this.view = new DataView(this.memory.buffer);
    this.bytes = Buffer.from(this.memory.buffer);
    this.wasi = new WASI({ version: "preview1", preopens: { "/root": this.directory }, ...options });
    this.wasi.initialize({ exports: { memory: this.memory } });
  }

  #allocate(bytes) {
    this.bytes.set(bytes, this.#nextAddress);
    return (this.#nextAddress += bytes.length) - bytes.length;
  }

  /** Returns the error's name. A string argument is passed as its address and size. */
  call(name, ...args) {
    this.#nextAddress = 256;
    const expanded = args.flatMap((value) =>
      typeof value === "string" ? [this.#allocate(Buffer.from(value)), Buffer.byteLength(value)] : [value],
    );
    const error = this.wasi.wasiImport[name](...expanded);
    return ERROR_NAMES[error] ?? error;
  }

  getUint32(address = RESULT_ADDRESS) {
    return this.view.getUint32(address, true);
  }

  getUint64(address = RESULT_ADDRESS) {
    return this.view.getBigUint64(address, true);
  }

  setUint32s(address, ...values) {
    values.forEach((value, index) => this.view.setUint32(address + 4 * index, value, true));
  }

  /** Returns a descriptor, or the error's name. */
  open(name, { fd = PREOPEN_FD, flags = 0, rights = RIGHTS.read, fdFlags = 0, follows = true } = {}) {
    const error = this.call("path_open", fd, follows ? 1 : 0, name, flags, rights, rights, fdFlags, RESULT_ADDRESS);
    return error === "ok" ? this.getUint32() : error;
  }

  /** Returns the byte count, or the error's name. Each text is one vector. */
  write(fd, texts, offset) {
    texts.forEach((text, index) =>
      this.setUint32s(64 + 8 * index, 8192 + 256 * index, this.bytes.write(text, 8192 + 256 * index)),
    );
    const error =
      offset === undefined
        ? this.call("fd_write", fd, 64, texts.length, RESULT_ADDRESS)
        : this.call("fd_pwrite", fd, 64, texts.length, offset, RESULT_ADDRESS);
    return error === "ok" ? this.getUint32() : error;
  }

  /** Returns the text, or the error's name. */
  read(fd, size, offset) {
    this.setUint32s(64, 8192, 1, 8193, size - 1);
    const error =
      offset === undefined
        ? this.call("fd_read", fd, 64, 2, RESULT_ADDRESS)
        : this.call("fd_pread", fd, 64, 2, offset, RESULT_ADDRESS);
    return error === "ok" ? this.bytes.toString("utf8", 8192, 8192 + this.getUint32()) : error;
  }
}

module.exports = { Guest, PREOPEN_FD, RIGHTS, OPEN_FLAGS };
