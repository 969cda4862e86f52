const show = require("./show.js");

function traps(run) {
  const log = [];
  const handler = new Proxy({}, { get: (_, name) => (...args) => (log.push(name), Reflect[name](...args)) });
  run(new Proxy({ a: 1 }, handler));
  return log.join();
}

function disposeInOrder() {
  const log = [];
  const stack = new DisposableStack();
  stack.defer(() => log.push("first"));
  stack.adopt("second", (value) => log.push(value));
  stack.move().dispose();
  return [log, stack.disposed];
}

show(
  disposeInOrder,
  () => Object.entries({ b: 1, 2: 2, get c() { return delete this.d; }, d: 4 }),
  () => ((source) => Object.assign({ set a(value) { delete source.b; } }, source))({ a: 1, b: 2, c: 3 }),
  () => Object.assign(Object.freeze({ a: 1 }), { a: 2 }),
  () => Object.getOwnPropertyDescriptors(Object.create(null, { a: { value: 1 }, b: { enumerable: true } })),
  () => [null, [], new Date(0), /a/, Object(1), new Map(), new Proxy([], {})].map((value) => ({}).toString.call(value)),
  () => [traps(Object.entries), traps((proxy) => (proxy.b = 1)), traps(Object.freeze)],
  () => Object.setPrototypeOf(Object.prototype, Object.create(null)),
  () => Object.defineProperty({}, "a", { get: 1 }),
);
