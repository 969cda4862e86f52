// Builtins that compiled code does itself: each is warmed on the first inputs, and then given the others.
function check(name, run, ...inputs) {
  const attempt = (input) => {
    try {
      return run(input);
    } catch (error) {
      return error.name;
    }
  };
  const results = inputs.map((input) => {
    for (let i = 0; i < 300; i++) attempt(inputs[0]);
    return attempt(input);
  });
  console.log(name, results);
}
const rope = "b".repeat(20) + String(Date.now()).slice(0, 0) + "anana".repeat(4);
const texts = ["banana", "ba", "", "ban\u0100na", rope, new String("banana"), 12];

check("startsWith", (s) => s.startsWith("ban"), ...texts);
check("endsWith", (s) => s.endsWith("anana"), ...texts);
check("equals", (s) => (s + "!").slice(0, -1) === "banana", "banana", "bananb", "banan\u0161", "\u0100banana".slice(1));
check("order", (s) => [s >= "b", s <= "b"].join(), "c", "b", "ba", "", "a", "\u0100", 1);
check("slice", (s) => s.slice(1, -2), ...texts);
check("substring", (n) => "banana".substring(4, n), 5, 2, -1, 9, NaN, undefined);
check("at", (n) => "banana".at(n), -1, 0, 6, -7, 1.5);
check("codePointAt", (s) => s.codePointAt(0), "a", "\u{1F600}", "\ud83d", "");
check("indexOf", (s) => "banana".indexOf(s), "na", "", "x", undefined);
check("includes", (s) => "banana".includes(s), "na", "x", /n/);
check("String", (x) => String(x), 1, "a", -0, Symbol("s"), null);
check("Number", (x) => Number(x), "1.25", "", " 7 ", "1.", ".5", ".", "1.2.3", "0x10", "123456789012345.6", 2n, 3);
check("Boolean", (x) => Boolean(x), 1, 0, "", "a", NaN, 0.5, 0n, null, {});
check("Object", (x) => typeof Object(x), {}, 1, null, () => {});
check("isFinite", (x) => [Number.isFinite(x), isFinite(x), isNaN(x)].join(), 1, Infinity, NaN, "1", undefined);
check("sign", (x) => Math.sign(x), 5, -0, NaN, -0.5, "2");
check("pow", (x) => Math.pow(x, Infinity), 2, 1, "0");
check("array at", (a) => a.at(-2), [1, 2, 3], [1], [, 1], new Uint8Array([4, 5]));
check("array includes", (x) => [1, , NaN, "ab", 2n].includes(x), 1, undefined, NaN, "a" + "b", 2n, 1.5);
check("array indexOf", (x) => [1, , NaN, -0].indexOf(x), 1, undefined, NaN, 0);
check("reduce", (a) => a.reduce((x, y) => `${x}${y}`), [1, 2, 3], [], [, 2, 3], [1, , 3], [4]);
check("findLast", (a) => a.findLast((x) => x !== 3), [1, 2, 3], [], [1, , 3]);
check("callback", (f) => [1, 0].map(f).join(), Boolean, String, (x) => -x, null, class {});
check("getPrototypeOf", (x) => Object.getPrototypeOf(x) === null, {}, Object.create(null), 1, new Proxy({}, { getPrototypeOf: () => null }));
check("delete", (c) => c.delete(1), new Map(), new Map([[1, 2]]), new (class extends Map {})([[1, 2]]), new Set([1]), new WeakMap());
check("length", (n) => Object.assign([1, 2, 3], { length: n }).join(), 1, 0, 4, -1, 1.5, "2");
check("test", (s) => `${/a(n)/.test(s)} ${RegExp.$1}`, "banana", "x", undefined);
const global = /a/g;
check("global test", (n) => ((global.lastIndex = n), `${global.test("banana")} ${global.lastIndex}`), 0, 2, 6, { valueOf: () => 4 });
check("spread", (x) => JSON.stringify({ ...x, b: 0 }), { a: 1, b: 2 }, { b: 1, c: 2 }, null, "hi", [7], { get a() { return 3; } }, Object.create({ a: 1 }), Object.freeze({ a: 1 }));
RegExp.prototype.exec = () => null;
check("replaced exec", (s) => /a/.test(s), "a");
