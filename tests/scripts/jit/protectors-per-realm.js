// A patched prototype affects the objects of its own realm, and invalidates no code that relies on another's.
const vm = require("node:vm");
const warm = require("./warm.js");

const other = vm.createContext();
const evaluate = (source) => vm.runInContext(source, other);
const foreign = evaluate("({ list: [1, , 3], map: new Map([[1, 2]]), record: {}, *count() { yield 1; yield 2; } })");

function sum(items) {
  const [first, second] = items;
  return first + second;
}
const useOwn = () => sum([1, 2]) + /b/.test("abc");
warm(useOwn);
evaluate(`
  Array.prototype[Symbol.iterator] = function* () { yield 10; yield 20; };
  RegExp.prototype.exec = () => null;
  Map.prototype[Symbol.iterator] = function* () { yield "patched"; };
  Promise.prototype.then = () => {};`);
warm.assertCompiled(useOwn);
console.log(useOwn(), sum(foreign.list), [...foreign.map], evaluate("/b/.test('abc')"));

const readHole = (list) => list[1];
warm(() => readHole([1, , 3]));
evaluate("Array.prototype[1] = 'inherited'");
console.log(warm(() => readHole([1, , 3])), readHole(foreign.list), Array.prototype.slice.call(foreign.list));

function drain(generator) {
  let total = 0;
  for (const value of generator) total += value;
  return total + generator.next().done;
}
function* count() {
  yield 3;
}
console.log(warm((i) => drain(i % 50 ? count() : foreign.count())), drain(foreign.count()));

(async () => {
  const unwrap = async (value) => typeof (await value);
  for (let i = 0; i < 2000; i++) await unwrap(i & 1 ? {} : foreign.record);
  evaluate("Object.prototype.then = (resolve) => resolve(1)");
  console.log(await unwrap({}), await unwrap(foreign.record), await unwrap(evaluate("({ fresh: 1 })")));
})();
