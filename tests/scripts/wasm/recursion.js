// modes: default jit-eager
// Deep recursion is a RangeError, also through JavaScript; tail calls use no stack.
const {
  ModuleBuilder,
  op,
  i32,
  describeError,
  emptyBlock,
  getLocal,
  pushInt,
  callFunction,
  captureError,
} = require("./support.js");

const builder = new ModuleBuilder();
const reenter = builder.importFunction("host", "reenter", [], []);
const recurse = builder.exportFunction("recurse", [], [], []);
recurse.body = [callFunction(recurse), callFunction(recurse)];
builder.exportFunction("callHost", [], [], [callFunction(reenter)]);
const [isEven, isOdd] = ["isEven", "isOdd"].map((name) => builder.exportFunction(name, [i32], [i32]));
const countDown = (result, callee) => [
  [getLocal(0), op("i32.eqz"), op("if", emptyBlock), pushInt(result), op("return"), op("end")],
  [getLocal(0), pushInt(1), op("i32.sub"), op("return_call", callee.index)],
];
isEven.body = countDown(1, isOdd);
isOdd.body = countDown(0, isEven);
const instance = builder.instantiate({ host: { reenter: () => instance.callHost() } });
console.log(describeError(captureError(instance.recurse)));
console.log(describeError(captureError(instance.callHost)));
console.log(instance.isEven(2_000_000), instance.isEven(2_000_001));
WebAssembly.promising(instance.recurse)().catch((error) => console.log(describeError(error)));
