// The "advanced" channel between processes, as Node has it: each message is its size, then V8's wire format.
"use strict";

const { Buffer } = require("buffer");
const { DefaultSerializer, DefaultDeserializer } = require("v8");

const HEAD_SIZE = 4;
// A host object starts with which of these it is.
const [VIEW, PROPERTIES] = [0, 1];

class MessageSerializer extends DefaultSerializer {
  _writeHostObject(view) {
    this.writeUint32(VIEW);
    super._writeHostObject(view);
  }
}

class MessageDeserializer extends DefaultDeserializer {
  _readHostObject() {
    return this.readUint32() === PROPERTIES ? this.readValue() : super._readHostObject();
  }
}

exports.encode = function encode(message) {
  const serializer = new MessageSerializer();
  serializer.writeRawBytes(new Uint8Array(HEAD_SIZE));
  serializer.writeHeader();
  serializer.writeValue(message);
  const bytes = serializer.releaseBuffer();
  bytes.writeUInt32BE(bytes.length - HEAD_SIZE);
  return bytes;
};

exports.listen = function listen(socket, onMessage) {
  let [chunks, available, needed] = [[], 0, HEAD_SIZE];
  socket.on("data", (chunk) => {
    chunks.push(chunk);
    if ((available += chunk.length) < needed) return;
    let bytes = Buffer.concat(chunks);
    while (bytes.length >= (needed = HEAD_SIZE + (bytes.length < HEAD_SIZE ? 0 : bytes.readUInt32BE()))) {
      const deserializer = new MessageDeserializer(bytes.subarray(HEAD_SIZE, needed));
      deserializer.readHeader();
      onMessage(deserializer.readValue());
      bytes = bytes.subarray(needed);
    }
    [chunks, available] = [[bytes], bytes.length];
  });
};
