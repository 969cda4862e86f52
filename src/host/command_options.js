// @ts-check
// The command-line options that built-in modules read from `process.execArgv`.
"use strict";

/** @type {{ execArgv: string[] }} */
const process = native("process").process;

/**
 * Returns the value of each occurrence of the option `name`, in order.
 * @param {string} name
 */
const getOptionValues = (name) =>
  process.execArgv.flatMap((word, i, words) =>
    word === name ? [words[i + 1]] : word.startsWith(`${name}=`) ? [word.slice(name.length + 1)] : [],
  );

/** @param {string} name */
const hasOption = (name) => process.execArgv.includes(name);

Object.assign(exports, { getOptionValues, hasOption });
