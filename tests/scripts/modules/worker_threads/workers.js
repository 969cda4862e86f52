// Workers pass cloned values, transfers and shared memory; their errors, exits and termination reach the parent.
const { Worker, MessageChannel, isMainThread, parentPort, workerData } = require("node:worker_threads");
const { once } = require("node:events");

async function main() {
  const counter = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(__filename, { workerData: counter });
  const { port1, port2 } = new MessageChannel();
  const bytes = new Uint8Array([1, 2, 3]);
  const value = { bytes, map: new Map([[1n, new Date(0)]]), text: "é日", error: new RangeError("r").message };
  value.self = value;
  worker.postMessage({ value, port: port2 }, [port2, bytes.buffer]);
  const exited = once(worker, "exit");
  console.log(bytes.length, (await once(port1, "message"))[0], await exited, counter[0]);

  const outcome = (code, act) =>
    new Promise((resolve) => {
      const each = new Worker(code, { eval: true }).on("error", (error) => console.log(error.name, error.code));
      each.on("online", () => act?.(each)).on("exit", resolve);
    });
  console.log(await outcome("throw Object.assign(new TypeError(), { code: 'X' })"));
  console.log(await outcome("process.exit(5)"));
  console.log(await outcome("for (;;);", (each) => each.terminate()));
  console.log(await outcome("setInterval(() => {}, 1e6)", (each) => setTimeout(() => each.terminate(), 30)));
  const slow = new MessageChannel();
  for (const text of ["one", "two"]) slow.port1.postMessage(text);
  await once(slow.port2, "message");
  await new Promise((resolve) => setTimeout(resolve, 10));
  console.log("kept while nobody listened:", await once(slow.port2, "message"));
  console.log(await Promise.try(structuredClone, () => {}).catch((error) => error.name));
}

if (isMainThread) {
  main();
} else {
  parentPort.once("message", ({ value, port }) => {
    Atomics.add(workerData, 0, 7);
    port.postMessage(value);
  });
}

if (isMainThread) {
  process.once("beforeExit", () => {
    const news = new BroadcastChannel("news");
    news.onmessage = ({ data }) => (console.log(data), news.close());
    const code = `process.stdin.on("data", (text) => new BroadcastChannel("news").unref().postMessage(String(text)))`;
    new Worker(code, { eval: true, stdin: true }).stdin.end("through stdin and a broadcast");
  });
}
