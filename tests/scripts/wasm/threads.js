// modes: default jit-eager
// A module and a shared memory cross to a worker; wait, notify and growth work between the threads.
const { Worker, isMainThread, parentPort, workerData } = require("node:worker_threads");
const {
  ModuleBuilder,
  op,
  i32,
  i64,
  encodeConstant,
  describeError,
  getLocal,
  pushInt,
  accessWord,
  captureError,
} = require("./support.js");

const createExports = ({ compiled, memory }) => new WebAssembly.Instance(compiled, { host: { memory } }).exports;

function runWorker() {
  const { wait, store, grow } = createExports(workerData);
  parentPort.postMessage("waiting");
  const status = wait(0);
  grow(1);
  store(65536, 42);
  parentPort.postMessage({ status, memory: workerData.memory, length: workerData.oldBuffer.byteLength });
}

function runParent() {
  const builder = new ModuleBuilder();
  builder.addMemory({ minimum: 1, maximum: 4, isShared: true, importName: ["host", "memory"] });
  builder.exportFunction(
    "wait",
    [i32],
    [i32],
    [getLocal(0), pushInt(0), encodeConstant(i64, -1), accessWord("memory.atomic.wait32")],
  );
  builder.exportFunction("notify", [i32], [i32], [getLocal(0), pushInt(1), accessWord("memory.atomic.notify")]);
  builder.exportFunction("store", [i32, i32], [], [getLocal(0), getLocal(1), accessWord("i32.atomic.store")]);
  builder.exportFunction("load", [i32], [i32], [getLocal(0), accessWord("i32.atomic.load")]);
  builder.exportFunction("grow", [i32], [i32], [getLocal(0), op("memory.grow", 0)]);
  const memory = new WebAssembly.Memory({ initial: 1, maximum: 4, shared: true });
  const shared = { compiled: new WebAssembly.Module(builder.encode()), memory };
  const copy = structuredClone([shared, memory]);
  console.log(copy[0].compiled === shared.compiled, copy[1] === memory, copy[1] === copy[0].memory);
  console.log(describeError(captureError(() => structuredClone(new WebAssembly.Memory({ initial: 0 })))));

  const { notify, load } = createExports(copy[0]);
  const oldBuffer = memory.buffer;
  const worker = new Worker(__filename, { workerData: { ...shared, oldBuffer } });
  worker.on("message", (message) => {
    if (message === "waiting") while (notify(0) === 0);
    else console.log(message, load(65536), memory.buffer.byteLength, oldBuffer.byteLength);
  });
}

if (isMainThread) runParent();
else runWorker();
