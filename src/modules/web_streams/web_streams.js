// The Streams Standard, and the streams that other standards define on it.
"use strict";

const errors = require("host/errors");
const { expose } = require("modules/web_streams/common");
const { TransformStream } = require("modules/web_streams/transform").api;

function defineStrategy(name, { size }) {
  const { [name]: Strategy } = {
    [name]: class {
      constructor(init) {
        errors.validateObject(init, "init");
        if (init.highWaterMark === undefined)
          throw errors.coded(TypeError, "ERR_MISSING_OPTION", "init.highWaterMark is required");
        records.link({ highWaterMark: +init.highWaterMark }, this);
      }

      get highWaterMark() {
        return records.of(this).highWaterMark;
      }

      get size() {
        return records.of(this) && size;
      }
    },
  };
  const records = expose(Strategy, ({ highWaterMark }) => ({ highWaterMark }));
  return Strategy;
}

/** Gives a class getters for members of its record. */
function exposePair(Class, members = []) {
  const keys = [...members, "readable", "writable"];
  for (const key of keys) {
    Object.defineProperty(Class.prototype, key, {
      get() {
        return records.of(this)[key];
      },
      configurable: true,
    });
  }
  const records = expose(Class, (record) => Object.fromEntries(keys.map((key) => [key, record[key]])));
  return (face, { readable, writable }, more) => records.link({ readable, writable, ...more }, face);
}

class TextEncoderStream {
  constructor() {
    const encoder = new (require("modules/encoding/encoding").TextEncoder)();
    let lead = "";
    const send = (text, controller) => void (text && controller.enqueue(encoder.encode(text)));
    function transform(chunk, controller) {
      const text = `${lead}${chunk}`;
      lead = /[\ud800-\udbff]/.test(text.at(-1)) ? text.at(-1) : "";
      send(text.slice(0, text.length - lead.length), controller);
    }
    linkEncoder(this, new TransformStream({ transform, flush: (controller) => send(lead, controller) }), {
      encoding: "utf-8",
    });
  }
}
const linkEncoder = exposePair(TextEncoderStream, ["encoding"]);

class TextDecoderStream {
  constructor(label = "utf-8", options = {}) {
    const decoder = new (require("modules/encoding/encoding").TextDecoder)(label, options);
    const { encoding, fatal, ignoreBOM } = decoder;
    const send = (text, controller) => void (text && controller.enqueue(text));
    const transform = (chunk, controller) => send(decoder.decode(chunk ?? null, { stream: true }), controller);
    linkDecoder(this, new TransformStream({ transform, flush: (controller) => send(decoder.decode(), controller) }), {
      encoding,
      fatal,
      ignoreBOM,
    });
  }
}
const linkDecoder = exposePair(TextDecoderStream, ["encoding", "fatal", "ignoreBOM"]);

const codecs = {
  __proto__: null,
  deflate: ["DEFLATE", "INFLATE"],
  "deflate-raw": ["DEFLATERAW", "INFLATERAW"],
  gzip: ["GZIP", "INFLATE"], // GUNZIP would accept several members
  brotli: ["BROTLI_ENCODE", "BROTLI_DECODE"],
};

/** In zlib, 16 added to the window bits selects the gzip wrapper. */
const GZIP_WINDOW_BITS = 15 + 16;

function codecStream(format, decompresses) {
  if (!codecs[format]) throw errors.ERR_INVALID_ARG_VALUE("format", format);
  const { constants, codes } = require("modules/zlib/constants");
  const binding = native("compression");
  const isBrotli = `${format}` === "brotli";
  const windowBits = decompresses && `${format}` === "gzip" ? GZIP_WINDOW_BITS : 15;
  const codec = binding.open(
    constants[codecs[format][+decompresses]],
    undefined,
    ...(isBrotli ? [] : [windowBits, -1, 8, 0]),
  );
  async function run(chunk, flush, controller) {
    for (let input = chunk, hasMore = true; hasMore; input = undefined) {
      const [output, taken, more, problem, errno] = await binding.step(true, codec, input, flush, 1 << 18);
      if (output.length) controller.enqueue(new Uint8Array(output.buffer));
      if (problem) throw Object.assign(new TypeError(problem), { errno, code: isBrotli ? undefined : codes[errno] });
      if (!more && taken < chunk.byteLength) {
        const message = "Trailing junk found after the end of the compressed stream";
        throw errors.coded(TypeError, "ERR_TRAILING_JUNK_AFTER_STREAM_END", message);
      }
      hasMore = more;
    }
  }
  const transformer = {
    transform(chunk, controller) {
      if (chunk === null) throw errors.ERR_STREAM_NULL_VALUES();
      if (typeof chunk === "string") chunk = require("buffer").Buffer.from(chunk);
      if (!require("util/types").isArrayBuffer(chunk)) errors.validateView(chunk, "chunk");
      return run(chunk, 0, controller);
    },
    flush: (controller) =>
      run(new Uint8Array(), isBrotli ? constants.BROTLI_OPERATION_FINISH : constants.Z_FINISH, controller),
  };
  // As in Node, a program can await small writes before it starts to read.
  return new TransformStream(transformer, {}, { highWaterMark: 64 * 1024, size: (chunk) => chunk.byteLength });
}

class CompressionStream {
  constructor(format) {
    linkCompression(this, codecStream(format, false));
  }
}
const linkCompression = exposePair(CompressionStream);

class DecompressionStream {
  constructor(format) {
    linkDecompression(this, codecStream(format, true));
  }
}
const linkDecompression = exposePair(DecompressionStream);

Object.assign(
  exports,
  require("modules/web_streams/readable").api,
  require("modules/web_streams/writable").api,
  require("modules/web_streams/transform").api,
  {
    ByteLengthQueuingStrategy: defineStrategy("ByteLengthQueuingStrategy", { size: (chunk) => chunk.byteLength }),
    CountQueuingStrategy: defineStrategy("CountQueuingStrategy", { size: () => 1 }),
    TextEncoderStream,
    TextDecoderStream,
    CompressionStream,
    DecompressionStream,
  },
);
