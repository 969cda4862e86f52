// Merges async iterators by racing their next results, and reads them through a hand-written iterator.
async function* count(step, limit) {
  for (let i = 0; i < limit; i++) yield await Promise.resolve(i * step);
}
async function* merge(sources) {
  const pending = new Map(sources.map((source, id) => [id, source.next().then((result) => ({ id, result }))]));
  while (pending.size) {
    const { id, result } = await Promise.race(pending.values());
    if (result.done) {
      pending.delete(id);
      continue;
    }
    pending.set(id, sources[id].next().then((result) => ({ id, result })));
    yield result.value;
  }
}
const pairs = (source) => ({
  [Symbol.asyncIterator]() {
    return this;
  },
  async next() {
    const [first, second] = [await source.next(), await source.next()];
    return second.done ? { done: true } : { done: false, value: [first.value, second.value] };
  },
});
(async () => {
  let sum = 0;
  for await (const [a, b] of pairs(merge([1, 2, 3, 4].map((step) => count(step, 150000))))) sum = (sum + a * 3 + b) % 1000003;
  console.log(sum);
})();
