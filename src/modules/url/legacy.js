// url.parse, url.format and url.resolve, which predate the URL Standard and accept more.
"use strict";

const querystring = require("querystring");
const errors = require("host/errors");
const { escapeCharacter, domainToAscii } = require("modules/url/parser");

const fields = [
  "protocol",
  "slashes",
  "auth",
  "host",
  "port",
  "hostname",
  "hash",
  "search",
  "query",
  "pathname",
  "path",
  "href",
];
const usesSlashes = (protocol) => /^(https?|ftp|gopher|file|wss?):?$/.test(protocol);
const invalid = (input) => Object.assign(errors.coded(TypeError, "ERR_INVALID_URL", "Invalid URL"), { input });

function Url() {
  for (const field of fields) this[field] = null;
}

/** Takes the authority off the front of `text`, and returns what is left. */
function readAuthority(url, text, input) {
  const [authority] = /^[^#/?]*/.exec(text);
  const at = authority.lastIndexOf("@");
  const clean = (part) => part.replace(/[\t\n\r]/g, "");
  if (at >= 0) url.auth = decodeURIComponent(clean(authority.slice(0, at)));
  const [, host, stray] = /^([^ "%';<>\\^`{|}]*)([^]*)$/.exec(clean(authority.slice(at + 1)));
  const [, name, port] = /^([^]*?)(?::(\d*))?$/.exec(host);
  const isIPv6 = name[0] === "[" && name.at(-1) === "]";
  if (!isIPv6 && name.includes(":")) throw errors.ERR_INVALID_ARG_VALUE("url", input, "Invalid port in url");
  let hostname = name.length > 255 ? "" : name.toLowerCase();
  if (!isIPv6 && /[^\0-\x7f]/.test(hostname) && !(hostname = domainToAscii(hostname))) throw invalid(input);
  if ((isIPv6 ? /[\0 #%/<>?@\\^|]/ : /[\0 #%/:<>?@[\\\]^|]/).test(hostname)) throw invalid(input);
  Object.assign(url, {
    port: port || null,
    host: port ? `${hostname}:${port}` : hostname,
    hostname: isIPv6 ? hostname.slice(1, -1) : hostname,
  });
  const rest = stray + text.slice(authority.length);
  return isIPv6 && rest[0] !== "/" ? `/${rest}` : rest;
}

function finish(url) {
  url.path = url.pathname || url.search ? (url.pathname ?? "") + (url.search ?? "") : null;
  url.href = url.format();
  return url;
}

/** Without slashes, what was read as the host is only the first segment of the path. */
const hostIsPath = (url) => url.protocol && !url.slashes && !usesSlashes(url.protocol);
const wholePath = (url) =>
  (hostIsPath(url) ? `${url.auth ? `${url.auth}@` : ""}${url.host ?? ""}` : "") + (url.pathname ?? "");

function removeDots(pathname, isRooted, mayClimb = !isRooted) {
  const parts = pathname.replace(/^\//, "").split("/");
  const segments = [];
  for (const part of parts) {
    if (part === ".." && (!mayClimb || (segments.length && segments.at(-1) !== ".."))) segments.pop();
    else if (part !== ".") segments.push(part);
  }
  if (/^\.\.?$/.test(parts.at(-1)) && segments.at(-1) !== "..") segments.push("");
  return (isRooted ? "/" : "") + segments.join("/");
}

Object.assign(Url.prototype, {
  parse(input, parsesQuery, slashesDenoteHost) {
    errors.validateString(input, "url");
    let rest = input
      .replace(/^[\0-\x20\xa0\ufeff]+|(?<![\0-\x20\xa0\ufeff])[\0-\x20\xa0\ufeff]+$/g, "")
      .replace(/^[^?#]*/, (front) => front.replaceAll("\\", "/"));
    const isPlainPath = !slashesDenoteHost && /^\/\/?(?!\/)[^?\s#@]*(\?[^\s#]*)?$/.test(rest);
    this.protocol = /^[a-z\d.+-]+:/i.exec(rest)?.[0].toLowerCase() ?? null;
    rest = rest.slice(this.protocol?.length);
    const isScript = this.protocol === "javascript:";
    if (!isScript && rest.startsWith("//") && (slashesDenoteHost || this.protocol || /^\/\/[^@/]+@[^@/]/.test(rest))) {
      this.slashes = true;
      rest = rest.slice(2);
    }
    if (!isScript && (this.slashes || (this.protocol && !usesSlashes(this.protocol))))
      rest = readAuthority(this, rest, input);
    if (!isScript && !isPlainPath) rest = rest.replace(/[\t\n\r "'<>\\^`{|}]/g, escapeCharacter);
    const [, pathname, search = null, hash = null] = /^([^?#]*)(\?[^#]*)?(#[^]*)?$/.exec(rest);
    const query = parsesQuery ? querystring.parse(search?.slice(1)) : (search?.slice(1) ?? null);
    return finish(
      Object.assign(this, {
        hash,
        search,
        query,
        pathname: pathname || (usesSlashes(this.protocol) && this.hostname ? "/" : null),
      }),
    );
  },

  format() {
    const auth = this.auth ? `${encodeURIComponent(this.auth).replaceAll("%3A", ":")}@` : "";
    const hostname = this.hostname?.includes(":") && this.hostname[0] !== "[" ? `[${this.hostname}]` : this.hostname;
    let host = this.host ? auth + this.host : hostname ? `${auth}${hostname}${this.port ? `:${this.port}` : ""}` : "";
    const withPrefix = (prefix, text) => (text && text[0] !== prefix ? prefix + text : text || "");
    const protocol = this.protocol ? this.protocol.replace(/:?$/, ":") : "";
    let pathname = (this.pathname || "").replace(/[#?]/g, escapeCharacter);
    if (this.slashes || (usesSlashes(protocol) && (host || protocol === "file:"))) {
      if (this.slashes || host) pathname = withPrefix("/", pathname);
      host = `//${host}`;
    }
    const search = withPrefix("?", this.search || querystring.stringify(this.query)).replaceAll("#", "%23");
    return protocol + host + pathname + search + withPrefix("#", this.hash);
  },

  resolve(relative) {
    return this.resolveObject(relative).format();
  },

  resolveObject(given) {
    const relative = typeof given === "string" ? new Url().parse(given, false, true) : given;
    const result = Object.assign(new Url(), this, { hash: relative.hash });
    const isSameScheme = !relative.protocol || relative.protocol === this.protocol;
    if (!isSameScheme || relative.slashes) {
      const auth =
        relative.auth ?? (relative.protocol === this.protocol && relative.host === this.host ? this.auth : null);
      Object.assign(result, relative, { auth, protocol: relative.protocol ?? this.protocol });
      // On a change to a scheme that needs a host, the first segment of the path serves as one.
      if (!isSameScheme && usesSlashes(result.protocol) && !result.host && result.protocol !== "file:") {
        const [, host, pathname] = /^\/*([^/]*)([^]*)$/.exec(result.pathname ?? "");
        Object.assign(result, {
          slashes: this.slashes || relative.slashes,
          host,
          hostname: host,
          pathname: pathname || "/",
        });
      }
      if (result.pathname?.[0] === "/") result.pathname = removeDots(result.pathname, true);
      if (usesSlashes(result.protocol) && result.hostname) result.pathname ??= "/";
      return finish(result);
    }
    const [basePath, path] = [this, relative].map(wholePath);
    if (path || relative.search !== null) Object.assign(result, { search: relative.search, query: relative.query });
    if (!path) return finish(result);
    const joined = path[0] === "/" ? path : basePath.slice(0, basePath.lastIndexOf("/") + 1) + path;
    const isRooted = joined[0] === "/" || Boolean(this.host && !hostIsPath(this));
    const pathname = removeDots(joined, isRooted, !isRooted && !hostIsPath(this));
    if (!hostIsPath(this)) return finish(Object.assign(result, { pathname: pathname || null }));
    return new Url().parse(`${this.protocol}${pathname}${result.search ?? ""}${result.hash ?? ""}`);
  },
});

exports.Url = Url;
