import zlib from "node:zlib";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";

const text = Buffer.from("a line of text\n".repeat(50000));

for (const [pack, unpack] of [["Gzip", "Unzip"], ["Deflate", "Inflate"], ["DeflateRaw", "InflateRaw"], ["BrotliCompress", "BrotliDecompress"], ["ZstdCompress", "ZstdDecompress"]]) {
  const packed = await buffer(Readable.from([text.subarray(0, 7), text.subarray(7)]).pipe(zlib[`create${pack}`](pack.startsWith("Brotli") ? { params: { 1: 2 } } : {})));
  const streamed = await buffer(Readable.from([packed]).pipe(zlib[`create${unpack}`]()));
  const whole = promisify(zlib[unpack[0].toLowerCase() + unpack.slice(1)]);
  console.log(pack, streamed.equals(text), (await whole(packed)).equals(text), await whole(packed.subarray(0, 20)).catch((error) => error.code));
}

console.log(`${zlib.gunzipSync(Buffer.concat([zlib.gzipSync("one "), zlib.gzipSync("two"), Buffer.alloc(3)]))}`, zlib.crc32("text"));
console.log(await promisify(zlib.gunzip)(zlib.gzipSync(text), { maxOutputLength: 1000 }).catch((error) => error.code));
console.log(await promisify(zlib.inflate)("not compressed").catch((error) => error.message));

const piped = new Blob(["web ", "streams"]).stream().pipeThrough(new CompressionStream("gzip")).pipeThrough(new DecompressionStream("gzip"));
console.log(await new Response(piped).text());
