// Usage: bide tests/soak/http.js [SECONDS]
// Loads a server on loopback with good clients, and with ones that disconnect, stall or send nonsense. No good request may
// be lost, and the server must end with the descriptors that it started with and no more memory than it had halfway.
"use strict";

const assert = require("node:assert");
const { fork } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const net = require("node:net");
const { text } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");

const host = "127.0.0.1";

function serve() {
  const limits = { headersTimeout: 500, requestTimeout: 1000, connectionsCheckingInterval: 200 };
  const server = http.createServer(limits, (request, response) => {
    text(request).then(
      (body) => response.end(`${request.url} ${body.length}`),
      () => {},
    );
  });
  server.listen(0, host, () => process.send(server.address().port));
  process.on("message", () =>
    process.send({ memory: process.memoryUsage.rss(), descriptors: fs.readdirSync("/proc/self/fd").length }),
  );
  process.on("disconnect", () => process.exit());
}

const misbehaviours = [
  (socket) => socket.destroy(),
  (socket) =>
    socket.write("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\nhalf", () => socket.resetAndDestroy()),
  (socket) => socket.end("GET / HTTP/1.1\r\nHost: a\r\n\r\n".repeat(20)),
  (socket) => socket.write("GET / HTTP/1.1\r\nHo"),
  (socket) => socket.write("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\n"),
  (socket) => socket.write("\0nonsense\r\n\r\n"),
  (socket) => socket.write(`GET / HTTP/1.1\r\nBig: ${"x".repeat(30000)}\r\n\r\n`),
];

async function load(seconds) {
  const server = fork(__filename, ["serve"]);
  const [port] = await once(server, "message");
  const measure = async () => (server.send("measure"), (await once(server, "message"))[0]);
  const agent = new http.Agent({ keepAlive: true });
  const end = Date.now() + seconds * 1000;
  const counts = { good: 0, bad: 0 };

  async function behave() {
    for (; Date.now() < end; await sleep(10)) {
      const path = `/${counts.good++}`;
      const body = "x".repeat(counts.good % 5000);
      const [response] = await once(http.request({ host, port, path, method: "POST", agent }).end(body), "response");
      assert.strictEqual(await text(response), `${path} ${body.length}`);
    }
  }
  async function misbehave(action) {
    for (; Date.now() < end; counts.bad++, await sleep(20)) {
      const socket = net.connect(port, host, () => action(socket)).on("error", () => {});
      await new Promise((resolve) => socket.resume().on("close", resolve));
    }
  }

  const first = await measure();
  const halfway = sleep(seconds * 500).then(measure);
  await Promise.all([...Array.from({ length: 10 }, behave), ...misbehaviours.map(misbehave)]);
  agent.destroy();
  await sleep(1500);
  const [middle, last] = [await halfway, await measure()];
  server.disconnect();
  console.log(counts, { first, middle, last });
  assert(last.descriptors <= first.descriptors + 1, "descriptors leaked");
  assert(last.memory < middle.memory + 8e6, "memory grew");
}

if (process.argv[2] === "serve") serve();
else load(Number(process.argv[2] ?? 600));
