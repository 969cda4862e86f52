// fetch sends a request once, frames its body as declared, and accepts a response that precedes the end of the body.
import http from "node:http";
import { setImmediate } from "node:timers/promises";
import { getOutcome, listen } from "./servers.mjs";

let dropCount = 0;
const server = http.createServer((request, response) => {
  const [, route, status] = request.url.split("/");
  if (route === "early") return request.once("data", () => response.writeHead(+status, { "Content-Length": 5 }).end("early"));
  let byteCount = 0;
  request.on("data", (chunk) => (byteCount += chunk.length)).on("error", () => {});
  request.on("end", () => {
    if (route === "drop") return dropCount++, request.socket.end();
    response.end(`${request.headers["content-length"]} ${request.headers["transfer-encoding"]} ${byteCount}`);
  });
});
const origin = await listen(server);
const post = (path, body, headers) => getOutcome(fetch(origin + path, { method: "POST", body, headers, duplex: "half" }));
const createStream = (...sizes) => ReadableStream.from(sizes.map((size) => new Uint8Array(size)));

for (const method of ["POST", "PUT", "DELETE"]) {
  await getOutcome(fetch(origin));
  await setImmediate();
  console.log(method, await getOutcome(fetch(`${origin}/drop`, { method, body: "amount=1" })), dropCount);
}

console.log(await post("/", undefined), "|", await post("/", new Uint8Array(600_000)));
console.log(await post("/", createStream(3, 0, 300_000)), "|", await post("/", createStream(3, 3), { "Content-Length": "6" }));
console.log(await post("/", createStream(3), { "Content-Length": "6" }), await post("/", createStream(3, 4), { "Content-Length": "6" }));
const failing = new ReadableStream({ pull: (controller) => controller.error(Object.assign(new Error(), { code: "SOURCE" })) });
console.log(await post("/", failing));
for (const status of [200, 413])
  console.log(status, await post(`/early/${status}`, new ReadableStream({ start: (controller) => controller.enqueue(new Uint8Array(16)) })));
process.exit();
