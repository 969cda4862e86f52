"use strict";
// Usage: run.js [--verbose] FIRST_SEED COUNT
//        run.js --write SEED FILE
// Generates and runs one WebAssembly module per seed, and prints the seed and a checksum. Every correct engine prints
// the same. --verbose also prints each call, and --write saves a module instead of running it.

const { writeFileSync } = require("node:fs");
const { parseArgs } = require("node:util");
const { executeModule } = require("./execute.js");
const { generateModule } = require("./module.js");

function runSeeds(firstSeed, count, log) {
  for (let seed = firstSeed; seed < firstSeed + count; seed++) {
    try {
      console.log(`${seed} ${executeModule(seed, generateModule(seed), log)}`);
    } catch (error) {
      console.log(`${seed} failed: ${error}`);
      log?.(error.stack);
      process.exitCode = 1;
    }
  }
}

const { values, positionals } = parseArgs({
  options: { verbose: { type: "boolean" }, write: { type: "boolean" } },
  allowPositionals: true,
});
const numbers = positionals.slice(0, values.write ? 1 : 2).map(Number);
if (positionals.length !== 2 || !numbers.every(Number.isSafeInteger)) {
  console.error("usage: run.js [--verbose] FIRST_SEED COUNT\n       run.js --write SEED FILE");
  process.exitCode = 2;
} else if (values.write) {
  writeFileSync(positionals[1], generateModule(numbers[0]).bytes);
} else {
  runSeeds(numbers[0], numbers[1], values.verbose ? console.log : undefined);
}
