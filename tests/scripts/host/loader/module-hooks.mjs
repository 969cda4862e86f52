// Hooks can redirect, invent and rewrite modules, for both loaders.
import { createRequire, registerHooks, syncBuiltinESMExports } from "node:module";
import os, { hostname } from "node:os";

const require = createRequire(import.meta.url);
const sources = {
  "virtual:esm": { format: "module", source: "export default 'invented for import'" },
  "virtual:cjs": { format: "commonjs", source: Buffer.from("module.exports = 'invented for require'") },
};
const hooks = registerHooks({
  resolve(specifier, context, next) {
    if (specifier in sources) return { url: specifier, shortCircuit: true };
    if (specifier === "forgetful") return { url: "node:path" };
    return next(specifier === "alias" ? "node:path" : specifier, context);
  },
  load(url, context, next) {
    if (url in sources) return { ...sources[url], shortCircuit: true };
    const loaded = next(url, context);
    return url.endsWith("/text.js") ? { format: "commonjs", source: `exports.size = ${loaded.source.length > 0}` } : loaded;
  },
});
console.log((await import("virtual:esm")).default, require("virtual:cjs"));
console.log((await import("alias")).sep, require("./fixtures/text.js"));
console.log(await import("forgetful").catch((error) => error.code));
hooks.deregister();
console.log(await import("alias").catch((error) => error.code));

os.hostname = () => "patched";
syncBuiltinESMExports();
console.log(hostname());
