// process.cwd() remembers its answer until any thread's process.chdir().
const { Worker, isMainThread, parentPort } = require("node:worker_threads");

if (isMainThread) {
  const worker = new Worker(__filename);
  worker.once("message", (before) => {
    console.log(before === process.cwd());
    process.chdir("/");
    console.log(process.cwd(), require("node:path").resolve("a/../b"));
    worker.once("message", console.log).postMessage("again");
  });
} else {
  parentPort.postMessage(process.cwd());
  parentPort.once("message", () => parentPort.postMessage(process.cwd()));
}
