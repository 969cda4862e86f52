// @ts-check
// Glob patterns, for path.matchesGlob and fs.glob: braces, `*`, `?`, `**`, character classes and extended patterns.
"use strict";

/** @type {any} */
const errors = require("host/errors");

/** @typedef {string | RegExp | typeof GLOBSTAR} Segment A literal name, a pattern for one name, or `**`. */

const GLOBSTAR = Symbol("globstar");
const MAX_EXPANSIONS = 100_000;
const MAX_CACHE_SIZE = 256;

/** @type {Record<string, string>} */
const posixClasses = {
  alnum: "\\p{L}\\p{Nl}\\p{Nd}",
  alpha: "\\p{L}\\p{Nl}",
  ascii: "\\x00-\\x7f",
  blank: "\\p{Zs}\\t",
  cntrl: "\\p{Cc}",
  digit: "\\p{Nd}",
  graph: "\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}",
  lower: "\\p{Ll}",
  print: "\\P{C}",
  punct: "\\p{P}",
  space: "\\s",
  upper: "\\p{Lu}",
  word: "\\p{L}\\p{Nl}\\p{Nd}\\p{Pc}",
  xdigit: "A-Fa-f0-9",
};

/**
 * Splits the text between the bracket at `start` and its partner at each `separator` that is not nested.
 * @param {string} text
 * @param {number} start
 * @param {string} closer
 * @param {string} separator
 * @returns {{ parts: string[], end: number } | undefined} `end` is the index after the closing bracket.
 */
function splitGroup(text, start, closer, separator) {
  const parts = [];
  for (let index = start, partStart = start + 1, depth = 0; index < text.length; index++) {
    if (text[index] === text[start]) depth++;
    else if (text[index] === closer) depth--;
    if (depth > 1 || (depth === 1 && text[index] !== separator)) continue;
    parts.push(text.slice(partStart, index));
    partStart = index + 1;
    if (depth === 0) return { parts, end: index + 1 };
  }
  return undefined;
}

/** @param {number} count */
function checkExpansionCount(count) {
  if (count > MAX_EXPANSIONS) throw errors.ERR_OUT_OF_RANGE("pattern", `<= ${MAX_EXPANSIONS} alternatives`, count);
}

/**
 * The members of `1..9`, `01..10..3` or `a..f`.
 * @param {string} text
 */
function expandRange(text) {
  const match = /^(?:(-?\d+)\.\.(-?\d+)|([a-z])\.\.([a-z]))(?:\.\.-?(\d+))?$/i.exec(text);
  if (!match) return undefined;
  const bounds = match[1] ? [match[1], match[2]] : undefined;
  const [first, last] = bounds?.map(Number) ?? [match[3].charCodeAt(0), match[4].charCodeAt(0)];
  const width = bounds?.some((bound) => /^-?0\d/.test(bound)) ? Math.max(bounds[0].length, bounds[1].length) : 0;
  const increment = (Number(match[5]) || 1) * (first <= last ? 1 : -1);
  const length = Math.floor((last - first) / increment) + 1;
  checkExpansionCount(length);
  return Array.from({ length }, (_, index) => {
    const value = first + index * increment;
    if (!bounds) return String.fromCharCode(value);
    return value < 0 ? `-${`${-value}`.padStart(width - 1, "0")}` : `${value}`.padStart(width, "0");
  });
}

/**
 * @param {string} pattern
 * @returns {string[]}
 */
function expandBraces(pattern) {
  for (let start = pattern.indexOf("{"); start >= 0; start = pattern.indexOf("{", start + 1)) {
    const group = splitGroup(pattern, start, "}", ",");
    const choices = group && (group.parts.length > 1 ? group.parts.flatMap(expandBraces) : expandRange(group.parts[0]));
    if (!choices) continue;
    const suffixes = expandBraces(pattern.slice(group.end));
    checkExpansionCount(choices.length * suffixes.length);
    return choices.flatMap((choice) => suffixes.map((suffix) => pattern.slice(0, start) + choice + suffix));
  }
  return [pattern];
}

/** @param {string} character */
const escapeCharacter = (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** @param {string} body The text of a character class, without its brackets and its negation. */
function translateClass(body) {
  return body.replace(/\[:(\w+):\]|([^])-([^])|[^]/gu, (text, name, low, high) => {
    if (name) return Object.hasOwn(posixClasses, name) ? posixClasses[name] : "";
    if (!low) return escapeCharacter(text);
    return low.codePointAt(0) <= high.codePointAt(0) ? `${escapeCharacter(low)}-${escapeCharacter(high)}` : "";
  });
}

/**
 * Returns the source of a regular expression for part of a segment.
 * @param {string} text
 * @param {boolean} isAtStart Whether it starts the name, where only a literal dot matches a dot.
 * @param {string} following The source of what must match after it, which a negation looks ahead to.
 * @returns {string}
 */
function translate(text, isAtStart, following) {
  let source = "";
  for (let index = 0; index < text.length;) {
    const noDot = isAtStart && index === 0 ? "(?!\\.)" : "";
    const operator = text[index];
    const group = "?*+@!".includes(operator) && text[index + 1] === "(" && splitGroup(text, index + 1, ")", "|");
    if (group) {
      const rest = translate(text.slice(group.end), false, following);
      const choices = group.parts.map((part) => translate(part, noDot !== "", rest + following)).join("|");
      if (operator === "!") return `${source}${noDot}(?!(?:${choices})${rest}${following}$).*?${rest}`;
      return `${source}(?:${choices})${operator === "@" ? "" : operator}${rest}`;
    }
    const [token, negation, body] = /** @type {RegExpExecArray} */ (
      /^(?:\[([!^]?)(\]?(?:\[:\w+:\]|[^\]])*)\](?<!\[[!^]?\])|\*+?(?=\*\(|[^*]|$)|[^])/u.exec(text.slice(index))
    );
    if (body) source += `${body === "." && !negation ? "" : noDot}[${negation && "^"}${translateClass(body)}]`;
    else if (operator === "*") source += `${noDot}.*?`;
    else source += operator === "?" ? `${noDot}.` : escapeCharacter(token);
    index += token.length;
  }
  return source;
}

/**
 * @param {string} text
 * @returns {Segment}
 */
function compileSegment(text) {
  if (text === "**") return GLOBSTAR;
  return /[*?]|\[.+\]|[+@!]\(.*\)/s.test(text) ? new RegExp(`^(?!\\.{0,2}$)${translate(text, true, "")}$`, "su") : text;
}

/**
 * Splits at slashes and resolves `..` after a name. An absolute path starts with "", and a final slash leaves one.
 * @param {string} path
 */
function splitPath(path) {
  /** @type {string[]} */
  const names = [];
  for (const name of path.split(/\/+/)) {
    const previous = names.at(-1);
    if (name === ".." && previous && ![".", "..", "**"].includes(previous)) names.pop();
    else if (name !== "." || previous === undefined) names.push(name);
  }
  return names;
}

/** @type {Map<string, Segment[][]>} */
const cache = new Map();

/**
 * Returns the segments of each alternative. As in Node, a backslash is a separator and not an escape.
 * @param {string} pattern
 */
function compileGlob(pattern) {
  if (cache.size > MAX_CACHE_SIZE) cache.clear();
  let alternatives = cache.get(pattern);
  alternatives ??= expandBraces(pattern.replaceAll("\\", "/")).map((each) => splitPath(each).map(compileSegment));
  cache.set(pattern, alternatives);
  return alternatives;
}

/**
 * @param {Segment} segment
 * @param {string} name
 */
function matchesName(segment, name) {
  if (typeof segment === "symbol") return name[0] !== ".";
  return typeof segment === "string" ? segment === name : segment.test(name);
}

/**
 * Tracks the set of segment indexes that the names so far lead to, so repeated `**` never backtracks.
 * @param {Segment[]} segments
 * @param {string[]} names
 */
function matchesNames(segments, names) {
  let indexes = new Set([0]);
  for (const [nameIndex, name] of names.entries()) {
    if (name === "" && nameIndex > 0 && indexes.has(segments.length)) return true;
    const next = new Set();
    for (const index of indexes) {
      if (segments[index] === GLOBSTAR) indexes.add(index + 1);
      if (index === segments.length || !matchesName(segments[index], name)) continue;
      if (segments[index] === GLOBSTAR) next.add(index);
      next.add(index + 1);
    }
    indexes = next;
  }
  return indexes.has(segments.length);
}

/**
 * @param {string} path With `/` as its separator.
 * @param {string} pattern
 */
function matchesGlob(path, pattern) {
  const names = splitPath(path);
  return compileGlob(pattern).some((segments) => matchesNames(segments, names));
}

module.exports = { GLOBSTAR, compileGlob, matchesName, matchesGlob };
