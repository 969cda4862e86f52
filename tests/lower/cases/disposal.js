// `using` and `await using` across suspensions, with errors that suppress each other.
const log = console.log;
const resource = (name, key, fails) => ({ [key]() { log('dispose', name); if (fails) throw name; } });
function* steps() {
  using a = resource('a', Symbol.dispose);
  for (using b of [resource('b1', Symbol.dispose), null, resource('b2', Symbol.dispose)]) yield b;
}
async function main() {
  const generator = steps();
  generator.next(), generator.next(), generator.next(), generator.return();
  try {
    await using c = resource('c', Symbol.asyncDispose, true), d = resource('d', Symbol.dispose, true);
    using e = resource('e', Symbol.dispose);
    throw await 'body';
  } catch (error) {
    log(error.name, error.error, error.suppressed.error, error.suppressed.suppressed);
  }
  outer: for (await using f = resource('f', Symbol.asyncDispose); ; ) {
    for await (await using g of [resource('g', Symbol.asyncDispose)]) break outer;
  }
  log('done');
}
main();
