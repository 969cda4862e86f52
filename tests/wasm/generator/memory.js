"use strict";
// Generates instructions on memories and tables. `body` is a BodyGenerator.

const { op, encodeConstant, encodeMemoryArgument, i32, i64, isSubtype } = require("./encoder.js");
const { accesses } = require("./instructions.js");
const { typesByName, canonicalizeScalar } = require("./numeric.js");

/** Every passive segment, and every mutable table, has at least this many elements. */
const MIN_SEGMENT_LENGTH = 8;

const accessesByKind = Object.groupBy(accesses, ({ result, isAtomic }) => `${result}:${isAtomic}`);

// Returns [code, offset] for an access of `width` bytes, at a multiple of `alignment` unless it may trap.
function generateAddress(body, memory, width, alignment) {
  const { random } = body;
  const type = memory.addressType;
  const offset = random.pick([0, 0, random.below(64), random.below(0x8000)]) & -alignment;
  const mayTrap = body.allowsTrap();
  if (mayTrap && random.chance(30)) {
    const largeOffsets = [0xffff, 0x7fffffff, 0x80000000, 0xffffffff, type === i64 ? 0x100000000 : 0xfffffff0];
    return random.chance(50)
      ? [body.generateValue(type), offset]
      : [body.generateMasked(type, 0xff), random.pick(largeOffsets)];
  }
  if (mayTrap || random.chance(12)) {
    const size = random.chance(60)
      ? [op("memory.size", memory.index), encodeConstant(type, 16), op(`${type.name}.shl`)]
      : encodeConstant(type, memory.minimum * 0x10000);
    const distance = width + offset - (mayTrap ? random.between(1, width) : 0);
    const subtract = op(`${type.name}.sub`);
    return [
      [size, encodeConstant(type, distance), subtract, body.generateMasked(type, mayTrap ? 3 : alignment), subtract],
      offset,
    ];
  }
  // Small ranges make accesses alias.
  if (random.chance(30)) return [encodeConstant(type, random.below(64) & -alignment), offset];
  if (random.chance(75)) return [body.generateMasked(type, random.pick([0x1f, 0xff, 0x3fff]) & -alignment), offset];
  const scaled = [
    body.generateMasked(type, 0xf & -alignment),
    encodeConstant(type, random.below(4)),
    op(`${type.name}.shl`),
  ];
  return [[scaled, encodeConstant(type, 16 * random.below(8)), op(`${type.name}.add`)], offset];
}

/** Returns an access that produces `type`, or a store if `type` is null. */
function generateAccess(body, type) {
  const { random, module } = body;
  const memory = random.pick(module.memories);
  const atomics = module.hasAtomics && random.chance(30) && accessesByKind[`${type?.name ?? null}:true`];
  const access = random.pick(atomics || accessesByKind[`${type?.name ?? null}:false`]);
  const params = access.params.map((name) => typesByName[name]);
  if (!params.every((param) => module.numericTypes.includes(param))) return generateAccess(body, type);
  const [address, offset] = generateAddress(body, memory, access.width, access.isAtomic ? access.width : 1);
  const alignment = access.isAtomic || random.chance(70) ? access.width : 1;
  return [
    address,
    params.map((param) => [body.generateValue(param), canonicalizeScalar(body, param)]),
    op(access.name, encodeMemoryArgument(alignment, offset, memory.index)),
    access.laneCount > 0 ? random.below(access.laneCount) : [],
  ];
}

/** Returns an index or a length that is at most `mask`, unless it may trap. */
function generateIndex(body, type, mask) {
  if (body.allowsTrap())
    return body.random.chance(70) ? body.generateMasked(type, 4 * mask + 3) : encodeConstant(type, -1);
  return body.random.chance(40) ? encodeConstant(type, body.random.below(mask + 1)) : body.generateMasked(type, mask);
}

const getLengthType = (target, source) => (target.addressType === i64 && source.addressType === i64 ? i64 : i32);

function generateWait(body, memory) {
  const [type, width] = body.random.pick([
    [i32, 4],
    [i64, 8],
  ]);
  const [address, offset] = generateAddress(body, memory, width, width);
  const wait = op(`memory.atomic.wait${8 * width}`, encodeMemoryArgument(width, offset, memory.index));
  return [address, body.generateValue(type), encodeConstant(i64, 0), wait, body.consumeValue(i32)];
}

function generateMemoryStatement(body) {
  const { random, module } = body;
  const target = random.pick(module.memories);
  const source = random.pick(module.memories);
  const { addressType, index } = target;
  const generateStart = (memory) => generateAddress(body, memory, 64, 1)[0];
  const generateLength = (type) => generateIndex(body, type, 63);
  return random.choose([
    [30, () => generateAccess(body, null)],
    [2, () => [generateIndex(body, addressType, 1), op("memory.grow", index), body.consumeValue(addressType)]],
    [2, () => [generateStart(target), body.generateValue(i32), generateLength(addressType), op("memory.fill", index)]],
    [
      3,
      () => [
        generateStart(target),
        generateStart(source),
        generateLength(getLengthType(target, source)),
        op("memory.copy", index, source.index),
      ],
    ],
    [
      1,
      () => [
        generateStart(target),
        generateLength(i32),
        generateLength(i32),
        op("memory.init", module.passiveData, index),
      ],
    ],
    [body.allowsTrap(), () => op("data.drop", module.passiveData)],
    [module.hasAtomics, () => op("atomic.fence", 0)],
    [target.isShared, () => generateWait(body, target)],
  ]);
}

function generateTableRead(body, table) {
  return [generateIndex(body, table.addressType, MIN_SEGMENT_LENGTH - 1), op("table.get", table.index)];
}

function generateTableStatement(body) {
  const { random, module } = body;
  const table = random.pick(module.mutableTables);
  const source = random.pick(module.mutableTables.filter(({ type }) => isSubtype(type, table.type)));
  const { type, addressType, index } = table;
  const generateSmall = (indexType) => generateIndex(body, indexType, 3);
  return random.choose([
    [
      8,
      () => [
        generateIndex(body, addressType, MIN_SEGMENT_LENGTH - 1),
        body.generateValue(type),
        op("table.set", index),
      ],
    ],
    [
      2,
      () => [
        body.generateValue(type),
        generateSmall(addressType),
        op("table.grow", index),
        body.consumeValue(addressType),
      ],
    ],
    [1, () => [op("table.size", index), body.consumeValue(addressType)]],
    [
      2,
      () => [generateSmall(addressType), body.generateValue(type), generateSmall(addressType), op("table.fill", index)],
    ],
    [
      2,
      () => [
        generateSmall(addressType),
        generateSmall(source.addressType),
        generateSmall(getLengthType(table, source)),
        op("table.copy", index, source.index),
      ],
    ],
    [
      2,
      () => [
        generateSmall(addressType),
        generateSmall(i32),
        generateSmall(i32),
        op("table.init", table.segment, index),
      ],
    ],
    [body.allowsTrap(), () => op("elem.drop", table.segment)],
  ]);
}

module.exports = {
  MIN_SEGMENT_LENGTH,
  generateAccess,
  generateIndex,
  generateMemoryStatement,
  generateTableRead,
  generateTableStatement,
};
