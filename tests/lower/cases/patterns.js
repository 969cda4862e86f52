// Suspensions inside patterns, and iterators that a pattern leaves open.
const log = (...items) => console.log(JSON.stringify(items));
function counter(name) {
  let count = 0;
  return { [Symbol.iterator]() { return this; }, next: () => (log(name, 'next'), { value: count++ || undefined }), return: () => (log(name, 'closed'), {}) };
}
function* run() {
  const [a = yield 'a', , b, { c = yield 'c' }] = counter('first');
  const { [yield 'key']: d, e: [f = yield 'f'] = [], g = () => {}, ...others } = { 1: 'one', 2: 'two', 3: 'three' };
  const target = {};
  [target[yield 'index'], ...target.rest] = 'xyz';
  for (const { h = yield 'h' } of [{}, { h: 0 }]) log(h);
  for (target[yield 'loop'] in { p: 1 }) log(target);
  try { throw {}; } catch ({ i = yield 'i' }) { log(i); }
  log(a, b, c, d, f, g.name, others, target);
  const [never = yield 'left here'] = counter('second');
  log(never);
}
const generator = run();
for (let step = generator.next(), sent = 0; step.value !== 'left here'; step = generator.next(++sent)) log(step);
log(generator.return('early'), generator.next());
