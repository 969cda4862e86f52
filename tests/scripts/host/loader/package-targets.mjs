// Package targets and specifiers are URLs: they are normalized before they are checked, and cannot leave the package.
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
const directory = fs.mkdtempSync(path.join(os.tmpdir(), "targets-"));
function writeFile(name, content) {
  fs.mkdirSync(path.dirname(path.join(directory, name)), { recursive: true });
  fs.writeFileSync(path.join(directory, name), typeof content === "string" ? content : JSON.stringify(content));
}
const exports = {
  "./encoded-modules": "./%6eode_modules/a.js", "./backslash": "./..\\outside.js", "./tab": "./.\t./outside.js", "./query": "./..?a",
  "./slash": "./sub%2fa.js", "./space": "./a%20b.js", "./suffix": "./a.js?query", "./any/*": "./*", "./two/*/*": "./a.js",
  "./empty": [], "./null-first": [null, "./a.js"], "./invalid-last": [{ browser: "./a.js" }, "a.js"],
  "./numeric-in-list": [{ 0: "./a.js" }, "./a.js"], "./directory/": "./sub/", "./empty-condition": { node: [], default: "./a.js" },
};
writeFile("node_modules/mapped/package.json", { exports });
writeFile("node_modules/boolean/package.json", { exports: true });
writeFile("package.json", { imports: { "#url": "file:///a.js", "#parent": "../a.js", "#package": "plain/a.js", "#directory/": "./" } });
for (const name of ["outside.js", "mapped/a.js", "mapped/a b.js", "mapped/sub/a.js", "plain/a.js", "plain/a b.js", "plain/a.txt"])
  writeFile(`node_modules/${name}`, `module.exports = "${name}";`);
writeFile("main.cjs", "exports.load = require; exports.importDefault = async (name) => (await import(name)).default;");
const { load, importDefault } = createRequire(import.meta.url)(path.join(directory, "main.cjs"));
const specifiers = [
  ...Object.keys(exports).map((key) => `mapped${key.slice(1)}`),
  ..."mapped/any/%2e%2e/outside.js mapped/any/sub%2Fa.js mapped/any/sub/a.js mapped/any/NODE_MODULES/a.js boolean".split(" "),
  ..."#url #parent #package #directory/ # plain/a%20b.js plain/a.js?query plain/a.txt @scope a%b .hidden".split(" "),
  "./node_modules/plain%2fa.js", "./node_modules\\plain/a.js", "file://host/a.js",
];
for (const specifier of specifiers) {
  const results = [load, importDefault].map((loader) => Promise.try(loader, specifier).catch((error) => error.code));
  console.log(specifier, ...(await Promise.all(results)));
}
fs.rmSync(directory, { recursive: true });
