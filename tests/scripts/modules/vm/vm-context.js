// A context's globals are its sandbox's properties at every moment, and its options are honoured.
const vm = require("node:vm");

const sandbox = { peek: () => sandbox.value, poke: (value) => (sandbox.value = value) };
vm.createContext(sandbox);
const run = (code, options) => vm.runInContext(code, sandbox, options);
console.log(run("var unset, value = 1; const first = peek(); poke(2); `${first} ${value}`"), "unset" in sandbox);
run("function bump() { for (let i = 0; i < 2000; i++) value++; }");
sandbox.bump();
console.log(sandbox.value, run("delete globalThis.peek; typeof peek"), Object.keys(sandbox));
console.log(run("delete value"), run("value"));
console.log(run("this === globalThis"), run("Array") === Array, run("console.log('silent')"));
console.log(vm.runInNewContext("var kept = 5; kept", Object.freeze({})));

const attempt = (action) => {
  try {
    action();
  } catch (error) {
    return error;
  }
};
console.log(attempt(() => run("1;\n  throw new Error('x')", "place.js")).stack.split("\n").slice(0, 3));
for (const code of ["eval('1')", "Function('')"])
  console.log(attempt(() => vm.runInNewContext(code, {}, { contextCodeGeneration: { strings: false } })).name);

const order = [];
queueMicrotask(() => order.push("outer"));
vm.runInNewContext("(async () => { await 0; order.push('inner'); })()", { order }, { microtaskMode: "afterEvaluate" });
console.log(order);

const cachedData = new vm.Script("1 + 1").createCachedData();
console.log(["1 + 1", "1 + 22"].map((code) => new vm.Script(code, { cachedData }).cachedDataRejected));
console.log(vm.compileFunction("return a + b", ["a"], { contextExtensions: [{ b: 2 }] })(1));

process.removeAllListeners("warning");
(async () => {
  console.log(await run("import('node:path')").catch((error) => error.code));
  const importModuleDynamically = vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER;
  console.log((await run("import('node:path')", { importModuleDynamically })).default === require("node:path"));
})();
