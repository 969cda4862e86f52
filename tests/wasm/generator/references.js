"use strict";
// Generates instructions on references, structs and arrays. `body` is a BodyGenerator.

const { op, encodeConstant, i8, i16, i32, heaps, isSubtype, isHeapSubtype } = require("./encoder.js");
const { generateIndex, generateTableRead } = require("./memory.js");

/** Every array has at least this many elements, so that most indices are in bounds. */
const MIN_ARRAY_LENGTH = 4;

const unpackType = (type) => (type === i8 || type === i16 ? i32 : type);

// Returns a heap type that can be allocated and is a subtype of `heap`.
function pickConcreteHeap({ random, concreteHeaps }, heap) {
  return random.pick(concreteHeaps.filter((candidate) => isHeapSubtype(candidate, heap)));
}

/** Returns a constant expression of the reference `type`. */
function generateReferenceConstant(module, type) {
  const { random } = module;
  const { heap } = type;
  const canAllocate = heap !== heaps.exn && (heap !== heaps.extern || module.hasGc);
  if (type.isNullable && (!canAllocate || random.chance(25))) return op("ref.null", heap.bytes);
  if (heap === heaps.extern) return [generateReferenceConstant(module, heaps.any.ref), op("extern.convert_any")];
  if (heap.top === heaps.func) {
    return op("ref.func", random.pick(module.callees.filter(({ signature }) => isHeapSubtype(signature, heap))).index);
  }
  const concrete = pickConcreteHeap(module, heap);
  if (concrete === heaps.i31) return [encodeConstant(i32, random.between(-1000, 1000)), op("ref.i31")];
  if (concrete.fields) return op("struct.new_default", concrete.index);
  return [encodeConstant(i32, MIN_ARRAY_LENGTH), op("array.new_default", concrete.index)];
}

// Returns the index of a passive segment that can initialize an array of `type`, or undefined.
function findSegment(module, type) {
  return type.heap ? module.mutableTables.find((table) => isSubtype(table.type, type))?.segment : module.passiveData;
}

function generateAllocation(body, heap) {
  const { random, module } = body;
  const concrete = pickConcreteHeap(module, heap);
  const { index } = concrete;
  if (concrete === heaps.i31) return [body.generateValue(i32), op("ref.i31")];
  if (concrete.fields)
    return [concrete.fields.map(({ type }) => body.generateValue(unpackType(type))), op("struct.new", index)];
  const { type } = concrete.element;
  const segment = findSegment(module, type);
  const generateElement = () => body.generateValue(unpackType(type));
  const generateLength = () => [body.generateMasked(i32, 3), encodeConstant(i32, MIN_ARRAY_LENGTH), op("i32.add")];
  return random.choose([
    [3, () => [generateElement(), generateLength(), op("array.new", index)]],
    [1, () => [generateLength(), op("array.new_default", index)]],
    [
      2,
      () => [
        random.several(MIN_ARRAY_LENGTH, MIN_ARRAY_LENGTH, generateElement),
        op("array.new_fixed", index, MIN_ARRAY_LENGTH),
      ],
    ],
    [
      segment !== undefined,
      () => [
        generateIndex(body, i32, 1),
        generateLength(),
        op(type.heap ? "array.new_elem" : "array.new_data", index, segment),
      ],
    ],
  ]);
}

function pickSupertype(random, type) {
  let { heap } = type;
  while (heap.parent && random.chance(70)) heap = heap.parent;
  return type.isNullable || random.chance(70) ? heap.nullableRef : heap.ref;
}

const encodeCast = (name, type) => op(type.isNullable ? `${name}_null` : name, type.heap.bytes);

function generateCast(body, type) {
  const { random } = body;
  const source = pickSupertype(random, type);
  const flags = (source.isNullable ? 1 : 0) | (type.isNullable ? 2 : 0);
  const encodeBranch = (name) => op(name, flags, 0, source.heap.bytes, type.heap.bytes);
  const generateFallback = () => body.generateLeaf(type);
  if (body.allowsTrap()) return [body.generateValue(source), encodeCast("ref.cast", type)];
  return random.choose([
    [
      1,
      () =>
        body.encloseInBlock([type], () => [
          body.generateValue(source),
          encodeBranch("br_on_cast"),
          op("drop"),
          generateFallback(),
        ]),
    ],
    [
      1,
      () =>
        body.encloseInBlock([type], () => [
          body.encloseInBlock([source], () => [
            body.generateValue(source),
            encodeBranch("br_on_cast_fail"),
            op("br", 1),
          ]),
          op("drop"),
          generateFallback(),
        ]),
    ],
    [
      1,
      () => {
        const scratch = body.getScratchLocal(source.heap.nullableRef);
        const test = [body.generateValue(source), op("local.tee", scratch), encodeCast("ref.test", type)];
        const cast = [op("local.get", scratch), encodeCast("ref.cast", type)];
        return [test, op("if", type.bytes), cast, op("else"), generateFallback(), op("end")];
      },
    ],
  ]);
}

function generateNullCheck(body, type) {
  const generateOperand = () => body.generateValue(type.heap.nullableRef);
  if (body.allowsTrap()) return [generateOperand(), op("ref.as_non_null")];
  return body.encloseInBlock([type], () => [
    body.random.chance(50)
      ? [generateOperand(), op("br_on_non_null", 0)]
      : body.encloseInBlock([], () => [generateOperand(), op("br_on_null", 0), op("br", 1)]),
    body.generateLeaf(type),
  ]);
}

function generateReference(body, type) {
  const { random, module } = body;
  const { heap } = type;
  const tables = module.mutableTables.filter((table) => isSubtype(table.type, type));
  const canConvert = module.hasGc && type.isNullable;
  return random.choose([
    [1, () => body.generateLeaf(type)],
    [heap.top === heaps.any && 5, () => generateAllocation(body, heap)],
    [(heap.top === heaps.any || heap.top === heaps.func) && 3, () => generateCast(body, type)],
    [!type.isNullable && 3, () => generateNullCheck(body, type)],
    [tables.length > 0 && 3, () => generateTableRead(body, random.pick(tables))],
    [canConvert && heap === heaps.any, () => [body.generateValue(heaps.extern.nullableRef), op("any.convert_extern")]],
    [canConvert && heap === heaps.extern, () => [body.generateValue(heaps.any.nullableRef), op("extern.convert_any")]],
  ]);
}

/** Returns a reference to `heap` that is not null, unless it may trap. */
function generateReceiver(body, heap) {
  return body.generateValue(body.allowsTrap() ? heap.nullableRef : heap.ref);
}

/** Returns the instruction that reads `member`, an element of `module.members`. */
function encodeMemberRead({ heap, type, fieldIndex }, isSigned) {
  const suffix = type === unpackType(type) ? "" : isSigned ? "_s" : "_u";
  return heap.fields ? op(`struct.get${suffix}`, heap.index, fieldIndex) : op(`array.get${suffix}`, heap.index);
}

function generateMemberRead(body, member) {
  const receiver = generateReceiver(body, member.heap);
  const index = member.heap.fields ? [] : generateIndex(body, i32, MIN_ARRAY_LENGTH - 1);
  return [receiver, index, encodeMemberRead(member, body.random.chance(50))];
}

function generateMemberWrite(body, { heap, type, fieldIndex }) {
  const receiver = generateReceiver(body, heap);
  const generateElement = () => body.generateValue(unpackType(type));
  if (heap.fields) return [receiver, generateElement(), op("struct.set", heap.index, fieldIndex)];
  const segment = findSegment(body.module, type);
  const generateStart = () => generateIndex(body, i32, 1);
  const generateCount = () => generateIndex(body, i32, MIN_ARRAY_LENGTH - 1);
  const initialization = type.heap ? "array.init_elem" : "array.init_data";
  return [
    receiver,
    body.random.choose([
      [5, () => [generateCount(), generateElement(), op("array.set", heap.index)]],
      [1, () => [generateStart(), generateElement(), generateCount(), op("array.fill", heap.index)]],
      [
        1,
        () => [
          generateStart(),
          generateReceiver(body, heap),
          generateStart(),
          generateCount(),
          op("array.copy", heap.index, heap.index),
        ],
      ],
      [
        segment !== undefined,
        () => [generateStart(), generateStart(), generateCount(), op(initialization, heap.index, segment)],
      ],
    ]),
  ];
}

/** Returns an i32 that is computed from references. */
function generateReferenceQuery(body) {
  const { random, module } = body;
  const type = random.pick(module.referenceTypes);
  return random.choose([
    [1, () => [body.generateValue(type), op("ref.is_null")]],
    [
      type.heap !== heaps.exn && 3,
      () => [body.generateValue(pickSupertype(random, type)), encodeCast("ref.test", type)],
    ],
    [
      module.hasGc,
      () => [body.generateValue(heaps.eq.nullableRef), body.generateValue(heaps.eq.nullableRef), op("ref.eq")],
    ],
    [module.hasGc, () => [generateReceiver(body, heaps.i31), op(random.pick(["i31.get_s", "i31.get_u"]))]],
    [module.hasGc, () => [generateReceiver(body, heaps.array), op("array.len")]],
  ]);
}

module.exports = {
  unpackType,
  encodeMemberRead,
  generateReferenceConstant,
  generateReference,
  generateReceiver,
  generateMemberRead,
  generateMemberWrite,
  generateReferenceQuery,
};
