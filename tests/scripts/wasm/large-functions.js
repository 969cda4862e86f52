// modes: default
// Shapes of function on which the passes of a compiler tend to take quadratic time.
const { ModuleBuilder, op, getLocal, pushInt, emptyBlock, encodeUnsigned, i32 } = require("./support.js");

const SIZE = 20000;
const repeat = (createCode, count = SIZE) => Array.from({ length: count }, (_, index) => createCode(index));
const [block, loop, end] = [[op("block"), emptyBlock], [op("loop"), emptyBlock], op("end")];
const add = (index, local = 1) => [getLocal(local), pushInt(index), op("i32.add"), op("local.set", local)];

const bodies = {
  chainedBlocks: repeat((index) => [block, add(index), op("br", 0), end], 3 * SIZE),
  nestedLoops: [repeat(() => [loop, add(1)]), repeat(() => [getLocal(0), op("br_if", 0), end])],
  branchTable: [
    repeat(() => block),
    [getLocal(0), op("br_table"), encodeUnsigned(SIZE - 1), repeat(encodeUnsigned)],
    repeat((index) => [end, add(index)]),
  ],
  manyLocals: [
    repeat((index) => [getLocal(0), op("i32.eqz"), op("if"), emptyBlock, add(index, 1 + (index % 5000)), end]),
    [getLocal(5000), getLocal(1), op("i32.add"), op("local.set", 1)],
  ],
};

for (const [name, body] of Object.entries(bodies)) {
  const builder = new ModuleBuilder();
  const locals = Array(name === "manyLocals" ? 5000 : 20).fill(i32);
  builder.addExport("run", builder.addFunction([i32], [i32], [body, getLocal(1)], locals));
  console.log(name, builder.instantiate().run(0));
}
