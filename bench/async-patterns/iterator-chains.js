// Combinatorial generators, consumed by iterator helpers, spread and destructuring.
function* permutations(items) {
  if (items.length <= 1) return yield items;
  for (const [i, item] of items.entries()) {
    for (const rest of permutations(items.toSpliced(i, 1))) yield [item, ...rest];
  }
}
function* fibonacci() {
  for (let [a, b] = [0, 1]; ; [a, b] = [b, (a + b) % 9973]) yield a;
}
function* zip(...sources) {
  const iterators = sources.map((source) => source[Symbol.iterator]());
  for (;;) {
    const results = iterators.map((iterator) => iterator.next());
    if (results.some(({ done }) => done)) return;
    yield results.map(({ value }) => value);
  }
}
let sum = 0;
for (let round = 0; round < 40; round++) {
  for (const [order, weight] of zip(permutations([1, 2, 3, 4, 5, 6, 7]), fibonacci())) sum = (sum + order[3] * weight) % 1000003;
  sum += fibonacci().filter((n) => n % 2).map((n) => n % 7).drop(round).take(20000).reduce((a, b) => a + b);
  for (let i = 0; i < 10000; i++) {
    const [, , , fourth] = fibonacci();
    sum += fourth;
  }
}
console.log(sum);
