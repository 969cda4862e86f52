// modes: default jit-eager gc-stress
// Exceptions cross between JavaScript and WebAssembly in both directions, with either set of instructions.
const {
  ModuleBuilder,
  op,
  i32,
  i64,
  heaps,
  encodeConstant,
  encodeVector,
  emptyBlock,
  getLocal,
  pushInt,
  callFunction,
  captureError,
} = require("./support.js");

const builder = new ModuleBuilder();
const externref = heaps.extern.nullableRef;
const action = builder.importFunction("host", "action", [], []);
const jsTag = Object.assign(builder.addTag([externref]), { importName: ["host", "jsTag"] });
const tag = builder.addTag([i32, i64]);
builder.addExport("tag", tag);
builder.exportFunction("raise", [i32], [], [getLocal(0), encodeConstant(i64, -2n), op("throw", tag.index)]);
const catchWith = (type, clause, continuation = []) => [
  [op("block", builder.encodeBlockType([], type)), op("try_table", emptyBlock, encodeVector([clause]))],
  [callFunction(action), op("end"), op("unreachable"), op("end"), continuation],
];
builder.exportFunction("catchTag", [], [i32, i64], catchWith([i32, i64], [0, tag.index, 0]));
builder.exportFunction("catchValue", [], [externref], catchWith([externref], [0, jsTag.index, 0]));
builder.exportFunction("rethrow", [], [], catchWith([heaps.exn.nullableRef], [3, 0], op("throw_ref")));
const legacyBuilder = new ModuleBuilder();
legacyBuilder.importFunction("host", "action", [], []);
const importedTag = Object.assign(legacyBuilder.addTag([i32, i64]), { importName: ["host", "tag"] });
const delegated = [op("try", emptyBlock), callFunction(action), op("delegate", 0)];
const handlers = [
  op("catch", importedTag.index),
  op("drop"),
  op("return"),
  op("catch_all"),
  op("rethrow", 0),
  op("end"),
];
legacyBuilder.exportFunction("legacy", [], [i32], [op("try", emptyBlock), delegated, handlers, pushInt(0)]);

let thrown;
const throwValue = () => {
  throw thrown;
};
const instance = builder.instantiate({ host: { action: throwValue, jsTag: WebAssembly.JSTag } });
const { legacy } = legacyBuilder.instantiate({ host: { action: throwValue, tag: instance.tag } });
thrown = captureError(() => instance.raise(7));
console.log(thrown instanceof WebAssembly.Exception, thrown.is(instance.tag), thrown.getArg(instance.tag, 1));
console.log(instance.catchTag(), legacy(), captureError(instance.catchValue) === thrown);
thrown = new WebAssembly.Exception(instance.tag, [1, 2n]);
console.log(instance.catchTag(), captureError(instance.rethrow) === thrown);
for (thrown of [new Error("from JavaScript"), 1.5, "text", undefined, null]) {
  const results = [instance.catchValue(), ...[instance.catchTag, instance.rethrow, legacy].map(captureError)];
  console.log(results.map((result) => result === thrown));
}

// One module cannot use both sets.
const exnref = heaps.exn.nullableRef;
for (const [body, locals] of [
  [[op("try_table", emptyBlock, 0), op("end")]],
  [[op("unreachable"), op("throw_ref")]],
  [[], [exnref]],
  [[]],
]) {
  const mixed = new ModuleBuilder();
  mixed.addFunction([], [], [op("try", emptyBlock), op("end")]);
  mixed.addFunction([exnref], [], body, locals);
  console.log(WebAssembly.validate(mixed.encode()));
}
