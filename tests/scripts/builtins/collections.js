// options: --expose-gc
const show = require("./show.js");

const range = (count) => Array.from({ length: count }, (_, i) => i);

function iterateWhileChanging() {
  const set = new Set(range(200));
  const seen = [];
  for (const item of set) {
    seen.push(item);
    if (item === 5) range(195).forEach((other) => set.delete(other));
    if (item === 197) set.clear();
    if (item === 197) set.add("after");
  }
  return seen;
}

function keepsValuesOfLiveKeys() {
  const map = new WeakMap();
  const first = {};
  range(20).reduce((key) => map.set(key, {}).get(key), first);
  gc();
  return range(20).reduce((key) => map.get(key), first);
}

show(
  iterateWhileChanging,
  keepsValuesOfLiveKeys,
  () => new Set([0, -0, NaN, 0 / 0, 1, 0.5 + 0.5, "ab", ["a", "b"].join(""), 1n << 70n, 2n ** 70n]),
  () => [Array.from(new Set([1, 2])), Array.from(Object.assign(new Set([1]), { [Symbol.iterator]: undefined }))],
  () => new Map(new Map([[1, 2]]).set(3, 4)),
  () => [Map.groupBy([1, 2, 3], (x) => x % 2), Object.groupBy("abA", (x) => x.toLowerCase())],
  () => ["union", "intersection", "difference", "symmetricDifference", "isDisjointFrom"].map((name) => new Set([1, 2, 3])[name](new Set([3, 4]))),
  () => new Map().getOrInsertComputed(1, (key) => key + 1),
  () => new WeakSet().add(Symbol.for("registered")),
  () => new Map([1]),
  () => range(9).values().filter((x) => x % 2).flatMap((x) => [x, -x]).drop(1).take(4).toArray(),
);
