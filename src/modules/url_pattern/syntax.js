// The pattern strings of the URL Pattern Standard: tokens, parts, and the regular expression that they stand for.
"use strict";

const FULL_WILDCARD = ".*";
const namePart = /[\p{ID_Continue}$\u200c\u200d]/u;
const nameToken = /:([\p{ID_Start}$_][\p{ID_Continue}$\u200c\u200d]*)/uy;
const punctuation = { __proto__: null, "{": "open", "}": "close", "*": "asterisk", "+": "modifier", "?": "modifier" };

const invalid = () =>
  require("host/errors").coded(TypeError, "ERR_INVALID_URL_PATTERN", "Failed to construct URLPattern");
const escapeRegExp = (text) => text.replace(/[.+*?^${}()[\]|/\\]/g, "\\$&");
const escapePattern = (text) => text.replace(/[+*?:{}()\\]/g, "\\$&");

/** Where the regular expression that opens at `start` ends, or -1. It is ASCII, and has no captures of its own. */
function regExpEnd(input, start) {
  if (input[start + 1] === "?" || input[start + 1] === ")") return -1;
  for (let at = start + 1, depth = 1; at < input.length && input[at] <= "\x7f"; at++) {
    if (input[at] === "\\") at++;
    else if (input[at] === ")" && --depth === 0) return at + 1;
    else if (input[at] === "(" && depth++ && input[at + 1] !== "?") break;
  }
  return -1;
}

/** Gives [type, value, length]. */
function readToken(input, at) {
  const characterAt = (index) => String.fromCodePoint(input.codePointAt(index));
  const first = characterAt(at);
  if (first === "\\" && at + 1 < input.length) return ["escaped", characterAt(at + 1), 1 + characterAt(at + 1).length];
  const name = first === ":" && Object.assign(nameToken, { lastIndex: at }).exec(input);
  if (name) return ["name", name[1], name[0].length];
  const end = first === "(" ? regExpEnd(input, at) : -1;
  if (end >= 0) return ["regexp", input.slice(at + 1, end - 1), end - at];
  return [punctuation[first] ?? ("\\:(".includes(first) ? "invalid" : "char"), first, first.length];
}

function tokenize(input) {
  const tokens = [];
  for (let index = 0; index < input.length;) {
    const [type, value, length] = readToken(input, index);
    tokens.push({ type, value, index });
    index += length;
  }
  return [...tokens, { type: "end", value: "", index: input.length }];
}

const segmentWildcard = ({ delimiter }) => (delimiter ? `[^${escapeRegExp(delimiter)}]+?` : "[^]+?");

/** A part is fixed `text`, or a group with a `name`, a `regexp`, a `prefix` and a `suffix`. Each has a `modifier`. */
function parse(input, options, encode) {
  const tokens = tokenize(input);
  const parts = [];
  let at = 0;
  let pending = "";
  let unnamed = 0;
  const take = (...types) => (types.includes(tokens[at].type) ? tokens[at++].value : undefined);
  const takeModifier = () => take("modifier", "asterisk") ?? "";
  const takeRegExp = (name) => take("regexp") ?? (name === undefined && take("asterisk") ? FULL_WILDCARD : undefined);

  function takeText() {
    let text = "";
    for (let piece; (piece = take("char", "escaped"));) text += piece;
    return text;
  }

  function flush() {
    if (pending) parts.push({ text: encode(pending), modifier: "" });
    pending = "";
  }

  function add(prefix, name, regexp, suffix, modifier) {
    const isGroup = name !== undefined || regexp !== undefined;
    if (!isGroup && !modifier) return void (pending += prefix);
    flush();
    if (!isGroup) return void (prefix && parts.push({ text: encode(prefix), modifier }));
    name ??= `${unnamed++}`;
    if (parts.some((part) => part.name === name)) throw invalid();
    regexp ??= segmentWildcard(options);
    parts.push({ name, regexp, modifier, prefix: prefix && encode(prefix), suffix: suffix && encode(suffix) });
  }

  while (tokens[at].type !== "end") {
    const character = take("char") ?? "";
    const name = take("name");
    const regexp = takeRegExp(name);
    if (name !== undefined || regexp !== undefined) {
      if (character !== options.prefix) pending += character;
      add(character === options.prefix ? character : "", name, regexp, "", takeModifier());
    } else if (character || tokens[at].type === "escaped") {
      pending += character || take("escaped");
    } else {
      if (!take("open")) throw invalid();
      const [prefix, inner] = [takeText(), take("name")];
      const group = [prefix, inner, takeRegExp(inner), takeText()];
      if (!take("close")) throw invalid();
      add(...group, takeModifier());
    }
  }
  flush();
  return parts;
}

function partToRegExp({ text, regexp, prefix, suffix, modifier }) {
  if (text !== undefined) return modifier ? `(?:${escapeRegExp(text)})${modifier}` : escapeRegExp(text);
  const repeats = modifier === "*" || modifier === "+";
  if (!prefix && !suffix) return repeats ? `((?:${regexp})${modifier})` : `(${regexp})${modifier}`;
  const [before, after] = [escapeRegExp(prefix), escapeRegExp(suffix)];
  if (!repeats) return `(?:${before}(${regexp})${after})${modifier}`;
  return `(?:${before}((?:${regexp})(?:${after}${before}(?:${regexp}))*)${after})${modifier === "*" ? "?" : ""}`;
}

/** Spec: generate a pattern string, for one part. */
function partToText(part, previous, next, options) {
  const { text, name, regexp, prefix, suffix, modifier } = part;
  if (text !== undefined) return modifier ? `{${escapePattern(text)}}${modifier}` : escapePattern(text);
  const startsName = (value) => namePart.test([...value][0] ?? "");
  const isNamed = !/^\d/.test(name);
  const isBareName = isNamed && regexp === segmentWildcard(options);
  const runsIntoNext =
    isBareName &&
    !modifier &&
    next &&
    !next.prefix &&
    !next.suffix &&
    (next.name ? /^\d/.test(next.name) : startsName(next.text));
  const followsPrefix = !prefix && options.prefix && previous?.text?.endsWith(options.prefix);
  const needsBraces = suffix || (prefix && prefix !== options.prefix) || runsIntoNext || followsPrefix;
  const standsAlone = !previous || previous.text !== undefined || previous.modifier || needsBraces || prefix;
  const matcher = isBareName ? "" : regexp === FULL_WILDCARD && !isNamed && standsAlone ? "*" : `(${regexp})`;
  const separator = isBareName && startsName(suffix) ? "\\" : "";
  const body = `${escapePattern(prefix)}${isNamed ? `:${name}` : ""}${matcher}${separator}${escapePattern(suffix)}`;
  return (needsBraces ? `{${body}}` : body) + modifier;
}

/** `options` may have a `delimiter`, a `prefix` and `ignoreCase`. `encode` puts fixed text in canonical form. */
function compile(input, options, encode) {
  const parts = parse(input, options, encode);
  const groups = parts.filter((part) => part.name !== undefined);
  let regexp;
  try {
    regexp = new RegExp(`^${parts.map(partToRegExp).join("")}$`, options.ignoreCase ? "vi" : "v");
  } catch (error) {
    throw error instanceof SyntaxError ? invalid() : error;
  }
  return {
    regexp,
    names: groups.map((part) => part.name),
    text: parts.map((part, i) => partToText(part, parts[i - 1], parts[i + 1], options)).join(""),
    hasRegExpGroups: groups.some((part) => part.regexp !== FULL_WILDCARD && part.regexp !== segmentWildcard(options)),
  };
}

Object.assign(exports, { tokenize, compile, escapePattern, invalid });
