// Nested suites with async hooks, callback-style tests and failures, reported through an async generator.
const suite = (name, { before = [], after = [] }, ...children) => ({ name, before, after, children });
const test = (name, body) => ({ name, body });
const invoke = (body, context) =>
  body.length < 2
    ? body(context)
    : new Promise((resolve, reject) => body(context, (error) => (error ? reject(error) : resolve())));
async function* run(node, titles = [], before = [], after = []) {
  if (node.children) {
    for (const child of node.children) yield* run(child, [...titles, node.name], [...before, ...node.before], [...node.after, ...after]);
    return;
  }
  const context = { calls: 0 };
  let failure;
  try {
    for (const hook of before) await invoke(hook, context);
    await invoke(node.body, context);
  } catch (error) {
    failure = error;
  }
  for (const hook of after) await invoke(hook, context);
  yield { title: [...titles, node.name].join(" > "), failure, calls: context.calls };
}
const hooks = { before: [async (context) => context.calls++], after: [(context, done) => queueMicrotask(done)] };
const tests = Array.from({ length: 20 }, (_, i) =>
  test(`case ${i}`, async ({ calls }) => {
    if ((await calls) + i === 9) throw new Error(`expected ${calls} not to be ${9 - i}`);
  }),
);
const root = suite("all", hooks, ...Array.from({ length: 10 }, (_, i) => suite(`group ${i}`, hooks, ...tests)));
async function main() {
  let sum = 0;
  for (let round = 0; round < 700; round++) {
    for await (const { title, failure, calls } of run(root)) sum += failure ? failure.message.length : title.length + calls;
  }
  console.log(sum);
}
main();
