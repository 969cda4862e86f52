// @ts-check
// Runs an exchange on an object with undici's `dispatch(options, handler)` method instead of the connection pool.
"use strict";

const { Buffer } = require("buffer");
const { splitHeaderText } = require("modules/http_transport/exchange");

/**
 * @typedef {import("modules/http_transport/exchange").Exchange} Exchange
 * @typedef {{ abort(reason: unknown): void, pause(): void, resume(): void }} Controller
 */

/** @param {unknown} value */
const toLatin1 = (value) => (value instanceof Buffer ? value.toString("latin1") : `${value}`).replace(/[\r\n]/g, " ");

/** @param {Record<string, unknown>} headers */
const flattenHeaders = (headers) =>
  Object.entries(headers).flatMap(([name, values]) => [values].flat().flatMap((value) => [name, value]));

/**
 * The handler has both sets of callbacks: those of undici 7 and later, and those of earlier versions.
 * @param {{ dispatch(options: object, handler: object): unknown, isMockActive?: boolean }} dispatcher
 * @param {Exchange} exchange
 */
function dispatchExchange(dispatcher, exchange) {
  const { origin, path, method, headerText, body } = exchange.request;
  /** @type {Partial<Controller>} */
  let controller = {};
  const cancel = () => controller.abort?.(new Error("The request was aborted"));
  exchange.carrier = { cancel, updateFlow: () => (exchange.isPaused ? controller.pause?.() : controller.resume?.()) };

  /** @param {Partial<Controller>} next */
  function onStart(next) {
    controller = next;
    if (exchange.isDone) cancel();
  }
  /**
   * @param {number} status
   * @param {unknown[]} fields Names and values.
   */
  function onHead(status, fields, statusText = "") {
    if (status < 200 || exchange.isDone) return true;
    exchange.handler.onHead(status, statusText, fields.map((field) => `${toLatin1(field)}\n`).join(""));
    return true;
  }
  /** @param {Uint8Array} chunk */
  function onData(chunk) {
    if (!exchange.isDone && chunk.length) exchange.handler.onData(Buffer.from(new Uint8Array(chunk).buffer));
    return !exchange.isPaused;
  }
  /** @param {unknown} error */
  function onError(error) {
    exchange.carrier = undefined;
    exchange.fail(error);
  }

  /** @type {Record<string, (...args: any[]) => unknown>} */
  const handler = {
    onRequestStart: onStart,
    onResponseStarted() {},
    onResponseStart: (_, status, headers, statusText) => onHead(status, flattenHeaders(headers), statusText),
    onResponseData: (_, chunk) => onData(chunk),
    onResponseEnd: () => exchange.end(),
    onResponseError: (_, error) => onError(error),
    onConnect: (abort) => onStart({ abort }),
    onHeaders(status, fields, resume, statusText) {
      controller = { abort: controller.abort, resume };
      return onHead(status, fields, statusText);
    },
    onData,
    onComplete: () => exchange.end(),
    onError,
  };
  const headers = Object.fromEntries(splitHeaderText(headerText));
  // A mock dispatcher matches on the body, which it needs synchronously.
  const content = dispatcher.isMockActive && body instanceof Buffer ? body.toString() : body && exchange.readBody();
  try {
    dispatcher.dispatch({ origin, path, method, headers, body: content ?? null, maxRedirections: 0 }, handler);
  } catch (error) {
    onError(error);
  }
}

module.exports = { dispatchExchange };
