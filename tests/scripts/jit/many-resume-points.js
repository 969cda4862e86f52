// A function with 45 resume points is compiled again after each invalidation.
// modes: default jit-eager
const { assertCompiled } = require("./warm.js");

const step = "for (let i = 0; i < 40; i++) total = (total + i * settings.factor) | 0; await 0;";
globalThis.settings = { factor: 3 };
const work = (0, eval)(`(async function work() { let total = 0; ${step.repeat(45)} return total; })`);

(async () => {
  for (const factor of [5, 7]) {
    let total;
    for (let i = 0; i < 2000; i++) total = await work();
    assertCompiled(work);
    console.log(total);
    delete globalThis.settings;
    globalThis.settings = { factor };
  }
})();
