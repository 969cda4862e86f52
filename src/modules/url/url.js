"use strict";

const errors = require("host/errors");
const { defineLazy } = require("host/tools");

const legacy = () => require("modules/url/legacy");
const isUrl = (value) => Boolean(value?.href && value.protocol && value.auth === undefined && value.path === undefined);

const invalidPath = (url, problem) =>
  Object.assign(errors.coded(TypeError, "ERR_INVALID_FILE_URL_PATH", `File URL path ${problem}`), { input: url });

function toWindowsPath(url) {
  if (/%2f|%5c/i.test(url.pathname)) throw invalidPath(url, "must not include encoded \\ or / characters");
  const path = decodeURIComponent(url.pathname.replaceAll("/", "\\"));
  if (url.hostname) return `\\\\${domainToUnicode(url.hostname)}${path}`;
  if (!/^\\[a-z]:/i.test(path)) throw invalidPath(url, "must be absolute");
  return path.slice(1);
}

function fileURLToPath(url, options) {
  if (typeof url === "string") url = new exports.URL(url);
  if (!isUrl(url)) throw errors.ERR_INVALID_ARG_TYPE("path", ["string", "URL"], url);
  if (url.protocol !== "file:")
    throw errors.coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  if (options?.windows) return toWindowsPath(url);
  if (url.hostname)
    throw errors.coded(TypeError, "ERR_INVALID_FILE_URL_HOST", 'File URL host must be "localhost" or empty on linux');
  if (/%2f/i.test(url.pathname)) throw invalidPath(url, "must not include encoded / characters");
  return decodeURIComponent(url.pathname);
}

/** The host, and the absolute path with forward slashes. */
function splitWindowsPath(given) {
  const path = given.replace(/^\\\\\?\\(UNC\\)?/, (_, isShare) => (isShare ? "\\\\" : ""));
  if (!path.startsWith("\\\\"))
    return ["", require("path").win32.resolve(path).replaceAll("\\", "/").replace(/^\/?/, "/")];
  const share = /^\\\\([^\\]+)(\\[^]*)$/.exec(path);
  if (!share) throw errors.ERR_INVALID_ARG_VALUE("path", given, "must name a server and a share");
  return [share[1], share[2].replaceAll("\\", "/")];
}

function pathToFileURL(path, options) {
  errors.validateString(path, "path");
  const [host, full] = options?.windows ? splitWindowsPath(path) : ["", require("path").resolve(path)];
  const isFolder = path.endsWith("/") || (options?.windows && path.endsWith("\\"));
  const escaped = full.replace(/[\0-\x20#%?[\\\]|~]/g, require("modules/url/parser").escapeCharacter);
  // Parsing the server name separately keeps a delimiter in it from starting another component.
  const hostname = host && require("modules/url/parser").parseHost(host.replace(/[\t\n\r]|[/?#][^]*/g, ""), true);
  if (hostname === undefined)
    throw Object.assign(errors.coded(TypeError, "ERR_INVALID_URL", "Invalid URL"), { input: path });
  return new exports.URL(`file://${hostname}${escaped}${isFolder && !full.endsWith("/") ? "/" : ""}`);
}

function urlToHttpOptions(url) {
  if (typeof url !== "object" || url === null) throw errors.ERR_INVALID_ARG_TYPE("url", "object", url);
  const { protocol, hostname, port, username, password, pathname, search, hash, href } = url;
  const options = {
    __proto__: null,
    ...url,
    protocol,
    hostname: hostname?.replace(/^\[(.*)\]$/, "$1"),
    hash,
    search,
    pathname,
    path: `${pathname || ""}${search || ""}`,
    href,
  };
  if (port !== "") options.port = Number(port);
  if (username || password) options.auth = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return options;
}

function domainToASCII(domain) {
  if (arguments.length === 0) throw errors.ERR_MISSING_ARGS("domain");
  return require("modules/url/parser").parseHost(`${domain}`, true) ?? "";
}

const domainToUnicode = (...args) => native("text").toUnicode(domainToASCII(...args));

function formatStandard(url, options = {}) {
  errors.validateObject(options ?? {}, "options");
  const { auth = true, search = true, fragment = true, unicode } = options ?? {};
  const copy = Object.assign(
    new exports.URL(url),
    !auth && { username: "", password: "" },
    !search && { search: "" },
    !fragment && { hash: "" },
  );
  if (!unicode || !copy.hostname) return copy.href;
  const { parse: parseRecord, serialize } = require("modules/url/parser");
  return serialize({ ...parseRecord(copy.href), host: domainToUnicode(copy.hostname) || copy.hostname });
}

function parse(input, parsesQuery, slashesDenoteHost) {
  const { Url } = legacy();
  return input instanceof Url ? input : new Url().parse(input, parsesQuery, slashesDenoteHost);
}

function format(url, options) {
  if (typeof url === "string") return parse(url).format();
  if (typeof url !== "object" || url === null)
    throw errors.ERR_INVALID_ARG_TYPE("urlObject", ["Object", "string"], url);
  return url instanceof exports.URL ? formatStandard(url, options) : legacy().Url.prototype.format.call(url);
}

Object.assign(exports, {
  parse,
  format,
  resolve: (base, relative) => parse(base, false, true).resolve(relative),
  resolveObject: (base, relative) => (base ? parse(base, false, true).resolveObject(relative) : relative),
  fileURLToPath,
  pathToFileURL,
  urlToHttpOptions,
  domainToASCII,
  domainToUnicode,
});
defineLazy(exports, {
  Url: () => legacy().Url,
  URL: () => require("modules/url/whatwg").URL,
  URLPattern: () => require("modules/url_pattern/url_pattern").URLPattern,
  URLSearchParams: () => require("modules/url/whatwg").URLSearchParams,
});
