"use strict";

const { Buffer } = require("buffer");

const blob = async (stream) => new (require("modules/blob/blob").Blob)(await Array.fromAsync(stream));
const arrayBuffer = async (stream) => (await blob(stream)).arrayBuffer();

async function text(stream) {
  const decoder = new (require("modules/encoding/encoding").TextDecoder)();
  let result = "";
  for await (const chunk of stream)
    result += typeof chunk === "string" ? chunk : decoder.decode(chunk, { stream: true });
  return result + decoder.decode();
}

Object.assign(exports, {
  blob,
  arrayBuffer,
  text,
  buffer: async (stream) => Buffer.from(await arrayBuffer(stream)),
  bytes: async (stream) => new Uint8Array(await arrayBuffer(stream)),
  json: async (stream) => JSON.parse(await text(stream)),
});
