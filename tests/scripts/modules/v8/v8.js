// node:v8 writes the bytes that Node writes, reads them back, and refuses damaged data. And node:punycode.
const v8 = require("node:v8");
const { isDeepStrictEqual } = require("node:util");

const cycle = { name: "loop", 7: -1 };
cycle.self = cycle;
const values = [
  [undefined, null, true, -0, 1.5, -(2 ** 30), 2n ** 64n, -5n, "é", "€uro"],
  cycle,
  Object.assign([1, , 3], { extra: 1 }),
  new Map([[[1], new Set([new Date(5), /a/gsv])]]),
  [Object(1.5), Object("s"), Object(false), Object(1n)],
  [Buffer.from("hi"), Float64Array.of(1), Uint8Array.of(1, 2).buffer],
  Object.assign(new RangeError("far", { cause: 1 }), { stack: "here" }),
];
for (const value of values) {
  const bytes = v8.serialize(value);
  console.log(bytes.toString("hex"), isDeepStrictEqual(v8.deserialize(bytes), value));
}
for (const attempt of [() => v8.serialize(Symbol("s")), () => v8.deserialize(v8.serialize(cycle).subarray(0, 9))]) {
  try {
    attempt();
  } catch (error) {
    console.log(error.message);
  }
}
const { used_heap_size: used, heap_size_limit: limit } = v8.getHeapStatistics();
console.log(used > 0 && used < limit);

process.noDeprecation = true;
const punycode = require("node:punycode");
console.log(punycode.toASCII("mail@mañana.例え。com"), punycode.toUnicode("xn--maana-pta.xn--ls8h.la"));
