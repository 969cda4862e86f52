// Each file operation, written once. It checks its arguments and gives a plan: one step, or a generator that yields
// plans. The three runners at the end make the sync, callback and promise forms.
"use strict";

const binding = native("fs");
const errors = require("host/errors");
const { encodingId } = require("host/encodings");
const { toPath, toDescriptor, toMode, toFlags, toOptions, encodeName, toSeconds } = require("modules/fs/options");
const { Stats, BigIntStats } = require("modules/fs/stats");
const { nextTick } = require("host/tools");

const step = (call, args, convert) => ({ call, args, convert });
const toBytes = (data, encoding) =>
  typeof data === "string" && encodingId(encoding) ? require("buffer").Buffer.from(data, encoding) : data;
const toFile = (file) =>
  typeof file === "number" ? toDescriptor(file) : (file?.[exports.kDescriptor] ?? toPath(file));
const toStats = (fields) => fields && new Stats(fields);
const toBigIntStats = (fields) => fields && new BigIntStats(fields);
const statsFor = (options) => (options?.bigint ? toBigIntStats : toStats);
const toTemplate = (prefix) =>
  typeof prefix === "string" ? `${prefix}XXXXXX` : new Uint8Array([...prefix, ...toBytes("XXXXXX", "latin1")]);
const trees = () => require("modules/fs/trees");

function toOwner(uid, gid) {
  errors.validateInteger(uid, "uid", -1, 2 ** 32 - 1);
  errors.validateInteger(gid, "gid", -1, 2 ** 32 - 1);
  return [uid, gid];
}

function toAccessMode(mode) {
  if (mode === undefined || mode === null) return 0;
  if (typeof mode !== "number") throw errors.ERR_INVALID_ARG_TYPE("mode", "integer", mode);
  errors.validateNumber(mode, "mode", 0, 7);
  return mode;
}

function toPosition(position, length) {
  if (position === undefined || position === null) return -1;
  if (typeof position === "bigint" && (position < -1n || position + BigInt(length) >= 2n ** 63n))
    throw errors.ERR_OUT_OF_RANGE("position", ">= -1 && < 2n ** 63n", position);
  if (typeof position === "number") errors.validateInteger(position, "position", -1);
  else if (typeof position !== "bigint") throw errors.ERR_INVALID_ARG_TYPE("position", ["integer", "bigint"], position);
  return Number(position);
}

/** The offset, length and position of a read or a write, given one by one or as an object. */
function toRange(buffer, offset, length, position) {
  if (typeof offset === "object" && offset !== null) ({ offset, length, position } = offset);
  offset ??= 0;
  errors.validateInteger(offset, "offset", 0);
  if (offset > buffer.byteLength) throw errors.ERR_OUT_OF_RANGE("offset", `<= ${buffer.byteLength}`, offset);
  if (typeof length !== "number") length = buffer.byteLength - offset;
  if (length > 2 ** 31 - 1) errors.validateInt32(length, "length", 0);
  if (length < 0) throw errors.ERR_OUT_OF_RANGE("length", ">= 0", length);
  if (offset + length > buffer.byteLength)
    throw errors.ERR_OUT_OF_RANGE("length", `<= ${buffer.byteLength - offset}`, length);
  return [offset, length | 0, position];
}

function checkViews(views) {
  if (!Array.isArray(views) || !views.every(ArrayBuffer.isView))
    throw errors.ERR_INVALID_ARG_TYPE("buffers", "ArrayBufferView[]", views);
}

/** Checks for an abort before and after a plan. */
function abortable(signal, plan) {
  function* guarded() {
    if (signal.aborted) throw errors.abortError(signal);
    const result = yield plan;
    if (signal.aborted) throw errors.abortError(signal);
    return result;
  }
  return signal ? guarded() : plan;
}

function planStat(call, file, options) {
  const signal = options?.signal;
  if (signal !== undefined) errors.validateSignal(signal);
  return abortable(signal, step(call, [file, options?.throwIfNoEntry === false], statsFor(options)));
}

/** readFile's `buffer` option: a view to fill, or a function from the size to one. */
function* readIntoView(plan, buffer, encoding) {
  const content = yield plan;
  const view = typeof buffer === "function" ? buffer(content.length) : buffer;
  errors.validateView(view, "options.buffer()");
  if (view.byteLength < content.length)
    throw errors.ERR_INVALID_ARG_VALUE(
      "options.buffer",
      view,
      `is smaller than the file size of ${content.length} bytes`,
    );
  const result = require("buffer").Buffer.from(view.buffer, view.byteOffset, content.length);
  result.set(content);
  return encoding && encoding !== "buffer" ? result.toString(encoding) : result;
}

function writeWholeFile(file, data, options, defaultFlag) {
  const { encoding, mode, flag, flush, signal } = toOptions(options);
  if (typeof data !== "string" && !ArrayBuffer.isView(data))
    throw errors.ERR_INVALID_ARG_TYPE("data", ["string", "Buffer", "TypedArray", "DataView"], data);
  errors.validateBoolean(flush ?? false, "options.flush");
  return abortable(
    signal,
    step(binding.writeFile, [
      toFile(file),
      toFlags(flag || defaultFlag),
      toMode(mode, "mode", 0o666),
      flush,
      toBytes(data, encoding),
    ]),
  );
}

function named(call, path, options) {
  const { encoding } = toOptions(options);
  return step(call, [path], (name) => encodeName(name, encoding));
}

function* truncatePath(path, length) {
  const fd = yield operations.open(path, "r+");
  try {
    yield operations.ftruncate(fd, length);
  } finally {
    yield operations.close(fd);
  }
}

function* readInto(fd, views, position) {
  const all = new Uint8Array(views.reduce((size, view) => size + view.byteLength, 0));
  const count = yield step(binding.read, [fd, 0, all.length, position, all]);
  views.reduce((at, view) => at + native("bytes").copy(all, at, count, view, 0, undefined), 0);
  return count;
}

const operations = {
  open: (path, flags, mode) => step(binding.open, [toPath(path), toFlags(flags), toMode(mode, "mode", 0o666)]),
  close: (fd) => step(binding.close, [toDescriptor(fd)]),
  access: (path, mode) => step(binding.access, [toPath(path), toAccessMode(mode)]),
  stat: (path, options) => planStat(binding.stat, toPath(path), options),
  lstat: (path, options) => planStat(binding.lstat, toPath(path), options),
  fstat: (fd, options) => planStat(binding.fstat, toDescriptor(fd), options),
  rename: (from, to) => step(binding.rename, [toPath(from, "oldPath"), toPath(to, "newPath")]),
  link: (from, to) => step(binding.link, [toPath(from, "existingPath"), toPath(to, "newPath")]),
  unlink: (path) => step(binding.unlink, [toPath(path)]),
  readlink: (path, options) => named(binding.readlink, toPath(path), options),
  realpath: (path, options) => named(binding.realpath, toPath(path) || ".", options),
  mkdtemp: (prefix, options) => named(binding.mkdtemp, toTemplate(toPath(prefix, "prefix")), options),
  copyFile: (from, to, mode) => step(binding.copyFile, [toPath(from, "src"), toPath(to, "dest"), toAccessMode(mode)]),
  chmod: (path, mode) => step(binding.chmod, [toPath(path), toMode(mode, "mode")]),
  fchmod: (fd, mode) => step(binding.fchmod, [toMode(mode, "mode"), toDescriptor(fd)].reverse()),
  chown: (path, uid, gid) => step(binding.chown, [toPath(path), ...toOwner(uid, gid)]),
  lchown: (path, uid, gid) => step(binding.lchown, [toPath(path), ...toOwner(uid, gid)]),
  fchown: (fd, uid, gid) => step(binding.fchown, [toDescriptor(fd), ...toOwner(uid, gid)]),
  utimes: (path, atime, mtime) => step(binding.utimes, [toPath(path), toSeconds(atime), toSeconds(mtime)]),
  lutimes: (path, atime, mtime) => step(binding.lutimes, [toPath(path), toSeconds(atime), toSeconds(mtime)]),
  futimes: (fd, atime, mtime) =>
    step(binding.futimes, [toDescriptor(fd), toSeconds(atime, "atime"), toSeconds(mtime, "mtime")]),
  fsync: (fd) => step(binding.fsync, [toDescriptor(fd)]),
  fdatasync: (fd) => step(binding.fdatasync, [toDescriptor(fd)]),
  writeFile: (file, data, options) => writeWholeFile(file, data, options, "w"),
  appendFile: (file, data, options) => writeWholeFile(file, data, options, "a"),
  rm: (path, options) => trees().remove(toPath(path), options),
  cp: (from, to, options) => trees().copy(toPath(from, "src"), toPath(to, "dest"), options),
  glob: (pattern, options) => require("modules/fs/glob").planGlob(pattern, options),
  opendir: (path, options) => require("modules/fs/dir").openDirectory(toPath(path), toOptions(options)),

  symlink(target, path, type) {
    errors.validateOneOf(type, "type", ["dir", "file", "junction", null, undefined]);
    return step(binding.symlink, [toPath(target, "target"), toPath(path)]);
  },

  statfs(path, options) {
    const names = ["type", "bsize", "blocks", "bfree", "bavail", "files", "ffree"];
    return step(binding.statfs, [toPath(path)], (fields) =>
      Object.fromEntries(fields.map((field, i) => [names[i], options?.bigint ? BigInt(field) : field])),
    );
  },

  ftruncate(fd, length = 0) {
    errors.validateInteger(length, "len");
    return step(binding.ftruncate, [toDescriptor(fd), length]);
  },

  truncate(path, length = 0) {
    errors.validateInteger(length, "len");
    return truncatePath(toPath(path), length);
  },

  mkdir(path, options) {
    const { mode, recursive = false } = typeof options === "object" && options !== null ? options : { mode: options };
    errors.validateBoolean(recursive, "options.recursive");
    return step(
      binding.mkdir,
      [toPath(path), toMode(mode, "mode", 0o777), recursive],
      (first) => first && require("path").resolve(String(first)),
    );
  },

  rmdir(path, options) {
    if (options?.recursive !== undefined)
      throw errors.ERR_INVALID_ARG_VALUE("options.recursive", options.recursive, "is no longer supported");
    return step(binding.rmdir, [toPath(path)]);
  },

  readdir(path, options) {
    options = toOptions(options);
    if (options.recursive || options.withFileTypes) return trees().list(toPath(path), options);
    return step(binding.readdir, [toPath(path)], (entries) =>
      entries.filter((_, i) => i % 2 === 0).map((name) => encodeName(name, options.encoding)),
    );
  },

  readFile(file, options) {
    const { encoding, flag, signal, buffer } = toOptions(options);
    if (buffer !== undefined) {
      if (typeof buffer !== "function") errors.validateView(buffer, "options.buffer");
      return readIntoView(operations.readFile(file, { flag, signal }), buffer, encoding);
    }
    return abortable(
      signal,
      step(binding.readFile, [
        toFile(file),
        toFlags(flag),
        encoding && encoding !== "buffer" ? encodingId(encoding) : -1,
      ]),
    );
  },

  read(fd, buffer, ...range) {
    errors.validateView(buffer);
    if (buffer.byteLength === 0 && range[1] > 0)
      throw errors.ERR_INVALID_ARG_VALUE("buffer", buffer, "is empty and cannot be written");
    if (range.length === 1 && range[0] !== undefined && range[0] !== null) errors.validateObject(range[0], "options");
    const [offset, length, position] = toRange(buffer, ...range);
    return step(binding.read, [toDescriptor(fd), offset, length, toPosition(position, length), buffer]);
  },

  write(fd, data, ...rest) {
    const at = (position) => (Number.isInteger(position) || typeof position === "bigint" ? Number(position) : -1);
    if (typeof data === "string")
      return step(binding.write, [
        toDescriptor(fd),
        at(rest[0]),
        toBytes(data, typeof rest[1] === "string" ? rest[1] : undefined),
      ]);
    if (!ArrayBuffer.isView(data))
      throw errors.ERR_INVALID_ARG_TYPE("buffer", ["string", "Buffer", "TypedArray", "DataView"], data);
    const [offset, length, position] = toRange(data, ...rest);
    return step(binding.write, [
      toDescriptor(fd),
      at(position),
      new Uint8Array(data.buffer, data.byteOffset + offset, length),
    ]);
  },

  readv(fd, views, position) {
    checkViews(views);
    return readInto(toDescriptor(fd), views, typeof position === "number" ? position : -1);
  },

  writev(fd, views, position) {
    checkViews(views);
    const parts = views.map((view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    return operations.write(fd, require("buffer").Buffer.concat(parts), 0, undefined, position);
  },
};

// A generator may also yield a plain value or a promise that a user's callback gave.
const isStep = (plan) => typeof plan?.call === "function" && Array.isArray(plan.args);
const isGenerator = (plan) => plan?.[Symbol.toStringTag] === "Generator";

function runSync(plan) {
  if (isStep(plan)) {
    const result = plan.call(undefined, ...plan.args);
    return plan.convert ? plan.convert(result) : result;
  }
  if (plan instanceof Promise) throw errors.ERR_INVALID_RETURN_VALUE("boolean", "filter", plan);
  if (!isGenerator(plan)) return plan;
  let state = plan.next();
  while (!state.done) {
    let result;
    try {
      result = runSync(state.value);
    } catch (error) {
      state = plan.throw(error);
      continue;
    }
    state = plan.next(result);
  }
  return state.value;
}

async function drive(generator) {
  let state = generator.next();
  while (!state.done) {
    state = await runAsync(state.value).then(
      (result) => generator.next(result),
      (error) => generator.throw(error),
    );
  }
  return state.value;
}

function runAsync(plan) {
  if (!isStep(plan)) return isGenerator(plan) ? drive(plan) : Promise.resolve(plan);
  const promise = plan.call(true, ...plan.args);
  return plan.convert ? promise.then(plan.convert) : promise;
}

function runWithCallback(plan, callback) {
  if (isStep(plan)) {
    plan.call(
      plan.convert ? (error, result) => (error ? callback(error) : callback(null, plan.convert(result))) : callback,
      ...plan.args,
    );
  } else {
    drive(plan).then(
      (result) => (result === undefined ? nextTick(callback, null) : nextTick(callback, null, result)),
      (error) => nextTick(callback, error),
    );
  }
}

Object.assign(exports, {
  toAccessMode,
  operations,
  step,
  runSync,
  runAsync,
  runWithCallback,
  kDescriptor: Symbol("descriptor"),
  /** How many open streams use a FileHandle. */
  kStreamCount: Symbol("streamCount"),
});

if (native("engine").isLoaded("modules/worker_threads/main"))
  require("modules/worker_threads/main").trackDescriptors(operations);
