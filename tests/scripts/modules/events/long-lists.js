// Listeners that are added or removed during a dispatch behave alike in short and long lists. The seed is fixed.
const { EventEmitter, setMaxListeners } = require("node:events");

let seed = 1;
const getRandomInteger = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;

for (const count of [3, 15, 16, 17, 40]) {
  const emitter = new EventEmitter();
  const target = new EventTarget();
  setMaxListeners(0, emitter, target);
  let checksum = 0;
  const listeners = Array.from({ length: 2 * count }, (_, index) => () => {
    checksum = (checksum * 31 + index) % 1000003;
    const method = ["on", "prependListener", "off", "off", "once"][getRandomInteger(8)];
    if (method) emitter[method]("event", listeners[getRandomInteger(listeners.length)]);
  });
  for (const listener of listeners.slice(count)) emitter.on("event", listener);
  for (let round = 0; round < 4; round++) emitter.emit("event");

  const calls = [];
  const callbacks = Array.from({ length: count }, (_, index) => () => calls.push(index));
  for (const capture of [false, false, true]) for (const callback of callbacks) target.addEventListener("event", callback, capture);
  for (const callback of callbacks) target.removeEventListener("event", callback, { capture: true });
  for (const callback of callbacks.slice(1, -1)) target.removeEventListener("event", callback);
  target.addEventListener("event", callbacks[1]);
  target.dispatchEvent(new Event("event"));
  console.log(count, checksum, emitter.listenerCount("event"), calls);
}

process.removeAllListeners("warning").on("warning", (warning) => console.log(warning.name, warning.count));
const limited = new EventTarget();
setMaxListeners(2, limited);
for (let index = 0; index < 5; index++) limited.addEventListener("event", () => {});
