// A fixed pool of workers draining a shared queue of jobs, as p-limit and p-map do.
function limiter(concurrency) {
  const queue = [];
  let active = 0;
  const next = () => {
    active--;
    if (queue.length > 0) queue.shift()();
  };
  const run = async (job, resolve, args) => {
    active++;
    const result = (async () => job(...args))();
    resolve(result);
    try {
      await result;
    } catch {
      // The caller sees the rejection.
    }
    next();
  };
  return (job, ...args) =>
    new Promise((resolve) => {
      const start = () => run(job, resolve, args);
      if (active < concurrency) start();
      else queue.push(start);
    });
}
async function checksum(id, weight) {
  await undefined;
  return (id * weight) % 251;
}
async function main() {
  const limit = limiter(8);
  let total = 0;
  for (let round = 0; round < 2000; round++) {
    const jobs = Array.from({ length: 400 }, (_, id) => limit(checksum, id, round));
    total += (await Promise.all(jobs)).reduce((sum, value) => sum + value, 0);
  }
  console.log(total);
}
main();
