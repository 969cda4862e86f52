// An unread body applies backpressure, and its connection closes when it is cancelled, aborted or collected.
// options: --expose-gc
// modes: default
import { getEventListeners, once } from "node:events";
import http from "node:http";
import { setImmediate } from "node:timers/promises";
import { listen } from "./servers.mjs";

const chunk = Buffer.alloc(2 ** 16);
let closedCount = 0;
let sentSize = 0;
const server = http.createServer((request, response) => {
  if (request.url === "/small") return response.end("small");
  response.on("close", () => closedCount++);
  if (request.url !== "/endless") return response.write(chunk);
  const writeChunk = () => ((sentSize += chunk.length), response.write(chunk));
  response.on("drain", writeChunk), writeChunk();
});
const origin = await listen(server);
async function waitUntil(isMet) {
  while (!isMet()) gc(), await setImmediate();
}

const endless = await fetch(`${origin}/endless`);
for (let index = 0; index < 3000; index++) await setImmediate();
console.log("backpressure:", sentSize < 2 ** 26);
await endless.body.cancel();
await waitUntil(() => closedCount === 1);

const controller = new AbortController();
await (await fetch(`${origin}/small`, { signal: controller.signal })).text();
const pendingText = (await fetch(origin, { signal: controller.signal })).text();
controller.abort("reason");
console.log("abort:", await pendingText.catch((error) => error), getEventListeners(controller.signal, "abort").length);
await waitUntil(() => closedCount === 2);

const reader = await fetch(origin).then((response) => response.body.getReader());
for (let index = 0; index < 10; index++) await fetch(origin).then((response) => response.status);
await waitUntil(() => closedCount >= 7);
console.log("collected; a retained reader still reads:", (await reader.read()).value.length > 0);
process.exit();
