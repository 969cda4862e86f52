// A context has its own builtins, shares its globals with the sandbox, and can be given a time limit.
const vm = require("node:vm");

const sandbox = vm.createContext({ count: 1 });
vm.runInContext("var declared = count++; assigned = []; this.own = typeof require; let lexical = 1", sandbox);
console.log(Object.entries(sandbox).sort(), sandbox.assigned instanceof Array, vm.runInContext("lexical", sandbox));
try {
  vm.runInNewContext("for (;;) try { for (;;); } finally {}", {}, { timeout: 20 });
} catch (error) {
  console.log(error.code);
}
console.log(vm.compileFunction("return a + b", ["a", "b"])(1, 2));
