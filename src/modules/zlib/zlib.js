// node:zlib
"use strict";

const { Buffer, kMaxLength } = require("buffer");
const { Transform, finished } = require("stream");
const errors = require("host/errors");
const { converting, extend, nextTick } = require("host/tools");
const { constants, codes } = require("modules/zlib/constants");
const binding = native("compression");

const { Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_FINISH, Z_BLOCK, BROTLI_DECODE } = constants;
// A step on the thread pool makes at least this much before it comes back.
const STEP_SIZE = 1 << 18;
const kCodec = Symbol("codec");
const kFlush = Symbol("flush");

const { isAnyArrayBuffer: isBuffer } = require("util/types");

function inRange(value, name, min, max, fallback) {
  if (value === undefined || Number.isNaN(value)) return fallback;
  errors.validateNumber(value, name);
  if (!Number.isFinite(value)) throw errors.ERR_OUT_OF_RANGE(name, "a finite number", value);
  if (value < min || value > max)
    throw errors.ERR_OUT_OF_RANGE(name, max === Infinity ? `>= ${min}` : `>= ${min} and <= ${max}`, value);
  return value;
}

function zlibArguments(format, options) {
  const { dictionary } = options;
  const inflatesHeader = format === constants.INFLATE || format === constants.GUNZIP || format === constants.UNZIP;
  let bits =
    inflatesHeader && !options.windowBits
      ? 0
      : inRange(options.windowBits, "options.windowBits", format === constants.GZIP ? 9 : 8, 15, 15);
  if (format === constants.DEFLATERAW && bits === 8) bits = 9;
  const level = inRange(options.level, "options.level", -1, 9, -1);
  const memory = inRange(options.memLevel, "options.memLevel", 1, 9, 8);
  const strategy = inRange(options.strategy, "options.strategy", 0, constants.Z_FIXED, 0);
  if (dictionary !== undefined && !ArrayBuffer.isView(dictionary) && !isBuffer(dictionary)) {
    throw errors.ERR_INVALID_ARG_TYPE(
      "options.dictionary",
      ["Buffer", "TypedArray", "DataView", "ArrayBuffer"],
      dictionary,
    );
  }
  return [dictionary, bits, level, memory, strategy];
}

function keyedArguments(format, { params = {}, dictionary, pledgedSrcSize }) {
  const isZstd = format >= constants.ZSTD_COMPRESS;
  const [library, lastKey] = isZstd ? ["zstd", 402] : ["Brotli", constants.BROTLI_PARAM_NDIRECT];
  if (!isZstd && dictionary !== undefined) throw errors.ERR_NOT_SUPPORTED("A Brotli dictionary");
  const seen = new Set();
  const pairs = Object.entries(params).flatMap(([name, value]) => {
    if (!(name >= 0 && name <= lastKey) || seen.has(+name))
      throw errors.coded(
        RangeError,
        `ERR_${library.toUpperCase()}_INVALID_PARAM`,
        `${name} is not a valid ${library} parameter`,
      );
    if (typeof value !== "number" && typeof value !== "boolean")
      throw errors.ERR_INVALID_ARG_TYPE("options.params[key]", "number", value);
    seen.add(+name);
    return [+name, +value];
  });
  if (format === constants.ZSTD_COMPRESS && pledgedSrcSize !== undefined)
    pairs.push(-1, inRange(pledgedSrcSize, "options.pledgedSrcSize", 0, Infinity));
  return [dictionary, ...pairs];
}

function failure({ format }, [, , , message, errno, brotliName]) {
  const isOwn = (name) => name.startsWith("ZSTD_error_") && constants[name] === errno;
  const zstdCode =
    format >= constants.ZSTD_COMPRESS && errno > 0 && (Object.keys(constants).find(isOwn) ?? "ZSTD_error_GENERIC");
  return Object.assign(new Error(message), {
    errno,
    code: brotliName ? `ERR__ERROR_${brotliName}` : zstdCode || codes[errno],
  });
}

const tooLarge = (limit) =>
  errors.coded(RangeError, "ERR_BUFFER_TOO_LARGE", `Cannot create a Buffer larger than ${limit} bytes`);

const createTrailingJunkError = () =>
  errors.coded(
    TypeError,
    "ERR_TRAILING_JUNK_AFTER_STREAM_END",
    "Trailing junk found after the end of the compressed stream",
  );

/** A codec and its settings, which a stream and a whole-buffer call both need. */
function openCodec(format, given, open = binding.open) {
  const options = given ?? {};
  // Brotli and Zstandard give flushing and finishing the same numbers.
  const isZlib = format < BROTLI_DECODE;
  const lastFlush = isZlib
    ? Z_BLOCK
    : format < constants.ZSTD_COMPRESS
      ? constants.BROTLI_OPERATION_EMIT_METADATA
      : constants.ZSTD_e_end;
  const { rejectGarbageAfterEnd = false } = options;
  errors.validateBoolean(rejectGarbageAfterEnd, "options.rejectGarbageAfterEnd");
  const codec = {
    rejectGarbageAfterEnd,
    handle: undefined,
    format,
    lastFlush,
    chunkSize: inRange(options.chunkSize, "options.chunkSize", 64, Infinity, constants.Z_DEFAULT_CHUNK),
    usualFlush: inRange(options.flush, "options.flush", 0, lastFlush, Z_NO_FLUSH),
    finalFlush: inRange(
      options.finishFlush,
      "options.finishFlush",
      0,
      lastFlush,
      isZlib ? Z_FINISH : constants.BROTLI_OPERATION_FINISH,
    ),
    maxOutput: inRange(options.maxOutputLength, "options.maxOutputLength", 1, kMaxLength, kMaxLength),
    args: (isZlib ? zlibArguments : keyedArguments)(format, options),
  };
  codec.handle = open(format, ...codec.args);
  if (rejectGarbageAfterEnd) binding.stopAtFirstMember(codec.handle);
  return codec;
}

function ZlibBase(format, options) {
  const codec = (this[kCodec] = openCodec(format, options));
  Transform.call(this, {
    autoDestroy: true,
    ...options,
    encoding: null,
    objectMode: false,
    writableObjectMode: false,
    flush: undefined,
  });
  this._handle = codec.handle;
  this.bytesWritten = 0;
  this._chunkSize = codec.chunkSize;
  this._finishFlushFlag = codec.finalFlush;
  if (format < BROTLI_DECODE) [, , this._level, , this._strategy] = codec.args;
}

/** Runs steps until the input is used up, pausing while the reader is behind. */
function pump(stream, input, flush, size, callback) {
  const { chunkSize } = stream[kCodec];
  const limit = Math.max(chunkSize, STEP_SIZE);
  function afterStep(error, result) {
    if (stream.destroyed) return callback();
    if (error) return callback(error);
    const [output, taken, hasMore, problem] = result;
    let hasRoom = true;
    for (let at = 0; at < output.length && !stream.destroyed; at += chunkSize)
      hasRoom = stream.push(output.subarray(at, at + chunkSize));
    if (problem) return callback(failure(stream[kCodec], result));
    if (hasMore && !stream.destroyed) {
      const resume = () => pump(stream, undefined, flush, size, callback);
      return hasRoom ? resume() : (stream[kCodec].resume = resume);
    }
    stream.bytesWritten += taken;
    if (taken < size && stream[kCodec].rejectGarbageAfterEnd) return callback(createTrailingJunkError());
    // By default, what follows the end of the compressed data is ignored.
    if (taken < size) stream.push(null);
    return callback();
  }
  binding.step(afterStep, stream._handle, input, flush, limit);
}

extend(ZlibBase, Transform, {
  get _closed() {
    return !this._handle;
  },

  _transform(chunk, encoding, callback) {
    const { usualFlush, finalFlush } = this[kCodec];
    const isLast = this.writableEnded && this.writableLength === chunk.length;
    if (!this._handle) return nextTick(callback);
    return pump(this, chunk, isLast ? finalFlush : (chunk[kFlush] ?? usualFlush), chunk.length, callback);
  },

  _flush(callback) {
    this._transform(Buffer.alloc(0), "", callback);
  },

  _read(size) {
    const { resume } = this[kCodec];
    this[kCodec].resume = undefined;
    if (resume) resume();
    else Transform.prototype._read.call(this, size);
  },

  _destroy(error, callback) {
    binding.close(this._handle);
    this._handle = null;
    callback(error);
  },

  _processChunk(chunk, flush, callback) {
    if (typeof callback === "function") return pump(this, chunk, flush, chunk.length, callback);
    return outputOf(
      this[kCodec],
      binding.step(undefined, this._handle, chunk, flush, this[kCodec].maxOutput + 1),
      chunk,
    );
  },

  flush(kind, callback) {
    const { format, lastFlush } = this[kCodec];
    if (typeof kind === "function") [kind, callback] = [undefined, kind];
    kind = inRange(
      kind,
      "kind",
      0,
      lastFlush,
      format < BROTLI_DECODE ? Z_FULL_FLUSH : constants.BROTLI_OPERATION_FLUSH,
    );
    if (!this.writableEnded) this.write(Object.assign(Buffer.alloc(0), { [kFlush]: kind }), "", callback);
    else if (callback && this.writableFinished) nextTick(callback);
    else if (callback) this.once("end", callback);
  },

  params(level, strategy, callback) {
    inRange(level, "level", -1, 9);
    inRange(strategy, "strategy", 0, constants.Z_FIXED);
    if (this._level === level && this._strategy === strategy) return callback && nextTick(callback);
    // Nothing else may be written between the flush and the change.
    const marker = Object.assign(Buffer.alloc(0), { [kFlush]: Z_SYNC_FLUSH, retune: [level, strategy] });
    return void this.write(marker, "", callback);
  },

  _write(chunk, encoding, callback) {
    Transform.prototype._write.call(this, chunk, encoding, (error) => {
      if (chunk[kFlush] !== undefined && chunk.retune && this._handle && !error) {
        binding.retune(this._handle, ...chunk.retune);
        [this._level, this._strategy] = chunk.retune;
      }
      callback(error);
    });
  },

  reset() {
    const codec = this[kCodec];
    if (binding.reset(this._handle)) return;
    binding.close(this._handle);
    this._handle = codec.handle = binding.open(codec.format, ...codec.args);
  },

  close(callback) {
    if (callback) finished(this, callback);
    this.destroy();
  },
});

function outputOf(codec, result, input) {
  if (result[3]) throw failure(codec, result);
  if (result[0].length > codec.maxOutput) throw tooLarge(codec.maxOutput);
  if (codec.rejectGarbageAfterEnd && result[1] < Buffer.byteLength(input)) throw createTrailingJunkError();
  return result[0];
}

/** The whole of `input` in one step. */
function convert(Class, format, input, options, callback) {
  if (typeof input !== "string" && !ArrayBuffer.isView(input) && !isBuffer(input)) {
    throw errors.ERR_INVALID_ARG_TYPE("buffer", ["string", "Buffer", "TypedArray", "DataView", "ArrayBuffer"], input);
  }
  const engine = options?.info ? new Class(options) : undefined;
  const codec = engine?.[kCodec] ?? openCodec(format, options, binding.openBriefly);
  function present(result) {
    binding.close(codec.handle);
    const buffer = outputOf(codec, result, input);
    return engine ? { buffer, engine: Object.assign(engine, { bytesWritten: result[1], _handle: null }) } : buffer;
  }
  const start = (mode) => binding.step(mode, codec.handle, input, codec.finalFlush, codec.maxOutput + 1);
  if (!callback) return present(start(undefined));
  return start(converting(present, callback));
}

[
  "Deflate",
  "Inflate",
  "Gzip",
  "Gunzip",
  "DeflateRaw",
  "InflateRaw",
  "Unzip",
  "BrotliDecompress",
  "BrotliCompress",
  "ZstdCompress",
  "ZstdDecompress",
].forEach((name, index) => {
  const format = index + 1;
  const verb = name[0].toLowerCase() + name.slice(1);
  function Class(options) {
    if (!(this instanceof Class)) return new Class(options);
    ZlibBase.call(this, format, options);
  }
  extend(Object.defineProperty(Class, "name", { value: name }), ZlibBase);
  exports[name] = Class;
  exports[`create${name}`] = (options) => new Class(options);
  exports[`${verb}Sync`] = (input, options) => convert(Class, format, input, options);
  exports[verb] = (input, options, callback) => {
    if (typeof options === "function") [options, callback] = [undefined, options];
    errors.validateFunction(callback, "callback");
    convert(Class, format, input, options, callback);
  };
});

exports.crc32 = (data, value = 0) => {
  if (typeof data !== "string" && !ArrayBuffer.isView(data))
    throw errors.ERR_INVALID_ARG_TYPE("data", ["Buffer", "TypedArray", "DataView", "string"], data);
  errors.validateUint32(value, "value");
  return binding.crc32(data, value);
};

Object.defineProperties(exports, {
  constants: { value: constants, enumerable: true },
  codes: { value: codes, enumerable: true },
});
for (const [name, value] of Object.entries(constants)) {
  if (!name.startsWith("BROTLI")) Object.defineProperty(exports, name, { value });
}
