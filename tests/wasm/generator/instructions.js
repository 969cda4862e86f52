"use strict";
// The instruction set: every mnemonic's opcode, and the types of the instructions that differ only in their types.

const SINGLE_BYTE = null;
const GC = 0xfb;
const MISCELLANEOUS = 0xfc;
const SIMD = 0xfd;
const ATOMIC = 0xfe;

/** Maps a mnemonic to { prefix, code }. */
const opcodes = new Map();
/** Instructions that access no state: { name, params, result, laneCount }. Types are given by name. */
const operators = [];
/** Memory accesses: { name, params, result, width, laneCount, isAtomic }. `params` omits the address. */
const accesses = [];

// Assigns consecutive opcodes to `names`, where `shape` is prepended to each name and `-` skips an opcode.
function defineOpcodes(prefix, firstCode, shape, names) {
  return names.split(" ").flatMap((suffix, index) => {
    if (suffix === "-") return [];
    const name = shape ? `${shape}.${suffix}` : suffix;
    opcodes.set(name, { prefix, code: firstCode + index });
    return [name];
  });
}

function defineOperators(prefix, firstCode, shape, names, params, result, laneCount = 0) {
  for (const name of defineOpcodes(prefix, firstCode, shape, names))
    operators.push({ name, params, result, laneCount });
}

function defineAccess(prefix, code, name, params, result, width) {
  defineOpcodes(prefix, code, "", name);
  accesses.push({
    name,
    params,
    result,
    width,
    laneCount: name.endsWith("_lane") ? 16 / width : 0,
    isAtomic: prefix === ATOMIC,
  });
}

// ---- Control, variables, references and bulk operations

defineOpcodes(
  SINGLE_BYTE,
  0x00,
  "",
  "unreachable nop block loop if else try catch throw rethrow throw_ref end br br_if br_table return",
);
defineOpcodes(
  SINGLE_BYTE,
  0x10,
  "",
  "call call_indirect return_call return_call_indirect call_ref return_call_ref - - delegate catch_all",
);
defineOpcodes(
  SINGLE_BYTE,
  0x1a,
  "",
  "drop select select_typed - - try_table local.get local.set local.tee global.get global.set",
);
defineOpcodes(SINGLE_BYTE, 0x25, "table", "get set");
defineOpcodes(SINGLE_BYTE, 0x3f, "", "memory.size memory.grow i32.const i64.const f32.const f64.const");
defineOpcodes(SINGLE_BYTE, 0xd0, "", "ref.null ref.is_null ref.func ref.eq ref.as_non_null br_on_null br_on_non_null");
defineOpcodes(MISCELLANEOUS, 8, "", "memory.init data.drop memory.copy memory.fill table.init elem.drop");
defineOpcodes(MISCELLANEOUS, 14, "table", "copy grow size fill");
defineOpcodes(GC, 0, "struct", "new new_default get get_s get_u set");
defineOpcodes(
  GC,
  6,
  "array",
  "new new_default new_fixed new_data new_elem get get_s get_u set len fill copy init_data init_elem",
);
defineOpcodes(GC, 20, "", "ref.test ref.test_null ref.cast ref.cast_null br_on_cast br_on_cast_fail");
defineOpcodes(GC, 26, "", "any.convert_extern extern.convert_any ref.i31 i31.get_s i31.get_u");

// ---- Scalar arithmetic

const INTEGER_COMPARISONS = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const FLOAT_COMPARISONS = "eq ne lt gt le ge";

for (const [type, testCode, arithmeticCode] of [
  ["i32", 0x45, 0x67],
  ["i64", 0x50, 0x79],
]) {
  const binary = "add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u rotl rotr";
  defineOperators(SINGLE_BYTE, testCode, type, "eqz", [type], "i32");
  defineOperators(SINGLE_BYTE, testCode + 1, type, INTEGER_COMPARISONS, [type, type], "i32");
  defineOperators(SINGLE_BYTE, arithmeticCode, type, "clz ctz popcnt", [type], type);
  defineOperators(SINGLE_BYTE, arithmeticCode + 3, type, binary, [type, type], type);
}
for (const [type, testCode, arithmeticCode] of [
  ["f32", 0x5b, 0x8b],
  ["f64", 0x61, 0x99],
]) {
  defineOperators(SINGLE_BYTE, testCode, type, FLOAT_COMPARISONS, [type, type], "i32");
  defineOperators(SINGLE_BYTE, arithmeticCode, type, "abs neg ceil floor trunc nearest sqrt", [type], type);
  defineOperators(SINGLE_BYTE, arithmeticCode + 7, type, "add sub mul div min max copysign", [type, type], type);
}

// A conversion's name contains its operand type.
function defineConversions(prefix, firstCode, result, names) {
  names.split(" ").forEach((name, index) => {
    defineOperators(prefix, firstCode + index, result, name, [/[if](32|64)/.exec(name)[0]], result);
  });
}

const TRUNCATIONS = "trunc_f32_s trunc_f32_u trunc_f64_s trunc_f64_u";
const CONVERSIONS = "convert_i32_s convert_i32_u convert_i64_s convert_i64_u";
defineConversions(SINGLE_BYTE, 0xa7, "i32", `wrap_i64 ${TRUNCATIONS}`);
defineConversions(SINGLE_BYTE, 0xac, "i64", `extend_i32_s extend_i32_u ${TRUNCATIONS}`);
defineConversions(SINGLE_BYTE, 0xb2, "f32", `${CONVERSIONS} demote_f64`);
defineConversions(SINGLE_BYTE, 0xb7, "f64", `${CONVERSIONS} promote_f32`);
defineConversions(SINGLE_BYTE, 0xbc, "i32", "reinterpret_f32");
defineConversions(SINGLE_BYTE, 0xbd, "i64", "reinterpret_f64");
defineConversions(SINGLE_BYTE, 0xbe, "f32", "reinterpret_i32");
defineConversions(SINGLE_BYTE, 0xbf, "f64", "reinterpret_i64");
defineConversions(MISCELLANEOUS, 0, "i32", TRUNCATIONS.replaceAll("trunc", "trunc_sat"));
defineConversions(MISCELLANEOUS, 4, "i64", TRUNCATIONS.replaceAll("trunc", "trunc_sat"));
defineOperators(SINGLE_BYTE, 0xc0, "i32", "extend8_s extend16_s", ["i32"], "i32");
defineOperators(SINGLE_BYTE, 0xc2, "i64", "extend8_s extend16_s extend32_s", ["i64"], "i64");

// ---- SIMD, without the relaxed instructions, whose results depend on the CPU

const defineUnary = (code, shape, names) => defineOperators(SIMD, code, shape, names, ["v128"], "v128");
const defineBinary = (code, shape, names) => defineOperators(SIMD, code, shape, names, ["v128", "v128"], "v128");
const listWidenings = (name, from) =>
  `${name}_low_${from}_s ${name}_high_${from}_s ${name}_low_${from}_u ${name}_high_${from}_u`;

defineOpcodes(SIMD, 12, "", "v128.const");
defineBinary(13, "i8x16", "shuffle swizzle");
for (const [shape, type, splatCode, laneCode] of [
  ["i8x16", "i32", 15, 21],
  ["i16x8", "i32", 16, 24],
  ["i32x4", "i32", 17, 27],
  ["i64x2", "i64", 18, 29],
  ["f32x4", "f32", 19, 31],
  ["f64x2", "f64", 20, 33],
]) {
  const laneCount = Number(shape.split("x")[1]);
  const extractions = laneCount > 4 ? ["extract_lane_s", "extract_lane_u"] : ["extract_lane"];
  defineOperators(SIMD, splatCode, shape, "splat", [type], "v128");
  defineOperators(SIMD, laneCode, shape, extractions.join(" "), ["v128"], type, laneCount);
  defineOperators(SIMD, laneCode + extractions.length, shape, "replace_lane", ["v128", type], "v128", laneCount);
}
defineBinary(35, "i8x16", INTEGER_COMPARISONS);
defineBinary(45, "i16x8", INTEGER_COMPARISONS);
defineBinary(55, "i32x4", INTEGER_COMPARISONS);
defineBinary(65, "f32x4", FLOAT_COMPARISONS);
defineBinary(71, "f64x2", FLOAT_COMPARISONS);
defineUnary(77, "v128", "not");
defineBinary(78, "v128", "and andnot or xor");
defineOperators(SIMD, 82, "v128", "bitselect", ["v128", "v128", "v128"], "v128");
defineOperators(SIMD, 83, "v128", "any_true", ["v128"], "i32");
for (const [shape, code] of [
  ["i8x16", 96],
  ["i16x8", 128],
  ["i32x4", 160],
  ["i64x2", 192],
]) {
  defineUnary(code, shape, "abs neg");
  defineOperators(SIMD, code + 3, shape, "all_true bitmask", ["v128"], "i32");
  defineOperators(SIMD, code + 11, shape, "shl shr_s shr_u", ["v128", "i32"], "v128");
  defineBinary(code + 14, shape, "add - - sub");
}
for (const [shape, code, wider] of [
  ["i8x16", 96, "i16x8"],
  ["i16x8", 128, "i32x4"],
]) {
  defineBinary(code + 5, shape, `narrow_${wider}_s narrow_${wider}_u`);
  defineBinary(code + 15, shape, "add_sat_s add_sat_u - sub_sat_s sub_sat_u - - min_s min_u max_s max_u - avgr_u");
}
for (const [shape, code, narrower] of [
  ["i16x8", 128, "i8x16"],
  ["i32x4", 160, "i16x8"],
  ["i64x2", 192, "i32x4"],
]) {
  defineUnary(code + 7, shape, listWidenings("extend", narrower));
  defineBinary(code + 21, shape, "mul");
  defineBinary(code + 28, shape, listWidenings("extmul", narrower));
}
defineUnary(98, "i8x16", "popcnt");
defineUnary(124, "i16x8", "extadd_pairwise_i8x16_s extadd_pairwise_i8x16_u");
defineUnary(126, "i32x4", "extadd_pairwise_i16x8_s extadd_pairwise_i16x8_u");
defineBinary(130, "i16x8", "q15mulr_sat_s");
defineBinary(182, "i32x4", "min_s min_u max_s max_u dot_i16x8_s");
defineBinary(214, "i64x2", "eq ne lt_s gt_s le_s ge_s");
for (const [shape, code] of [
  ["f32x4", 224],
  ["f64x2", 236],
]) {
  defineUnary(code, shape, "abs neg - sqrt");
  defineBinary(code + 4, shape, "add sub mul div min max pmin pmax");
}
defineUnary(94, "", "f32x4.demote_f64x2_zero f64x2.promote_low_f32x4");
defineUnary(103, "f32x4", "ceil floor trunc nearest");
defineUnary(116, "f64x2", "ceil floor - - - - trunc");
defineUnary(148, "f64x2", "nearest");
defineUnary(248, "i32x4", "trunc_sat_f32x4_s trunc_sat_f32x4_u - - trunc_sat_f64x2_s_zero trunc_sat_f64x2_u_zero");
defineUnary(250, "f32x4", "convert_i32x4_s convert_i32x4_u");
defineUnary(254, "f64x2", "convert_low_i32x4_s convert_low_i32x4_u");

// ---- Memory accesses

// Returns the size in bytes that a mnemonic such as `i64.load16_s` or `v128.load8x8_u` accesses.
function getAccessWidth(name) {
  const [, bitCount, laneCount = 1] = /(?:load|store|rmw)(\d+)(?:x(\d+))?/.exec(name) ?? /(\d+)/.exec(name);
  return (bitCount * laneCount) / 8;
}

function defineAccesses(prefix, firstCode, names, operandCount, hasResult) {
  names.split(" ").forEach((name, index) => {
    const [type] = name.split(".");
    defineAccess(
      prefix,
      firstCode + index,
      name,
      Array(operandCount).fill(type),
      hasResult ? type : null,
      getAccessWidth(name),
    );
  });
}

const qualifyNames = (type, names) => names.replace(/\S+/g, `${type}.$&`);
const listAtomics = (name, operation, narrowSuffix) =>
  ["i32", "i64", "i32:8", "i32:16", "i64:8", "i64:16", "i64:32"]
    .map((variant) => variant.split(":"))
    .map(([type, bitCount]) => `${type}.atomic.${name}${bitCount ?? ""}${operation}${bitCount ? narrowSuffix : ""}`)
    .join(" ");

defineAccesses(SINGLE_BYTE, 0x28, "i32.load i64.load f32.load f64.load", 0, true);
defineAccesses(SINGLE_BYTE, 0x2c, qualifyNames("i32", "load8_s load8_u load16_s load16_u"), 0, true);
defineAccesses(SINGLE_BYTE, 0x30, qualifyNames("i64", "load8_s load8_u load16_s load16_u load32_s load32_u"), 0, true);
defineAccesses(SINGLE_BYTE, 0x36, "i32.store i64.store f32.store f64.store i32.store8 i32.store16", 1, false);
defineAccesses(SINGLE_BYTE, 0x3c, "i64.store8 i64.store16 i64.store32", 1, false);
defineAccesses(
  SIMD,
  0,
  qualifyNames("v128", "load load8x8_s load8x8_u load16x4_s load16x4_u load32x2_s load32x2_u"),
  0,
  true,
);
defineAccesses(SIMD, 7, qualifyNames("v128", "load8_splat load16_splat load32_splat load64_splat"), 0, true);
defineAccesses(SIMD, 11, "v128.store", 1, false);
defineAccesses(SIMD, 84, qualifyNames("v128", "load8_lane load16_lane load32_lane load64_lane"), 1, true);
defineAccesses(SIMD, 88, qualifyNames("v128", "store8_lane store16_lane store32_lane store64_lane"), 1, false);
defineAccesses(SIMD, 92, "v128.load32_zero v128.load64_zero", 0, true);
defineAccess(ATOMIC, 0, "memory.atomic.notify", ["i32"], "i32", 4);
defineOpcodes(ATOMIC, 1, "", "memory.atomic.wait32 memory.atomic.wait64 atomic.fence");
defineAccesses(ATOMIC, 0x10, listAtomics("load", "", "_u"), 0, true);
defineAccesses(ATOMIC, 0x17, listAtomics("store", "", ""), 1, false);
["add", "sub", "and", "or", "xor", "xchg", "cmpxchg"].forEach((operation, index) => {
  defineAccesses(
    ATOMIC,
    0x1e + 7 * index,
    listAtomics("rmw", `.${operation}`, "_u"),
    operation === "cmpxchg" ? 2 : 1,
    true,
  );
});

module.exports = { opcodes, operators, accesses };
