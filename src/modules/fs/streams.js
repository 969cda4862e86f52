// fs.ReadStream and fs.WriteStream
"use strict";

const fs = require("fs");
const { Buffer } = require("buffer");
const { Readable, Writable, finished } = require("stream");
const errors = require("host/errors");
const { toPath, toDescriptor, toOptions } = require("modules/fs/options");
const { kStreamCount } = require("modules/fs/operations");
const { extend } = require("host/tools");

const kFiles = Symbol("fs");
const kBusy = Symbol("busy");
const kRelease = Symbol("release");
const kWhenIdle = Symbol("whenIdle");

/** Sets what both kinds share, and gives the options for the base class. */
function setUp(stream, path, options, flags) {
  const handle = typeof options.fd === "object" ? options.fd : null;
  if (handle && options.fs) throw errors.ERR_METHOD_NOT_IMPLEMENTED("FileHandle with fs");
  stream[kFiles] = handle
    ? { ...fs, close: (fd, callback) => handle.close().then(() => callback(), callback) }
    : (options.fs ?? fs);
  const needed = [
    options.fd === undefined && "open",
    flags === "r" ? "read" : (stream[kFiles].write || !stream[kFiles].writev) && "write",
    flags === "w" && stream[kFiles].writev && "writev",
    options.autoClose !== false && "close",
  ];
  for (const name of needed.filter(Boolean)) errors.validateFunction(stream[kFiles][name], `options.fs.${name}`);
  stream[kBusy] = false;
  stream.fd = options.fd === undefined || options.fd === null ? null : toDescriptor(handle?.fd ?? options.fd);
  if (handle) {
    const closeStream = () => stream.close();
    handle.on("close", closeStream);
    handle[kStreamCount] = (handle[kStreamCount] ?? 0) + 1;
    stream[kRelease] = () => handle.off("close", closeStream)[kStreamCount]--;
  }
  if (stream.fd === null)
    Object.assign(stream, { path: toPath(path), flags: options.flags ?? flags, mode: options.mode ?? 0o666 });
  if (options.start !== undefined) errors.validateInteger(options.start, "start", 0);
  stream.start = stream.pos = options.start;
  return { ...options, autoDestroy: options.autoClose ?? true };
}

/** Marks an operation as running, and gives the function that ends it. The file is not closed in between. */
function busy(stream, callback) {
  stream[kBusy] = true;
  return (...results) => {
    stream[kBusy] = false;
    stream[kWhenIdle]?.();
    callback(...results);
  };
}

function openByOverride(stream, callback) {
  stream.emit = (name, ...args) => {
    if (name === "open" || name === "error") {
      delete stream.emit;
      callback(name === "error" ? args[0] : undefined);
    }
    return name === "error" || Object.getPrototypeOf(stream).emit.call(stream, name, ...args);
  };
  stream.open();
}

const shared = {
  _construct(callback) {
    if (typeof this.fd === "number") return callback();
    // A subclass may open the file in its own way, and emits "open" when it has.
    if (this.open !== shared.open) return openByOverride(this, callback);
    return this[kFiles].open(this.path, this.flags, this.mode, (error, fd) => {
      if (!error) this.fd = fd;
      callback(error);
      if (!error) for (const event of [["open", fd], ["ready"]]) this.emit(...event);
    });
  },

  _destroy(error, callback) {
    const { fd } = this;
    this[kRelease]?.();
    const close = (failure) => {
      this[kFiles].close(fd, (closing) => callback(closing || failure || error));
      this.fd = null;
    };
    const finish = () => {
      if (fd === null) callback(error);
      else if (this.flush) this[kFiles].fsync(fd, close);
      else close();
    };
    if (this[kBusy]) this[kWhenIdle] = finish;
    else finish();
  },

  open() {},

  get pending() {
    return this.fd === null;
  },

  get autoClose() {
    return (this._readableState ?? this._writableState).autoDestroy;
  },

  set autoClose(closes) {
    (this._readableState ?? this._writableState).autoDestroy = closes;
  },
};

function ReadStream(path, options) {
  if (!(this instanceof ReadStream)) return new ReadStream(path, options);
  options = setUp(this, path, toOptions(options), "r");
  this.end = options.end ?? Infinity;
  this.bytesRead = 0;
  if (this.end !== Infinity) errors.validateInteger(this.end, "end", 0);
  if (this.start > this.end) throw errors.ERR_OUT_OF_RANGE("start", `<= "end" (here: ${this.end})`, this.start);
  Readable.call(this, { ...options, highWaterMark: options.highWaterMark ?? 64 * 1024 });
}

extend(ReadStream, Readable, shared);
Object.assign(ReadStream.prototype, {
  _read(size) {
    size = Math.min(size, this.end - (this.pos ?? this.bytesRead) + 1);
    if (size <= 0) return void this.push(null);
    const buffer = Buffer.allocUnsafe(size);
    const onRead = (error, count) => {
      if (error) return require("modules/stream/lifecycle").fail(this, error);
      if (this.pos !== undefined) this.pos += count;
      this.bytesRead += count;
      return (
        this.destroyed || this.push(count === 0 ? null : count < size ? Buffer.from(buffer.subarray(0, count)) : buffer)
      );
    };
    return this[kFiles].read(this.fd, buffer, 0, size, this.pos, busy(this, onRead));
  },

  close(callback) {
    if (typeof callback === "function") finished(this, callback);
    this.destroy();
  },
});

function WriteStream(path, options) {
  if (!(this instanceof WriteStream)) return new WriteStream(path, options);
  options = setUp(this, path, toOptions(options), "w");
  this.flush = options.flush ?? false;
  errors.validateBoolean(this.flush, "options.flush");
  this.bytesWritten = 0;
  Writable.call(this, { ...options, decodeStrings: true });
  if (options.encoding) this.setDefaultEncoding(options.encoding);
}

/** Repeats after a partial write. `options.fs` may have only one of `write` and `writev`. */
function writeAll(stream, chunks, callback) {
  const files = stream[kFiles];
  const data = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
  const onWritten = busy(stream, (error, count = 0) => {
    if (error && error.code !== "EAGAIN") return callback(error);
    if (stream.pos !== undefined) stream.pos += count;
    stream.bytesWritten += count;
    return count < data.length && !stream.destroyed ? writeAll(stream, [data.subarray(count)], callback) : callback();
  });
  const usesWritev = !files.write || (chunks.length > 1 && files.writev && files.writev !== fs.writev);
  if (usesWritev) files.writev(stream.fd, chunks, stream.pos, onWritten);
  else files.write(stream.fd, data, 0, data.length, stream.pos, onWritten);
}

extend(WriteStream, Writable, shared);
Object.assign(WriteStream.prototype, {
  _write(data, encoding, callback) {
    writeAll(this, [data], callback);
  },

  _writev(entries, callback) {
    writeAll(
      this,
      entries.map((entry) => entry.chunk),
      callback,
    );
  },

  close(callback) {
    if (callback) finished(this, () => callback());
    if (!this.autoClose) this.on("finish", this.destroy);
    this.end();
  },

  destroySoon: Writable.prototype.end,
});

Object.assign(exports, { ReadStream, WriteStream });
