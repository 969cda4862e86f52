"use strict";
// Numbers at the edges of each type's range, and at the thresholds of instruction encodings.

const { encodeConstant, encodeFloat, i32, i64, f32, f64, v128 } = require("./encoder.js");

const DIVISORS = [3, 5, 6, 7, 9, 10, 11, 12, 25, 100, 125, 641, 1000, 1000000007];
const FLOATS = [
  0,
  0.5,
  1,
  1.5,
  2,
  2.5,
  0.1,
  0.49999999999999994,
  255.5,
  8388607.5,
  16777217,
  2147483520,
  2147483647,
  2147483648,
  2147483649,
  4294967295,
  4294967296,
  4503599627370495.5,
  9223372036854775808,
  18446744073709551616,
  1e-45,
  1.1754943508222875e-38,
  3.4028234663852886e38,
  5e-324,
  Number.MAX_VALUE,
  Infinity,
  NaN,
];

function pickInteger(random, bitCount) {
  const kind = random.below(10);
  let value = 0n;
  if (kind < 3) value = BigInt(random.between(-2, 9));
  else if (kind < 4) value = BigInt(random.pick(DIVISORS));
  else if (kind < 6) value = (1n << BigInt(random.below(bitCount))) + BigInt(random.between(-1, 1));
  else if (kind < 7) value = (1n << BigInt((bitCount >> random.below(3)) - 1)) - BigInt(random.below(2));
  else for (let i = 0; i < bitCount; i += 16) value = (value << 16n) | BigInt(random.below(0x10000));
  return BigInt.asIntN(bitCount, random.chance(20) ? -value : value);
}

/** Returns a JavaScript value of the scalar `type`. */
function pickNumber(random, type) {
  if (type === i32) return Number(pickInteger(random, 32));
  if (type === i64) return pickInteger(random, 64);
  const magnitude = random.chance(40) ? random.pick(FLOATS) : random.below(100000) / random.pick([1, 8, 1000]);
  return random.chance(35) ? -magnitude : magnitude;
}

function pickVector(random) {
  const lane = random.pick([8, 16, 32, 64, f32, f64]);
  const bytes = [];
  while (bytes.length < 16) {
    if (typeof lane !== "number") {
      bytes.push(...encodeFloat(lane, pickNumber(random, lane)));
      continue;
    }
    const value = pickInteger(random, lane);
    for (let shift = 0; shift < lane; shift += 8) bytes.push(Number((value >> BigInt(shift)) & 255n));
  }
  return bytes;
}

/** Returns a `const` instruction of a numeric or vector type. */
function generateNumberConstant(random, type) {
  return encodeConstant(type, type === v128 ? pickVector(random) : pickNumber(random, type));
}

module.exports = { pickNumber, pickVector, generateNumberConstant };
