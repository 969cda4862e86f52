// AsyncLocalStorage carrying a trace through nested spans.
const { AsyncLocalStorage } = require("node:async_hooks");

const storage = new AsyncLocalStorage();
let deepest = 0;
function span(name, action) {
  const parent = storage.getStore();
  return storage.run({ name, trace: parent.trace, depth: parent.depth + 1 }, action);
}
async function query(n) {
  await null;
  const { trace, depth } = storage.getStore();
  deepest = Math.max(deepest, depth);
  return (trace + n) % 17;
}
async function handle(id) {
  const user = await span("auth", () => query(id));
  const parts = await span("load", () => Promise.all([1, 2, 3].map((n) => span("part", () => query(user + n)))));
  return parts[0] + parts[1] + parts[2];
}
async function client(first) {
  let sum = 0;
  for (let id = first; id < first + 10000; id++) sum += await storage.run({ name: "", trace: id, depth: 0 }, handle, id);
  return sum;
}
Promise.all(Array.from({ length: 30 }, (_, i) => client(i * 10000))).then((sums) =>
  console.log(sums.reduce((a, b) => a + b), deepest),
);
