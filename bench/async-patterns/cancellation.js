// Requests that take an AbortSignal, some of which are abandoned, with resources released by `await using`.
let open = 0;
let aborted = 0;
async function connect() {
  open++;
  return {
    async [Symbol.asyncDispose]() {
      open--;
    },
  };
}
function work(signal, steps) {
  return new Promise((resolve, reject) => {
    const onAbort = () => reject(signal.reason);
    signal.addEventListener("abort", onAbort, { once: true });
    let chain = Promise.resolve(0);
    for (let i = 0; i < steps; i++) chain = chain.then((n) => n + 1);
    chain.then(resolve).finally(() => signal.removeEventListener("abort", onAbort));
  });
}
async function request(id) {
  await using connection = await connect();
  const controller = new AbortController();
  const result = work(controller.signal, 4);
  if (id % 4 === 0 && connection) controller.abort("late");
  try {
    return await result;
  } catch {
    return aborted++ % 2;
  }
}
async function main() {
  let sum = 0;
  for (let id = 0; id < 300000; id++) sum += await request(id);
  console.log(sum, open, aborted);
}
main();
