"use strict";
// Generates one function's body, top down by type. This file has the variables, the labels and the choice of
// instruction; control.js, numeric.js, memory.js and references.js have the instructions.

const { op, encodeConstant, i32, i64, heaps, isSubtype } = require("./encoder.js");
const control = require("./control.js");
const memory = require("./memory.js");
const numeric = require("./numeric.js");
const references = require("./references.js");

const MAX_DEPTH = 7;

class BodyGenerator {
  /** The locals that generated code may read: { index, type, isMutable }. */
  variables;
  /** The enclosing blocks, outermost first: { types, isTarget, isCatch }. Random branches go only to a target. */
  labels;
  tryDepth = 0;
  countedLoopDepth = 0;
  #depth = 0;
  #budget = 0;
  #scratchLocals = new Map();
  /** Earlier expressions, { type, code }, which are repeated to exercise value numbering. */
  #expressions = [];
  #labelUseCount = 0;

  /** `definition` is the ModuleBuilder's function, whose `locals` this generator extends. */
  constructor(module, definition) {
    this.module = module;
    this.random = module.random;
    this.definition = definition;
    this.callees = definition.isLeaf ? [] : module.callees;
    this.variables = definition.signature.params.map((type, index) => ({ index, type, isMutable: true }));
    this.labels = [{ types: definition.signature.results, isTarget: true }];
  }

  /** Decides whether one instruction gets operands on which it can trap. */
  allowsTrap() {
    return this.random.below(1000) < this.module.trapsPerThousand;
  }

  // ---- Locals and labels

  addLocal(type) {
    return this.definition.signature.params.length + this.definition.locals.push(type) - 1;
  }

  /** Returns a local that is valid only until the next generated value. */
  getScratchLocal(type) {
    if (!this.#scratchLocals.has(type)) this.#scratchLocals.set(type, this.addLocal(type));
    return this.#scratchLocals.get(type);
  }

  getDepth(label) {
    this.#labelUseCount++;
    return this.labels.length - 1 - this.labels.indexOf(label);
  }

  /** Returns the structured instruction `name` around the result of `generateContents`, with `label` in scope. */
  enclose(name, params, results, label, generateContents, end = op("end")) {
    label.types = name === "loop" ? params : results;
    this.#labelUseCount++;
    this.labels.push(label);
    const contents = generateContents();
    this.labels.pop();
    return [op(name, this.module.builder.encodeBlockType(params, results)), contents, end];
  }

  encloseInBlock(results, generateContents) {
    return this.enclose("block", [], results, { isTarget: false }, generateContents);
  }

  // ---- Producing values

  generateConstant(type) {
    return this.module.generateConstant(type);
  }

  generateLeaf(type) {
    const { random } = this;
    if (random.chance(88)) {
      const source = random.chance(90) ? this.variables : this.module.globals;
      const candidates = source.filter((variable) => isSubtype(variable.type, type));
      if (candidates.length > 0)
        return op(source === this.variables ? "local.get" : "global.get", random.pick(candidates).index);
    }
    return this.generateConstant(type);
  }

  generateMasked(type, mask) {
    return [this.generateValue(type), encodeConstant(type, mask), op(`${type.name}.and`)];
  }

  #generateNested(generate) {
    this.#budget--;
    this.#depth++;
    const code = generate();
    this.#depth--;
    return code;
  }

  #isExhausted() {
    return this.#budget <= 0 || this.#depth >= MAX_DEPTH;
  }

  /** Returns code that pushes one value of `type` or of a subtype. */
  generateValue(type) {
    if (this.#isExhausted() || this.random.chance(15 + 8 * this.#depth)) return this.generateLeaf(type);
    const labelUseCount = this.#labelUseCount;
    const code = this.#generateNested(() => this.#generateInstruction(type));
    // Code that uses no label is valid anywhere in the function.
    if (labelUseCount === this.#labelUseCount) this.#expressions.push({ type, code });
    return code;
  }

  generateValues(types) {
    if (types.length < 2 || this.#isExhausted() || this.random.chance(88))
      return types.map((type) => this.generateValue(type));
    return this.#generateNested(() => control.generateStructured(this, types));
  }

  #generateInstruction(type) {
    const { random, module } = this;
    const isNumeric = !type.heap;
    // An instruction without a candidate operand falls back to a leaf.
    const useCandidates = (candidates, generate) =>
      candidates.length > 0 ? generate(candidates) : this.generateLeaf(type);
    return random.choose([
      [
        isNumeric ? 50 : 30,
        () => (isNumeric ? numeric.generateOperator(this, type) : references.generateReference(this, type)),
      ],
      [isNumeric && module.memories.length > 0 && 9, () => memory.generateAccess(this, type)],
      [type === i32 && module.hasReferences && 6, () => references.generateReferenceQuery(this)],
      [5, () => control.generateStructured(this, [type])],
      [
        5,
        () => [
          this.generateValue(type),
          this.generateValue(type),
          numeric.generateCondition(this),
          isNumeric && random.chance(80) ? op("select") : op("select_typed", 1, type.bytes),
        ],
      ],
      [
        4,
        () =>
          useCandidates(
            this.variables.filter((variable) => variable.isMutable && variable.type === type),
            (variables) => [this.generateValue(type), op("local.tee", random.pick(variables).index)],
          ),
      ],
      [
        7,
        () =>
          useCandidates(
            this.#expressions.slice(-24).filter((expression) => expression.type === type),
            (expressions) => random.pick(expressions).code,
          ),
      ],
      [
        this.callees.length > 0 && 5,
        () =>
          useCandidates(
            this.callees.filter(({ signature: { results } }) => results.length > 0 && isSubtype(results[0], type)),
            (callees) => control.generateCallAndConsume(this, callees, 1),
          ),
      ],
      [
        module.hasGc && 10,
        () =>
          useCandidates(
            module.members.filter((member) => isSubtype(references.unpackType(member.type), type)),
            (members) => references.generateMemberRead(this, random.pick(members)),
          ),
      ],
      [2, () => [this.generateValue(type), this.generateStatement()]],
    ]);
  }

  // ---- Consuming values

  /** Converts the value on top of the stack to an i64 that identifies it. */
  convertToBits(type) {
    if (!type.heap) return numeric.convertToBits(this, type);
    if (type.heap.top === heaps.any) return op("call", this.module.hashObject.index);
    if (type.heap === heaps.extern) return op("call", this.module.hashExternal.index);
    return [op("ref.is_null"), op("i64.extend_i32_u")];
  }

  /** Combines the two i64 values on top of the stack. */
  combineBits() {
    return [op("i64.add"), encodeConstant(i64, 0x1000193), op("i64.mul"), encodeConstant(i64, 29), op("i64.rotl")];
  }

  /** Pops a value into the module's checksum. */
  recordValue(type) {
    const { index } = this.module.checksum;
    return [this.convertToBits(type), op("global.get", index), this.combineBits(), op("global.set", index)];
  }

  consumeValue(type) {
    const { random } = this;
    const source = random.chance(88) ? this.variables : this.module.globals;
    const targets = source.filter((variable) => variable.isMutable && isSubtype(type, variable.type));
    if (targets.length === 0 || random.chance(15)) return random.chance(80) ? this.recordValue(type) : op("drop");
    return op(source === this.variables ? "local.set" : "global.set", random.pick(targets).index);
  }

  consumeValues(types) {
    return types.toReversed().map((type) => this.consumeValue(type));
  }

  // ---- Statements

  #generateAssignment() {
    const type = this.variables.length > 0 ? this.random.pick(this.variables).type : i32;
    return [this.generateValue(type), this.consumeValue(type)];
  }

  // Assigns several variables at once, which needs a cyclic parallel move at the next control flow merge.
  #generateRotation() {
    const { type } = this.random.pick(this.variables);
    const variables = this.variables.filter(
      (variable) => variable.isMutable && variable.type === type && this.random.chance(60),
    );
    return [variables.map(({ index }) => op("local.get", index)), variables.map(({ index }) => op("local.set", index))];
  }

  /** Returns code that leaves the stack unchanged. */
  generateStatement() {
    const { random, module } = this;
    if (this.#isExhausted()) return this.#generateAssignment();
    return this.#generateNested(() =>
      random.choose([
        [30, () => this.#generateAssignment()],
        [this.variables.length > 0 && 4, () => this.#generateRotation()],
        [
          22,
          () => {
            const results = random.chance(65) ? [] : module.pickTypes(1, 4);
            return [control.generateStructured(this, results), this.consumeValues(results)];
          },
        ],
        [this.labels.length > 1 ? 8 : 1, () => control.generateConditionalBranch(this)],
        [this.callees.length > 0 && 12, () => control.generateCallAndConsume(this, this.callees, 0)],
        [module.memories.length > 0 && 14, () => memory.generateMemoryStatement(this)],
        [module.mutableTables.length > 0 && 4, () => memory.generateTableStatement(this)],
        [
          module.mutableMembers.length > 0 && 10,
          () => references.generateMemberWrite(this, random.pick(module.mutableMembers)),
        ],
        [
          module.exceptions === "try_table" && module.hasReferences && this.tryDepth > 0 && 3,
          () => control.generateStoredRethrow(this),
        ],
      ]),
    );
  }

  /** Returns a body of about `size` non-leaf instructions, with `localCount` variables besides the parameters. */
  generateBody(size, localCount) {
    const { random, module } = this;
    const { results } = this.definition.signature;
    const code = this.definition.isLeaf ? [] : [control.generateFuelCheck(this, results, 0)];
    for (const type of module.pickTypes(localCount, localCount)) {
      const index = this.addLocal(type);
      this.#budget = 1;
      if (type.isNullable === false || random.chance(90)) code.push(this.generateValue(type), op("local.set", index));
      this.variables.push({ index, type, isMutable: random.chance(75) });
    }
    // An early exit from this block still reaches the code that records the variables.
    this.labels[0].isTarget = random.chance(30);
    this.#budget = size;
    code.push(
      this.enclose("block", [], [], { isTarget: true }, () => {
        const statements = [];
        while (this.#budget > 0) statements.push(this.generateStatement());
        return statements;
      }),
    );
    // Reading the variables here keeps them live throughout the function.
    const recordedPercent = random.pick([30, 100, 100]);
    const recorded = this.variables.filter(() => random.chance(recordedPercent));
    if (recorded.length > 0) {
      const terms = recorded.map(({ index, type }) => [
        op("local.get", index),
        this.convertToBits(type),
        this.combineBits(),
      ]);
      code.push(encodeConstant(i64, 0), terms, this.recordValue(i64));
    }
    this.labels[0].isTarget = true;
    this.#budget = 4;
    return [code, this.generateValues(results)];
  }
}

module.exports = { BodyGenerator };
