// options: --expose-gc
// modes: default
// Signals and listeners are collected once nothing can observe them, and not before.
import { getEventListeners } from "node:events";
import { setImmediate as nextIteration } from "node:timers/promises";

const COUNT = 100;
const longLived = new AbortController();

async function collectGarbage() {
  for (let round = 0; round < 4; round++) {
    await nextIteration();
    gc();
  }
}

const creators = {
  timeout: () => AbortSignal.timeout(3_600_000),
  "timeout without its listener"() {
    const signal = AbortSignal.timeout(3_600_000);
    signal.onabort = () => {};
    signal.onabort = null;
    return signal;
  },
  "any of a timeout": () => AbortSignal.any([longLived.signal, AbortSignal.timeout(3_600_000)]),
  "any that was aborted"() {
    const controller = new AbortController();
    const signal = AbortSignal.any([longLived.signal, controller.signal]);
    signal.addEventListener("abort", () => {});
    controller.abort();
    signal.addEventListener("abort", () => {});
    return signal;
  },
  "target of a listener with a signal"() {
    const target = new EventTarget();
    target.addEventListener("event", () => {}, { signal: longLived.signal });
    return target;
  },
};
for (const [name, create] of Object.entries(creators)) {
  const references = Array.from({ length: COUNT }, () => new WeakRef(create()));
  await collectGarbage();
  console.log(`${name}:`, references.filter((reference) => reference.deref()).length < COUNT / 2);
}
console.log("listeners of collected targets:", getEventListeners(longLived.signal, "abort").length < COUNT / 2);

const { signal } = new AbortController();
const target = new EventTarget();
target.addEventListener("event", () => {}, { signal, once: true });
target.dispatchEvent(new Event("event"));
console.log("listeners after removal:", getEventListeners(signal, "abort").length);

const keepAlive = setInterval(gc, 5);
const waitForAbort = (observed) => new Promise((resolve) => (observed.onabort = (event) => resolve(event.target.reason.name)));
console.log(await Promise.all([waitForAbort(AbortSignal.timeout(30)), waitForAbort(AbortSignal.any([AbortSignal.any([AbortSignal.timeout(30)])]))]));
clearInterval(keepAlive);
