// HMACs of one digest are copied from one original, and no key may carry over.
const { createHmac } = require("node:crypto");

const keys = ["first", "", Buffer.alloc(0), "k".repeat(200), "first"];
const macs = keys.map((key) => createHmac("sha256", key));
for (const mac of macs) console.log(mac.update("text").digest("hex"));
