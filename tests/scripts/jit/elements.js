// Element access that was compiled for one kind of receiver meets the others.
const warm = require("./warm.js");

const kinds = [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array];
for (const Kind of kinds) {
  const swap = new Function("array", "i", "value", "array[i] = value; return array[i]");
  const array = new Kind(4);
  warm((i) => swap(array, i & 3, i), 1600);
  console.log(Kind.name, [-1, 300, 2.5, 2 ** 32 - 1, NaN, "7"].map((value) => swap(array, 1, value)), swap(array, 4, 1), swap(array, -1, 1));
}

const bits = new Uint32Array([0xffffffff, 0xffffffff]);
const floats = new Float64Array(bits.buffer);
console.log(warm(() => [floats[0]][0]));

const buffer = new ArrayBuffer(8, { maxByteLength: 16 });
const view = new DataView(buffer);
function throughView(offset, value) {
  view.setInt32(offset, value);
  view.setUint16(offset, view.getUint16(offset, true));
  return [view.getUint32(offset), view.getInt16(offset), view.getInt8(offset + 3), view.getInt32(offset, true)];
}
console.log(warm((i) => throughView(i & 3, -i * 99991)));
buffer.resize(4);
try {
  throughView(1, 1);
} catch (error) {
  console.log(error.name);
}

const at = (text, i) => `${text[i]} ${text.charCodeAt(i)} ${text.charAt(i)}`;
warm((i) => at("abc", i % 3));
console.log(at("a".repeat(30) + "é✓".repeat(9), 31), at("abc", 3), at("abc", -1));

function queue(array, value) {
  array.push(value, value);
  array[array.length] = value;
  return [array.shift(), array.pop(), array.length];
}
warm((i) => queue([i], i));
console.log(queue([, 1], 2), queue([], 1), queue(Object.assign([0], { 5000: 1 }), 3));
try {
  queue(Object.freeze([1]), 2);
} catch (error) {
  console.log(error.name);
}

function entries(object, change) {
  const found = [];
  for (const key in object) {
    change(object, key);
    found.push(key, object[key], object.hasOwnProperty(key), "b" in object);
  }
  return found.join();
}
const sample = () => ({ a: 1, b: 2, c: 3 });
const keep = () => {};
console.log(warm(() => entries(sample(), keep)));
console.log(entries(sample(), (object) => delete object.b));
console.log(entries(sample(), (object, key) => (object[key] = object.d = 0)));
console.log(entries(Object.create(sample()), keep), entries([7, 8], keep));
console.log(entries(Object.defineProperty(sample(), "a", { enumerable: false }), keep));
console.log(entries({ get a() { return "got"; }, 1: "one" }, keep));
