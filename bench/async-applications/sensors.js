// Readings pass through async generators that pair, smooth and filter them.
async function* sensor(name, count, period) {
  for (let time = 0; time < count; time++) yield { name, time, value: (time * period) % 101 };
}
async function* zip(first, second) {
  for (;;) {
    const [a, b] = await Promise.all([first.next(), second.next()]);
    if (a.done || b.done) return;
    yield [a.value, b.value];
  }
}
async function* movingAverage(readings, size) {
  const window = [];
  for await (const reading of readings) {
    if (window.push(reading.value) > size) window.shift();
    yield { ...reading, value: window.reduce((a, b) => a + b, 0) / window.length };
  }
}
async function* changes(source, keyOf) {
  let last;
  for await (const item of source) {
    if (keyOf(item) !== last) yield item;
    last = keyOf(item);
  }
}
async function main() {
  const pairs = zip(movingAverage(sensor("inside", 400000, 7), 5), sensor("outside", 400000, 13));
  let sum = 0;
  for await (const [inside] of changes(pairs, ([a, b]) => a.value > b.value)) sum += inside.time % 10;
  console.log(sum);
}
main();
