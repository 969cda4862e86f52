// What compiled code takes as constant changes, sometimes while that code is running.
const warm = require("./warm.js");

class Base {
  kind() {
    return "base";
  }
}
class Derived extends Base {}
const item = new Derived();
const kindOf = () => item.kind();
console.log(warm(kindOf));
Derived.prototype.kind = () => "shadowed";
console.log(warm(kindOf));
Derived.prototype.kind = () => "overwritten";
console.log(warm(kindOf));
delete Derived.prototype.kind;
console.log(warm(kindOf));
Object.setPrototypeOf(Derived.prototype, { kind: () => "reparented" });
console.log(warm(kindOf));

globalThis.limit = 1;
function midway() {
  let sum = 0;
  for (let i = 0; i < 6000; i++) {
    sum += limit;
    Reflect.set(globalThis, i === 5000 ? "limit" : "other", 100);
  }
  return sum;
}
console.log(midway());

const absent = (object) => object.extra;
console.log(warm(() => absent({})));
Object.prototype.extra = "inherited";
console.log(absent({}));
delete Object.prototype.extra;

function Point(x) {
  this.x = x;
}
console.log(warm((i) => new Point(i)));
Object.defineProperty(Point.prototype, "x", { set: (x) => console.log("setter", x) });
console.log(new Point(1));
Point.prototype = { replaced: true };
console.log(warm((i) => new Point(i).replaced && new Point(i) instanceof Point));

const make = (base) => (offset) => base + offset;
console.log(warm(make(10)), warm(make(20)));

const hole = (array) => array[1];
console.log(warm(() => hole([0, , 2])));
Array.prototype[1] = "from the prototype";
console.log(hole([0, , 2]));
delete Array.prototype[1];

const sum = (array) => {
  let total = 0;
  for (const n of array) total += n;
  return total;
};
console.log(warm(() => sum([1, 2, 3])));
const original = Array.prototype[Symbol.iterator];
Array.prototype[Symbol.iterator] = function* () {
  yield 100;
};
const patched = sum([1, 2, 3]);
Array.prototype[Symbol.iterator] = original;
console.log(patched);
