// Checks and conversions of the arguments that file operations share.
"use strict";

const errors = require("host/errors");
const { findEncoding } = require("host/encodings");
const { constants } = native("fs");

/** A string or a view with no zero byte. */
function toPath(path, name = "path") {
  if (typeof path !== "string" && !(path instanceof Uint8Array)) {
    if (!path?.href || !path.protocol) throw errors.ERR_INVALID_ARG_TYPE(name, ["string", "Buffer", "URL"], path);
    path = require("url").fileURLToPath(path);
  }
  if (path.includes(typeof path === "string" ? "\0" : 0)) {
    throw errors.ERR_INVALID_ARG_VALUE(name, path, "must be a string, Uint8Array, or URL without null bytes");
  }
  return path;
}

function toDescriptor(fd) {
  if (fd !== (fd | 0) || fd < 0) errors.validateInt32(fd, "fd", 0);
  return fd;
}

function toMode(mode, name, fallback) {
  mode ??= fallback;
  if (typeof mode === "string") {
    if (!/^[0-7]+$/.test(mode))
      throw errors.ERR_INVALID_ARG_VALUE(name, mode, "must be a 32-bit unsigned integer or an octal string");
    mode = parseInt(mode, 8);
  }
  errors.validateUint32(mode, name);
  return mode;
}

function toFlags(flags) {
  const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND, O_EXCL, O_SYNC } = constants;
  if (flags === "r" || flags === undefined || flags === null) return O_RDONLY;
  if (typeof flags === "number") return errors.validateInt32(flags, "flags") ?? flags;
  if (typeof flags !== "string" || !/^(?:[rwa]|[wa]x|x[wa]|[ra]s|s[ra])\+?$/.test(flags))
    throw errors.ERR_INVALID_ARG_VALUE("flags", flags);
  const bits = { r: O_RDONLY, w: O_CREAT | O_TRUNC, a: O_CREAT | O_APPEND, x: O_EXCL, s: O_SYNC, "+": O_RDWR };
  return [...flags].reduce((all, letter) => all | bits[letter], /[r+]/.test(flags) ? 0 : O_WRONLY);
}

const noOptions = Object.freeze({});

/** Options that may also be given as just an encoding. */
function toOptions(options) {
  if (options === undefined || options === null || typeof options === "function") return noOptions;
  if (typeof options === "string") options = { encoding: options };
  if (typeof options !== "object") throw errors.ERR_INVALID_ARG_TYPE("options", ["string", "Object"], options);
  const { encoding, signal } = options;
  if (encoding && encoding !== "buffer" && findEncoding(encoding) === undefined)
    throw errors.ERR_INVALID_ARG_VALUE("encoding", encoding, "is invalid encoding");
  errors.validateSignal(signal);
  if (Object.getPrototypeOf(options) === Object.prototype) return options;
  const flat = {};
  for (const key in options) flat[key] = options[key];
  return flat;
}

/** A name from the binding, in the encoding that was asked for. */
function encodeName(name, encoding) {
  if (typeof name === "string" && !encoding) return name;
  const bytes = require("buffer").Buffer.from(name);
  return encoding === "buffer" ? bytes : bytes.toString(encoding || "utf8");
}

function toSeconds(time, name = "time") {
  if (time instanceof Date) return time.getTime() / 1000;
  if (typeof time === "string" && !Number.isNaN(+time)) return +time;
  if (!Number.isFinite(time)) throw errors.ERR_INVALID_ARG_TYPE(name, ["Date", "Time in seconds"], time);
  return time < 0 ? Date.now() / 1000 : time;
}

Object.assign(exports, { toPath, toDescriptor, toMode, toFlags, toOptions, encodeName, toSeconds });
