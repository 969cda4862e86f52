// @ts-check
// Spec: the steps of HTTP-network-or-cache fetch that turn a request into the headers that are sent.
"use strict";

const { isValid } = native("http");
/** @type {any} */
const { URL } = require("modules/url/whatwg");
/** @type {any} */
const { linesOf } = require("modules/fetch/headers");
const { createError, createLengthError } = require("modules/http_transport/exchange");

const MAX_REFERRER_LENGTH = 4096;
const methodsWithPayload = new Set(["POST", "PUT", "PATCH", "QUERY", "PROPFIND", "PROPPATCH"]);
const conditionalHeaders = ["if-modified-since", "if-none-match", "if-unmodified-since", "if-match", "if-range"];

/** @param {URL} url */
const isTrustworthy = ({ protocol, hostname }) =>
  protocol === "https:" || /^(127(\.\d+){3}|\[::1\]|(.*\.)?localhost\.?)$/.test(hostname);

/**
 * Spec: determine request's referrer. Returns "" for none.
 * @param {string} referrer
 * @param {string} policy
 * @param {URL} target
 */
function determineReferrer(referrer, policy, target) {
  const url = new URL(referrer);
  if (!/^https?:$/.test(url.protocol) || policy === "no-referrer") return "";
  const origin = `${url.origin}/`;
  Object.assign(url, { username: "", password: "", hash: "" });
  const complete = url.href.length > MAX_REFERRER_LENGTH ? origin : url.href;
  const isSameOrigin = url.origin === target.origin;
  const isDowngrade = isTrustworthy(url) && !isTrustworthy(target);
  switch (policy) {
    case "unsafe-url":
      return complete;
    case "origin":
      return origin;
    case "same-origin":
      return isSameOrigin ? complete : "";
    case "origin-when-cross-origin":
      return isSameOrigin ? complete : origin;
    case "strict-origin":
      return isDowngrade ? "" : origin;
    case "no-referrer-when-downgrade":
      return isDowngrade ? "" : complete;
    default:
      return isSameOrigin ? complete : isDowngrade ? "" : origin;
  }
}

/**
 * Returns the headers that are added unless the program has set them.
 * @param {{ mode: string, cache: string }} state
 * @param {Set<string>} names Of the program's headers, in lower case.
 * @param {string} referrer
 * @param {boolean} isSecure
 */
function formatDefaultHeaders({ mode, cache }, names, referrer, isSecure) {
  const formatLine = (/** @type {string} */ name, /** @type {string} */ value) =>
    value && !names.has(name) ? `${name}: ${value}\r\n` : "";
  const isConditional = cache === "default" && conditionalHeaders.some((name) => names.has(name));
  const bypassesCache = isConditional || cache === "no-store" || cache === "reload";
  const codings = names.has("range") ? "identity" : isSecure ? "br, gzip, deflate, zstd" : "gzip, deflate";
  return (
    formatLine("accept", "*/*") +
    formatLine("accept-language", "*") +
    formatLine("referer", referrer) +
    formatLine("sec-fetch-mode", mode) +
    formatLine("user-agent", "node") +
    formatLine("pragma", bypassesCache ? "no-cache" : "") +
    formatLine("cache-control", bypassesCache ? "no-cache" : cache === "no-cache" ? "max-age=0" : "") +
    formatLine("accept-encoding", codings)
  );
}

/** The header text of a request that sets nothing, for http: and https:. */
const defaultTexts = [false, true].map((isSecure) =>
  formatDefaultHeaders({ mode: "cors", cache: "default" }, new Set(), "", isSecure),
);

/**
 * Adds the program's headers to `request`, apart from those that the transport sets. Returns their lower-case names.
 * @param {import("modules/http_transport/exchange").Request} request
 * @param {Headers} headers
 */
function addOwnHeaders(request, headers) {
  const names = new Set();
  for (const [name, value] of linesOf(headers)) {
    const key = name.toLowerCase();
    names.add(key);
    const isForbidden = key === "transfer-encoding" || key === "keep-alive" || key === "upgrade";
    if (isForbidden || !isValid(value, false) || (key === "content-length" && !/^\d{1,15}$/.test(value)))
      throw createError("UND_ERR_INVALID_ARG", `invalid ${key} header`);
    if (key === "expect") throw createError("UND_ERR_NOT_SUPPORTED", "expect header not supported");
    if (key === "connection") request.closesConnection = /(^|,)\s*close\s*(,|$)/i.test(value);
    else if (key === "content-length" && request.body && (request.bodyLength ??= +value) !== +value)
      throw createLengthError();
    else if (key !== "host" && key !== "content-length") request.headerText += `${name}: ${value}\r\n`;
  }
  return names;
}

/**
 * @param {any} state The state of a Request, whose `referrer` is updated as redirects require.
 * @param {string} href An http: or https: URL with no credentials and no fragment.
 */
function createTransportRequest(state, href) {
  const pathStart = href.indexOf("/", "https://".length);
  const isSecure = href[4] === "s";
  const { method, headers, body } = state;
  /** @type {import("modules/http_transport/exchange").Request} */
  const request = {
    origin: href.slice(0, pathStart),
    method,
    path: href.slice(pathStart),
    headerText: "",
    body: body && (body.bytes ?? body.stream),
    bodyLength: body ? body.bytes?.length : 0,
    closesConnection: false,
  };
  const hasReferrer = state.referrer !== "about:client" && state.referrer !== "";
  if (hasReferrer) state.referrer = determineReferrer(state.referrer, state.referrerPolicy, new URL(href));
  if (headers || hasReferrer || state.mode !== "cors" || state.cache !== "default") {
    const names = headers ? addOwnHeaders(request, headers) : new Set();
    request.headerText += formatDefaultHeaders(state, names, hasReferrer ? state.referrer : "", isSecure);
  } else {
    request.headerText = defaultTexts[+isSecure];
  }
  if (request.bodyLength || (request.bodyLength === 0 && methodsWithPayload.has(method)))
    request.headerText += `content-length: ${request.bodyLength}\r\n`;
  return request;
}

module.exports = { createTransportRequest };
