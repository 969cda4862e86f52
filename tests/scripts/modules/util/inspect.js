// Values print as Node prints them.
class Point {
  x = 1;
  get y() {}
}
const loop = { name: "it's" };
loop.self = loop;
console.log(loop, new Point(), Point, [1, , 3], -0, 5n, Symbol("s"), Object.create(null));
console.log(new Map([[{ a: 1 }, new Set("ab")]]), Promise.resolve([1]), new Date(0), /a/g, async function* g() {});
console.log({ a: { b: { c: { d: 1 } } }, "odd key": "line\nbreak", [Symbol.iterator]: new String("s") });
console.log(Array.from({ length: 120 }, (_, i) => i * i));
console.log(new Uint8Array(3), Buffer.from("hi"), new URLSearchParams("a=1"), new WeakSet());
console.log("%s is %d%%: %j %o", "this", "42", { a: 1 }, "x", "rest");
console.group("group");
console.table([{ a: 1, b: "x" }, { a: 2 }]);
console.groupEnd();
console.log(new Map([[1, 2]]).entries(), new Set([1]).values(), new Proxy([1], {}), (function () { return arguments; })(1));

// A stack's first line has the name and message that the error has when the stack is first read.
Error.stackTraceLimit = 0;
class Invalid extends Error {
  name = "ValidationError";
}
const error = new Invalid("first");
error.message = "second";
console.log(error.stack, error, new DOMException("stopped", "AbortError").stack);
