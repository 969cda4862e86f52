// Colours, quoting and the width of text on a terminal.
"use strict";

const colors = {
  __proto__: null,
  reset: [0, 0],
  bold: [1, 22],
  dim: [2, 22],
  italic: [3, 23],
  underline: [4, 24],
  blink: [5, 25],
  inverse: [7, 27],
  hidden: [8, 28],
  strikethrough: [9, 29],
  doubleunderline: [21, 24],
  framed: [51, 54],
  overlined: [53, 55],
};
["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"].forEach((name, index) => {
  const bright = index ? `${name}Bright` : "gray";
  const background = (word) => `bg${word[0].toUpperCase()}${word.slice(1)}`;
  colors[name] = [30 + index, 39];
  colors[bright] = [90 + index, 39];
  colors[background(name)] = [40 + index, 49];
  colors[background(bright)] = [100 + index, 49];
});
const aliases = {
  grey: "gray",
  blackBright: "gray",
  bgGrey: "bgGray",
  bgBlackBright: "bgGray",
  faint: "dim",
  crossedout: "strikethrough",
  strikeThrough: "strikethrough",
  crossedOut: "strikethrough",
  conceal: "hidden",
  swapColors: "inverse",
  swapcolors: "inverse",
  doubleUnderline: "doubleunderline",
};
for (const alias of Object.keys(aliases)) {
  Object.defineProperty(colors, alias, { value: colors[aliases[alias]], writable: true, configurable: true });
}

const styles = {
  __proto__: null,
  special: "cyan",
  number: "yellow",
  bigint: "yellow",
  boolean: "yellow",
  undefined: "grey",
  null: "bold",
  string: "green",
  symbol: "green",
  date: "magenta",
  regexp: Object.assign((text) => require("modules/util/inspect_regexp").highlight(text, styles.regexp.colors), {
    colors: ["green", "red", "yellow", "cyan", "magenta"],
  }),
  module: "underline",
};

function paint(text, name) {
  const color = colors[name];
  return color ? `\x1b[${color[0]}m${text}\x1b[${color[1]}m` : text;
}

const colorize = (text, style) =>
  typeof styles[style] === "function" ? styles[style](text) : paint(text, styles[style]);

const shortEscapes = { "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r", "\\": "\\\\", "'": "\\'" };

function escapeUnit(unit) {
  const hex = unit.charCodeAt(0).toString(16);
  return shortEscapes[unit] ?? (hex.length > 2 ? `\\u${hex}` : `\\x${hex.toUpperCase().padStart(2, "0")}`);
}

/** Uses the first kind of quotation mark that needs no escape. */
function quote(text) {
  if (!/[^ -&(-[\]-~]/.test(text)) return `'${text}'`;
  const escaped = text.replace(/[\x00-\x1f\\\x7f-\x9f\ud800-\udfff]/gu, escapeUnit);
  if (!text.includes("'")) return `'${escaped}'`;
  if (!text.includes('"')) return `"${escaped}"`;
  if (!text.includes("`") && !text.includes("${")) return `\`${escaped}\``;
  return `'${escaped.replaceAll("'", "\\'")}'`;
}

const stripEscapes = (text) =>
  text.replace(
    /\x1b\][^\x07\x1b\x9c]*(?:\x07|\x1b\\|\x9c)|[\x1b\x9b][[\]()#;?]*(?:\d{1,4}(?:[;:]\d{0,4})*)?[\dA-PR-TZcf-nq-uy=><~]/g,
    "",
  );

const zeroWidth = [
  [0, 0x1f],
  [0x7f, 0x9f],
  [0x300, 0x36f],
  [0x200b, 0x200f],
  [0x20d0, 0x20ff],
  [0xfe00, 0xfe0f],
  [0xfe20, 0xfe2f],
  [0xe0100, 0xe01ef],
];
const doubleWidth = [
  [0x1100, 0x115f],
  [0x2329, 0x232a],
  [0x2e80, 0x303e],
  [0x3040, 0x3247],
  [0x3250, 0x4dbf],
  [0x4e00, 0xa4c6],
  [0xa960, 0xa97c],
  [0xac00, 0xd7a3],
  [0xf900, 0xfaff],
  [0xfe10, 0xfe19],
  [0xfe30, 0xfe6b],
  [0xff01, 0xff60],
  [0xffe0, 0xffe6],
  [0x1f200, 0x1f251],
  [0x1f300, 0x1f64f],
  [0x1f680, 0x1f6ff],
  [0x1f900, 0x1f9ff],
  [0x20000, 0x3fffd],
];

/** How many columns `text` takes. */
function displayWidth(text) {
  if (/^[ -~]*$/.test(text)) return text.length;
  let width = 0;
  for (const character of stripEscapes(text)) {
    const code = character.codePointAt(0);
    const holds = ([first, last]) => code >= first && code <= last;
    width += doubleWidth.some(holds) ? 2 : zeroWidth.some(holds) ? 0 : 1;
  }
  return width;
}

Object.assign(exports, { paint, colors, styles, colorize, quote, stripEscapes, displayWidth });
