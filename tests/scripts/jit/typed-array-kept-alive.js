// A compiled loop keeps a typed array alive for as long as it uses the array's storage.
// modes: default
const { assertCompiled } = require("./warm.js");
const pool = [];
let list;
function fill(limit) {
  const counts = pool.pop();
  list = null;
  for (let x = 0.5; x < limit; x += 1.5) {
    list = { x, next: list };
    counts[1] = x;
  }
}
function addArray(length) {
  pool.push(new Float64Array(length));
}
addArray(1 << 22);
for (let i = 0; i < 3000; i++) {
  addArray(4);
  list = null;
  fill(10.25);
}
setTimeout(() => {
  assertCompiled(fill);
  fill(1.2e7 + 0.25);
  console.log('done');
});
