// @ts-check
// Usage: node tools/check-layers.js BUILD_DIRECTORY
// Checks that each directory of src/ depends only on its own layer and earlier ones, both in its #include lines and in
// the symbols that its object files link to.
"use strict";

const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const layers =
  "base future loop asm backend regexp frontend lower heap runtime builtins jit wasm host modules napi inspect api cli".split(
    " ",
  );

// The declared hooks: symbols that a layer declares and a later one defines.
const hooks = new Set([
  "intrinsic_specs",
  "builtin_modules",
  "module_bindings",
  "promise_prototype_then",
  // runtime/interpreter/tier.h
  "jit_compile_function",
  "jit_compile_resume",
  "jit_enter_loop",
  "jit_activation",
  "jit_frame_code",
  "jit_sweep",
  "jit_free",
  // runtime/interpreter/wasm_hooks.h
  "wasm_step_frame",
  "wasm_resize_buffer",
  "wasm_find_suspension",
  "wasm_free",
  // jit/builder.h
  "wasm_build_call",
]);

/** @type {(file: string) => string} */
const getLayer = (file) => file.split("/")[0];

/** @type {(user: string, provider: string) => boolean} */
function isAllowed(user, provider) {
  const userIndex = layers.indexOf(getLayer(user));
  return userIndex >= 0 && layers.indexOf(getLayer(provider)) <= userIndex;
}

/** @returns {Generator<string>} */
function* checkIncludes() {
  const sourceDirectory = path.join(__dirname, "../src");
  for (const file of fs.globSync("**/*.[ch]", { cwd: sourceDirectory })) {
    const text = fs.readFileSync(path.join(sourceDirectory, file), "utf8");
    for (const [, header] of text.matchAll(/^#include "([a-z]+\/.*)"/gm)) {
      if (!isAllowed(file, header) || getLayer(file) === "cli") yield `src/${file} may not include ${header}`;
    }
  }
}

/**
 * @param {string} buildDirectory
 * @returns {Generator<string>}
 */
function* checkSymbols(buildDirectory) {
  const objects = fs.globSync("CMakeFiles/bide{,_objects}.dir/src/**/*.o", { cwd: buildDirectory });
  if (objects.length === 0) yield `${buildDirectory} has no object files`;
  const listing = execFileSync("nm", ["-A", "-P", "-g", ...objects], {
    cwd: buildDirectory,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  const symbols = [...listing.matchAll(/^.*?\/src\/(\S+)\.o: (\S+) (\S)/gm)].map(([, file, name, type]) => ({
    file,
    name,
    type,
  }));
  const providers = new Map(symbols.filter(({ type }) => type !== "U").map(({ file, name }) => [name, file]));
  for (const { file, name, type } of symbols) {
    const provider = providers.get(name);
    if (type !== "U" || !provider || hooks.has(name) || name.endsWith("_intrinsic")) continue;
    const isPrivateToLibrary = getLayer(file) === "cli" && getLayer(provider) !== "cli" && !name.startsWith("bide_");
    if (!isAllowed(file, provider) || isPrivateToLibrary) yield `src/${file} may not use ${name} of src/${provider}`;
  }
}

for (const violation of [...checkIncludes(), ...checkSymbols(process.argv[2])]) {
  console.error(violation);
  process.exitCode = 1;
}
