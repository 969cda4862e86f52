// A generator function's `prototype` is made late, and its first generator must not be able to tell.
const make = () =>
  function* () {
    yield 1;
  };
const shared = Object.getPrototypeOf(make()).prototype;
const checks = {
  "asked first": (maker, generator) => Object.getPrototypeOf(generator) === maker.prototype,
  "asked second": (maker, generator) => maker.prototype === Object.getPrototypeOf(generator),
  "is its own": (maker, generator) => Object.getPrototypeOf(generator) !== shared,
  instance: (maker, generator) => generator instanceof maker && !(generator instanceof make()),
  "gains a method": (maker, generator) => ((maker.prototype.next = () => "patched"), generator.next() === "patched"),
  sibling: (maker, generator) => Object.getPrototypeOf(maker()) === Object.getPrototypeOf(generator),
  moved: (maker, generator) => Object.setPrototypeOf(generator, null) && maker.prototype && Object.getPrototypeOf(generator) === null,
  frozen: (maker, generator) => Object.getPrototypeOf(Object.freeze(generator)) === maker.prototype,
};
for (const [name, check] of Object.entries(checks)) {
  const maker = make();
  console.log(name, check(maker, maker()));
}
