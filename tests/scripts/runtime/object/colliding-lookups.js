// More pairs of shape and key than the shared table has places, while what they inherit keeps changing.
const base = { inherited: 0 };
const keys = ["a", "b", "c", "d", "inherited", "missing"];
const objects = Array.from({ length: 3000 }, (_, i) => ({ __proto__: base, [`own${i}`]: i, a: 1, b: 2, c: 3, d: i }));
for (let round = 0; round < 6; round++) {
  if (round === 2) base.missing = 5;
  if (round === 3) Object.defineProperty(base, "inherited", { get: () => 9 });
  if (round === 4) delete base.missing;
  let sum = 0;
  let present = 0;
  for (const object of objects) {
    object[keys[round % 4]] += round;
    for (const key of keys) {
      sum += object[key] ?? 100;
      present += key in object;
    }
  }
  console.log(sum, present);
}
