"use strict";

const binding = native("fs");
const errors = require("host/errors");
const { operations, runSync, runAsync, runWithCallback } = require("modules/fs/operations");
const { toPath, toSeconds } = require("modules/fs/options");
const { Stats, Dirent } = require("modules/fs/stats");
const { defineLazy, nextTick, kPromisify } = require("host/tools");

const fs = exports;

/** Takes the callback off the end, where it may follow fewer arguments than the operation has. */
function takeCallback(args) {
  while (args.length > 1 && args.at(-1) === undefined) args.pop();
  return typeof args.at(-1) === "function" ? args.pop() : undefined;
}

function defineCallbackForm(name, planOf, adapt = (callback) => callback) {
  fs[name] = {
    [name](...args) {
      const callback = takeCallback(args);
      const plan = planOf(args);
      errors.validateFunction(callback, name === "opendir" ? "callback" : "cb");
      runWithCallback(plan, adapt(callback, args));
    },
  }[name];
}

for (const name of Object.keys(operations)) {
  const operation = operations[name];
  const syncName = `${name}Sync`;
  defineCallbackForm(name, (args) => operation(...args));
  fs[syncName] = { [syncName]: (...args) => runSync(operation(...args)) }[syncName];
}

// These also hand back the buffer, and their promises name both results.
for (const [name, countKey, dataKey] of [
  ["read", "bytesRead", "buffer"],
  ["readv", "bytesRead", "buffers"],
  ["write", "bytesWritten", "buffer"],
  ["writev", "bytesWritten", "buffers"],
]) {
  function planOf(args) {
    const hasNoBuffer =
      name === "read" && args.length <= 2 && !ArrayBuffer.isView(args[1]) && typeof (args[1] ?? {}) === "object";
    if (hasNoBuffer) args.splice(1, 0, args[1]?.buffer ?? require("buffer").Buffer.alloc(16384));
    return operations[name](...args);
  }
  defineCallbackForm(name, planOf, (callback, args) => (error, count) => callback(error, count ?? 0, args[1]));
  Object.defineProperty(fs[name], kPromisify, {
    value: async (...args) => ({ [countKey]: await runAsync(planOf(args)), [dataKey]: args[1] }),
  });
}

function existsSync(path) {
  try {
    return binding.exists(toPath(path));
  } catch {
    return false;
  }
}

function exists(path, callback) {
  errors.validateFunction(callback, "cb");
  try {
    fs.access(path, (error) => callback(!error));
  } catch {
    nextTick(callback, false);
  }
}
Object.defineProperty(exists, kPromisify, { value: (path) => new Promise((resolve) => exists(path, resolve)) });

function createReadStream(path, options) {
  return new fs.ReadStream(path, options);
}

function createWriteStream(path, options) {
  return new fs.WriteStream(path, options);
}

function throwIfFailed(error) {
  if (error) throw error;
}

const closeWithCallback = fs.close;
fs.realpath.native = fs.realpath;
fs.realpathSync.native = fs.realpathSync;

Object.assign(fs, {
  exists,
  existsSync,
  close: (fd, callback = throwIfFailed) => closeWithCallback(fd, callback),
  createReadStream,
  createWriteStream,
  mkdtempDisposableSync(prefix, options) {
    const path = fs.mkdtempSync(prefix, options);
    const absolute = require("path").resolve(String(path));
    const remove = () => fs.rmSync(absolute, { recursive: true, force: true });
    return { path, remove, [Symbol.dispose]: remove };
  },
  watch: (...args) => require("modules/fs/watch").watch(...args),
  watchFile: (...args) => require("modules/fs/watch").watchFile(...args),
  unwatchFile: (...args) => require("modules/fs/watch").unwatchFile(...args),
  openAsBlob: async (path, options) =>
    new (require("modules/blob/blob").Blob)([await runAsync(operations.readFile(path))], options),
  constants: binding.constants,
  Stats,
  Dirent,
  _toUnixTimestamp: toSeconds,
});

defineLazy(fs, {
  promises: () => require("fs/promises"),
  Dir: () => require("modules/fs/dir").Dir,
  ReadStream: () => require("modules/fs/streams").ReadStream,
  WriteStream: () => require("modules/fs/streams").WriteStream,
});
