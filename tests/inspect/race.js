// Two reads race to set the same variable, and two timers that are a millisecond apart race too.
const fs = require("node:fs");

const order = [];
for (const name of ["a", "b", "c"]) fs.promises.stat(__filename).then(() => order.push(name));
setTimeout(() => order.push("slow"), 21);
setTimeout(() => order.push("fast"), 20);
process.on("exit", () => console.log(order.join(" ")));
