// Classes that share one constructor each run their own initializer, also after one is replaced.
const { assertCompiled } = require("./warm.js");

const makeClass = (weight) => {
  function Made(value) {
    this.initialize(value);
  }
  Made.prototype.initialize = function (value) {
    this.value = value ? value * weight : -1;
  };
  return Made;
};
const classes = Array.from({ length: 10 }, (_, i) => makeClass(i + 1));
const [First, Second] = classes;
const values = [0.5, -0.5, -0, NaN, 1.5, 0, 2, 5e-324, null];
function sum(count) {
  let total = 0;
  for (let i = 0; i < count; i++) total += new First(values[i % 9]).value + new Second(i / 2).value;
  return total;
}
for (const Made of classes) new Made(1.5);
console.log(sum(30000));
assertCompiled(sum);
First.prototype.initialize = function () {
  this.value = 7;
};
console.log(sum(30000));
Object.defineProperty(Second.prototype, "initialize", { get: () => First.prototype.initialize });
console.log(sum(30000));
