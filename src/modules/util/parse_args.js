// util.parseArgs
"use strict";

const errors = require("host/errors");

const usageError = (code, message) => errors.coded(TypeError, `ERR_PARSE_ARGS_${code}`, message);

function checkOptions(options) {
  errors.validateObject(options, "options");
  for (const [name, option] of Object.entries(options)) {
    errors.validateObject(option, `options.${name}`);
    if (option.type !== "string" && option.type !== "boolean")
      throw errors.ERR_INVALID_ARG_TYPE(`options.${name}.type`, "('string|boolean')", option.type);
    if (option.short !== undefined) errors.validateString(option.short, `options.${name}.short`);
    if (option.short !== undefined && option.short.length !== 1) {
      throw errors.ERR_INVALID_ARG_VALUE(`options.${name}.short`, option.short, "must be a single character");
    }
    if (option.multiple !== undefined) errors.validateBoolean(option.multiple, `options.${name}.multiple`);
  }
}

function tokenize(args, options) {
  const tokens = [];
  for (let next = 0; next < args.length;) {
    const index = next++;
    const argument = args[index];
    /** Returns whether the option takes a value. */
    const addOption = (name, rawName, inline) => {
      const takesValue = options[name]?.type === "string";
      const value = inline ?? (takesValue && next < args.length ? args[next++] : undefined);
      tokens.push({
        kind: "option",
        name,
        rawName,
        index,
        value,
        inlineValue: value === undefined ? undefined : inline !== undefined,
      });
      return takesValue;
    };
    if (argument === "--") {
      tokens.push({ kind: "option-terminator", index });
      for (; next < args.length; next++) tokens.push({ kind: "positional", index: next, value: args[next] });
    } else if (argument.startsWith("--")) {
      const [, name, inline] = /^--([^][^=]*)(?:=([^]*))?$/.exec(argument);
      addOption(name, `--${name}`, inline);
    } else if (argument.length > 1 && argument[0] === "-") {
      for (let at = 1; at < argument.length; at++) {
        const name = Object.keys(options).find((each) => options[each].short === argument[at]) ?? argument[at];
        const rest = options[name]?.type === "string" ? argument.slice(at + 1) : "";
        if (addOption(name, `-${argument[at]}`, rest || undefined)) break;
      }
    } else {
      tokens.push({ kind: "positional", index, value: argument });
    }
  }
  return tokens;
}

function checkUsage(token, option) {
  if (!option) throw usageError("UNKNOWN_OPTION", `Unknown option '${token.rawName}'`);
  const label = `${option.short ? `-${option.short}, ` : ""}--${token.name}`;
  if (option.type === "boolean" && token.value !== undefined)
    throw usageError("INVALID_OPTION_VALUE", `Option '${label}' does not take an argument`);
  if (option.type === "string" && token.value === undefined)
    throw usageError("INVALID_OPTION_VALUE", `Option '${label} <value>' argument missing`);
  if (token.inlineValue === false && /^-./.test(token.value)) {
    throw usageError(
      "INVALID_OPTION_VALUE",
      `Option '${token.rawName}' argument is ambiguous. For a value that starts with a dash, use '--${token.name}=-XYZ'.`,
    );
  }
}

exports.parseArgs = function parseArgs(config = {}) {
  const { process } = native("process");
  const isEval = process.execArgv.some((option) => /^(-e|-p|--eval|--print)\b/.test(option));
  const args = config.args ?? process.argv.slice(isEval ? 1 : 2);
  const strict = config.strict ?? true;
  const allowPositionals = config.allowPositionals ?? !strict;
  errors.validateArray(args, "args");
  errors.validateBoolean(strict, "strict");
  errors.validateBoolean(allowPositionals, "allowPositionals");
  checkOptions(config.options ?? {});
  const options = { __proto__: null, ...config.options };
  const tokens = tokenize(args, options);
  const values = { __proto__: null };
  const positionals = [];
  for (const token of tokens) {
    if (token.kind === "positional") {
      if (!allowPositionals)
        throw usageError(
          "UNEXPECTED_POSITIONAL",
          `Unexpected argument '${token.value}'. This command does not take positional arguments`,
        );
      positionals.push(token.value);
    }
    if (token.kind !== "option") continue;
    const isNegated =
      config.allowNegative &&
      token.value === undefined &&
      token.name.startsWith("no-") &&
      options[token.name.slice(3)]?.type !== "string";
    if (isNegated) token.name = token.name.slice(3);
    if (strict) checkUsage(token, options[token.name]);
    const value = token.value ?? !isNegated;
    if (options[token.name]?.multiple) (values[token.name] ??= []).push(value);
    else if (token.name !== "__proto__") values[token.name] = value;
  }
  for (const [name, option] of Object.entries(options))
    if (option.default !== undefined) values[name] ??= option.default;
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
};
