// modes: default jit-eager gc-stress
// Optimized JavaScript calls WebAssembly without a stub. Its live values survive a result, a trap and an exception.
const { ModuleBuilder, op, getLocal, callFunction, i32, f32, f64 } = require("./support.js");

const builder = new ModuleBuilder();
const callback = builder.importFunction("host", "callback", [i32], [i32]);
const addExport = (name, params, result, body) => builder.addExport(name, builder.addFunction(params, [result], body));
addExport("divide", [i32, i32], i32, [getLocal(0), getLocal(1), op("i32.div_s")]);
addExport("scale", [f32, f64], f64, [getLocal(0), op("f64.promote_f32"), getLocal(1), op("f64.mul")]);
addExport("callBack", [i32], i32, [getLocal(0), callFunction(callback)]);

function runCallback(number) {
  if (number % 1000 === 999) throw number;
  return number & 7;
}

const { divide, scale, callBack } = builder.instantiate({ host: { callback: runCallback } });

function runIteration(totals, index) {
  const fraction = index / 8;
  try {
    totals.quotients += divide(index, 4999 - (index % 5000));
    totals.products += scale(0.1, index % 7000 === 6999 ? "2" : fraction);
    totals.callbacks += callBack(index);
  } catch (error) {
    totals[error instanceof WebAssembly.RuntimeError ? "traps" : "exceptions"] += index + fraction;
  }
}

const totals = { quotients: 0, products: 0, callbacks: 0, traps: 0, exceptions: 0 };
for (let index = 0; index < 30000; index++) runIteration(totals, index);
console.log(totals);
