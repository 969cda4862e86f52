"use strict";
// Generates blocks, branches, calls and exception handling. `body` is a BodyGenerator.
//
// Execution is bounded: a loop either counts to a small constant or consumes fuel, and so does every function that
// contains a call.

const { op, encodeConstant, encodeUnsigned, encodeVector, i32, heaps, isSubtype } = require("./encoder.js");
const { generateCondition } = require("./numeric.js");
const { generateReceiver } = require("./references.js");

const MAX_COUNTED_LOOP_DEPTH = 2;

const areSubtypes = (types, others) =>
  types.length === others.length && types.every((type, i) => isSubtype(type, others[i]));

/** Decrements the fuel, or branches to `depth` with values of `types` if there is none left. */
function generateFuelCheck(body, types, depth) {
  const { index } = body.module.fuel;
  const exit = [op("if", 0x40), types.map((type) => body.generateLeaf(type)), op("br", depth + 1), op("end")];
  return [
    op("global.get", index),
    op("i32.eqz"),
    exit,
    op("global.get", index),
    encodeConstant(i32, 1),
    op("i32.sub"),
    op("global.set", index),
  ];
}

// ---- Calls

function generateCall(body, callee, prefix = "") {
  const { random, module } = body;
  const { signature } = callee;
  const table = module.functionTable;
  const generateTableIndex = () => {
    if (body.allowsTrap()) return body.generateMasked(table.addressType, 15);
    const other = random.pick(module.callees.filter((candidate) => candidate.signature === signature));
    const index = encodeConstant(table.addressType, callee.index);
    return random.chance(30)
      ? index
      : [index, encodeConstant(table.addressType, other.index), generateCondition(body), op("select")];
  };
  return [
    body.generateValues(signature.params),
    random.choose([
      [6, () => op(`${prefix}call`, callee.index)],
      [2, () => [generateTableIndex(), op(`${prefix}call_indirect`, signature.index, table.index)]],
      [module.hasReferences && 2, () => [generateReceiver(body, signature), op(`${prefix}call_ref`, signature.index)]],
    ]),
  ];
}

/** Calls one of `callees`, and leaves its first `retainedCount` results on the stack. */
function generateCallAndConsume(body, callees, retainedCount) {
  // Most calls go to a later function, so that recursion does not consume all of the fuel at once.
  const laterCallees = callees.filter((callee) => callee.index > body.definition.index || callee.isLeaf);
  const callee = body.random.pick(laterCallees.length > 0 && body.random.chance(70) ? laterCallees : callees);
  return [generateCall(body, callee), body.consumeValues(callee.signature.results.slice(retainedCount))];
}

// ---- Branches

function pickLabel(body) {
  const labels = body.labels.filter((label) => label.isTarget);
  return body.random.pick(body.random.chance(75) ? labels.slice(-2) : labels);
}

function generateBranchTable(body, label) {
  const targets = body.labels.filter((other) => other.isTarget && areSubtypes(label.types, other.types));
  const depths = body.random.several(0, 9, () => [encodeUnsigned(body.getDepth(body.random.pick(targets)))]);
  const operands = [
    body.generateValues(label.types),
    body.random.chance(80) ? body.generateMasked(i32, 7) : body.generateValue(i32),
  ];
  return [operands, op("br_table", encodeVector(depths), body.getDepth(label))];
}

function generateConditionalBranch(body) {
  const label = pickLabel(body);
  return [
    body.generateValues(label.types),
    generateCondition(body),
    op("br_if", body.getDepth(label)),
    body.consumeValues(label.types),
  ];
}

function generateThrow(body) {
  const tag = body.random.pick(body.module.tags);
  return [body.generateValues(tag.signature.params), op("throw", tag.index)];
}

// Returns code that never falls through, followed at times by dead code that relies on the polymorphic stack.
function generateTerminator(body) {
  const { random, module } = body;
  const { results } = body.definition.signature;
  const label = pickLabel(body);
  const tailCallees = body.callees.filter(({ signature }) => areSubtypes(signature.results, results));
  const catchLabels = body.labels.filter((other) => other.isCatch);
  const terminator = random.choose([
    [8, () => [body.generateValues(label.types), op("br", body.getDepth(label))]],
    [5, () => generateBranchTable(body, label)],
    [1, () => [body.generateValues(results), op("return")]],
    [tailCallees.length > 0 && 3, () => generateCall(body, random.pick(tailCallees), "return_")],
    [module.tags.length > 0 && (body.tryDepth > 0 ? 16 : 1), () => generateThrow(body)],
    [catchLabels.length > 0 && 8, () => op("rethrow", body.getDepth(random.pick(catchLabels)))],
    [body.allowsTrap() && 8, () => op("unreachable")],
  ]);
  if (random.chance(80)) return terminator;
  return [
    terminator,
    op(random.pick(["i32.add", "f64.neg", "select", "ref.is_null", "nop"])),
    op("drop"),
    body.generateStatement(),
  ];
}

// ---- Structured instructions

// Returns the contents of a block that starts with `params` on the stack and ends with `results`.
function generateSequence(body, params, results, terminatorPercent) {
  const { random } = body;
  let retainedCount = 0;
  while (
    retainedCount < Math.min(params.length, results.length) &&
    params[retainedCount] === results[retainedCount] &&
    random.chance(70)
  ) {
    retainedCount++;
  }
  return [
    body.consumeValues(params.slice(retainedCount)),
    random.several(results.length > 0 ? 0 : 1, 3, () => body.generateStatement()),
    random.chance(terminatorPercent) ? generateTerminator(body) : body.generateValues(results.slice(retainedCount)),
  ];
}

function generateIf(body, params, results) {
  const generateArm = (terminatorPercent) => generateSequence(body, params, results, terminatorPercent);
  const omitsElse = areSubtypes(params, results) && body.random.chance(50);
  const condition = generateCondition(body);
  return [
    condition,
    body.enclose("if", params, results, { isTarget: true }, () => [
      generateArm(25),
      omitsElse ? [] : [op("else"), generateArm(8)],
    ]),
  ];
}

function generateFueledLoop(body, params, results) {
  return body.enclose("block", params, results, { isTarget: true }, () =>
    body.enclose("loop", params, results, { isTarget: true }, () => [
      generateFuelCheck(body, results, 1),
      generateSequence(body, params, params, 0),
      generateCondition(body),
      body.generateMasked(i32, 1),
      op("i32.or"),
      op("br_if", 0),
      generateSequence(body, params, results, 0),
    ]),
  );
}

// This loop writes no global, and its counter is readable as an induction variable.
function generateCountedLoop(body, params, results) {
  const counter = body.addLocal(i32);
  body.countedLoopDepth++;
  body.variables.push({ index: counter, type: i32, isMutable: false });
  const loop = body.enclose("loop", params, results, { isTarget: false }, () => [
    generateSequence(body, params, params, 0),
    [op("local.get", counter), encodeConstant(i32, 1), op("i32.add"), op("local.tee", counter)],
    [encodeConstant(i32, body.random.between(1, 6)), op("i32.lt_u"), op("br_if", 0)],
    areSubtypes(params, results) ? [] : [body.consumeValues(params), body.generateValues(results)],
  ]);
  body.countedLoopDepth--;
  return [encodeConstant(i32, 0), op("local.set", counter), loop];
}

// Returns the nested blocks and `br_table` that a C compiler emits for `switch`.
function generateSwitch(body, params, results) {
  const generateCases = (caseCount) => {
    if (caseCount === 0) return generateBranchTable(body, body.labels.at(-1));
    return [
      body.enclose("block", [], [], { isTarget: true }, () => generateCases(caseCount - 1)),
      generateSequence(body, [], [], 25),
    ];
  };
  return [
    body.consumeValues(params),
    body.encloseInBlock([], () => generateCases(body.random.between(2, 5))),
    body.generateValues(results),
  ];
}

function generateProtectedSequence(body, params, results) {
  body.tryDepth++;
  const call = body.callees.length > 0 && body.random.chance(50) ? generateCallAndConsume(body, body.callees, 0) : [];
  const code = [call, generateSequence(body, params, results, 35)];
  body.tryDepth--;
  return code;
}

// Returns the tags of some handlers, where null stands for `catch_all`.
function pickHandlerTags({ random, module }) {
  return [...random.several(0, 2, () => random.pick(module.tags)), ...(random.chance(70) ? [null] : [])];
}

function generateTryTable(body, params, results) {
  const { random } = body;
  const exnref = heaps.exn.nullableRef;
  const handlers = pickHandlerTags(body).map((tag) => ({ tag, hasReference: random.chance(40) }));
  const clauses = handlers.map(({ tag, hasReference }, depth) => [
    (tag ? 0 : 2) + (hasReference ? 1 : 0),
    tag ? tag.index : [],
    depth,
  ]);
  // Each handler follows the end of one block, and the first handler's block is the innermost.
  const generateHandlers = (handlerCount) => {
    const exit = op("br", handlers.length - handlerCount);
    if (handlerCount === 0) {
      const generateContents = () => [encodeVector(clauses), generateProtectedSequence(body, params, results)];
      return [body.enclose("try_table", params, results, { isTarget: true }, generateContents), exit];
    }
    const { tag, hasReference } = handlers[handlerCount - 1];
    const payload = [...(tag?.signature.params ?? []), ...(hasReference ? [exnref] : [])];
    const inner = body.enclose("block", params, payload, { isTarget: false }, () => generateHandlers(handlerCount - 1));
    const rethrows = hasReference && random.chance(30);
    return [
      inner,
      rethrows ? [body.generateStatement(), op("throw_ref")] : [generateSequence(body, payload, results, 10), exit],
    ];
  };
  return body.enclose("block", params, results, { isTarget: true }, () => generateHandlers(handlers.length));
}

function generateStoredRethrow(body) {
  return body.encloseInBlock([], () => [
    body.generateValue(heaps.exn.nullableRef),
    body.allowsTrap() ? [] : op("br_on_null", 0),
    op("throw_ref"),
  ]);
}

function generateLegacyTry(body, params, results) {
  const label = { isTarget: true };
  if (body.random.chance(25)) {
    const delegate = op("delegate", body.random.below(body.labels.length));
    return body.enclose(
      "try",
      params,
      results,
      label,
      () => generateProtectedSequence(body, params, results),
      delegate,
    );
  }
  return body.enclose("try", params, results, label, () => {
    const code = generateProtectedSequence(body, params, results);
    label.isCatch = true;
    return [
      code,
      pickHandlerTags(body).map((tag) => [
        tag ? op("catch", tag.index) : op("catch_all"),
        generateSequence(body, tag?.signature.params ?? [], results, 20),
      ]),
    ];
  });
}

/** Returns a structured instruction that produces `results`, preceded by the values of its parameters. */
function generateStructured(body, results) {
  const { random, module } = body;
  const params = random.chance(65) ? [] : random.chance(50) ? results : module.pickTypes(1, 4);
  const generateBlock = () =>
    body.enclose("block", params, results, { isTarget: true }, () => generateSequence(body, params, results, 12));
  return [
    body.generateValues(params),
    random.choose([
      [3, generateBlock],
      [6, () => generateIf(body, params, results)],
      [2, () => generateFueledLoop(body, params, results)],
      [body.countedLoopDepth < MAX_COUNTED_LOOP_DEPTH && 3, () => generateCountedLoop(body, params, results)],
      [1, () => generateSwitch(body, params, results)],
      [module.exceptions === "try_table" && 4, () => generateTryTable(body, params, results)],
      [module.exceptions === "legacy" && 4, () => generateLegacyTry(body, params, results)],
    ]),
  ];
}

module.exports = {
  generateFuelCheck,
  generateCallAndConsume,
  generateConditionalBranch,
  generateStoredRethrow,
  generateStructured,
};
