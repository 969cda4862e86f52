// Hand-written async iterators with map, take and early return, over a paged source.
const fetchPage = async (cursor) => ({ items: [cursor, cursor + 1, cursor + 2, cursor + 3], next: cursor + 4 });
class Stream {
  constructor(source) {
    this.source = source;
  }
  [Symbol.asyncIterator]() {
    return this.source[Symbol.asyncIterator]();
  }
  map(change) {
    const self = this;
    return new Stream(
      (async function* () {
        for await (const item of self) yield await change(item);
      })(),
    );
  }
  take(count) {
    const iterator = this[Symbol.asyncIterator]();
    const next = () => (count-- > 0 ? iterator.next() : iterator.return());
    return new Stream({ [Symbol.asyncIterator]: () => ({ next }) });
  }
}
let closed = 0;
async function* items(cursor) {
  try {
    for (;;) {
      const page = await fetchPage(cursor);
      for await (const item of page.items) yield item;
      cursor = page.next;
    }
  } finally {
    closed++;
  }
}
async function main() {
  let sum = 0;
  for (let query = 0; query < 50000; query++) {
    const rows = await Array.fromAsync(new Stream(items(query)).map(async (n) => n % 10).take(14));
    for (const row of rows) sum += row;
  }
  console.log(sum, closed);
}
main();
