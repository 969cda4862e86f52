// Plain data is copied, posted and compared in C. Anything else must be noticed, and no getter may run twice.
const { isDeepStrictEqual, inspect } = require("node:util");
const { receiveMessageOnPort, markAsUncloneable } = require("node:worker_threads");

const { port1, port2 } = new MessageChannel();
function post(value) {
  port1.postMessage(value);
  return receiveMessageOnPort(port2).message;
}

function chain(length, end) {
  let value = end;
  while (length--) value = { value };
  return value;
}

for (const copy of [structuredClone, post]) {
  const shared = { text: "λx", number: -0, nothing: undefined };
  const cyclic = { list: [shared, shared], many: Array.from({ length: 50 }, (_, id) => ({ id, shared })) };
  cyclic.self = cyclic;
  const result = copy(cyclic);
  console.log(result.self === result, result.list[0] === result.many[49].shared, result.list[1] !== shared);
  console.log(result.list[0], isDeepStrictEqual(result, cyclic));

  const deleted = { a: 1, b: {}, c: [] };
  delete deleted.a;
  const holey = [1];
  holey[2] = 3;
  let reads = 0;
  const cases = [
    undefined,
    "",
    {},
    deleted,
    holey,
    Object.assign([1], { named: 2 }),
    { b: 1, 0: 2 },
    { [Symbol("s")]: 1, big: 2n },
    JSON.parse('{"__proto__": {"x": 1}}'),
    Object.defineProperty({}, "hidden", { value: 1 }),
    [{ a: 1 }, Object.defineProperty({}, "read", { get: () => ++reads, enumerable: true }), new Date(0)],
  ];
  for (const value of cases) console.log(inspect(copy(value), { breakLength: Infinity }));
  console.log(Object.isFrozen(copy(Object.freeze({ a: 1 }))), isDeepStrictEqual(copy(chain(150, 1)), chain(150, 1)));
  for (const value of [[Symbol("s")], { method() {} }]) {
    try {
      copy(value);
    } catch (error) {
      console.log(error.name);
    }
  }
}

const bytes = Uint8Array.of(1, 2, 3, 4);
const key = { when: new Date(5) };
const map = new Map([[key, new Set([key, bytes])]]);
map.set("self", map);
const [newMap, newBytes, half] = structuredClone([map, bytes, new Uint16Array(bytes.buffer, 2)]);
bytes[0] = 9;
console.log(newMap, half, half.buffer === newBytes.buffer, newMap.values().next().value.has(newBytes));
const memory = new Uint8Array(new SharedArrayBuffer(1));
structuredClone(memory)[0] = 7;
console.log(memory[0]);

const pairs = [
  [
    { a: 1, b: NaN },
    { b: NaN, a: 1 },
  ],
  [{ a: undefined }, { b: undefined }],
  [[0], [-0]],
  [new Array(1), [undefined]],
  [[["a".repeat(40) + "b"]], [[`${"a".repeat(40)}b`]]],
  [{ a: [] }, { a: {} }],
  [{ a: 1 }, { a: 1, [Symbol.iterator]: 1 }],
  [{ a: new Date(1) }, { a: new Date(2) }],
  [chain(150, 1), chain(150, 2)],
];
console.log(pairs.map(([a, b]) => isDeepStrictEqual(a, b)).join());

const marked = { a: 1 };
markAsUncloneable(marked);
for (const copy of [structuredClone, post]) {
  try {
    copy([marked]);
  } catch (error) {
    console.log(error.name);
  }
}
port1.close();
