// AssertionError, and the differences that its messages show.
"use strict";

const { inspect } = require("modules/util/inspect");
const { kInspect } = require("host/tools");

const show = (value) =>
  inspect(value, {
    compact: false,
    customInspect: false,
    depth: 1000,
    maxArrayLength: Infinity,
    sorted: true,
    getters: true,
  });
const isObject = (value) => (typeof value === "object" && value !== null) || typeof value === "function";

// What a message shows of a value unless the `diff` option is "full".
const MAX_OPERAND_LENGTH = 512;
const MAX_LINE_COUNT = 50;

const truncateText = (text, maxLength) => (text.length > maxLength ? `${text.slice(0, maxLength - 3)}...` : text);

/** Returns the first `retainedCount` lines of a `text` that exceeds MAX_LINE_COUNT, or else undefined. */
function getLeadingLines(text, retainedCount) {
  const lines = text.split("\n", MAX_LINE_COUNT + 1);
  return lines.length > MAX_LINE_COUNT ? lines.slice(0, retainedCount).join("\n") : undefined;
}

/** Marks each line as common, only actual (+) or only expected (-). A comma at the end makes no difference. */
function diffLines(actual, expected) {
  const isSame = (first, second) => first === second || `${first},` === second || first === `${second},`;
  return require("modules/assert/diff")
    .findEdits(actual, expected, isSame)
    .map(([side, line, other]) => (side ? `${side > 0 ? "+" : "-"} ${line}` : `  ${line > other ? line : other}`));
}

function describeDifference(actual, expected, operator, isFull = false, heading = undefined) {
  const [first, second] = [actual, expected].map(show);
  const areObjects = isObject(actual) && isObject(expected);
  if (operator === "strictEqual")
    heading ??= areObjects
      ? 'Expected "actual" to be reference-equal to "expected":'
      : "Expected values to be strictly equal:";
  heading ??= `Expected values to be ${operator.startsWith("partial") ? "partially and " : ""}strictly deep-equal:`;
  if (first === second) {
    const leading = isFull ? undefined : getLeadingLines(first, MAX_LINE_COUNT);
    const text = leading === undefined ? first : `... Skipped lines\n${leading}\n...}`;
    return `Values have same structure but are not reference-equal:\n\n${text}\n`;
  }
  if (first.includes("\n") || second.includes("\n") || areObjects) {
    return `${heading}\n+ actual - expected\n\n${diffLines(first.split("\n"), second.split("\n")).join("\n")}\n`;
  }
  const quotes = [actual, expected].filter((value) => typeof value === "string").length * 2;
  if (first.length + second.length - quotes <= 12 && !(actual === 0 && expected === 0))
    return `${heading}\n\n${first} !== ${second}\n`;
  const at =
    quotes === 4 && first.length + second.length <= 80
      ? [...first].findIndex((character, i) => character !== second[i])
      : 0;
  return `${heading}\n+ actual - expected\n\n+ ${first}\n- ${second}${at > 2 ? `\n${" ".repeat(at + 2)}^` : ""}\n`;
}

function describe(actual, expected, operator, isFull) {
  const maxLength = isFull ? Infinity : MAX_OPERAND_LENGTH;
  const showOperand = (value) => truncateText(show(value), maxLength);
  function withValue(heading) {
    const text = show(actual);
    const leading = isFull ? undefined : getLeadingLines(text, MAX_LINE_COUNT - 4);
    if (leading !== undefined) return `${heading}\n\n${leading}\n...\n`;
    if (text.includes("\n")) return `${heading}\n\n${text}\n`;
    return `${heading}${text.length > 5 ? "\n\n" : " "}${text}`;
  }
  switch (operator) {
    case "strictEqual":
    case "deepStrictEqual":
    case "partialDeepStrictEqual":
      return describeDifference(actual, expected, operator, isFull);
    case "notStrictEqual":
      return withValue(
        isObject(actual)
          ? 'Expected "actual" not to be reference-equal to "expected":'
          : 'Expected "actual" to be strictly unequal to:',
      );
    case "notDeepStrictEqual":
      return withValue('Expected "actual" not to be strictly deep-equal to:');
    case "deepEqual":
      return `Expected values to be loosely deep-equal:\n\n${showOperand(actual)}\n\nshould loosely deep-equal\n\n${showOperand(expected)}`;
    case "notDeepEqual":
      return truncateText(`Expected "actual" not to be loosely deep-equal to:\n\n${show(actual)}`, 2 * maxLength);
    default:
      return `${showOperand(actual)} ${operator} ${showOperand(expected)}`;
  }
}

class AssertionError extends Error {
  constructor(options) {
    require("host/errors").validateObject(options, "options");
    const { message, actual, expected, operator, stackStartFn, diff = "simple" } = options;
    const isFull = diff === "full";
    const isGenerated = message === undefined || message === null;
    const hasDifference = !isGenerated && /^(strict|deepStrict|partialDeepStrict)Equal$/.test(operator);
    super(
      isGenerated
        ? describe(actual, expected, operator, isFull)
        : hasDifference
          ? describeDifference(actual, expected, operator, isFull, String(message))
          : String(message),
    );
    Object.defineProperty(this, "name", {
      value: "AssertionError [ERR_ASSERTION]",
      writable: true,
      configurable: true,
    });
    Error.captureStackTrace(this, stackStartFn ?? AssertionError);
    void this.stack; // reading it fixes its first line
    Object.assign(this, {
      name: "AssertionError",
      generatedMessage: isGenerated,
      code: "ERR_ASSERTION",
      actual,
      expected,
      operator,
      diff,
    });
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }

  [kInspect](depth, options) {
    return inspect(this, { ...options, customInspect: false, depth: 0 });
  }
}

Object.assign(exports, { AssertionError, describeDifference });
