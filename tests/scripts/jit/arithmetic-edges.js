// Each operator is compiled for small integers, and then meets every awkward value.
const { assertCompiled } = require("./warm.js");

const operators = ["+", "-", "*", "/", "%", "**", "&", "|", "^", "<<", ">>", ">>>", "<", "<=", ">", ">=", "==", "==="];
const values = [0, -0, 1, -1, 3, 32, -7, 2 ** 31 - 1, -(2 ** 31), 2 ** 32 + 5, 0.5, -2.5, 1e21, NaN, Infinity, "4", null];
const show = (value) => (Object.is(value, -0) ? "-0" : typeof value === "number" ? value.toPrecision(12) : `${value}`);
const digest = (text) => [...text].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) | 0, 0);
function trial(body, first, second) {
  const results = [];
  for (const a of values) {
    const compute = new Function("a", "b", `return ${body}`);
    for (let i = 0; i < 1600; i++) compute(first, second);
    assertCompiled(compute);
    for (const b of values) results.push(show(compute(a, b)));
  }
  return digest(results.join());
}
for (const operator of operators) {
  console.log(operator, trial(`a ${operator} b`, 12, 3), trial(`a ${operator} b`, 1.5, 2), trial(`b ${operator} 7`, 0, 14));
}
for (const body of ["-b", "~b", "+b", "++b", "b--", "!b", "(a + b) | 0", "(a * b) | 0", "b ? 1 : 2"]) console.log(body, trial(body, 5, 6));
for (const name of ["floor", "ceil", "round", "trunc", "abs", "sqrt", "fround", "min", "max", "imul", "clz32"]) {
  console.log(name, trial(`Math.${name}(b, a)`, 4, 9));
}
console.log(trial("[Number.isInteger(b), Number.isNaN(b)]", 1, 2));
// Whole powers are multiplied out only while that is exact.
console.log([[2, 52], [2, 53], [3, 33], [7, 18], [10, 15], [10, 22], [1, 52], [2 ** 31 - 1, 1], [5, 0]].map(([a, b]) => a ** b).join());
