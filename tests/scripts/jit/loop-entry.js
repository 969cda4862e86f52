// Compiled code takes over in the middle of nested loops, with more live values than there are registers.
const { assertCompiled } = require("./warm.js");

function churn(rounds) {
  let [a, b, c, d, e, f, g, h, k, l, m, n] = [1, 2, 3, 4, 5, 6, 7, 8, 9.5, 10.5, "", null];
  outer: for (let i = 0; i < rounds; i++) {
    for (let j = 0; j < 40; j++) {
      [a, b, c] = [b, c, a];
      d = (d * 7 + e) % 1009;
      e ^= f << (j & 7);
      f = (f + g) | 0;
      g = h - (g >>> 3);
      if (j > i) continue outer;
      switch ((d + j) % 5) {
        case 0:
          h++;
          break;
        case 1:
          k += l / 4;
        // falls through
        case 2:
          l -= 0.25;
          break;
        default:
          n = { d, n: n?.d };
      }
    }
    if (i % 100 === 0) m += d;
    if (i === 250) h = 2 ** 31 - 50;
  }
  return [a, b, c, d, e, f, g, h, k, l, m, n];
}
console.log(churn(400));
assertCompiled(churn);

async function waits() {
  let sum = 0;
  for (let i = 0; i < 4000; i++) {
    for (let j = 0; j < 3; j++) sum += i % 1000 === 999 ? await j : j;
    try {
      if (i % 7 === 0) await Promise.reject(i);
    } catch (reason) {
      sum += reason / 2;
    }
  }
  return sum;
}
waits().then((sum) => (assertCompiled(waits), console.log(sum)));
