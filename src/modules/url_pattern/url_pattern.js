// URLPattern
"use strict";

const parser = require("modules/url/parser");
const errors = require("host/errors");
const { tokenize, compile, escapePattern, invalid } = require("modules/url_pattern/syntax");
const { URL } = require("modules/url/whatwg");
const { setTag, kInspect } = require("host/tools");

const components = ["protocol", "username", "password", "hostname", "port", "pathname", "search", "hash"];

function required(value) {
  if (value === undefined) throw invalid();
  return value;
}

/** Each puts text that is not empty in the form that a parsed URL has, or throws. */
const canonical = {
  protocol: (text) => required(parser.parse(`${text}://x`)).scheme,
  username: parser.encode.userinfo,
  password: parser.encode.userinfo,
  hostname: (text) => required(parser.parseHost(text.replace(/[\t\n\r]|[/\\?#][^]*/g, ""), true)),
  port: (text, protocol = "") => `${required(parser.parsePort(required(/^\d+/.exec(text)?.[0]), protocol)) ?? ""}`,
  pathname(text, protocol = "") {
    if (protocol && !parser.isSpecial(protocol)) return parser.encode.opaque(text);
    // The dash stops a relative path's first segment from being read as dots.
    const isRooted = text[0] === "/";
    return Object.assign(new URL("x://x"), { pathname: isRooted ? text : `/-${text}` }).pathname.slice(
      isRooted ? 0 : 2,
    );
  },
  search: parser.encode.query,
  hash: parser.encode.fragment,
};

function canonicalAddress(text) {
  if (/[^\da-f[\]:]/i.test(text)) throw invalid();
  return text.toLowerCase();
}

const matchesSpecialScheme = ({ regexp }) => Object.keys(parser.defaultPorts).some((scheme) => regexp.test(scheme));

/** Spec: parse a constructor string. Splits a pattern for a whole URL at the delimiters that are outside any group. */
function splitPattern(input) {
  const tokens = tokenize(input);
  const last = tokens.length - 1;
  const isPlain = (i, character) => /^(char|escaped|invalid)$/.test(tokens[i]?.type) && tokens[i].value === character;
  // After a group, a question mark is a modifier.
  const isQuestion = (i) =>
    isPlain(i, "?") || (tokens[i].value === "?" && !/^(name|regexp|close|asterisk)$/.test(tokens[i - 1]?.type));
  const isAny = (i, characters) => [...characters].some((each) => (each === "?" ? isQuestion(i) : isPlain(i, each)));
  const init = {};
  let at = 0;

  function find(characters, skipsBrackets) {
    let [i, isInGroup, brackets] = [at, false, 0];
    for (; i < last; i++) {
      if (tokens[i].type === "open" || tokens[i].type === "close") isInGroup = tokens[i].type === "open";
      if (isInGroup) continue;
      if (skipsBrackets) brackets += isPlain(i, "[") - isPlain(i, "]");
      if (isAny(i, characters) && !(brackets && isPlain(i, ":"))) break;
    }
    return i;
  }

  function take(name, end) {
    init[name] = input.slice(tokens[at].index, tokens[end].index);
    at = end;
  }

  const skip = (character) => at < last && isAny(at, character) && ++at;
  let isSpecial = false;
  if (find(":") < last) {
    take("protocol", find(":"));
    at++;
    isSpecial = matchesSpecialScheme(compile(init.protocol, {}, canonical.protocol));
    const hasSlashes = isPlain(at, "/") && isPlain(at + 1, "/");
    if (hasSlashes) at += 2;
    if (hasSlashes || isSpecial) {
      if (isPlain(find("@/?#"), "@")) {
        take("username", find(":@"));
        if (skip(":")) take("password", find("@"));
        at++;
      }
      take("hostname", find(":/?#", true));
      if (skip(":")) take("port", find("/?#"));
    } else {
      init.hostname = "";
      take("pathname", find("?#"));
    }
    init.port ??= "";
  }
  if (find("?#") > at || (last === 0 && !init.protocol)) take("pathname", find("?#"));
  if (at < last && init.protocol !== undefined) init.pathname ??= isSpecial ? "/" : "";
  if (skip("?")) take("search", find("#"));
  if (skip("#")) {
    if (init.pathname !== undefined) init.search ??= "";
    take("hash", last);
  }
  return init;
}

const valuesOf = (url) => ({
  ...Object.fromEntries(components.map((name) => [name, url[name]])),
  protocol: url.protocol.slice(0, -1),
  search: url.search.slice(1),
  hash: url.hash.slice(1),
});

function toInit(given) {
  const init = {};
  for (const name of [...components, "baseURL"]) {
    const value = given?.[name];
    if (value !== undefined) init[name] = `${value}`.toWellFormed();
  }
  return init;
}

/** Spec: process a URLPatternInit. What comes before the first component that is given is taken from the base. */
function withBase(init, isPattern) {
  const { baseURL, ...result } = init;
  if (init.protocol) result.protocol = init.protocol.replace(/:$/, "");
  if (init.search) result.search = init.search.replace(/^\?/, "");
  if (init.hash) result.hash = init.hash.replace(/^#/, "");
  if (baseURL === undefined) return result;
  const base = valuesOf(required(URL.parse(baseURL) ?? undefined));
  const inherit = (text) => (isPattern ? escapePattern(text) : text);
  function inheritUntilGiven(names) {
    for (const name of names) {
      if (name in init) return;
      result[name] = inherit(base[name]);
    }
  }
  inheritUntilGiven(["protocol", "hostname", "port", "pathname", "search", "hash"]);
  if (!isPattern) inheritUntilGiven(["protocol", "hostname", "port", "username", "password"]);
  const isRooted = (isPattern ? /^[\\{]?\// : /^\//).test(init.pathname);
  if ("pathname" in init && !isRooted && base.pathname[0] === "/")
    result.pathname = inherit(base.pathname).replace(/[^/]*$/, "") + init.pathname;
  return result;
}

/** The components of a URL to match, or undefined if it is not a valid one. */
function readInput(input, baseURL) {
  if (typeof input === "string") {
    const url = URL.parse(input, baseURL);
    return url ? valuesOf(url) : undefined;
  }
  try {
    const values = withBase(input, false);
    for (const name of components) values[name] = values[name] ? canonical[name](values[name], values.protocol) : "";
    return values;
  } catch (error) {
    if (error.code === "ERR_INVALID_URL_PATTERN") return undefined;
    throw error;
  }
}

function toInput(input) {
  if (typeof input === "string") return input;
  if (input !== undefined && typeof input !== "object")
    throw errors.ERR_INVALID_ARG_TYPE("input", ["string", "Object"], input);
  return toInit(input);
}

/** Maps each URLPattern to its compiled components. */
const compiled = new WeakMap();

function componentsOf(pattern) {
  if (!compiled.has(pattern)) throw new TypeError("Illegal invocation");
  return compiled.get(pattern);
}

class URLPattern {
  constructor(given = undefined, baseURL = undefined, options = undefined) {
    if (typeof baseURL === "object") [baseURL, options] = [undefined, baseURL];
    if (baseURL !== undefined) errors.validateString(baseURL, "baseURL");
    errors.validateObject(options ?? {}, "options");
    const input = toInput(given);
    const ignoreCase = Boolean(options?.ignoreCase);
    const init = typeof input === "string" ? { ...splitPattern(input), baseURL } : input;
    if (typeof input === "string" ? baseURL === undefined && !("protocol" in init) : baseURL !== undefined)
      throw invalid();
    const texts = withBase(init, true);
    if (texts.port && texts.port === `${parser.defaultPorts[texts.protocol]}`) texts.port = "";
    const build = (name, settings = {}, encode = canonical[name]) => compile(texts[name] ?? "*", settings, encode);
    const protocol = build("protocol");
    compiled.set(this, {
      protocol,
      username: build("username"),
      password: build("password"),
      hostname: build("hostname", { delimiter: "." }, /^[{\\]?\[/.test(texts.hostname) ? canonicalAddress : undefined),
      port: build("port"),
      pathname: matchesSpecialScheme(protocol)
        ? build("pathname", { delimiter: "/", prefix: "/", ignoreCase })
        : build("pathname", { ignoreCase }, parser.encode.opaque),
      search: build("search", { ignoreCase }),
      hash: build("hash", { ignoreCase }),
    });
  }

  exec(given = undefined, baseURL = undefined) {
    const patterns = componentsOf(this);
    const input = toInput(given);
    if (baseURL !== undefined && typeof input !== "string")
      throw errors.ERR_INVALID_ARG_VALUE("baseURL", baseURL, "cannot go with an object");
    const values = readInput(input, baseURL);
    if (!values) return null;
    const result = { inputs: baseURL === undefined ? [input] : [input, `${baseURL}`] };
    for (const name of components) {
      const match = patterns[name].regexp.exec(values[name]);
      if (!match) return null;
      const groups = Object.fromEntries(patterns[name].names.map((group, i) => [group, match[i + 1]]));
      result[name] = { groups, input: values[name] };
    }
    return result;
  }

  test(input = undefined, baseURL = undefined) {
    return URLPattern.prototype.exec.call(this, input, baseURL) !== null;
  }

  get hasRegExpGroups() {
    return Object.values(componentsOf(this)).some((component) => component.hasRegExpGroups);
  }

  [kInspect](depth, options, inspect) {
    const shown = [...components, "hasRegExpGroups"].map((name) => [name, this[name]]);
    return `URLPattern ${inspect(Object.fromEntries(shown), options)}`;
  }
}
for (const name of components) {
  Object.defineProperty(URLPattern.prototype, name, {
    get() {
      return componentsOf(this)[name].text;
    },
    enumerable: true,
    configurable: true,
  });
}
setTag(URLPattern);

exports.URLPattern = URLPattern;
