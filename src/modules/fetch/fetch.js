// fetch: schemes, redirects and integrity. modules/http_transport carries the HTTP exchanges.
"use strict";

const { Buffer } = require("buffer");
const { defineLazy, noop } = require("host/tools");
const { URL } = require("modules/url/whatwg");
const { getField } = require("modules/http/common");
const { getDefaultPool } = require("modules/http_transport/pool");
const { Headers } = require("modules/fetch/headers");
const { Body } = require("modules/fetch/body");
const { Download, createNetworkError } = require("modules/fetch/download");
const { createTransportRequest } = require("modules/fetch/request_head");
const {
  Request,
  Response,
  ResponseState,
  createRequestState,
  adoptResponse,
  isRedirect,
  referrerPolicies,
} = require("modules/fetch/messages");

const MAX_REDIRECTS = 20;
// Where undici's `setGlobalDispatcher` stores its argument.
const kDispatcher = Symbol.for("undici.globalDispatcher.2");
const kLegacyDispatcher = Symbol.for("undici.globalDispatcher.1");
/** Spec: bad port. These belong to protocols whose servers could mistake an HTTP request for their own. */
const badPorts = new Set(
  (
    "0 1 7 9 11 13 15 17 19 20 21 22 23 25 37 42 43 53 69 77 79 87 95 101 102 103 104 109 110 111 113 115 117 119 " +
    "123 135 137 139 143 161 179 389 427 465 512 513 514 515 526 530 531 532 540 548 554 556 563 587 601 636 989 " +
    "990 993 995 1719 1720 1723 2049 3659 4045 4190 5060 5061 6000 6566 6665 6666 6667 6668 6669 6679 6697 10080"
  ).split(" "),
);

function startDownload(request, url, href) {
  if (badPorts.has(url.port)) throw new Error("bad port");
  const dispatcher = request.dispatcher ?? globalThis[kDispatcher] ?? globalThis[kLegacyDispatcher];
  const pool = dispatcher ? undefined : getDefaultPool();
  const download = new Download(createTransportRequest(request, href), request.signal);
  if (pool) pool.dispatch(download.exchange);
  else require("modules/fetch/dispatcher").dispatchExchange(dispatcher, download.exchange);
  return download;
}

/** Spec: HTTP-redirect fetch. Changes the request as the redirect asks, and returns the new URL. */
function followRedirect(request, url, { status, headerLines }, location) {
  const target = URL.parse(Buffer.from(location, "latin1").toString(), url);
  if (!target) throw createNetworkError(Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL" }));
  if (!/^https?:$/.test(target.protocol)) throw createNetworkError("URL scheme must be a HTTP(S) scheme");
  if (target.username || target.password) throw createNetworkError("A redirect must not include credentials");
  if (status !== 303 && request.body && !request.body.bytes)
    throw createNetworkError("A streamed body cannot be sent again");
  const dropped = target.origin === url.origin ? [] : ["authorization", "proxy-authorization", "cookie"];
  if (status === 303 ? request.method !== "HEAD" : status <= 302 && request.method === "POST") {
    Object.assign(request, { method: "GET", body: undefined });
    dropped.push("content-encoding", "content-language", "content-length", "content-location", "content-type");
  }
  for (const name of dropped) request.headers?.delete(name);
  const policies = getField(headerLines, "referrer-policy")?.split(/\s*,\s*/);
  request.referrerPolicy =
    policies?.findLast((name) => name && referrerPolicies.includes(name)) ?? request.referrerPolicy;
  return target;
}

/** Subresource Integrity: one of the digests with the strongest algorithm must match. */
async function checkIntegrity(response, { integrity, signal }) {
  const claims = [...integrity.matchAll(/(?:^|\s)(sha256|sha384|sha512)-([\w+/=-]*)/gi)].map(([, name, digest]) => [
    name.toLowerCase(),
    digest,
  ]);
  if (!claims.length) return;
  const [strongest] = claims.toSorted().at(-1);
  const bytes = await response.body?.read().catch((error) => {
    throw signal?.aborted ? error : createNetworkError(error.cause);
  });
  const actual = bytes && require("crypto").hash(strongest, bytes, "buffer");
  if (!claims.some(([name, digest]) => name === strongest && actual?.equals(Buffer.from(digest, "base64"))))
    throw createNetworkError("integrity mismatch");
  response.body = new Body(bytes, signal);
}

function toResponseState(download, signal) {
  const { status, statusText, headerLines } = download;
  // A reason phrase is bytes, which Node reads as UTF-8.
  const isAscii = statusText === "OK" || !/[\x80-\xff]/.test(statusText);
  const response = new ResponseState(status, isAscii ? statusText : Buffer.from(statusText, "latin1").toString());
  response.headerLines = headerLines;
  if (!download.hasBody) download.cancel();
  else response.body = new Body(download.state === "complete" ? download.takeBytes() : download, signal);
  return response;
}

async function fetch(input, init = undefined) {
  if (arguments.length === 0) throw new TypeError("fetch: 1 argument required, but 0 found.");
  const request = createRequestState(input, init);
  const { signal } = request;
  let url = request.parsedUrl;
  let href = request.url;
  let isMisdirected = false;
  for (let redirectCount = 0; ;) {
    if (href.includes("#")) href = href.slice(0, href.indexOf("#"));
    let download, response;
    try {
      if (signal?.aborted) throw signal.reason;
      if (href.startsWith("http:") || href.startsWith("https:")) download = startDownload(request, url, href);
      else response = require("modules/fetch/local_schemes").fetchLocal(request, href);
    } catch (error) {
      if (request.body && !request.body.bytes) request.body.stream.cancel(error).catch(noop);
      throw signal?.aborted ? error : createNetworkError(error);
    }
    if (download) {
      if (download.state === "open" && !download.status) await download.waitForProgress();
      if (signal?.aborted) throw signal.reason;
      const { status } = download;
      if (!status) throw download.error;
      if (status === 407 || (request.redirect === "error" && isRedirect(status))) {
        download.cancel();
        throw createNetworkError(status === 407 ? "proxy authentication required" : "unexpected redirect");
      }
      // With 421 the server declares that it has not processed the request.
      if (status === 421 && !isMisdirected && (!request.body || request.body.bytes)) {
        isMisdirected = true;
        download.cancel();
        continue;
      }
      const location =
        isRedirect(status) && request.redirect === "follow" ? getField(download.headerLines, "location") : null;
      if (location !== null) {
        download.cancel();
        if (redirectCount++ === MAX_REDIRECTS) throw createNetworkError("redirect count exceeded");
        url = followRedirect(request, url, download, location);
        href = url.href;
        continue;
      }
      response = toResponseState(download, signal);
    }
    if (request.integrity) await checkIntegrity(response, request);
    response.type = "basic";
    response.url = href;
    response.redirected = redirectCount > 0;
    return adoptResponse(response);
  }
}

Object.assign(exports, { fetch, Request, Response, Headers });
defineLazy(exports, { FormData: () => require("modules/fetch/form_data").FormData });
