// Calls and replies matched by id, between two ends that exchange JSON through EventEmitters.
const { EventEmitter, once } = require("node:events");
const [toServer, toClient] = [new EventEmitter(), new EventEmitter()];
const methods = { add: async ([a, b]) => a + b, size: ([text]) => text.length };
toServer.on("message", async (text) => {
  const { id, method, params } = JSON.parse(text);
  toClient.emit("message", JSON.stringify({ id, result: await methods[method](params) }));
});
const calls = {};
let nextId = 0;
toClient.on("message", (text) => {
  const { id, result } = JSON.parse(text);
  calls[id].resolve(result);
  delete calls[id];
});
const remote = new Proxy({}, {
  get: (_, method) => (...params) =>
    new Promise((resolve, reject) => {
      calls[++nextId] = { resolve, reject };
      process.nextTick((id) => toServer.emit("message", JSON.stringify({ id, method, params })), nextId);
    }),
});
async function client(seed) {
  let sum = 0;
  for (let i = 0; i < 10000; i++) sum = (await remote.add(sum, await remote.size(`${seed}/${i}`))) % 1009;
  return sum;
}
once(toClient, "message").then(() => console.log("connected"));
Promise.all(Array.from({ length: 10 }, (_, seed) => client(seed))).then((sums) => console.log(sums.join()));
