// @ts-check
// Spec: scheme fetch, for the schemes that need no network.
"use strict";

const { Buffer } = require("buffer");
/** @type {any} */
const { Body, parseMimeType } = require("modules/fetch/body");
/** @type {any} */
const { ResponseState } = require("modules/fetch/messages");

/**
 * @param {number} status
 * @param {string} headerLines
 * @param {Buffer} bytes
 * @param {{ method: string, signal?: AbortSignal }} request
 */
function createResponse(status, headerLines, bytes, { method, signal }) {
  const response = new ResponseState(status, status === 206 ? "Partial Content" : "OK");
  return Object.assign(response, { headerLines, body: method === "HEAD" ? undefined : new Body(bytes, signal) });
}

/**
 * Spec: data: URL processor.
 * @param {any} request
 * @param {string} href
 */
function fetchData(request, href) {
  const match = /^data:([^,]*?)(; *base64 *)?,(.*)$/is.exec(href);
  if (!match) throw new Error("failed to fetch the data URL");
  let bytes = /** @type {any} */ (require("querystring")).unescapeBuffer(match[3]);
  // Unlike Buffer's decoder, atob rejects what is not base64.
  const { atob } = /** @type {any} */ (require("modules/encoding/encoding"));
  if (match[2]) bytes = Buffer.from(atob(bytes.toString("latin1")), "latin1");
  const type = parseMimeType(match[1].trim().replace(/^;/, "text/plain;")) ?? "text/plain;charset=US-ASCII";
  return createResponse(200, `content-type\n${type}\n`, bytes, request);
}

/**
 * @param {any} request
 * @param {string} href
 */
function fetchBlob(request, href) {
  const { objectUrls, bytesOf } = /** @type {any} */ (require("modules/blob/blob"));
  const blob = objectUrls.get(href);
  if (!blob || request.method !== "GET") throw new Error(blob ? "invalid method" : "the blob URL is not registered");
  const bytes = Buffer.from(bytesOf(blob));
  const typeLine = `content-type\n${blob.type}\n`;
  const range = request.headers?.get("range") ?? null;
  if (range === null) return createResponse(200, `content-length\n${bytes.length}\n${typeLine}`, bytes, request);
  const [, first, last] = /^bytes[ \t]*=[ \t]*(\d*)[ \t]*-[ \t]*(\d*)$/.exec(range) ?? [];
  const start = first ? +first : Math.max(bytes.length - +last, 0);
  const end = first && last ? Math.min(+last + 1, bytes.length) : bytes.length;
  if (!(start < end)) throw new Error(`invalid range "${range}" for a blob of ${bytes.length} bytes`);
  const lines = `content-length\n${end - start}\n${typeLine}content-range\nbytes ${start}-${end - 1}/${bytes.length}\n`;
  return createResponse(206, lines, bytes.subarray(start, end), request);
}

/**
 * Returns the state of a Response, or throws the cause of a network error.
 * @param {any} request
 * @param {string} href
 */
function fetchLocal(request, href) {
  if (href.startsWith("data:")) return fetchData(request, href);
  if (href.startsWith("blob:")) return fetchBlob(request, href);
  throw new Error("unknown scheme");
}

module.exports = { fetchLocal };
