// `for await` steps a built-in iterator directly, but still closes it on a rejection and obeys a replaced `next`.
async function collect(iterable) {
  const seen = [];
  try {
    for await (const item of iterable) seen.push(item);
  } catch (error) {
    seen.push(`caught ${error}`);
  }
  console.log(seen.join());
}
(async () => {
  await collect(new Set([1, Promise.resolve(2), undefined, 4]));
  await collect(Object.assign([1, Promise.reject("no"), 3].values(), { return: () => (console.log("closed"), {}) }));
  await collect(Object.assign([1, 2].values(), { next: () => ({ done: true }) }));
  await collect([1, 2].values().map((n) => (n > 1 ? Symbol.keyFor() : n)).map(String).take(1));
  console.log(structuredClone(Object.assign([1, 2], { extra: 3 })), structuredClone(Object.assign([], { 1: 2, extra: 3 })));
})();
