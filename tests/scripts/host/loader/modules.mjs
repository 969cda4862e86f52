// Node's resolution, and the bridges between CommonJS and ES modules.
import "./fixtures/first.mjs";
import plain, { named, defined } from "./fixtures/node_modules/plain/start.js";
import data from "./fixtures/data.json" with { type: "json" };
import { createRequire } from "node:module";

const require = createRequire(new URL("fixtures/", import.meta.url));
const codeOf = (request) => Promise.try(require, request).catch((error) => error.code);
console.log(named, defined, plain === require("plain"), data === require("./data.json"), data);
console.log(require("dual"), require("dual/parts/entry") === require("dual"));
console.log(require("./node_modules/dual/lib/entry.mjs").default, (await import("data:text/javascript,export let a=5")).a);
for (const request of ["dual/parts/hidden", "dual/lib/entry.cjs", "absent", "./waits.mjs", "node:absent"]) {
  console.log(request, await codeOf(request));
}
for (const specifier of ["./fixtures", "./fixtures/first", "./fixtures/data.json"]) {
  console.log(specifier, await import(specifier).catch((error) => error.code));
}
