// data: URLs
"use strict";

const { Buffer } = require("buffer");

/** Gives the media type and the bytes. */
exports.parseDataUrl = function parseDataUrl(url) {
  const match = /^data:([^,]*?)(;\s*base64)?,([^]*)$/i.exec(url);
  if (!match) throw require("host/errors").coded(TypeError, "ERR_INVALID_URL", "Invalid URL");
  const bytes = require("querystring").unescapeBuffer(match[3]);
  return {
    type: match[1] || "text/plain;charset=US-ASCII",
    bytes: match[2] ? Buffer.from(bytes.toString(), "base64") : bytes,
  };
};

exports.moduleText = function moduleText(url) {
  const { type, bytes } = exports.parseDataUrl(url);
  if (/^(text|application)\/(javascript|json)\b/i.test(type)) return bytes.toString();
  throw require("host/errors").coded(RangeError, "ERR_UNKNOWN_MODULE_FORMAT", `Unknown module format: ${type}`);
};
