"use strict";
// Generates arithmetic. `body` is a BodyGenerator.
//
// The sign and payload of a computed NaN depend on the engine. A scalar is canonicalized where its bits become
// observable, and a vector after each instruction that can compute a NaN.

const { op, encodeConstant, encodeFloat, i32, i64, f32, f64, v128 } = require("./encoder.js");
const { operators } = require("./instructions.js");
const { pickNumber } = require("./values.js");

const typesByName = { i32, i64, f32, f64, v128 };
const operatorsByResult = Object.groupBy(
  operators.map((operator) => ({
    ...operator,
    params: operator.params.map((name) => typesByName[name]),
    isDivision: /^i\d+\.(div|rem)/.test(operator.name),
    isTruncation: /^i\d+\.trunc_f/.test(operator.name),
    exposesLastOperand: /reinterpret_f|copysign|^f.*(splat|replace_lane)/.test(operator.name),
    computesVectorNaN: /^f\d+x\d\.(add|sub|mul|div|sqrt|min|max|ceil|floor|trunc|nearest|demote|promote)/.test(
      operator.name,
    ),
  })),
  (operator) => operator.result,
);

/** Returns the operators that produce `type` from operands of `availableTypes`. */
function listOperators(type, availableTypes) {
  return operatorsByResult[type.name].filter(({ params }) => params.every((param) => availableTypes.includes(param)));
}

// Replaces the value on top of the stack with `canonical` where `comparison` finds it unequal to itself.
function replaceNaN(body, type, canonical, comparison, selection) {
  const scratch = body.getScratchLocal(type);
  const value = op("local.get", scratch);
  return [op("local.tee", scratch), encodeConstant(type, canonical), value, value, op(comparison), op(selection)];
}

/** Canonicalizes the value on top of the stack if `type` is a scalar float. */
function canonicalizeScalar(body, type) {
  return type === f32 || type === f64 ? replaceNaN(body, type, NaN, `${type.name}.eq`, "select") : [];
}

function canonicalizeVector(body, shape) {
  const lanes = shape === "f32x4" ? Array(4).fill(encodeFloat(f32, NaN)) : Array(2).fill(encodeFloat(f64, NaN));
  return replaceNaN(body, v128, lanes, `${shape}.eq`, "v128.bitselect");
}

function generateDivisor(body, type) {
  if (body.allowsTrap()) return body.generateValue(type);
  if (body.random.chance(60)) return encodeConstant(type, pickNumber(body.random, type) || 7);
  // Neither 0 nor -1.
  const setBit = [encodeConstant(type, 2), op(`${type.name}.or`)];
  return [body.generateValue(type), setBit, encodeConstant(type, -5), op(`${type.name}.and`)];
}

// Replaces the float on top of the stack if the truncation `operator` would trap on it.
function clampTruncationOperand(body, { name, params: [type], result }) {
  const isUnsigned = name.endsWith("_u");
  const limit = (result === "i32" ? 0x80000000 : 0x80000000 * 0x100000000) * (isUnsigned ? 2 : 1);
  const scratch = body.getScratchLocal(type);
  const absolute = op(`${type.name}.abs`);
  const isInRange = [op("local.get", scratch), absolute, encodeConstant(type, limit), op(`${type.name}.lt`)];
  return [isUnsigned ? absolute : [], op("local.tee", scratch), encodeConstant(type, 1.5), isInRange, op("select")];
}

// Compilers match shuffles against the patterns that one machine instruction implements.
function pickShuffle(random) {
  const laneWidth = random.pick([1, 1, 2, 4, 8]);
  const laneCount = 16 / laneWidth;
  const start = random.below(laneCount);
  const selectLane = random.pick([
    () => random.below(2 * laneCount),
    () => random.below(laneCount),
    () => start,
    (lane) => start + lane,
    (lane) => laneCount - 1 - lane,
    (lane) => 2 * lane + (start & 1),
    (lane) => (lane >> 1) + (lane & 1) * laneCount + ((start & 1) * laneCount) / 2,
    (lane) => lane + random.below(2) * laneCount,
  ]);
  const lanes = Array.from({ length: laneCount }, (_, lane) => selectLane(lane));
  return Array.from({ length: 16 }, (_, i) => lanes[Math.floor(i / laneWidth)] * laneWidth + (i % laneWidth));
}

function generateOperator(body, type) {
  const { random } = body;
  const operator = random.pick(body.module.operators.get(type));
  const { name, params } = operator;
  if (type === v128 && random.chance(6)) {
    return [body.generateValue(v128), body.generateValue(v128), op("i8x16.shuffle", pickShuffle(random))];
  }
  const code = params.map((param, index) => {
    if (index === 1 && operator.isDivision) return generateDivisor(body, param);
    return random.chance(index === 1 ? 25 : 4) ? body.generateConstant(param) : body.generateValue(param);
  });
  if (operator.exposesLastOperand) code.push(canonicalizeScalar(body, params.at(-1)));
  if (operator.isTruncation && !body.allowsTrap()) code.push(clampTruncationOperand(body, operator));
  code.push(op(name));
  if (name === "i8x16.shuffle") code.push(pickShuffle(random));
  if (operator.laneCount > 0) code.push(random.below(operator.laneCount));
  if (operator.computesVectorNaN) code.push(canonicalizeVector(body, name.slice(0, 5)));
  return code;
}

/** Returns an i32 that is zero about half of the time. */
function generateCondition(body) {
  const { random } = body;
  if (random.chance(15)) return body.generateValue(i32);
  if (random.chance(25))
    return [body.generateMasked(i32, 1 << random.below(8)), random.chance(50) ? op("i32.eqz") : []];
  const type = random.pick(body.module.scalarTypes);
  const ordering =
    random.pick(["lt", "gt", "le", "ge"]) + (type === i32 || type === i64 ? random.pick(["_s", "_u"]) : "");
  const comparison = random.chance(15) ? random.pick(["eq", "ne"]) : ordering;
  return [body.generateValue(type), body.generateValue(type), op(`${type.name}.${comparison}`)];
}

/** Converts the numeric or vector value on top of the stack to an i64 that depends on all of its bits. */
function convertToBits(body, type) {
  if (type === i64) return [];
  if (type === i32) return op("i64.extend_i32_u");
  if (type === f32) return [canonicalizeScalar(body, f32), op("i32.reinterpret_f32"), op("i64.extend_i32_u")];
  if (type === f64) return [canonicalizeScalar(body, f64), op("i64.reinterpret_f64")];
  const scratch = body.getScratchLocal(v128);
  const low = [op("local.tee", scratch), op("i64x2.extract_lane", 0), encodeConstant(i64, 33), op("i64.mul")];
  return [low, op("local.get", scratch), op("i64x2.extract_lane", 1), op("i64.add")];
}

module.exports = { typesByName, listOperators, canonicalizeScalar, generateOperator, generateCondition, convertToBits };
