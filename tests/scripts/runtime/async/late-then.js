// A class is known to have no `then` until one of its prototypes gains one.
class Base {}
class Row extends Base {}
async function load() {
  return new Row();
}
const maker = () =>
  async function* () {
    yield 1;
  };
(async () => {
  for (let i = 0; i < 2000; i++) await load(), await new Row();
  Base.prototype.then = (resolve) => resolve("from then");
  console.log(await load(), await new Row());

  // An async generator gets its function's prototype, however late that is made.
  for (let i = 0; i < 3; i++) {
    const generate = maker();
    const generator = generate();
    console.log(Object.getPrototypeOf(generator) === generate.prototype, generator instanceof generate);
  }
  const generate = maker();
  const generator = generate();
  generate.prototype.next = async () => ({ done: true });
  for await (const item of generator) console.log("not replaced", item);
})();
