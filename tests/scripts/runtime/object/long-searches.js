// indexOf and includes pass over long arrays in blocks. Each result is checked against a plain loop.
const object = {};
const whole = (number) => number + 0.5 - 0.5; // may be stored as a double
const samples = [0, -0, 7, whole(7), -7, 7.5, 2 ** 32 + 7, true, null, object, Symbol.iterator, "7"];
let checks = 0;
for (const length of [15, 16, 17, 32, 50]) {
  for (const filler of [1, 7.000000000001, {}]) {
    for (let at = 0; at < length; at += 3) {
      for (const item of samples) {
        const array = Array(length).fill(filler).with(at, item);
        if (at % 2) Object.freeze(array);
        for (const wanted of samples) {
          for (const from of [0, 1, at + 1]) {
            const expected = item === wanted && at >= from ? at : -1;
            if (array.indexOf(wanted, from) !== expected || array.includes(wanted, from) !== expected >= 0) {
              console.log("wrong", length, at, item, wanted, from);
            }
            checks++;
          }
        }
      }
    }
  }
}
console.log(checks);

// A hole in a frozen array shows what the array inherits.
const frozen = Object.freeze(Object.assign(Array(3), { 0: "a", 2: "c" }));
const odd = Object.freeze(Object.setPrototypeOf(Object.assign(Array(2), { 0: "a" }), ["x", "y"]));
const report = (array) => console.log(array.indexOf("y"), array.includes(undefined), array.filter(() => true).join());
report(frozen);
report(odd);
Array.prototype[1] = "y";
report(frozen);
