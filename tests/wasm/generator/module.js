"use strict";
// Generates a valid module from a seed. Each module enables a random subset of the features, so that a fault in one
// feature does not hide the others and each feature is dense where it is used.

const { Random } = require("../../differential/random.js");
const { BodyGenerator } = require("./body.js");
const { ModuleBuilder, op, encodeConstant, i8, i16, i32, i64, f32, f64, v128, heaps } = require("./encoder.js");
const { MIN_SEGMENT_LENGTH } = require("./memory.js");
const { listOperators } = require("./numeric.js");
const { encodeMemberRead, generateReferenceConstant, unpackType } = require("./references.js");
const { generateNumberConstant, pickVector } = require("./values.js");

const externref = heaps.extern.nullableRef;
const funcref = heaps.func.nullableRef;

class ModuleGenerator {
  builder = new ModuleBuilder();
  /** The functions that generated code may call. Each is in `functionTable` at its function index. */
  callees = [];
  /** The exported functions: { name, params }. */
  entryPoints = [];
  concreteHeaps = [];
  /** The fields of the structs and the elements of the arrays: { heap, type, isMutable, fieldIndex }. */
  members = [];
  referenceTypes = [];
  mutableTables = [];
  memories = [];
  globals = [];
  tags = [];

  constructor(seed) {
    const random = (this.random = new Random(seed));
    this.trapsPerThousand = random.pick([0, 0, 3, 10, 40]);
    this.hasReferences = random.chance(55);
    this.hasGc = this.hasReferences && random.chance(70);
    this.hasAtomics = random.chance(25);
    this.hasAddress64 = random.chance(25);
    this.exceptions = random.pick(["none", "none", "try_table", "legacy"]);
    this.scalarTypes = random.chance(75) ? [i32, i64, f32, f64] : [i32, i64];
    this.numericTypes = random.chance(45) ? [...this.scalarTypes, v128] : this.scalarTypes;
    this.operators = new Map(this.numericTypes.map((type) => [type, listOperators(type, this.numericTypes)]));
    // Repeating one type raises the pressure on its register class.
    this.valueTypes = [i32, ...this.numericTypes, ...Array(random.below(8)).fill(random.pick(this.numericTypes))];

    if (this.hasGc) this.#addHeapTypes();
    if (this.hasReferences)
      this.#addReferenceTypes([
        funcref,
        externref,
        ...(this.exceptions === "try_table" ? [heaps.exn.nullableRef] : []),
      ]);
    this.#declareFunctions();
    this.#addMemories();
    this.#addGlobals();
    this.#addTables();
    if (this.exceptions !== "none") this.#addTags();
    if (this.hasGc) this.#addObjectHash();
    for (const callee of this.callees) if (!callee.importName) this.#defineFunction(callee);
    this.#addStateHash();
  }

  pickTypes(minCount, maxCount, types = this.valueTypes) {
    return this.random.several(minCount, maxCount, () => this.random.pick(types));
  }

  /** Returns a constant expression. */
  generateConstant(type) {
    return type.heap ? generateReferenceConstant(this, type) : generateNumberConstant(this.random, type);
  }

  #pickAddressType() {
    return this.hasAddress64 && this.random.chance(60) ? i64 : i32;
  }

  #addReferenceTypes(types) {
    this.referenceTypes.push(...types);
    this.valueTypes.push(...types);
  }

  #addHeapTypes() {
    const { random, builder } = this;
    const storageTypes = [i8, i16, ...this.numericTypes, funcref, heaps.any.nullableRef, heaps.eq.nullableRef];
    const pickField = () => ({ type: random.pick(storageTypes), isMutable: random.chance(75) });
    const typeCount = random.between(3, 8);
    for (let i = 0; i < typeCount; i++) {
      const supertypes = builder.types.filter((heap) => !heap.isFinal);
      const isDerived = i >= 2 && supertypes.length > 0 && random.chance(70);
      const parent = isDerived ? random.pick(supertypes) : i % 2 === 0 ? heaps.struct : heaps.array;
      const heap = builder.addType(parent, { isFinal: random.chance(20) });
      storageTypes.push(heap.nullableRef);
      if (parent === heaps.array || parent.element) heap.element = parent.element ?? pickField();
      else heap.fields = [...(parent.fields ?? []), ...random.several(isDerived ? 0 : 1, 4, pickField)];
      this.members.push(
        ...(heap.fields ?? [heap.element]).map((field, fieldIndex) => ({ heap, fieldIndex, ...field })),
      );
    }
    if (random.chance(50)) builder.recursionGroupSize = typeCount;
    this.concreteHeaps = [heaps.i31, ...builder.types];
    const candidates = [...this.concreteHeaps, heaps.eq, heaps.struct, heaps.array];
    this.#addReferenceTypes([
      heaps.any.nullableRef,
      ...random.several(3, 6, () => random.pick(candidates)[random.pick(["ref", "nullableRef"])]),
    ]);
  }

  #declareFunctions() {
    const { random, builder } = this;
    const importTypes = this.hasReferences ? [...this.scalarTypes, externref] : this.scalarTypes;
    const pickParams = (types) => this.pickTypes(0, random.pick([2, 4, 8, 20]), types);
    const pickResults = (types) =>
      random.chance(60) ? this.pickTypes(1, 1, types) : this.pickTypes(0, random.pick([2, 4, 10]), types);
    this.mutableMembers = this.members.filter((member) => member.isMutable);
    this.callees = random.several(0, 3, (index) =>
      builder.importFunction("host", `callback${index}`, pickParams(importTypes), pickResults(importTypes)),
    );
    this.callbacks = [...this.callees];
    if (this.hasReferences) this.hashExternal = builder.importFunction("host", "hashExternal", [externref], [i64]);
    const functionCount = random.between(1, 7);
    for (let i = 0; i < functionCount; i++) {
      // Shared signatures make indirect calls polymorphic, and shared results permit tail calls.
      const shared = this.callees.length > 0 && random.chance(50) ? random.pick(this.callees).signature : null;
      const definition = builder.addFunction(
        shared && random.chance(50) ? shared.params : pickParams(),
        shared?.results ?? pickResults(),
      );
      definition.isLeaf = i > 0 && random.chance(35);
      this.callees.push(definition);
      if (this.hasReferences && random.chance(20))
        this.#addReferenceTypes([definition.signature[random.pick(["ref", "nullableRef"])]]);
    }
  }

  #addMemories() {
    const { random, builder } = this;
    const pickBytes = () => random.several(10, 10, () => pickVector(random)).flat();
    const bytes = pickBytes();
    this.passiveData = builder.addData(bytes);
    const memoryCount = random.pick([0, 1, 1, 1, 1, 2, 3]);
    for (let i = 0; i < memoryCount; i++) {
      const memory = builder.addMemory({
        minimum: 1,
        maximum: random.between(1, 3),
        isShared: this.hasAtomics && random.chance(50),
        addressType: this.#pickAddressType(),
        importName: i === 0 && random.chance(25) ? ["host", "memory"] : undefined,
      });
      builder.addData(bytes, memory, random.below(16));
      builder.addData(bytes, memory, 0x10000 - bytes.length);
      builder.addExport(`memory${i}`, memory);
      this.memories.push(memory);
    }
  }

  #addGlobals() {
    const { random, builder } = this;
    this.globals = this.pickTypes(0, 2, this.scalarTypes).map((type, index) =>
      builder.addGlobal({ type, isMutable: random.chance(60), importName: ["host", `global${index}`] }),
    );
    for (const type of this.pickTypes(2, 8)) {
      this.globals.push(
        builder.addGlobal({ type, isMutable: random.chance(75), initializer: this.generateConstant(type) }),
      );
    }
    this.fuel = builder.addGlobal({ type: i32, isMutable: true, initializer: encodeConstant(i32, 0) });
    this.checksum = builder.addGlobal({ type: i64, isMutable: true, initializer: encodeConstant(i64, 0) });
    builder.addExport("fuel", this.fuel);
    builder.addExport("checksum", this.checksum);
  }

  #addTables() {
    const { random, builder } = this;
    this.functionTable = builder.addTable({
      type: funcref,
      minimum: this.callees.at(-1).index + 2,
      addressType: this.#pickAddressType(),
    });
    for (const { index } of this.callees)
      builder.addElements(funcref, [op("ref.func", index)], this.functionTable, index);
    if (!this.hasReferences) return;
    for (const type of this.pickTypes(
      0,
      3,
      this.referenceTypes.filter(({ isNullable }) => isNullable),
    )) {
      const table = builder.addTable({
        type,
        minimum: MIN_SEGMENT_LENGTH,
        maximum: 20,
        addressType: this.#pickAddressType(),
      });
      const generateElements = () =>
        random.several(MIN_SEGMENT_LENGTH, MIN_SEGMENT_LENGTH, () => this.generateConstant(type));
      builder.addElements(type, generateElements(), table);
      table.segment = builder.addElements(type, generateElements());
      this.mutableTables.push(table);
    }
  }

  #addTags() {
    this.tags = this.random.several(1, 3, (index) => this.builder.addTag(index === 0 ? [i32] : this.pickTypes(0, 5)));
    this.builder.addExport("tag", this.tags[0]);
  }

  // Defines `hashObject`, which combines an anyref's dynamic types with the contents of its numeric members.
  #addObjectHash() {
    const definition = (this.hashObject = this.builder.addFunction([heaps.any.nullableRef], [i64]));
    const body = new BodyGenerator(this, definition);
    const hash = body.addLocal(i64);
    const object = op("local.get", 0);
    const steps = this.concreteHeaps.map((heap, heapIndex) => {
      const receiver = [object, op("ref.cast", heap.bytes)];
      const terms = this.members
        .filter((member) => member.heap === heap)
        .map((member) => [
          [receiver, heap.element ? encodeConstant(i32, 1) : [], encodeMemberRead(member, true)],
          member.type.heap ? [op("ref.is_null"), body.convertToBits(i32)] : body.convertToBits(unpackType(member.type)),
        ]);
      terms.push(
        heap === heaps.i31 ? [receiver, op("i31.get_s"), body.convertToBits(i32)] : encodeConstant(i64, heapIndex),
      );
      const update = [op("local.get", hash), terms.map((term) => [term, body.combineBits()]), op("local.set", hash)];
      return [object, op("ref.test", heap.bytes), op("if", 0x40), update, op("end")];
    });
    definition.body = [steps, op("local.get", hash)];
  }

  #defineFunction(definition) {
    const { random, builder } = this;
    const isSmall = random.chance(definition.isLeaf ? 70 : 25);
    const size = isSmall ? random.between(1, 6) : random.pick([15, 30, 30, 60, 60, 200]);
    const localCount = isSmall ? random.below(3) : random.between(2, random.pick([8, 20, 40]));
    definition.body = new BodyGenerator(this, definition).generateBody(size, localCount);

    // JavaScript cannot pass every type, so some functions are called through a wrapper.
    const { params, results } = definition.signature;
    const isPassable = (type) => type === externref || this.scalarTypes.includes(type);
    let entryPoint = definition;
    if (!params.every(isPassable) || !results.every((type) => type !== v128 && type.heap !== heaps.exn)) {
      entryPoint = builder.addFunction([...this.scalarTypes, ...params.filter(isPassable)], []);
      const body = new BodyGenerator(this, entryPoint);
      const call = [params.map((type) => body.generateLeaf(type)), op("call", definition.index)];
      entryPoint.body = [call, results.toReversed().map((type) => body.recordValue(type))];
    }
    const name = `function${definition.index}`;
    builder.addExport(name, entryPoint);
    this.entryPoints.push({ name, params: entryPoint.signature.params });
  }

  // Exports `recordState`, which adds the globals and the tables to the checksum.
  #addStateHash() {
    const definition = this.builder.addFunction([], []);
    const body = new BodyGenerator(this, definition);
    definition.body = [
      this.globals.map(({ index, type }) => [op("global.get", index), body.recordValue(type)]),
      this.mutableTables.map(({ index, type, addressType }) => [
        [op("table.size", index), body.recordValue(addressType)],
        Array.from({ length: MIN_SEGMENT_LENGTH }, (_, i) => [
          encodeConstant(addressType, i),
          op("table.get", index),
          body.recordValue(type),
        ]),
      ]),
    ];
    this.builder.addExport("recordState", definition);
  }
}

/** Returns the module's `bytes`, with the descriptions of its imports and exports that execute.js needs. */
function generateModule(seed) {
  const { builder, entryPoints, callbacks, memories, globals } = new ModuleGenerator(seed);
  return { bytes: builder.encode(), entryPoints, callbacks, memories, globals };
}

module.exports = { generateModule };
