// modes: default jit-eager gc-stress
// The wasm:js-string builtins and imported string constants.
const { ModuleBuilder, op, i16, i32, heaps, getLocal, captureError } = require("./support.js");

const builder = new ModuleBuilder();
const { ref: string, nullableRef: externref } = heaps.extern;
const units = builder.addType(heaps.array, { element: { type: i16, isMutable: true }, isFinal: true });
const signatures = {
  cast: [string, externref],
  test: [i32, externref],
  fromCharCodeArray: [string, units.nullableRef, i32, i32],
  intoCharCodeArray: [i32, externref, units.nullableRef, i32],
  fromCodePoint: [string, i32],
  charCodeAt: [i32, externref, i32],
  codePointAt: [i32, externref, i32],
  length: [i32, externref],
  concat: [string, externref, externref],
  substring: [string, externref, i32, i32],
  equals: [i32, externref, externref],
  compare: [i32, externref, externref],
};
for (const [name, [result, ...params]] of Object.entries(signatures))
  builder.addExport(name, builder.importFunction("wasm:js-string", name, params, [result]));
builder.addExport("constant", builder.addGlobal({ type: string, importName: ["text", "é😀"] }));
builder.exportFunction("allocate", [i32], [units.ref], [getLocal(0), op("array.new_default", units.index)]);
const strings = builder.instantiate({}, { builtins: ["js-string"], importedStringConstants: "text" });

const text = strings.concat(strings.constant.value, strings.fromCodePoint(0x41));
const array = strings.allocate(5);
console.log(text, strings.length(text), strings.charCodeAt(text, 1), strings.codePointAt(text, 1));
console.log(strings.intoCharCodeArray(text, array, 1), strings.fromCharCodeArray(array, 2, 5));
console.log([strings.substring(text, 3, -1), strings.substring(text, 3, 1)], strings.test(1), strings.test(""));
console.log(strings.equals(null, null), strings.equals("a", null), strings.compare("a", "b"));
for (const action of [
  () => strings.cast(1),
  () => strings.charCodeAt(text, 4),
  () => strings.fromCodePoint(0x110000),
  () => strings.intoCharCodeArray(text, array, 2),
  () => strings.fromCharCodeArray(null, 0, 0),
  () => builder.instantiate({}),
])
  console.log(captureError(action).name);
