// Arithmetic is compiled for booleans among its numbers, and then meets other values.
const warm = require("./warm.js");
const values = [true, false, 0, -0, 2 ** 31 - 1, 0.5, "1", null, undefined, { valueOf: () => 7 }];
const show = (value) => (Object.is(value, -0) ? "-0" : typeof value === "string" ? `"${value}"` : `${value}`);
const bodies = ["a + b", "a - b", "a * b", "a / b", "a & b", "a >>> b", "+a", "-a", "~a", "++a", "a++", "(a > 0) + b"];
for (const body of bodies) {
  const rows = values.map((a) => {
    const compute = new Function("a", "b", `return ${body}`);
    warm((i) => compute(i % 3 ? i % 2 === 0 : i, i % 5 === 0));
    return values.map((b) => show(compute(a, b))).join();
  });
  console.log(body, rows.join(" | "));
}

// Once it has stopped guessing, a boolean is still itself beside a string.
const add = (a, b) => a + b;
for (let round = 0; round < 8; round++) {
  warm((i) => add(i % 2 === 0, 1));
  console.log(add(true, values[round]), add(false, "x"));
}

const less = (a, b) => a < b;
warm((i) => less([1, 0.5, undefined][i % 3], 0.75));
console.log(values.map((a) => values.map((b) => +less(a, b)).join("")).join());
