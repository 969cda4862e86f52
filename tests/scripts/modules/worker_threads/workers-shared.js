// Threads share an environment on request, write to each other by id, take options, and leave no file open.
const { Worker, SHARE_ENV, postMessageToThread } = require("node:worker_threads");
const { once } = require("node:events");
const fs = require("node:fs");

const start = (code, options) =>
  new Worker(`const { parentPort } = require("node:worker_threads"); ${code}`, { eval: true, ...options });

(async () => {
  const sharing = start(
    `parentPort.once("message", () => { process.env.ECHO = process.env.LATE; delete process.env.LATE; })`,
    { env: SHARE_ENV },
  );
  process.env.LATE = "set after the start";
  sharing.postMessage(0);
  await once(sharing, "exit");
  console.log(process.env.ECHO, "LATE" in process.env, Object.keys(process.env).includes("ECHO"));

  const listener = start(`process.on("workerMessage", (...args) => parentPort.postMessage(args));
    parentPort.on("message", () => {}).postMessage("ready")`);
  await once(listener, "message");
  const [[heard]] = await Promise.all([once(listener, "message"), postMessageToThread(listener.threadId, "hello")]);
  console.log(heard, (await listener.cpuUsage()).user >= 0);
  await listener.terminate();
  console.log(await postMessageToThread(999, 0).catch((error) => error.code));

  const execArgv = ["--import", "data:text/javascript,globalThis.early=1"];
  const preloading = new Worker(new URL("data:text/javascript,console.log(early)"), { execArgv, stdout: true });
  console.log(`${await once(preloading.stdout, "data")}`.trim());
  try {
    start("", { execArgv: ["--no-such-option"] });
  } catch (error) {
    console.log(error.code);
  }

  const opener = start(`parentPort.postMessage(require("node:fs").openSync(process.execPath))`);
  const [[fd]] = await Promise.all([once(opener, "message"), once(opener, "exit")]);
  console.log(fs.existsSync(`/proc/self/fd/${fd}`));

  const { port1, port2 } = new MessageChannel();
  port1.on("message", (value) => port1.close() ?? console.log(value));
  port2.postMessage("first");
  port2.postMessage("already waiting");
})();
