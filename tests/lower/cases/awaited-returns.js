// `return x` waits in an async generator, so a loop or a block with nothing else that suspends is split there too.
async function* first(items) {
  for (const item of items) {
    using guard = { [Symbol.dispose]: () => console.log('disposed') };
    return item;
  }
}
const items = { [Symbol.iterator]: () => ({ next: () => ({ value: Promise.resolve('one') }), return: () => (console.log('closed'), {}) }) };
first(items).next().then((result) => console.log(result.value));
console.log('called');
