// Spends nine tenths of its time in `heavy`, and allocates enough to need collections.
function heavy(seed) {
  for (let i = 0; i < 900; i++) seed = (Math.imul(seed, 31) + i) % 1000003;
  return seed;
}
function light(seed) {
  for (let i = 0; i < 100; i++) seed = (Math.imul(seed, 31) + i) % 1000003;
  return seed;
}
async function main() {
  let kept;
  for (let seed = 1, end = Date.now() + 300; Date.now() < end; ) {
    for (let i = 0; i < 200; i++) seed = light(heavy(seed));
    kept = new Array(30000).fill(seed);
    await new Promise(setImmediate);
  }
  console.log(kept.length);
}
main();
