// Elements move in bulk only while one at a time would give the same.
const kinds = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint32Array, Int32Array, Float16Array, Float32Array, Float64Array];
const numbers = Array.from({ length: 150 }, (_, i) => [0, -0, -1, 2.5, 300, 2 ** 32 + 3, -1e40, NaN, 1 / 3][i % 9] * (1 + (i >> 4)));
const oneByOne = (Kind, source) => {
  const array = new Kind(source.length);
  for (let i = 0; i < source.length; i++) array[i] = source[i];
  return array;
};
const same = (a, b) => a.length === b.length && a.every((item, i) => Object.is(item, b[i]));
for (const Kind of kinds) {
  const source = oneByOne(Kind, numbers);
  const copies = [new Kind(numbers), Kind.from(numbers), [...source], Array.of.apply(null, source)];
  console.log(Kind.name, copies.every((copy) => same(source, copy)), kinds.every((To) => same(new To(source), oneByOne(To, source))));
}

const mixed = [1, 2, { valueOf: () => ((mixed[3] = 40), 3) }, 4, "5"];
const target = new Uint8Array(6);
target.set(mixed, 1);
console.log(target.join());

const growing = new Uint8Array(new ArrayBuffer(4, { maxByteLength: 8 })).fill(1);
const started = growing.values();
started.next();
growing.buffer.resize(6);
console.log([...started].join(), started.next().done, [...growing.keys()].join());
console.log(Array.of.apply(null, Object.defineProperty(Uint8Array.of(1, 2, 3), "length", { value: 2 })).join());
const gone = Uint8Array.of(1, 2);
const late = gone.values();
gone.buffer.transfer();
try {
  console.log([...late]);
} catch (error) {
  console.log(error.name);
}

const frozen = Object.freeze(Object.assign(Array(3), { 0: "a", 2: "c" }));
Object.defineProperty(Array.prototype, 1, { get: () => "inherited", set() {}, configurable: true });
const spread = [...frozen];
delete Array.prototype[1];
console.log(spread.join(), [...frozen].join(), [...Object.freeze([1, 2])].join());
