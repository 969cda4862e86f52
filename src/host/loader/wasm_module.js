// @ts-check
// Importing WebAssembly. A generated ES module has the same imports and exports, and instantiates it when evaluated.
"use strict";

const { ERR_WEBASSEMBLY_NOT_SUPPORTED } = /** @type {any} */ (require("host/errors"));
const { emitWarning } = /** @type {any} */ (require("host/tools"));

/** @typedef {{ module: string, name: string, kind: string }} Descriptor */

const COMPILE_OPTIONS = { builtins: ["js-string"], importedStringConstants: "wasm:js/string-constants" };
/**
 * The instance's exports for each module namespace. A namespace has the values of globals, but another WebAssembly
 * module imports the Global objects.
 * @type {WeakMap<object, object>}
 */
const instanceExports = new WeakMap();
let hasWarned = false;

/**
 * Returns a description of the first import or export that has a reserved prefix, or undefined.
 * @param {Descriptor[]} imports
 * @param {Descriptor[]} exported
 */
function findReservedName(imports, exported) {
  const isReserved = (/** @type {Descriptor} */ { name }) => /^wasm(-js)?:/.test(name);
  for (const entry of imports) {
    if (entry.module.startsWith("wasm-js:")) return `import "${entry.module}"`;
    if (isReserved(entry)) return `import name "${entry.name}"`;
  }
  const entry = exported.find(isReserved);
  return entry && `export name "${entry.name}"`;
}

/**
 * A v128 or an exnref has no JavaScript value, so its binding is undefined.
 * @param {{ value: unknown }} global
 */
function getGlobalValue(global) {
  try {
    return global.value;
  } catch {
    return undefined;
  }
}

/**
 * Returns the text of the ES module, and the function that it calls as `import.meta.instantiate`.
 * @param {string} url
 * @param {ArrayBuffer | ArrayBufferView} [bytes] by default, the contents of `url`
 */
exports.translateModule = function translateModule(url, bytes) {
  const { WebAssembly } = /** @type {any} */ (globalThis);
  if (!WebAssembly) throw ERR_WEBASSEMBLY_NOT_SUPPORTED("WebAssembly module imports");
  /** @type {object} */
  let compiled;
  try {
    compiled = new WebAssembly.Module(bytes ?? exports.readBytes(url), COMPILE_OPTIONS);
  } catch (error) {
    if (error instanceof WebAssembly.CompileError) {
      const name = url.startsWith("file:") ? require("url").fileURLToPath(url) : url;
      /** @type {Error} */ (error).message = `${name}: ${/** @type {Error} */ (error).message}`;
    }
    throw error;
  }
  /** @type {[Descriptor[], Descriptor[]]} */
  const [imports, exported] = [WebAssembly.Module.imports(compiled), WebAssembly.Module.exports(compiled)];
  const reserved = findReservedName(imports, exported);
  if (reserved) throw new WebAssembly.LinkError(`Invalid Wasm ${reserved} in ${url}`);
  const specifiers = [...new Set(imports.map((entry) => entry.module))];

  /**
   * Returns the value of each export.
   * @param {object} namespace of the module itself
   * @param {object[]} dependencies the namespace for each of `specifiers`
   */
  function instantiate(namespace, dependencies) {
    if (!hasWarned) {
      hasWarned = true;
      const message = "Importing WebAssembly module instances is an experimental feature and might change at any time";
      emitWarning(message, "ExperimentalWarning");
    }
    const entries = dependencies.map((dependency, i) => [specifiers[i], instanceExports.get(dependency) ?? dependency]);
    const values = new WebAssembly.Instance(compiled, Object.fromEntries(entries)).exports;
    instanceExports.set(namespace, values);
    return exported.map(({ name, kind }) => (kind === "global" ? getGlobalValue(values[name]) : values[name]));
  }

  const text = [
    ...specifiers.map((specifier, i) => `import * as m${i} from ${JSON.stringify(specifier)};`),
    `const values = import.meta.instantiate(import.meta.namespace, [${specifiers.map((_, i) => `m${i}`)}]);`,
    ...exported.map(({ name }, i) => `const e${i} = values[${i}]; export { e${i} as ${JSON.stringify(name)} };`),
  ].join("\n");
  return [text, instantiate];
};

/** @param {string} url a file: or data: URL */
exports.readBytes = function readBytes(url) {
  if (url.startsWith("data:")) return /** @type {any} */ (require("host/loader/data_url")).parseDataUrl(url).bytes;
  return require("fs").readFileSync(require("url").fileURLToPath(url));
};
