// Input after the end of compressed data is ignored by default, and is an error with `rejectGarbageAfterEnd`.
import { Readable } from "node:stream";
import { promisify } from "node:util";
import zlib from "node:zlib";

const formats = [["deflate", "Inflate"], ["deflateRaw", "InflateRaw"], ["gzip", "Gunzip"], ["gzip", "Unzip"], ["brotliCompress", "BrotliDecompress"], ["zstdCompress", "ZstdDecompress"]];
const getOutcome = (action) => Promise.try(action).then(String, (error) => error.code);

for (const [compress, Class] of formats) {
  const decompress = Class[0].toLowerCase() + Class.slice(1);
  const packed = zlib[`${compress}Sync`]("text");
  for (const trailer of [Buffer.alloc(0), Buffer.alloc(3), packed]) {
    const input = Buffer.concat([packed, trailer]);
    const options = { rejectGarbageAfterEnd: true };
    console.log(
      Class,
      await getOutcome(() => zlib[`${decompress}Sync`](input)),
      await getOutcome(() => zlib[`${decompress}Sync`](input, options)),
      await getOutcome(() => promisify(zlib[decompress])(input, options)),
      await getOutcome(async () => Buffer.concat(await Readable.from([input]).pipe(new zlib[Class](options)).toArray())),
    );
  }
}
