// options: --expose-gc
// modes: default
// util.aborted does not retain its resource, and stays pending once the resource is collected.
import { getEventListeners } from "node:events";
import { setImmediate as nextIteration } from "node:timers/promises";
import { aborted } from "node:util";

const COUNT = 100;
const controller = new AbortController();
let resolvedCount = 0;
const references = Array.from({ length: COUNT }, () => {
  const resource = {};
  aborted(controller.signal, resource).then(() => resolvedCount++);
  return new WeakRef(resource);
});
const liveResource = {};
const livePromise = aborted(controller.signal, liveResource);
for (let round = 0; round < 4; round++) {
  await nextIteration();
  gc();
}
console.log("collected:", references.filter((reference) => reference.deref()).length < COUNT / 2);
console.log("listeners removed:", getEventListeners(controller.signal, "abort").length < COUNT / 2);
controller.abort();
await livePromise;
await nextIteration();
console.log("still pending:", resolvedCount < COUNT / 2, liveResource);
