// Random changes to objects and arrays, through one set of cached sites, agree with a Map that models them.
let seed = 1;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const names = Array.from({ length: 60 }, (_, i) => (i % 3 ? `key${i}` : `${i * i}`));
const isIndex = (key) => /^\d/.test(key);
let disagreements = 0;
for (let round = 0; round < 60; round++) {
  const parent = {};
  const object = round % 3 ? Object.create(parent) : Object.setPrototypeOf([], parent);
  const models = new Map([[object, new Map()], [parent, new Map()]]);
  for (let step = 0; step < 250; step++) {
    const target = random(4) ? object : parent;
    const key = names[random(round + 1)];
    const action = random(10);
    if (action < 5) target[key] = step;
    if (action === 5) Object.defineProperty(target, key, { value: step, writable: true, enumerable: true, configurable: true });
    if (action <= 5) models.get(target).set(key, step);
    if (action > 7 && delete target[key]) models.get(target).delete(key);
    const expected = (name) => models.get(object).get(name) ?? models.get(parent).get(name);
    if (object[key] !== expected(key) || object.key1 !== expected("key1") || "key2" in object !== (expected("key2") !== undefined)) disagreements++;
  }
  const keys = [...models.get(object).keys()];
  const ordered = [...keys.filter(isIndex).sort((a, b) => a - b), ...keys.filter((key) => !isIndex(key))];
  if (Object.keys(object).join() !== ordered.join()) disagreements++;
}
console.log(disagreements);
