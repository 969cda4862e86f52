// @ts-check
// The source argument of WebAssembly.compileStreaming and instantiateStreaming.
"use strict";

const { ERR_INVALID_ARG_TYPE, ERR_WEBASSEMBLY_RESPONSE } = /** @type {any} */ (require("host/errors"));
const { Response } = /** @type {any} */ (require("modules/fetch/messages"));

/**
 * Spec: compile a potential WebAssembly response, up to its bytes.
 * @param {unknown} source a Response, or a promise for one
 * @returns {Promise<ArrayBuffer>}
 */
exports.readResponse = async function readResponse(source) {
  const response = /** @type {any} */ (await source);
  if (!(response instanceof Response))
    throw ERR_INVALID_ARG_TYPE("source", ["Response", "Promise resolving to Response"], response);
  const type = response.headers.get("content-type");
  if (type !== "application/wasm") throw ERR_WEBASSEMBLY_RESPONSE(`has unsupported MIME type '${type}'`);
  if (!response.ok) throw ERR_WEBASSEMBLY_RESPONSE(`has status code ${response.status}`);
  if (response.bodyUsed) throw ERR_WEBASSEMBLY_RESPONSE("body has already been used");
  return response.arrayBuffer();
};
