// What HTTP clients and servers share.
"use strict";

const binding = native("http");
const { getOptionValues, hasOption } = require("host/command_options");
const errors = require("host/errors");

const STATUS_CODES = {
  100: "Continue",
  101: "Switching Protocols",
  102: "Processing",
  103: "Early Hints",
  200: "OK",
  201: "Created",
  202: "Accepted",
  203: "Non-Authoritative Information",
  204: "No Content",
  205: "Reset Content",
  206: "Partial Content",
  207: "Multi-Status",
  208: "Already Reported",
  226: "IM Used",
  300: "Multiple Choices",
  301: "Moved Permanently",
  302: "Found",
  303: "See Other",
  304: "Not Modified",
  305: "Use Proxy",
  307: "Temporary Redirect",
  308: "Permanent Redirect",
  400: "Bad Request",
  401: "Unauthorized",
  402: "Payment Required",
  403: "Forbidden",
  404: "Not Found",
  405: "Method Not Allowed",
  406: "Not Acceptable",
  407: "Proxy Authentication Required",
  408: "Request Timeout",
  409: "Conflict",
  410: "Gone",
  411: "Length Required",
  412: "Precondition Failed",
  413: "Payload Too Large",
  414: "URI Too Long",
  415: "Unsupported Media Type",
  416: "Range Not Satisfiable",
  417: "Expectation Failed",
  418: "I'm a Teapot",
  421: "Misdirected Request",
  422: "Unprocessable Entity",
  423: "Locked",
  424: "Failed Dependency",
  425: "Too Early",
  426: "Upgrade Required",
  428: "Precondition Required",
  429: "Too Many Requests",
  431: "Request Header Fields Too Large",
  451: "Unavailable For Legal Reasons",
  500: "Internal Server Error",
  501: "Not Implemented",
  502: "Bad Gateway",
  503: "Service Unavailable",
  504: "Gateway Timeout",
  505: "HTTP Version Not Supported",
  506: "Variant Also Negotiates",
  507: "Insufficient Storage",
  508: "Loop Detected",
  509: "Bandwidth Limit Exceeded",
  510: "Not Extended",
  511: "Network Authentication Required",
};

// modules/http/parser.c has the same numbers.
const [HEAD, BODY, END, UPGRADE] = [0, 1, 2, 3];
const flags = { KEEP_ALIVE: 2, UPGRADE: 4, HOST: 8, EXPECT: 16, FRAMED_BODY: 32 };
const bodyKinds = { NORMAL: 0, NONE: 1, TUNNEL: 2 };
const validations = ["strict", "relaxed", "insecure"];

const MAX_HEADER_SIZE = Number(getOptionValues("--max-http-header-size").at(-1) ?? 16384);
const DEFAULT_MAX_HEADER_COUNT = 1000;

/** A `maxHeaderCount` of 0 sets no limit. */
function createParser(isForRequests, maxHeaderSize = 0, validation = "strict", maxHeaderCount = 0) {
  return binding.create(
    isForRequests,
    maxHeaderSize || MAX_HEADER_SIZE,
    validations.indexOf(validation),
    maxHeaderCount,
  );
}

const isInsecureByDefault = hasOption("--insecure-http-parser");
if (isInsecureByDefault) require("host/tools").emitWarning("Using insecure HTTP parsing");

/** Returns the validation that the options `httpValidation` and `insecureHTTPParser` select. */
function readValidation({ httpValidation, insecureHTTPParser }) {
  if (insecureHTTPParser !== undefined) errors.validateBoolean(insecureHTTPParser, "options.insecureHTTPParser");
  if (httpValidation === undefined) return (insecureHTTPParser ?? isInsecureByDefault) ? "insecure" : "strict";
  errors.validateOneOf(httpValidation, "options.httpValidation", validations);
  if (insecureHTTPParser === undefined) return httpValidation;
  throw errors.ERR_INVALID_ARG_VALUE(
    "options.httpValidation",
    httpValidation,
    "cannot be used with options.insecureHTTPParser",
  );
}

/** Returns the combined value of the header `key` in a parser's "name\nvalue\n" lines, or null. `key` is lower-case. */
function getField(lines, key) {
  let result = null;
  for (let start, end = -1; (start = binding.findField(lines, key, end + 1)) >= 0;) {
    end = lines.indexOf("\n", start);
    result = result === null ? lines.slice(start, end) : `${result}, ${lines.slice(start, end)}`;
  }
  return result;
}

const createParseError = (code, reason, bytesParsed, rawPacket) =>
  Object.assign(new Error(`Parse Error: ${reason}`), { bytesParsed, code, reason, rawPacket });

/** Hands each of a parser's events to `receiver`, until one of its methods returns false. */
function dispatch(events, receiver) {
  for (let i = 0, goesOn = true; i < events.length && goesOn !== false;) {
    const kind = events[i];
    if (kind === HEAD) goesOn = receiver.onHead(events[i + 1], events[i + 2], events[i + 3], events[i + 4]);
    else if (kind === BODY) goesOn = receiver.onBody(events[i + 1]);
    else if (kind === END) goesOn = receiver.onEnd(events[i + 1]);
    else if (kind === UPGRADE) goesOn = receiver.onUpgrade(events[i + 1]);
    else return receiver.onError(createParseError(events[i + 1], events[i + 2], events[i + 3], events[i + 4]));
    i += kind === HEAD ? 5 : 2;
  }
  return undefined;
}

function validateHeaderName(name, label) {
  if (!binding.isValid(name, true)) throw errors.ERR_INVALID_HTTP_TOKEN(label || "Header name", name);
}

/** Relaxed validation is the Fetch Standard's: it rejects only NUL, CR, LF and what is not Latin-1. */
const isValidValue = (text, isRelaxed) =>
  binding.isValid(text, false) || (isRelaxed === true && !/[\0\r\n\u0100-\uffff]/.test(text));

function validateHeaderValue(name, value, isRelaxed = false) {
  if (value === undefined) throw errors.ERR_HTTP_INVALID_HEADER_VALUE(value, name);
  if (!isValidValue(`${value}`, isRelaxed)) throw errors.ERR_INVALID_CHAR("header content", name);
}

const connectionReset = (message) => Object.assign(new Error(message), { code: "ECONNRESET" });

Object.assign(exports, {
  STATUS_CODES,
  flags,
  dispatch,
  validateHeaderName,
  validateHeaderValue,
  connectionReset,
  bodyKinds,
  /** An agent's ProxySettings, if it has any. */
  kProxySettings: Symbol("proxySettings"),
  createParser,
  readValidation,
  getField,
  isValidValue,
  MAX_HEADER_SIZE,
  DEFAULT_MAX_HEADER_COUNT,
});
