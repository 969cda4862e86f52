// The names that an ES module can import from a CommonJS one. They must be known before it runs, so, as in Node, they
// come from the patterns that people and compilers write.
"use strict";

const { Module, readText } = native("modules");

const name = String.raw`[\w$\u0080-\uffff]+`;
const quoted = `["']([^"']+)["']`;
const request = String.raw`require\(\s*${quoted}\s*\)`;
const space = String.raw`(?:\s|//.*|/\*[^]*?\*/)*`;
// A getter counts only if it forwards to a variable or its member, since importing calls it.
const forwardingGetter =
  String.raw`get\s*(?::\s*function\s*(?:${name}\s*)?)?\(\s*\)\s*\{\s*` +
  String.raw`return\s+${name}(?:\.${name}|\[\s*["'][^"']*["']\s*\])?\s*;?\s*\}`;
const assignments = new RegExp(
  String.raw`\bexports\s*(?:\.\s*(${name})|\[\s*${quoted}\s*\])\s*=(?!=)|` +
    String.raw`defineProperty\(\s*(?:module\.)?exports\s*,\s*${quoted}\s*,\s*\{${space}` +
    String.raw`(?:enumerable\s*:\s*(?:true|!0)\s*,${space})?(?:value\b|${forwardingGetter})`,
  "g",
);
const reexports = new RegExp(String.raw`(?:\bmodule\.exports\s*=\s*|\b__export(?:Star)?\(\s*)${request}`, "g");
const copiedModules = new RegExp(String.raw`\bObject\.keys\((${name})\)\.forEach\(`, "g");
const literalEntry = new RegExp(
  String.raw`${space}(?:\.\.\.(?:${request}|${name})|(${name}|"[^"]*"|'[^']*')(?:\s*:\s*${name})?)${space}(,?)`,
  "y",
);

function scan(text, names, requests) {
  for (const match of text.matchAll(assignments)) names.add(match[1] ?? match[2] ?? match[3]);
  for (const match of text.matchAll(reexports)) requests.push(match[1]);
  for (const [, variable] of text.matchAll(copiedModules)) {
    const source = new RegExp(String.raw`${variable.replaceAll("$", "\\$")}\s*=\s*(?:${name}\()?${request}`).exec(text);
    if (source) requests.push(source[1]);
  }
  for (const start of text.matchAll(/\bmodule\.exports\s*=\s*\{/g)) {
    literalEntry.lastIndex = start.index + start[0].length;
    for (let entry; (entry = literalEntry.exec(text));) {
      if (entry[1]) requests.push(entry[1]);
      if (entry[2]) names.add(entry[2].replace(/^["']|["']$/g, ""));
      if (!entry[3]) break;
    }
  }
}

function collect(filename, text, names, visited) {
  visited.add(filename);
  const requests = [];
  scan(text, names, requests);
  for (const request of requests) {
    try {
      const path = Module.createRequire(filename).resolve(request);
      if (/^\/.*\.c?js$/.test(path) && !visited.has(path)) collect(path, readText(path), names, visited);
    } catch {
      // The text only looked like a request, or the module will report it when it runs.
    }
  }
  return names;
}

exports.exportNames = (filename, text) => [...collect(filename, text, new Set(["module.exports"]), new Set())];
