// options: --expose-gc
// Each kind of old container is given young objects, which must outlive the collections that follow.
let captured;
const containers = {
  object: {},
  small: [0],
  large: Array(20000).fill(0),
  map: new Map(),
  weak: new WeakMap(),
  generator: (function* () {
    for (let held; ; ) held = yield held;
  })(),
};
containers.generator.next();
gc();
let lost = 0;
for (let i = 0; i < 3000; i++) {
  const young = () => ({ text: `value ${i}` });
  containers.object[`key${i % 200}`] = young();
  containers.small[0] = young();
  containers.large[(i * 7) % 20000] = young();
  containers.map.set(i % 50, young());
  containers.weak.set(containers.object, young());
  captured = young();
  const read = () => captured;
  const yielded = containers.generator.next(young()).value;
  Array.from({ length: 40 }, young);
  const found = [containers.object[`key${i % 200}`], containers.small[0], containers.large[(i * 7) % 20000], containers.map.get(i % 50), containers.weak.get(containers.object), read(), yielded];
  lost += found.filter(({ text }) => text !== `value ${i}`).length;
}
console.log(lost);
