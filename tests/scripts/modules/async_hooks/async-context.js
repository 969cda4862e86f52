// AsyncLocalStorage keeps its store through timers, ticks, streams, files, sockets and HTTP.
const { AsyncLocalStorage } = require("node:async_hooks");
const { EventEmitter } = require("node:events");
const http = require("node:http");

const storage = new AsyncLocalStorage();
const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
const server = http.createServer((request, response) => response.end("body"));
const waits = {
  timer: (done) => setTimeout(done),
  immediate: setImmediate,
  tick: process.nextTick,
  microtask: queueMicrotask,
  file: (done) => require("node:fs").stat(".", done),
  stream: (done) => require("node:stream").Readable.from([1]).on("end", done).resume(),
  child: (done) => require("node:child_process").execFile("true", done),
  request: (done) => http.get({ host: "127.0.0.1", port: server.address().port, agent }, (r) => r.resume().on("end", done)),
};

server.listen(0, "127.0.0.1", async () => {
  for (const [name, wait] of Object.entries(waits)) {
    const inside = (store) => new Promise((resolve) => storage.run(store, wait, () => resolve(storage.getStore())));
    console.log(name, await Promise.all([inside("a"), inside("b")]), storage.getStore());
  }
  const emitter = new EventEmitter();
  storage.run("listening", () => emitter.on("event", () => console.log(storage.getStore())));
  storage.run("emitting", () => emitter.emit("event"));
  server.close();
});
