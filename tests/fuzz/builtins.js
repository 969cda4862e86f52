// Usage: bide --expose-gc tests/fuzz/builtins.js SEED [CALLS]
// Calls builtins at random, with odd arguments and with each other's results. Any error is fine, and a crash is not.
// Nothing here reaches files, processes or the network. With TRACE set, it prints each call before making it.
"use strict";

const { writeSync } = require("fs");
const { apply, construct, getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
const { floor, imul } = Math;

const modules = `assert async_hooks buffer crypto events path perf_hooks querystring stream string_decoder url util v8 vm
  zlib`.split(/\s+/);
const globals = `Object Function Array String Number BigInt Symbol Math JSON Reflect Proxy RegExp Date Error AggregateError Map
  Set WeakMap WeakSet WeakRef FinalizationRegistry Promise Iterator ArrayBuffer SharedArrayBuffer DataView Atomics Uint8Array
  Uint8ClampedArray Int16Array Float16Array Float64Array BigInt64Array DisposableStack AsyncDisposableStack Intl URL
  URLSearchParams URLPattern TextEncoder TextDecoder Blob Event EventTarget AbortController MessageChannel Headers Response
  ReadableStream CompressionStream structuredClone atob btoa escape unescape encodeURI decodeURI parseInt parseFloat`.split(/\s+/);
// These wait, are slow by design, or print.
const avoided = /^(wait|pbkdf2|scrypt|.*Prime|generateKeyPair|createDiffie|DiffieHellman|log|debug|deprecate|aborted)/;

let state = Number(process.argv[2]);
function random(limit) {
  state = (state + 0x9e3779b9) | 0;
  const mixed = imul(state ^ (state >>> 16), 0x85ebca6b);
  return floor(((imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32) * limit);
}
const pick = (list) => list[random(list.length)];
const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";

// ---- What there is to call

const shared = new Set(); // changing these would only break the fuzzer
const roots = [];
function gather(owner, name, depth) {
  if (!isObject(owner) || shared.has(owner)) return;
  shared.add(owner);
  for (const key of ownKeys(owner)) {
    if (avoided.test(String(key)) || key === "caller" || key === "arguments") continue;
    const { value, get } = getOwnPropertyDescriptor(owner, key);
    const member = get && depth === 0 && !globals.includes(name) ? owner[key] : value;
    if (typeof member === "function") roots.push({ name: `${name}.${String(key)}`, callee: member, owner });
    if (depth < 2) gather(member, `${name}.${String(key)}`, depth + 1);
  }
  gather(getPrototypeOf(owner), `${name}.__proto__`, depth);
}
for (const name of modules) gather(require(name), name, 0);
for (const name of globals) {
  if (typeof globalThis[name] === "function") roots.push({ name, callee: globalThis[name] });
  gather(globalThis[name], name, 0);
}

function memberOf(value) {
  const members = [];
  for (let link = Object(value); link && link !== Object.prototype; link = getPrototypeOf(link)) {
    const keys = ownKeys(link);
    for (const key of keys.length > 200 ? [] : keys) {
      const { value: method, get, set } = getOwnPropertyDescriptor(link, key);
      for (const callee of [method, get, set]) {
        if (typeof callee === "function" && !avoided.test(String(key))) members.push({ name: String(key), callee });
      }
    }
  }
  return pick(members) ?? pick(roots);
}

// ---- What to call it with

const numbers = [0, -0, 1, 2, 3, 4, 7, 8, 12, 16, 32, 64, 255, 1000, -1, -2, 0.5, NaN, Infinity, -Infinity, 2 ** 31, -(2 ** 31),
  2 ** 31 - 1, 2 ** 32 - 1, 2 ** 32, 2 ** 53, 1e300]; // prettier-ignore
const texts = ["", "a", "0", "length", "é", "中文", "😀", "\ud800", "\0", "%", "$1$<a>$`", "(?<a>.)*", "gy", "v", "hex", "base64",
  "utf16le", "utf8", "latin1", "sha256", "aes-128-gcm", "aes-128-cbc", "prime256v1", "gzip", "de-u-co-phonebk", "shift_jis",
  "http://a:1/b/../c?d=e#f", "2020-02-30T01:02Z", '{"a":[1,{"0":2}]}', "a,b".repeat(99), "function* f() {} f()"]; // prettier-ignore
const optionNames = `length value done next then get set size has keys maxByteLength encoding style type level transfer stream
  dictionary byteLength offset format key 0 1 2 timeZone currency unit maximumFractionDigits depth read write cause`.split(/\s+/);
const results = [];
let current = [];

// Runs in the middle of a builtin, and changes what that was given.
function interfere() {
  const target = pick(current);
  if (!isObject(target) || shared.has(target)) return;
  const buffer = target.buffer ?? target;
  pick([
    () => (target.length = random(3)),
    () => (target[random(40)] = {}),
    () => delete target[random(3)],
    () => buffer.transfer?.(),
    () => buffer.resize?.(random(64)),
    () => target.clear?.(),
    () => target.close?.(),
    () => target.compile?.("(b)(c)"),
    () => Object.freeze(target),
    () => globalThis.gc(),
  ])();
}

function makeOptions() {
  const options = {};
  for (let count = random(5); count--; ) options[pick(optionNames)] = random(2) ? pick(numbers) : anyValue();
  return options;
}

const meddling = (value) => () => (interfere(), value);
const makers = [
  () => pick(numbers),
  () => random(9),
  () => pick(texts),
  () => pick(texts) + pick(texts),
  () => pick([undefined, null, true, false, 1n, -(2n ** 64n), Symbol.iterator]),
  () => pick(results),
  () => pick(results),
  () => Array.from({ length: random(4) }, anyValue),
  () => Array(random(99)).fill(pick(numbers), random(9)),
  () => Buffer.alloc(pick([0, 12, 16, 33, 9000]), "abc"),
  () => new (pick([Uint8Array, Float64Array, BigInt64Array, DataView]))(new ArrayBuffer(64, { maxByteLength: 1e6 }), 8),
  () => new Uint8Array(new ArrayBuffer(pick([16, 16384]))),
  () => ({ [Symbol.toPrimitive]: meddling(pick(pick([numbers, texts]))) }),
  () => meddling(anyValue()),
  () => Object.defineProperty(makeOptions(), pick(optionNames), { get: meddling(anyValue()), enumerable: true }),
  () => new Proxy(pick([[], {}, class {}]), { get: (target, key) => (interfere(), target[key]) }),
  () => Object.assign([1, 2, 3], { constructor: { [Symbol.species]: function () { return pick(current); } } }), // prettier-ignore
  makeOptions,
];
const anyValue = () => pick(makers)();

// ---- Calling

function callOne() {
  const onResult = random(2) === 0;
  const subject = onResult || random(2) ? anyValue() : undefined;
  const { name, callee, owner } = onResult ? memberOf(subject) : pick(roots);
  const values = Array.from({ length: random(5) }, anyValue);
  const isStatic = subject === undefined && typeof owner === "function" && !/prototype|__proto__/.test(name);
  current = [subject, ...values];
  if (process.env.TRACE) writeSync(2, `${name}\n`);
  const result = /(^|\.)[A-Z]\w*$|^constructor$/.test(name)
    ? construct(callee, values)
    : apply(callee, isStatic ? owner : subject, values);
  if (result instanceof Promise) result.then(keep, () => {});
  keep(result);
}

function keep(value) {
  const isUseful = isObject(value) && !shared.has(value) && value !== globalThis && !(value.length > 1e5);
  if (isUseful) results[random(Math.min(results.length + 1, 60))] = value;
}

process.on("uncaughtException", () => {}).on("unhandledRejection", () => {});
let left = Number(process.argv[3] ?? 20000);
function callSome() {
  while (--left % 200) {
    try {
      callOne();
    } catch {
      // Refusing is a right answer.
    }
  }
}

// The timeout ends a walk over a huge length, and shows that a builtin can be stopped anywhere.
const batch = new (require("vm").Script)("callSome()");
const sandbox = require("vm").createContext({ callSome });
setInterval(() => {
  if (left <= 0) process.exit(0);
  batch.runInContext(sandbox, { timeout: 40 });
});
