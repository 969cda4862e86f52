// Rare blocks are laid out apart from the rest. One must not run on into the slow path of a common block before the next.
const { assertCompiled } = require("./warm.js");

const maker = { *nothing() {} };
const same = (value) => value;
function* choose() {
  if (same(yield 7)) {
    try {
    } finally {
      for (const item of maker.nothing()) same(item);
    }
  } else {
    same(yield 1.5);
  }
}
let finished = 0;
for (let i = 0; i < 20000; i++) {
  const generator = choose();
  generator.next();
  if (generator.next(i % 4 > 0).done) finished++;
}
assertCompiled(choose);
console.log(finished);
