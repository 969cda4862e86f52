// Files of NAME=value lines.
"use strict";

exports.parseEnv = function parseEnv(text) {
  require("host/errors").validateString(text, "content");
  const variables = { __proto__: null };
  const line = /^[^\S\n]*(?:export[^\S\n]+)?([^\s=#]+)[^\S\n]*=[^\S\n]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm;
  for (const [, name, double, single, backtick, bare] of text.replace(/\r\n?/g, "\n").matchAll(line)) {
    variables[name] = double?.replaceAll("\\n", "\n") ?? single ?? backtick ?? bare.trim();
  }
  return variables;
};
