// A function may gain keys before it has made its own, which still come first.
"use strict";
const make = () => Object.assign(function named(a, b) {}, { x: 1, [Symbol.for("s")]: 2, y: 3 });
const show = (f) => console.log(Reflect.ownKeys(f), f.x, f.y, f.name, f.length);
show(make());
const changes = [
  (f) => delete f.x,
  (f) => Object.defineProperty(f, "y", { value: 4, enumerable: false }),
  (f) => Object.assign(f, { p: 1, q: 2, r: 3, 0: 4 }),
  (f) => Object.setPrototypeOf(f, null),
  (f) => Object.freeze(f),
  (f) => Object.create(f).y,
  (f) => new f(),
  (f) => f.bind(null).name,
];
for (const change of changes) {
  const f = make();
  change(f);
  show(f);
}
const constant = make();
let total = 0;
for (let i = 0; i < 5000; i++) total += constant.y;
console.log(total, { ...make() });
