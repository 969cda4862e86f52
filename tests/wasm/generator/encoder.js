"use strict";
// An encoder for the WebAssembly binary format. Code is an array of bytes, nested to any depth:
//
//   const builder = new ModuleBuilder();
//   const add = builder.addFunction([i32, i32], [i32], [op('local.get', 0), op('local.get', 1), op('i32.add')]);
//   builder.addExport('add', add);
//   new WebAssembly.Module(builder.encode());

const { opcodes } = require("./instructions.js");

// ---- Numbers and vectors

/** Returns the unsigned LEB128 of a non-negative safe integer. */
function encodeUnsigned(value) {
  return value < 128 ? value : [(value % 128) | 128, encodeUnsigned(Math.floor(value / 128))];
}

/** Returns the signed LEB128 of a BigInt. */
function encodeSigned(value) {
  const byte = Number(value & 127n);
  return value >= -64n && value < 64n ? byte : [byte | 128, encodeSigned(value >> 7n)];
}

function flattenCode(code, bytes = []) {
  for (let i = 0; i < code.length; i++) {
    const item = code[i];
    if (typeof item === "number") bytes.push(item);
    else flattenCode(item, bytes);
  }
  return bytes;
}

const encodeVector = (items) => [encodeUnsigned(items.length), items];
const encodeSized = (code) => encodeVector(flattenCode(code));
const encodeName = (name) => encodeVector([...Buffer.from(name)]);

// ---- Types. A value type is { name, bytes }; a reference type also has `heap` and `isNullable`.

const [i32, i64, f32, f64, v128, i8, i16] = Object.entries({
  i32: 0x7f,
  i64: 0x7e,
  f32: 0x7d,
  f64: 0x7c,
  v128: 0x7b,
  i8: 0x78,
  i16: 0x77,
}).map(([name, code]) => ({ name, bytes: [code] }));

/** Returns a heap type, whose `ref` and `nullableRef` are the two reference types to it. */
function createHeapType(name, code, parent, properties = {}) {
  const heap = { name, bytes: [encodeSigned(BigInt(code))], parent, ...properties };
  heap.top = parent?.top ?? heap;
  heap.ref = { name: `(ref ${name})`, bytes: [0x64, heap.bytes], heap, isNullable: false };
  heap.nullableRef = {
    name: `(ref null ${name})`,
    bytes: code < 0 ? heap.bytes : [0x63, heap.bytes],
    heap,
    isNullable: true,
  };
  return heap;
}

const heaps = {};
for (const [name, code, parent] of [
  ["func", 0x70],
  ["extern", 0x6f],
  ["exn", 0x69],
  ["any", 0x6e],
  ["eq", 0x6d, "any"],
  ["i31", 0x6c, "eq"],
  ["struct", 0x6b, "eq"],
  ["array", 0x6a, "eq"],
]) {
  heaps[name] = createHeapType(name, code - 0x80, heaps[parent]);
}

const isHeapSubtype = (heap, other) =>
  heap === other || (heap.parent !== undefined && isHeapSubtype(heap.parent, other));

function isSubtype(type, other) {
  if (type === other) return true;
  if (!type.heap || !other.heap) return false;
  return (other.isNullable || !type.isNullable) && isHeapSubtype(type.heap, other.heap);
}

const encodeTypes = (types) => encodeVector(types.map((type) => type.bytes));
const encodeField = ({ type, isMutable }) => [type.bytes, isMutable ? 1 : 0];

function encodeDefinedType(heap) {
  if (heap.params) return [0x60, encodeTypes(heap.params), encodeTypes(heap.results)];
  const supertypes = heap.parent.index === undefined ? [] : [encodeUnsigned(heap.parent.index)];
  const composite = heap.fields
    ? [0x5f, encodeVector(heap.fields.map(encodeField))]
    : [0x5e, encodeField(heap.element)];
  return [heap.isFinal ? 0x4f : 0x50, encodeVector(supertypes), composite];
}

function encodeLimits({ minimum, maximum, isShared, addressType }) {
  const flags = (maximum === undefined ? 0 : 1) | (isShared ? 2 : 0) | (addressType === i64 ? 4 : 0);
  return [flags, encodeUnsigned(minimum), maximum === undefined ? [] : encodeUnsigned(maximum)];
}

// ---- Instructions

const encodedOpcodes = new Map(
  [...opcodes].map(([name, { prefix, code }]) => [name, prefix === null ? [code] : [prefix, encodeUnsigned(code)]]),
);

/** Returns an instruction. An immediate that is a number is encoded as unsigned LEB128; an array is copied. */
function op(name, ...immediates) {
  const opcode = encodedOpcodes.get(name);
  if (!opcode) throw new Error(`unknown mnemonic ${name}`);
  if (immediates.length === 0) return opcode;
  return [
    opcode,
    immediates.map((immediate) => (typeof immediate === "number" ? encodeUnsigned(immediate) : immediate)),
  ];
}

/** Returns a `const` instruction. `value` is a number or a BigInt, or 16 bytes for v128. */
function encodeConstant(type, value) {
  if (type === i32) return op("i32.const", [encodeSigned(BigInt.asIntN(32, BigInt(value)))]);
  if (type === i64) return op("i64.const", [encodeSigned(BigInt.asIntN(64, BigInt(value)))]);
  return op(`${type.name}.const`, type === v128 ? value : encodeFloat(type, value));
}

const floatView = new DataView(new ArrayBuffer(8));

/** Returns the little-endian bytes of an f32 or f64. NaN is the positive canonical one on every engine. */
function encodeFloat(type, value) {
  if (Number.isNaN(value)) return type === f32 ? [0, 0, 0xc0, 0x7f] : [0, 0, 0, 0, 0, 0, 0xf8, 0x7f];
  if (type === f32) floatView.setFloat32(0, value, true);
  else floatView.setFloat64(0, value, true);
  const bytes = [];
  for (let i = 0; i < (type === f32 ? 4 : 8); i++) bytes.push(floatView.getUint8(i));
  return bytes;
}

/** Returns the immediate of a memory access. `alignment` is a power of two, in bytes. */
function encodeMemoryArgument(alignment, offset, memoryIndex = 0) {
  const exponent = 31 - Math.clz32(alignment);
  return [memoryIndex === 0 ? exponent : [exponent | 0x40, encodeUnsigned(memoryIndex)], encodeUnsigned(offset)];
}

// ---- Modules

const [FUNCTION, TABLE, MEMORY, GLOBAL, TAG] = [0, 1, 2, 3, 4];

function encodeExternalType(entity) {
  if (entity.kind === FUNCTION) return encodeUnsigned(entity.signature.index);
  if (entity.kind === TABLE) return [entity.type.bytes, encodeLimits(entity)];
  if (entity.kind === MEMORY) return encodeLimits(entity);
  if (entity.kind === GLOBAL) return encodeField(entity);
  return [0, encodeUnsigned(entity.signature.index)];
}

/**
 * Each `add` method returns the entity, with its `index`. An entity with `importName: [module, name]` is an import, and
 * must be added before the definitions of its kind.
 */
class ModuleBuilder {
  types = [];
  functions = [];
  tables = [];
  memories = [];
  globals = [];
  tags = [];
  /** How many of the first types form one recursion group. */
  recursionGroupSize = 0;
  #signatures = new Map();
  #exports = [];
  #elementSegments = [];
  #dataSegments = [];

  /** `definition` is { fields }, { element } or { params, results }. A field or element is { type, isMutable }. */
  addType(parent, definition) {
    const index = this.types.length;
    this.types.push(createHeapType(`$${index}`, index, parent, { index, ...definition }));
    return this.types[index];
  }

  getSignature(params, results) {
    const key = `${params.map((type) => type.name)}:${results.map((type) => type.name)}`;
    if (!this.#signatures.has(key)) this.#signatures.set(key, this.addType(heaps.func, { params, results }));
    return this.#signatures.get(key);
  }

  encodeBlockType(params, results) {
    if (params.length > 0 || results.length > 1) return this.getSignature(params, results).bytes;
    return results.length === 0 ? [0x40] : results[0].bytes;
  }

  #addEntity(entities, kind, properties) {
    if (properties.importName && entities.some((entity) => !entity.importName)) {
      throw new Error(`import ${properties.importName.join(".")} follows a definition of its kind`);
    }
    entities.push({ kind, index: entities.length, ...properties });
    return entities.at(-1);
  }

  importFunction(module, name, params, results) {
    return this.#addEntity(this.functions, FUNCTION, {
      signature: this.getSignature(params, results),
      importName: [module, name],
    });
  }

  /** `body` omits the final `end`. It and `locals` may be assigned to the result later. */
  addFunction(params, results, body = [], locals = []) {
    return this.#addEntity(this.functions, FUNCTION, { signature: this.getSignature(params, results), body, locals });
  }

  /** Adds a function that has `name` as an export and in the name section. */
  exportFunction(name, params, results, body, locals) {
    const entity = Object.assign(this.addFunction(params, results, body, locals), { debugName: name });
    this.addExport(name, entity);
    return entity;
  }

  /** Returns the exports of a new instance. */
  instantiate(imports, options) {
    return new WebAssembly.Instance(new WebAssembly.Module(this.encode(), options), imports).exports;
  }

  /** `table` is { type, minimum, maximum, addressType }. */
  addTable(table) {
    return this.#addEntity(this.tables, TABLE, { addressType: i32, ...table });
  }

  /** `memory` is { minimum, maximum, isShared, addressType }. */
  addMemory(memory) {
    return this.#addEntity(this.memories, MEMORY, { addressType: i32, ...memory });
  }

  /** `global` is { type, isMutable, initializer }. */
  addGlobal(global) {
    return this.#addEntity(this.globals, GLOBAL, global);
  }

  addTag(params) {
    return this.#addEntity(this.tags, TAG, { signature: this.getSignature(params, []) });
  }

  addExport(name, entity) {
    this.#exports.push([encodeName(name), entity.kind, encodeUnsigned(entity.index)]);
  }

  /** Adds a segment of constant expressions, which is passive without `table`. Returns its index. */
  addElements(type, expressions, table, offset = 0) {
    const mode = table ? [6, encodeUnsigned(table.index), encodeConstant(table.addressType, offset), op("end")] : 5;
    return (
      this.#elementSegments.push([mode, type.bytes, encodeVector(expressions.map((code) => [code, op("end")]))]) - 1
    );
  }

  /** Adds a segment of bytes, which is passive without `memory`. Returns its index. */
  addData(bytes, memory, offset = 0) {
    const mode = memory ? [2, encodeUnsigned(memory.index), encodeConstant(memory.addressType, offset), op("end")] : 1;
    return this.#dataSegments.push([mode, encodeVector([...bytes])]) - 1;
  }

  /** Returns the module as a Uint8Array. */
  encode() {
    const encodeSection = (id, items) => (items.length === 0 ? [] : [id, encodeSized(encodeVector(items))]);
    const encodeDefinitions = (id, entities, encodeEntity = encodeExternalType) =>
      encodeSection(id, entities.filter((entity) => !entity.importName).map(encodeEntity));
    const types = this.types.map(encodeDefinedType);
    if (this.recursionGroupSize > 0) types.unshift([0x4e, encodeVector(types.splice(0, this.recursionGroupSize))]);
    const imports = [this.functions, this.tables, this.memories, this.globals, this.tags]
      .flat()
      .filter((entity) => entity.importName)
      .map((entity) => [entity.importName.map(encodeName), entity.kind, encodeExternalType(entity)]);
    const names = this.functions
      .filter((entity) => entity.debugName)
      .map((entity) => [encodeUnsigned(entity.index), encodeName(entity.debugName)]);
    return new Uint8Array(
      flattenCode([
        [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
        encodeSection(1, types),
        encodeSection(2, imports),
        encodeDefinitions(3, this.functions),
        encodeDefinitions(4, this.tables),
        encodeDefinitions(5, this.memories),
        encodeDefinitions(13, this.tags),
        encodeDefinitions(6, this.globals, (global) => [encodeField(global), global.initializer, op("end")]),
        encodeSection(7, this.#exports),
        encodeSection(9, this.#elementSegments),
        this.#dataSegments.length === 0 ? [] : [12, encodeSized([encodeUnsigned(this.#dataSegments.length)])],
        encodeDefinitions(10, this.functions, ({ locals, body }) =>
          encodeSized([encodeVector(locals.map((type) => [1, type.bytes])), body, op("end")]),
        ),
        encodeSection(11, this.#dataSegments),
        names.length === 0 ? [] : [0, encodeSized([encodeName("name"), encodeSection(1, names)])],
      ]),
    );
  }
}

module.exports = {
  ModuleBuilder,
  op,
  encodeConstant,
  encodeFloat,
  encodeMemoryArgument,
  encodeUnsigned,
  encodeVector,
  i8,
  i16,
  i32,
  i64,
  f32,
  f64,
  v128,
  heaps,
  isSubtype,
  isHeapSubtype,
};
