// @ts-check
// Spec: handle content codings, with the decoders of node:zlib.
"use strict";

const { queueMicrotask } = native("timers");
const { Buffer } = require("buffer");
/** @type {any} */
const zlib = require("zlib");

/** Each decoder has its own window and can expand its input a thousandfold. */
const MAX_CODING_COUNT = 5;
const CHUNK_SIZE = 1 << 18;
/** A complete body of at most this size is decoded on the main thread, which costs less than using the thread pool. */
const MAX_SYNC_INPUT_SIZE = 1 << 15;
const knownCodings = new Set(["gzip", "x-gzip", "deflate", "br", "zstd"]);

/**
 * Returns the codings in the order in which they are removed. If one is unknown, the body is delivered as it is.
 * @param {string} contentEncoding
 */
function parseCodings(contentEncoding) {
  const codings = contentEncoding.toLowerCase().split(",");
  if (codings.length > MAX_CODING_COUNT)
    throw new Error(
      `too many content-encodings in response: ${codings.length}, maximum allowed is ${MAX_CODING_COUNT}`,
    );
  const names = codings.map((coding) => coding.trim()).reverse();
  return names.every((name) => knownCodings.has(name)) ? names : [];
}

/**
 * Returns the name of the class in node:zlib, and its options. As in browsers, the input may end before the format's
 * trailer; HTTP's framing is what detects truncation.
 * @param {string} coding
 * @param {number} firstByte
 * @returns {[string, import("zlib").ZlibOptions]}
 */
function selectDecoder(coding, firstByte) {
  const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, ZSTD_e_flush } = zlib.constants;
  if (coding === "br") return ["BrotliDecompress", { finishFlush: BROTLI_OPERATION_FLUSH }];
  if (coding === "zstd") return ["ZstdDecompress", { finishFlush: ZSTD_e_flush }];
  // Some servers omit deflate's zlib header, whose low four bits are always 8.
  const name = coding !== "deflate" ? "Gunzip" : (firstByte & 0x0f) === 8 ? "Inflate" : "InflateRaw";
  return [name, { finishFlush: Z_SYNC_FLUSH }];
}

/**
 * Returns undefined if the input is invalid or the output large. A streaming decoder handles both.
 * @param {string} coding
 * @param {Buffer} input
 * @returns {Buffer | undefined}
 */
function tryDecodeSync(coding, input) {
  const [name, options] = selectDecoder(coding, input[0]);
  try {
    return zlib[`${name[0].toLowerCase()}${name.slice(1)}Sync`](input, { ...options, maxOutputLength: CHUNK_SIZE });
  } catch {
    return undefined;
  }
}

/**
 * @typedef {object} Sink
 * @property {(chunk: Buffer) => void} write
 * @property {() => void} end
 * @property {(error: unknown) => void} destroy
 *
 * @typedef {{ setPaused(isPaused: boolean): void }} Source
 */

/** Removes one coding. It is a Sink for the stage before it, and a Source for the one after it. */
class DecodingStage {
  /** @type {import("stream").Transform | undefined} */
  #decoder;
  /** @type {Buffer[]} The chunks of the first read, until it is known whether they are the complete input. */
  #firstChunks = [];
  #coding;
  #source;
  /** @type {Sink} */
  sink;

  /**
   * @param {string} coding
   * @param {Source} source
   * @param {Sink} sink
   */
  constructor(coding, source, sink) {
    this.#coding = coding;
    this.#source = source;
    this.sink = sink;
  }

  /** @param {Buffer} chunk */
  write(chunk) {
    if (!this.#decoder) {
      if (this.#firstChunks.push(chunk) === 1) queueMicrotask(() => this.#startDecoder());
    } else if (this.#decoder.writable && !this.#decoder.write(chunk)) {
      this.#source.setPaused(true);
    }
  }

  #startDecoder() {
    const chunks = this.#firstChunks.splice(0);
    if (chunks.length === 0) return;
    const [name, options] = selectDecoder(this.#coding, chunks[0][0]);
    try {
      this.#decoder = /** @type {import("stream").Transform} */ (new zlib[name]({ ...options, chunkSize: CHUNK_SIZE }));
    } catch (error) {
      return this.sink.destroy(error);
    }
    this.#decoder
      .on("data", (output) => this.sink.write(output))
      .on("drain", () => this.#source.setPaused(false))
      .on("end", () => this.sink.end())
      .on("error", (error) => this.sink.destroy(error));
    for (const chunk of chunks) this.write(chunk);
  }

  end() {
    const input = Buffer.concat(this.#firstChunks);
    const output = input.length && input.length <= MAX_SYNC_INPUT_SIZE && tryDecodeSync(this.#coding, input);
    if (output) {
      this.#firstChunks = [];
      if (output.length) this.sink.write(output);
    }
    this.#startDecoder();
    if (this.#decoder) this.#decoder.end();
    else this.sink.end();
  }

  /** @param {unknown} error */
  destroy(error) {
    this.#firstChunks = [];
    this.#decoder?.destroy();
    this.sink.destroy(error);
  }

  /** @param {boolean} isPaused */
  setPaused(isPaused) {
    this.#decoder?.[isPaused ? "pause" : "resume"]();
  }
}

/**
 * Inserts decoders between `source` and `sink`. Returns what the source writes to and what the sink pauses.
 * @param {string} contentEncoding
 * @param {Source} source
 * @param {Sink} sink
 * @returns {{ input: Sink, output: Source }}
 */
function insertDecoders(contentEncoding, source, sink) {
  /** @type {DecodingStage[]} */
  const stages = [];
  for (const coding of parseCodings(contentEncoding)) {
    const previous = stages.at(-1);
    const stage = new DecodingStage(coding, previous ?? source, sink);
    if (previous) previous.sink = stage;
    stages.push(stage);
  }
  return { input: stages[0] ?? sink, output: stages.at(-1) ?? source };
}

module.exports = { insertDecoders };
