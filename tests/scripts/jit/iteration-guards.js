// Each way of stepping a loop is compiled, and then meets what it did not expect.
const warm = (run) => Array.from({ length: 400 }, run).at(-1);
function list(iterable, during) {
  const seen = [];
  for (const item of iterable) {
    seen.push(item);
    during?.(item, seen.length);
  }
  return JSON.stringify(seen);
}

const map = new Map([[1, "a"], [2, "b"], [3, "c"]]);
const array = [5, 6, 7];
for (const make of [() => map, () => map.keys(), () => map.values(), () => new Set(array).entries(), () => array.keys(), () => array.entries()])
  console.log(warm(() => list(make())));
console.log(list(map, (_, n) => n === 1 && (map.delete(2), map.set(4, "d"))));
console.log(list(map.keys(), (_, n) => n === 1 && (map.clear(), map.set(9, "z"))));
console.log(list(array.entries(), (_, n) => n === 1 && delete array[1]));
console.log(list(array.keys(), (_, n) => n === 1 && Object.freeze(array)));
const growing = [1];
const ended = growing.entries();
console.log(list(ended), growing.push(2), list(ended));

// A guard fails inside an inlined `next`, on a step that goes on, on one that ends, and on one that throws.
let surprise;
class Counter {
  at = 0;
  [Symbol.iterator]() {
    return this;
  }
  next() {
    const at = this.at++;
    return surprise?.(at) ?? (at < 3 ? { value: at, done: false } : { done: true, value: "last" });
  }
}
function sum(counter) {
  let text = "";
  try {
    for (const item of counter) text += item;
    const [first, , third = "none"] = new Counter();
    return `${text} ${first} ${third}`;
  } catch (error) {
    return `${text} ${error.name ?? error}`;
  }
}
const results = [{ done: 0, value: "x" }, { done: 1 }, 7, { get value() { return "got"; } }];
for (const result of [...results, "throw"]) {
  surprise = undefined;
  warm(() => sum(new Counter()));
  surprise = (at) => {
    if (at === 2 && result === "throw") throw "thrown";
    return at === 2 ? result : undefined;
  };
  console.log(sum(new Counter()));
}

// Leaving a generator early runs its `finally`, and ends it either way.
function* plain() {
  yield 1;
  yield 2;
}
function* guarded(log) {
  try {
    yield 1;
  } finally {
    log.push("finally");
  }
}
function first(generator) {
  const [item] = generator;
  return `${item} ${generator.next().done}`;
}
const log = [];
console.log(warm(() => first(plain())), first(guarded(log)), log);

const iteratorPrototype = Object.getPrototypeOf(map.keys());
iteratorPrototype[Symbol.iterator] = () => ["replaced"].values();
console.log(list(map.keys()), list(map));
Object.getPrototypeOf(array.keys())[Symbol.iterator] = plain;
console.log(list(array.keys()));
