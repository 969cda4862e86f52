// A plain object that is filled with integer keys behaves as any other, whichever way it keeps them.
// Each random step is made on an object and on a model of it, a Map.
const assert = require("assert");

let seed = 7;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const isIndex = (key) => typeof key === "number";

class Table {
  constructor() {
    this.first = 1;
    this.second = 2;
    this.third = 3;
  }
}
const inherited = { 5: "inherited" };
const makers = [() => ({}), () => Object.create(null), () => new Table(), () => ({ 0: 0, 1: 1 }), () => Object.create(inherited)];

function check(object, model) {
  const keys = [...model.keys()];
  const ordered = [...keys.filter(isIndex).sort((a, b) => a - b), ...keys.filter((key) => !isIndex(key))];
  const entries = ordered.map((key) => [String(key), model.get(key)]);
  assert.strictEqual(JSON.stringify(Object.entries(object)), JSON.stringify(entries));
  assert.strictEqual(JSON.stringify(object), JSON.stringify({ ...object }));
}

function step(object, model, key) {
  const fallback = key === 5 && Object.getPrototypeOf(object) === inherited ? "inherited" : undefined;
  assert.strictEqual(object[key], model.get(key) ?? fallback);
  assert.strictEqual(key in object, model.has(key) || fallback !== undefined);
  assert.strictEqual(Object.hasOwn(object, key), model.has(key));
  if (random(4)) {
    model.set(key, (object[key] = random(2) ? random(100) : [key]));
  } else {
    model.delete(key);
    delete object[key];
  }
}

for (let round = 0; round < 30; round++) {
  const object = makers[round % makers.length]();
  const model = new Map(Object.entries(object).map(([key, value]) => [isNaN(key) ? key : Number(key), value]));
  const range = [10, 100, 400][round % 3];
  for (let i = 0; i < 300; i++) {
    const odd = random(60);
    step(object, model, odd === 0 ? `name${random(40)}` : odd === 1 && round % 2 ? 2 ** (20 + random(12)) : random(range));
    if (i % 100 === 99) check(object, model);
  }
}

const filled = (object = {}) => {
  for (let i = 0; i < 3; i++) object[i] = i;
  return object;
};
const show = (label, value) => console.log(label, value);

show("shown", [filled(), filled(new Table()), filled(Object.create(null))]);
show("tag", Object.prototype.toString.call(filled()));
show("cloned", structuredClone(filled()));
show("equal", assert.deepStrictEqual(filled(), { 0: 0, 1: 1, 2: 2 }));
show("array-like", [Math.max.apply(null, filled()), Array.from(filled({ length: 2 }))]);
show("frozen", Object.getOwnPropertyDescriptor(Object.freeze(filled()), 1));
show("closed", Reflect.set(Object.preventExtensions(filled()), 3, 3));
show("accessor", Object.defineProperty(filled(), 1, { get: () => "got" })[1]);
show("hidden", Object.keys(Object.defineProperty(filled(), 3, { value: 3 })));

const parent = filled();
const child = Object.create(parent);
const read = () => child[1] + String(child.name);
read();
parent[1] = "changed ";
parent.name = "parent";
show("prototype", read());

const setter = Object.setPrototypeOf(filled(), { set 3(value) { show("setter", value); } });
setter[3] = 3;
const late = filled();
Object.defineProperty(Object.prototype, 3, { set: (value) => show("late setter", value), get: () => "late", configurable: true });
late[3] = 3;
show("late getter", late[3]);
delete Object.prototype[3];

const visited = [];
const changing = filled();
for (const key in changing) {
  visited.push(key);
  delete changing[1];
  changing[1e9] = 0;
}
show("for-in", visited);
