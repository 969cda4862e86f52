// A guard fails, or an exception is thrown, deep inside inlined calls whose objects were never allocated.
const warm = require("./warm.js");

class Pair {
  constructor(left, right) {
    this.left = left;
    this.right = right + 1;
  }
  get sum() {
    return this.left + this.right;
  }
  set scaled(factor) {
    this.left *= factor;
  }
}
class Named extends Pair {}
function compute(a, b, factor) {
  const pair = new Named(a, b);
  const same = { pair, again: pair };
  const read = () => same.again.sum;
  pair.scaled = factor;
  const [first, second] = [read(), same.pair === same.again];
  return `${first} ${second}`;
}
console.log(warm((i) => compute(i, 2, 3)));
console.log(compute(1, "two", 3), compute(1, 2, 0.5), compute(2 ** 30, 2 ** 30, 2));

const rest = (...values) => values[0] + values.length;
function forward() {
  return rest.apply(this, arguments) + rest(...arguments);
}
const spread = (...values) => rest(...values, 0);
console.log(warm((i) => forward(i, 1) + spread(i)), forward("a", 1, 2), spread(0.5, 1));

function fail(n) {
  if (n % 500 === 499) throw new RangeError(`at ${n}`);
  return n;
}
function middle(n, log) {
  try {
    return fail(n) + 1;
  } finally {
    log.finished++;
  }
}
function outer(n, log) {
  let before = n * 2;
  try {
    before += middle(n, log);
  } catch (error) {
    log.caught.push(`${before} ${error.message} ${error.stack.match(/at (fail|middle|outer)/g)}`);
  }
  return before;
}
const log = { finished: 0, caught: [] };
console.log(warm((i) => outer(i, log), 2499), log);

const make = (value) => new Promise((resolve) => resolve(value.x + 1));
warm(() => make({ x: 1 }));
make({ y: 0, x: "s" }).then(console.log);
make(null).catch((error) => console.log(error.name));
