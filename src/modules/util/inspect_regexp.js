// Colours the parts of a regular expression. Each level of nesting moves one step along the palette.
"use strict";

const { colors, paint } = require("modules/util/inspect_text");

const defaultPalette = ["green", "red", "yellow", "cyan", "magenta"];
const escapes = String.raw`(?<braced>\\[pPu]\{)(?<inside>[^}]*)\}|\\[pP]\{|\\x[\da-fA-F]{2}|\\[^]`;
const classToken = new RegExp(`${escapes}|[^]`, "y");
const patternToken = new RegExp(
  String.raw`\\k<(?<reference>[^>]*)>|${escapes}|\{(?<counts>\d+,?\d*)\}|` +
    String.raw`(?<group>\()(?:(?<kind>\?<?[=!]|\?:)|\?<(?<name>[^>]*)>)?|[^]`,
  "y",
);

/** The pieces of a pattern, each with its place in the palette. */
function* split(pattern) {
  let level = 2;
  let classStart = -1;
  for (let at = 0; at < pattern.length;) {
    const isInClass = classStart >= 0;
    const token = Object.assign(isInClass ? classToken : patternToken, { lastIndex: at }).exec(pattern);
    const [text] = token;
    const { braced, inside, reference, counts, group, kind, name } = token.groups;
    const enclose = (open, middle, close, outer) => [
      [open, outer],
      [middle, outer + 1],
      [close, outer],
    ];
    at += text.length;
    if (braced) {
      yield* enclose(braced, inside, "}", isInClass ? level : level - 1);
    } else if (isInClass) {
      const isRange = text === "-" && token.index > classStart && pattern[at] !== "]";
      if (text === "]") classStart = -1;
      yield [text, text === "]" ? level - 1 : isRange ? level + 1 : level];
    } else if (reference !== undefined) {
      yield* enclose("\\k<", reference, ">", level - 2);
    } else if (counts) {
      const parts = counts.match(/\d+|,/g).map((part) => [part, part === "," ? level : level + 1]);
      yield* [["{", level - 1], ...parts, ["}", level - 1]];
    } else if (group) {
      yield [group, level - 1];
      if (kind) yield [kind, level - 1];
      if (name !== undefined) yield* enclose("?<", name, ">", level - 1);
      level++;
    } else if (text === "[" || text === ")") {
      if (text === "[") classStart = at;
      else level--;
      yield [text, level - 1];
    } else {
      yield [text, level + (text === "." ? 1 : /^[|^$*+?,]$/.test(text) ? 2 : 0)];
    }
  }
}

/** `text` is a literal, which may follow the name of a class. */
exports.highlight = function highlight(text, names) {
  const known = Array.isArray(names) ? names.filter((name) => colors[name]) : [];
  const palette = known.length ? known : defaultPalette;
  const [, prefix, pattern, flags] = /^([^/]*)\/([^]*)\/([^/]*)$/.exec(text) ?? [];
  if (pattern === undefined) return text;
  const pieces = [["/", 0], ...split(pattern), ["/", 0], [flags, 1]];
  return (
    prefix +
    pieces.map(([piece, level]) => piece && paint(piece, palette[Math.max(level, 0) % palette.length])).join("")
  );
};
