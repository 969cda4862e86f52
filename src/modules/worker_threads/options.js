// The resource limits of a Worker, and the command-line options that it may be given in `execArgv` or NODE_OPTIONS.
"use strict";

const errors = require("host/errors");

const { process } = native("process");
const preloadKinds = { __proto__: null, "-r": "require", "--require": "require", "--import": "import" };
const takesValue =
  /^(-[rC]|--(require|import|conditions|input-type|unhandled-rejections|disable-warning|redirect-warnings))$/;
// An `--experimental-*` switch only permits a feature, which then works or throws. Source maps are always on, native
// addons are always off, and no deprecation is pending.
const isSwitch =
  /^--(experimental-[\w-]+|(no-)?(warnings|deprecation)|trace-(warnings|deprecation)|(throw|pending)-deprecation|preserve-symlinks|enable-source-maps|no-addons)$/;

/** Returns the options as [name, value], and the words that a worker cannot take. */
function parse(words) {
  const result = { accepted: [], refused: [] };
  for (let i = 0; i < words.length && words[i] !== "--"; i++) {
    const [, name, attached] = /^([^=]*)(?:=([^]*))?$/.exec(words[i]);
    const value = takesValue.test(name) ? (attached ?? words[++i]) : undefined;
    if (value === undefined && name.startsWith("-") && !isSwitch.test(name)) result.refused.push(words[i] ?? name);
    else result.accepted.push([name, value]);
  }
  return result;
}

/** What the process itself was started with is never refused. */
function checkWords(words, inherited, origin) {
  const { accepted, refused } = parse(words);
  const unknown = refused.filter((word) => !inherited.includes(word));
  if (unknown.length === 0) return accepted;
  throw errors.coded(
    Error,
    "ERR_WORKER_INVALID_EXEC_ARGV",
    `Initiated Worker with invalid ${origin}: ${unknown.join(", ")}`,
  );
}

const toWords = (text) => `${text ?? ""}`.match(/(?:[^\s"]|"[^"]*")+/g)?.map((word) => word.replaceAll('"', "")) ?? [];

/** Checks both sources of options, and returns those that the loader needs. */
exports.readOptions = function readOptions(execArgv, variable) {
  if (execArgv) errors.validateArray(execArgv, "options.execArgv");
  const own = process.env.NODE_OPTIONS;
  const accepted = [
    ...checkWords(variable === own ? [] : toWords(variable), toWords(own), "NODE_OPTIONS env variable"),
    ...checkWords(execArgv?.map(String) ?? process.execArgv, process.execArgv, "execArgv flags"),
  ];
  const getValues = (...names) => accepted.filter(([name]) => names.includes(name)).map(([, value]) => value);
  return {
    preloads: accepted
      .filter(([name]) => preloadKinds[name])
      .map(([name, specifier]) => ({ specifier, isImport: preloadKinds[name] === "import" })),
    conditions: getValues("-C", "--conditions"),
    preservesSymlinks: getValues("--preserve-symlinks").length > 0,
    inputType: getValues("--input-type").at(-1),
  };
};

const MEGABYTE = 2 ** 20;
const MIN_STACK_SIZE = 256 * 1024;
const MAX_STACK_SIZE = 1024 * MEGABYTE;
const isLimit = (value) => typeof value === "number" && value > 0;

/** The limits that were given, and the defaults for the rest. */
exports.readResourceLimits = function readResourceLimits(given) {
  const defaults = {
    maxYoungGenerationSizeMb: 32,
    maxOldGenerationSizeMb: Math.floor(native("engine").memoryLimit() / MEGABYTE),
    codeRangeSizeMb: 0,
    stackSizeMb: 4,
  };
  return Object.fromEntries(
    Object.entries(defaults).map(([name, fallback]) => [name, isLimit(given?.[name]) ? given[name] : fallback]),
  );
};

/**
 * One limit, in megabytes, covers both generations and machine code, so it is the sum of those given. It is 0, for the
 * parent's, unless the old generation has one.
 */
exports.getMemoryLimit = function getMemoryLimit(given) {
  const { maxOldGenerationSizeMb: old, maxYoungGenerationSizeMb: young, codeRangeSizeMb: code } = given ?? {};
  if (!isLimit(old)) return 0;
  const total = [young, code].filter(isLimit).reduce((sum, limit) => sum + limit, old);
  return Math.min(Math.ceil(total), 2 ** 31 - 1);
};

exports.getStackSize = ({ stackSizeMb }) =>
  Math.ceil(Math.min(Math.max(stackSizeMb * MEGABYTE, MIN_STACK_SIZE), MAX_STACK_SIZE) / 65536) * 65536;
