// modes: default jit-eager gc-stress
// options: --expose-gc
// Promising calls suspend, nest, reject, retain their references, and are collected if they can never resume.
import support from "./support.js";

const { ModuleBuilder, op, i32, heaps, describeError, getLocal, pushInt, callFunction, captureError } = support;

const builder = new ModuleBuilder();
const externref = heaps.extern.nullableRef;
const wait = builder.importFunction("host", "wait", [externref], [i32]);
const create = builder.importFunction("host", "create", [], [externref]);
const waitForArgument = [getLocal(0), callFunction(wait)];
builder.exportFunction("twice", [externref], [i32], [waitForArgument, waitForArgument, op("i32.add")]);
builder.exportFunction(
  "recover",
  [externref],
  [i32],
  [op("try", i32.bytes), waitForArgument, op("catch_all"), pushInt(-1), op("end")],
);
builder.exportFunction("retain", [externref], [externref], [callFunction(create), waitForArgument, op("drop")]);
let [createdCount, collectedCount] = [0, 0];
const registry = new FinalizationRegistry(() => collectedCount++);
function createObject() {
  const object = { index: createdCount++ };
  registry.register(object);
  return object;
}
const instance = builder.instantiate({
  host: { wait: new WebAssembly.Suspending((action) => action()), create: createObject },
});
const [twice, recover, retain] = [instance.twice, instance.recover, instance.retain].map(WebAssembly.promising);
const waitForIteration = (value) => new Promise((resolve) => setImmediate(resolve, value));
const reject = () => Promise.reject(new RangeError("rejected"));

console.log(await Promise.all([twice(() => waitForIteration(1)), twice(() => 2), twice(() => twice(async () => 3))]));
console.log(await recover(reject), await twice(reject).catch(describeError));
console.log(captureError(() => instance.twice(() => 1)).name);
console.log(await twice(() => instance.twice(() => 1)).catch((error) => error.name));

// Node does not collect these stacks.
const { promise, resolve } = Promise.withResolvers();
const retained = retain(() => promise);
for (let i = 0; i < 50; i++) retain(() => new Promise(() => {}));
for (let i = 0; i < 5; i++) {
  gc();
  await waitForIteration();
}
resolve();
console.log(await retained, collectedCount > 40);
