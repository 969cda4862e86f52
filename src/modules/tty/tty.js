"use strict";

const { isTerminal } = native("engine");
const { defineLazy, extend } = require("host/tools");

exports.isatty = (fd) => Number.isInteger(fd) && fd >= 0 && fd < 2 ** 31 && isTerminal(fd);

function defineReadStream() {
  const { Socket, createHandle, TTY } = require("modules/net/socket");
  function ReadStream(fd, options) {
    if (!(this instanceof ReadStream)) return new ReadStream(fd, options);
    Socket.call(this, { readableHighWaterMark: 0, ...options, handle: createHandle(TTY, fd), manualStart: true });
    Object.assign(this, { isTTY: true, isRaw: false });
  }
  extend(ReadStream, Socket, {
    setRawMode(isRaw) {
      const errno = native("sockets").setRawMode(this._handle, isRaw);
      if (errno) this.emit("error", require("host/errors").errnoError(errno, "setRawMode"));
      else this.isRaw = Boolean(isRaw);
      return this;
    },
  });
  return ReadStream;
}

function defineWriteStream() {
  const { Writable } = require("modules/stream/writable");
  const { colorDepth } = require("modules/tty/colors");
  function WriteStream(fd) {
    if (!(this instanceof WriteStream)) return new WriteStream(fd);
    Writable.call(this, { decodeStrings: false });
    this.fd = fd;
    this._refreshSize();
    if (fd === 1 || fd === 2) native("process").process.on("SIGWINCH", () => this._refreshSize());
  }
  extend(WriteStream, Writable, {
    isTTY: true,
    _write: require("modules/process/stdio").writeNow,
    _refreshSize() {
      const [columns, rows] = native("sockets").windowSize(this.fd) ?? [];
      if (columns === this.columns && rows === this.rows) return;
      Object.assign(this, { columns, rows });
      this.emit("resize");
    },
    getWindowSize() {
      return [this.columns, this.rows];
    },
    getColorDepth: colorDepth,
    hasColors: (count = 16, env) =>
      typeof count === "object" ? 16 <= 2 ** colorDepth(count) : count <= 2 ** colorDepth(env),
  });
  for (const name of ["cursorTo", "moveCursor", "clearLine", "clearScreenDown"]) {
    WriteStream.prototype[name] = function (...args) {
      return require("readline")[name](this, ...args);
    };
  }
  return WriteStream;
}

defineLazy(exports, { ReadStream: defineReadStream, WriteStream: defineWriteStream });
