// Usage: bide generate.js SEED
// Prints a random program that mixes timers, immediates, ticks, microtasks and await. It also runs on Node 10.
// Whatever sets a timer then waits until it is due, so the order does not depend on how fast the machine is.
"use strict";

let state = Number(process.argv[2]) * 7919 + 1;
const random = (limit) => (state = (state * 48271) % 2147483647) % limit;
let count = 0;

const schedulers = [
  (body, id) => `timers[${id}] = setTimeout(() => { ${body} }, 1); spin();`,
  (body, id) => `immediates[${id}] = setImmediate(() => { ${body} });`,
  (body) => `process.nextTick(() => { ${body} });`,
  (body) => `Promise.resolve().then(() => { ${body} });`,
  (body) => `(async () => { await null; ${body} })();`,
  (body) => `(async () => { await Promise.resolve(); ${body} })();`,
  (body) => `(async () => { await new Promise(setImmediate); ${body} })();`,
  (body, id) => `{ let left = 2; timers[${id}] = setInterval(() => { if (!--left) clearInterval(timers[${id}]); log("repeat ${id}"); spin(); }, 1); spin(); }`,
  (body, id) => `clearTimeout(timers[${random(id)}]); clearImmediate(immediates[${random(id)}]); ${body}`,
  (body, id) => `Promise.reject(${id}); ${body}`,
];

function block(depth) {
  const statements = Array.from({ length: depth === 0 ? 0 : 1 + random(3) }, () => {
    const id = ++count;
    return schedulers[random(schedulers.length)](`log(${id}); ${block(depth - 1)}`, id);
  });
  return statements.join("\n");
}

console.log(`const lines = [], timers = [], immediates = [];
const log = (line) => lines.push(line);
const spin = () => { for (const end = Date.now() + 3; Date.now() < end; ); };
process.on("unhandledRejection", (reason) => log("unhandled " + reason));
process.on("exit", () => console.log(lines.join("\\n")));
${block(4)}`);
