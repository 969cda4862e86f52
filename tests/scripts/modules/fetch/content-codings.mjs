// fetch removes every content coding, whichever way the encoded bytes are split.
import http from "node:http";
import { setImmediate } from "node:timers/promises";
import zlib from "node:zlib";
import { listen } from "./servers.mjs";

const members = ["first,", "second,", "third"].map((text) => zlib.gzipSync(text));
const cases = {
  "gzip members in one chunk": ["gzip", Buffer.concat(members)],
  "gzip members in separate chunks": ["gzip", ...members],
  "gzip and padding": ["X-GZIP", Buffer.concat([members[0], Buffer.alloc(4)])],
  "gzip without its trailer": ["gzip", members[0].subarray(0, -8)],
  "zlib deflate": ["deflate", zlib.deflateSync("text")],
  "raw deflate": ["deflate", zlib.deflateRawSync("text")],
  "zstd": ["zstd", zlib.zstdCompressSync("text")],
  "two codings": ["gzip, br", zlib.brotliCompressSync(zlib.gzipSync("text"))],
  "unknown coding": ["gzip, other", "text"],
  "empty body": ["gzip"],
  "corrupt": ["gzip", "not gzip at all"],
  "six codings": ["gzip,gzip,gzip,gzip,gzip,gzip", "text"],
  "large": ["gzip", zlib.gzipSync(Buffer.alloc(2 ** 21, "a"))],
};
const origin = await listen(
  http.createServer(async (request, response) => {
    const [coding, ...chunks] = cases[request.headers["x-case"]];
    response.writeHead(200, { "Content-Encoding": coding, Connection: "close" });
    for (const chunk of chunks) response.write(chunk), await setImmediate();
    response.end();
  }),
);
const readers = [(response) => response.text(), async (response) => Buffer.concat(await Array.fromAsync(response.body)).toString()];
for (const label of Object.keys(cases)) {
  const outcomes = [];
  for (const read of readers) outcomes.push(await fetch(origin, { headers: { "x-case": label } }).then(read).catch((error) => error.name));
  console.log(`${label}:`, ...outcomes.map((text) => (text.length > 99 ? text.length : JSON.stringify(text))));
}
