// Each shortcut for promises is warm when a script makes the step that it skips visible.
const log = [];
const ticks = (label, count) => {
  let chain = Promise.resolve();
  for (let i = 1; i <= count; i++) chain = chain.then(() => log.push(label + i));
};
const identity = async (value) => value;
async function* once(value) {
  yield value;
}
async function round(make) {
  ticks("t", 9);
  await make();
  log.push("awaited");
  await identity(make());
  log.push("returned");
  await Promise.all([make(), 1]);
  log.push("all");
  for await (const item of once(make())) log.push(typeof item);
}
async function report(name, make) {
  log.length = 0;
  await round(make);
  console.log(name, log.join(" "));
}
async function main() {
  for (let i = 0; i < 1600; i++) await round(() => (i % 2 ? Promise.resolve(i) : { i }));
  await report("promise", () => Promise.resolve());
  await report("object", () => ({}));
  await report("own then", () => Object.assign(Promise.resolve(), { then: (done) => (log.push("then"), done()) }));
  await report("own constructor", () => Object.assign(Promise.resolve(), { constructor: Object }));
  Object.defineProperty(Object.prototype, "then", { get: () => void log.push("read"), configurable: true });
  await report("inherited then", () => ({}));
  delete Object.prototype.then;
  const { then } = Promise.prototype;
  Promise.prototype.then = function (...handlers) {
    log.push("+");
    return then.apply(this, handlers);
  };
  await report("patched then", () => Promise.resolve());
}
main();
