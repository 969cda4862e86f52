// A build graph: each task waits for shared promises of its dependencies, with callbacks wrapped as promises.
const promisify =
  (action) =>
  (...args) =>
    new Promise((resolve, reject) => action(...args, (error, value) => (error ? reject(error) : resolve(value))));
const compile = promisify((name, inputs, done) => {
  const hash = inputs.reduce((sum, input) => (sum * 31 + input) % 999983, name.length);
  queueMicrotask(() => done(null, hash));
});
const tasks = new Map();
for (let i = 0; i < 500; i++) tasks.set(`task${i}`, [1, 7, 31].filter((step) => i >= step).map((step) => `task${i - step}`));
function build(names) {
  const started = new Map();
  const run = (name) => {
    if (!started.has(name)) started.set(name, Promise.all(tasks.get(name).map(run)).then((inputs) => compile(name, inputs)));
    return started.get(name);
  };
  return names.reduce((chain, name) => chain.then((sum) => run(name).then((hash) => sum + hash)), Promise.resolve(0));
}
async function main() {
  let sum = 0;
  for (let round = 0; round < 1200; round++) sum += await build(["task200", `task${400 + (round % 100)}`]);
  console.log(sum);
}
main();
