// @ts-check
// The opening handshake of RFC 6455, through node:http or a dispatcher.
"use strict";

const { nextTick } = native("timers");
const { Buffer } = require("buffer");
const crypto = require("crypto");
/** @type {any} */
const { Headers, linesOf } = require("modules/fetch/headers");

/**
 * @typedef {import("stream").Duplex} Duplex
 * @typedef {Record<string, string | string[] | undefined>} ResponseHeaders By lower-case name.
 * @typedef {object} Listener
 * @property {(headers: ResponseHeaders, socket: Duplex, head: Buffer) => void} onUpgrade
 * @property {(error: unknown) => void} onError
 */

const ACCEPT_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const defaultHeaders = {
  accept: "*/*",
  "accept-language": "*",
  "sec-fetch-mode": "websocket",
  "user-agent": "node",
  pragma: "no-cache",
  "cache-control": "no-cache",
};

/** @param {number | undefined} status */
const createStatusError = (status) => new Error(`The server responded with status ${status} instead of 101`);

/**
 * Returns a function that cancels the request.
 * @param {string} href
 * @param {Record<string, string>} headers
 * @param {Listener} listener
 */
function requestUpgrade(href, headers, { onUpgrade, onError }) {
  const client = href.startsWith("https:") ? require("https") : require("http");
  const agent = /** @type {any} */ (require("modules/http/agent")).createDefaultAgent(client.Agent, {});
  const request = client.get(href, { headers: { ...headers, connection: "upgrade", upgrade: "websocket" }, agent });
  request.on("error", onError).on("response", ({ statusCode }) => onError(createStatusError(statusCode)));
  request.on("upgrade", (response, socket, head) => onUpgrade(response.headers, socket, head));
  return () => void request.destroy();
}

/**
 * As `requestUpgrade`, with the handler of undici 7 and later.
 * @param {{ dispatch(options: object, handler: object): unknown }} dispatcher
 * @param {string} href
 * @param {Record<string, string>} headers
 * @param {Listener} listener
 */
function dispatchUpgrade(dispatcher, href, headers, { onUpgrade, onError }) {
  /** @type {{ abort(reason: unknown): void } | undefined} */
  let controller;
  /** @type {Record<string, (...args: any[]) => unknown>} */
  const handler = {
    onRequestStart: (next) => (controller = next),
    onRequestUpgrade: (_, status, responseHeaders, socket) => onUpgrade(responseHeaders, socket, Buffer.alloc(0)),
    onResponseStart: (_, status) => status >= 200 && onError(createStatusError(status)),
    onResponseError: (_, error) => onError(error),
  };
  const pathStart = href.indexOf("/", "https://".length);
  const [origin, path] = [href.slice(0, pathStart), href.slice(pathStart)];
  dispatcher.dispatch({ origin, path, method: "GET", headers, body: null, upgrade: "websocket" }, handler);
  return () => controller?.abort(new Error("The handshake was cancelled"));
}

/**
 * Calls back once, and never synchronously. Returns a function that fails the handshake with its argument.
 * @param {URL} url
 * @param {string[]} protocols
 * @param {{ headers?: unknown, dispatcher?: any }} options
 * @param {(error: unknown, socket?: Duplex, protocol?: string, head?: Buffer) => void} callback
 */
function startHandshake(url, protocols, options, callback) {
  const key = crypto.randomBytes(16).toString("base64");
  const headers = new Headers(options.headers ?? undefined);
  headers.set("sec-websocket-key", key);
  headers.set("sec-websocket-version", "13");
  if (protocols.length) headers.set("sec-websocket-protocol", protocols.join(", "));
  for (const [name, value] of Object.entries(defaultHeaders)) if (!headers.has(name)) headers.set(name, value);
  let isOver = false;
  let cancel = () => {};

  /** @param {unknown} error */
  function onError(error) {
    if (isOver) return;
    isOver = true;
    cancel();
    nextTick(callback, error);
  }

  /** @type {Listener["onUpgrade"]} */
  function onUpgrade(response, socket, head) {
    const protocol = `${response["sec-websocket-protocol"] ?? ""}`;
    const isAccepted =
      `${response.upgrade}`.toLowerCase() === "websocket" &&
      response["sec-websocket-accept"] === crypto.hash("sha1", key + ACCEPT_SUFFIX, "base64") &&
      !response["sec-websocket-extensions"] &&
      (protocols.length ? protocols.includes(protocol) : protocol === "");
    if (isOver || !isAccepted) {
      socket.destroy();
      return onError(new Error("The server's handshake is invalid"));
    }
    isOver = true;
    callback(undefined, socket, protocol, head);
  }

  const href = url.href.replace("ws", "http");
  const fields = Object.fromEntries(linesOf(headers));
  try {
    cancel = options.dispatcher
      ? dispatchUpgrade(options.dispatcher, href, fields, { onUpgrade, onError })
      : requestUpgrade(href, fields, { onUpgrade, onError });
  } catch (error) {
    onError(error);
  }
  return onError;
}

module.exports = { startHandshake };
