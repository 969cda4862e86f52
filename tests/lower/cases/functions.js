// What a function can see of its call, in every form that suspends.
const log = (...items) => console.log(JSON.stringify(items));
class Base { constructor(value) { this.value = value; } greet() { return `base ${this.value}`; } }
class Derived extends Base {
  field = async () => this.value
  async *[Symbol.asyncIterator]() { yield super.greet(); yield* [Promise.resolve(1), 2]; }
  static*numbers() { for (let i = 0; i < 2; i++) yield () => super.name + i; }
  constructor() {
    const build = async () => { try { this; } catch (error) { log(error.name); } super(new.target.name); await 0; return this.value; };
    build().then(log);
  }
}
function sloppy() { return async () => { await 0; arguments = [arguments[0] + 1]; return (async () => arguments[0])(); }; }
async function redeclares(a, b) { var a; function b() {} return [a, typeof b]; }
async function strict() { 'use strict'
  return this; }
var yield = 'a name';
async function reads() { yield += '!'; return [yield, await (async (yield) => yield)('inner')]; }
const numbers = function* () { yield 1; };
async function main() {
  const object = new Derived();
  for await (const item of object) log(item);
  log(await object.field(), [...Derived.numbers()].map((f) => f()), await sloppy(1)(), await redeclares(1, 2), await strict());
  log(await reads(), main.name, numbers.name, (async ({ a }, b = 1) => a + b).length, numbers() instanceof numbers);
  log(String(numbers()), String(object[Symbol.asyncIterator]()), Object.keys(numbers()), numbers().map((x) => x + 1).toArray());
  try { new numbers(); } catch (error) { log(error.name); }
  const Promise_then = Promise.prototype.then;
  Promise.prototype.then = function (...callbacks) { log('patched'); return Promise_then.apply(this, callbacks); };
  await Promise.resolve();
  log('not through the patch');
}
main();
