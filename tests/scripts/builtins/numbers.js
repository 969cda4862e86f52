const show = require("./show.js");

show(
  () => [0.1 + 0.2, 1e21, 1e-7, 5e-324, 2 ** 63, -1.5e300].map(String),
  () => [(0.5).toFixed(0), (2.5).toFixed(0), (1.005).toFixed(2), (-1e-9).toFixed(2), (1e20).toFixed(1), (0.1).toFixed(25)],
  () => [(123.456).toExponential(), (0.00001).toPrecision(1), (99.95).toPrecision(3), (255.5).toString(16), (0.1).toString(3)],
  () => ["  12 ", "0x1f", "1e", "-Infinity", "1_0", ".5", "", "9007199254740993"].map(Number),
  () => [parseInt("  -0x1fz"), parseInt("12", 2), parseInt("1e3"), parseFloat("1.5e3x"), parseFloat("-.e1")],
  () => [Math.round(-0.5), Math.round(0.49999999999999994), Math.cbrt(27), Math.hypot(3, 4), Math.max(-0, 0), Math.min(0, -0)],
  () => [Math.f16round(65519.99), Math.f16round(1e-8), Math.clz32(1), Math.imul(2 ** 31, 3)],
  () => [2n ** 100n, -7n / 2n, -7n % 2n, -5n >> 1n, -5n & 0xffn, (1n << 64n) - 1n, (10n ** 30n) / (10n ** 20n + 1n)],
  () => [BigInt.asIntN(8, 255n), BigInt.asUintN(65, -1n), BigInt.asIntN(70, 1n << 69n), Number(2n ** 64n + 2049n), BigInt(1e21)],
  () => [BigInt(" 0b11 "), BigInt("-012"), (-255n).toString(16)],
  () => BigInt(1.5),
  () => 1n << (1n << 40n),
);
