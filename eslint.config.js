"use strict";

const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["build*/", "tests/lower/cases/", "tests/scripts/language/"] },
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs" } },
  js.configs.recommended,
  { rules: { "no-control-regex": "off", "no-unused-vars": ["error", { args: "none", ignoreRestSiblings: true }] } },
  {
    // Embedded scripts see the language and their four parameters, so a program cannot break them by replacing a global.
    files: ["src/host/**", "src/modules/**"],
    languageOptions: { globals: { native: "readonly" } },
  },
  { files: ["src/inspect/explain/page.js"], languageOptions: { sourceType: "script", globals: globals.browser } },
  { ignores: ["src/**"], languageOptions: { globals: globals.node } },
  {
    // Tests and benchmarks do odd things on purpose, so only mistakes that are never intended count there.
    files: ["tests/**", "bench/**"],
    rules: {
      ...Object.fromEntries(Object.keys(js.configs.recommended.rules).map((rule) => [rule, "off"])),
      "no-debugger": "error",
      "no-dupe-else-if": "error",
      "no-unexpected-multiline": "error",
      "valid-typeof": "error",
    },
  },
];
