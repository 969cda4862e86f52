// A callback API behind util.promisify, with a memoizing cache of promises and a reduce-built waterfall.
const { promisify } = require("node:util");
const store = {
  get(key, callback) {
    queueMicrotask(() => callback(null, { key, size: key.length }));
  },
};
const get = promisify(store.get).bind(store);
function memoize(load) {
  const cache = new Map();
  return (key) => {
    if (!cache.has(key)) cache.set(key, load(key).finally(() => cache.size > 500 && cache.clear()));
    return cache.get(key);
  };
}
const cached = memoize(get);
const steps = [(row) => cached(`${row.key}:a`), async ({ size }) => size * 2, (n) => get(`n${n}`), (row) => row.size];
async function main() {
  let sum = 0;
  for (let i = 0; i < 300000; i++) sum += await steps.reduce((chain, step) => chain.then(step), cached(`user${i % 997}`));
  console.log(sum);
}
main();
