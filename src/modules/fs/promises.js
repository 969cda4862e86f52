"use strict";

const { operations, runAsync, kDescriptor } = require("modules/fs/operations");
const { toOptions } = require("modules/fs/options");

function promising(operation) {
  return (...args) => {
    try {
      return runAsync(operation(...args));
    } catch (error) {
      return Promise.reject(error);
    }
  };
}

const byPath =
  "access appendFile chmod chown copyFile cp lchown link lstat lutimes mkdir mkdtemp opendir " +
  "readdir readFile readlink realpath rename rm rmdir stat statfs symlink truncate unlink utimes " +
  "writeFile";
for (const name of byPath.split(" ")) exports[name] = promising(operations[name]);

/** Lets the data also be an iterable or a stream. */
function acceptingIterables(writeWhole, defaultFlag) {
  async function writeEach(file, chunks, { flag = defaultFlag, mode, encoding, signal, flush = false }) {
    require("host/errors").validateBoolean(flush ?? false, "options.flush");
    if (signal?.aborted) throw require("host/errors").abortError(signal);
    const handle = file?.[kDescriptor] === undefined ? await exports.open(file, flag, mode) : undefined;
    try {
      for await (const chunk of chunks) await writeWhole(handle ?? file, chunk, { encoding, signal });
      if (signal?.aborted) throw require("host/errors").abortError(signal);
      if (flush) await (handle ?? file).sync();
    } finally {
      await handle?.close();
    }
  }
  return async (file, data, options) => {
    const isIterable =
      typeof data === "object" &&
      !ArrayBuffer.isView(data) &&
      (data?.[Symbol.iterator] || data?.[Symbol.asyncIterator]);
    await (isIterable ? writeEach(file, data, toOptions(options)) : writeWhole(file, data, options));
  };
}

Object.assign(exports, {
  constants: native("fs").constants,
  writeFile: acceptingIterables(exports.writeFile, "w"),
  appendFile: acceptingIterables(exports.appendFile, "a"),
  open: async (...args) => new (require("modules/fs/handle").FileHandle)(await runAsync(operations.open(...args))),

  async mkdtempDisposable(prefix, options) {
    const path = await exports.mkdtemp(prefix, options);
    const absolute = require("path").resolve(String(path));
    const remove = () => exports.rm(absolute, { recursive: true, force: true });
    return { path, remove, [Symbol.asyncDispose]: remove };
  },

  async *glob(...args) {
    yield* await runAsync(operations.glob(...args));
  },

  watch: (filename, options) => require("modules/fs/watch").iterateChanges(filename, options),
});
