// modes: default jit-eager gc-stress
// options: --expose-gc
// Structs and arrays survive collections while only WebAssembly frames, globals or old cells refer to them.
const {
  ModuleBuilder,
  op,
  i32,
  heaps,
  emptyBlock,
  getLocal,
  pushInt,
  callFunction,
  captureError,
} = require("./support.js");

const builder = new ModuleBuilder();
const externref = heaps.extern.nullableRef;
const createLabel = builder.importFunction("host", "createLabel", [i32], [externref]);
const fields = [externref, heaps.any.nullableRef].map((type) => ({ type, isMutable: true }));
const node = builder.addType(heaps.struct, { fields });
const array = builder.addType(heaps.array, { element: { type: node.nullableRef, isMutable: true } });
const initializer = [pushInt(64), op("array.new_default", array.index)];
const nodes = op("global.get", builder.addGlobal({ type: array.ref, initializer }).index);
const createNode = [getLocal(0), callFunction(createLabel), getLocal(1), op("struct.new", node.index)];
builder.exportFunction(
  "createList",
  [i32],
  [node.nullableRef],
  [
    [op("loop", emptyBlock), createNode, op("local.set", 1)],
    [nodes, getLocal(0), pushInt(63), op("i32.and"), createNode, op("array.set", array.index)],
    [getLocal(0), pushInt(1), op("i32.sub"), op("local.tee", 0), op("br_if", 0), op("end"), getLocal(1)],
  ],
  [node.nullableRef],
);
builder.exportFunction("getLabel", [node.ref], [externref], [getLocal(0), op("struct.get", node.index, 0)]);
builder.exportFunction("getNext", [node.ref], [heaps.any.nullableRef], [getLocal(0), op("struct.get", node.index, 1)]);
builder.exportFunction("getNode", [i32], [node.nullableRef], [nodes, getLocal(0), op("array.get", array.index)]);
const instance = builder.instantiate({ host: { createLabel: (index) => ({ index }) } });

gc();
const list = instance.createList(200);
gc();
let total = 0;
for (let item = list; item; item = instance.getNext(item)) total += instance.getLabel(item).index;
console.log(total, instance.getLabel(instance.getNode(5)), instance.getLabel(instance.getNode(0)));
console.log(list, list.field, Object.getPrototypeOf(list), Object.keys(list), new WeakSet([list]).has(list));
for (const action of [() => (list.field = 1), () => instance.getLabel({}), () => structuredClone(list)])
  console.log(captureError(action).name);
