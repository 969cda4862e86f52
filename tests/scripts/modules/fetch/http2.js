// fetch multiplexes requests over HTTP/2, with flow control, cancellation and stream errors.
// modes: default jitless
"use strict";

const tls = require("node:tls");
const { once } = require("node:events");
const issueCertificate = require("../tls/certificates.js");

const [DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY, WINDOW_UPDATE] = [0, 1, 3, 4, 7, 8];
const [END_STREAM, END_HEADERS] = [1, 4];
const [INTERNAL_ERROR, REFUSED_STREAM] = [2, 7];
const INITIAL_WINDOW_SIZE = 4;
const PREFACE_SIZE = 24;
const FRAME_SIZE = 16384;

const encodeUint32 = (value) => Buffer.from(Uint32Array.of(value).buffer).reverse();
const encodeFrame = (type, flags, id, payload = Buffer.alloc(0)) =>
  Buffer.concat([encodeUint32(payload.length * 256 + type), Buffer.of(flags), encodeUint32(id), payload]);
/** HPACK literals with no indexing and no Huffman coding. */
const encodeFields = (fields) =>
  Buffer.concat(Object.entries(fields).map(([name, value]) => Buffer.from(`\0${String.fromCharCode(name.length)}${name}${String.fromCharCode(value.length)}${value}`)));

/** The server does not decode headers: `onStream` handles whichever request comes next. */
let onStream;
let connectionCount = 0;
let initialWindowSize = 65535;

function serve(socket) {
  const streams = new Map();
  const send = (...args) => socket.write(encodeFrame(...args));
  const createStream = (id) => ({
    uploadSize: 0,
    sendHead: (fields, flags = 0) => send(HEADERS, END_HEADERS | flags, id, encodeFields(fields)),
    sendData: (content, flags = 0) => send(DATA, flags, id, Buffer.from(content)),
    reset: (code) => send(RST_STREAM, 0, id, encodeUint32(code)),
    goAway: () => send(GOAWAY, 0, 0, Buffer.concat([encodeUint32(id), encodeUint32(0)])),
  });
  function handleFrame(type, flags, id, payload) {
    if (type === SETTINGS && !flags) send(SETTINGS, 1, 0);
    for (let index = 0; type === SETTINGS && index < payload.length; index += 6)
      if (payload.readUInt16BE(index) === INITIAL_WINDOW_SIZE) initialWindowSize = payload.readUInt32BE(index + 2);
    if (type === HEADERS) onStream(streams.set(id, createStream(id)).get(id));
    const stream = streams.get(id);
    if (type === DATA && payload.length) {
      stream.uploadSize += payload.length;
      for (const target of [0, id]) send(WINDOW_UPDATE, 0, target, encodeUint32(payload.length));
    }
    if ((type === DATA || type === HEADERS) && flags & END_STREAM) stream.onUploaded?.();
    if (type === WINDOW_UPDATE) stream?.onWindow?.(payload.readUInt32BE());
    if (type === RST_STREAM) stream.onReset?.();
  }
  let input = Buffer.alloc(0);
  let offset = PREFACE_SIZE;
  connectionCount++;
  send(SETTINGS, 0, 0);
  socket.on("error", () => {}).on("data", (chunk) => {
    input = Buffer.concat([input, chunk]);
    for (let end; input.length >= offset + 9 && input.length >= (end = offset + 9 + input.readUIntBE(offset, 3)); offset = 0) {
      handleFrame(input[offset + 3], input[offset + 4], input.readUInt32BE(offset + 5), input.subarray(offset + 9, end));
      input = input.subarray(end);
    }
  });
}

function respond(stream, text, fields) {
  stream.sendHead({ ":status": "200", ...fields });
  stream.sendData(text, END_STREAM);
}

function sendLargeBody(stream) {
  let frameCount = 128;
  let windowSize = 0;
  stream.sendHead({ ":status": "200" });
  stream.onWindow = (increment) => {
    for (windowSize += increment; frameCount && windowSize >= FRAME_SIZE; windowSize -= FRAME_SIZE)
      stream.sendData(Buffer.alloc(FRAME_SIZE), --frameCount ? 0 : END_STREAM);
  };
  stream.onWindow(initialWindowSize);
}

async function main() {
  const authority = issueCertificate("authority");
  const identity = issueCertificate("127.0.0.1", authority);
  tls.setDefaultCACertificates([authority.cert]);
  const server = tls.createServer({ ...identity, ALPNProtocols: ["h2"] }, serve);
  await once(server.listen(0, "127.0.0.1"), "listening");
  function request(handler, init) {
    onStream = handler;
    return fetch(`https://127.0.0.1:${server.address().port}/`, init);
  }
  const getOutcome = (promise) => promise.then((response) => response.text()).catch((error) => error.cause.code);

  console.log(await Promise.all([1, 2, 3].map(() => getOutcome(request((stream) => respond(stream, "ok"))))), connectionCount);

  const informed = await request((stream) => (stream.sendHead({ ":status": "103" }), respond(stream, "ok", { "x-a": "b" })));
  console.log(informed.status, [...informed.headers], await informed.text());

  const echoSize = (stream) => (stream.onUploaded = () => respond(stream, `${stream.uploadSize}`));
  for (const body of ["", new Uint8Array(300_000), ReadableStream.from([Buffer.from("ab"), Buffer.from("c")])])
    console.log("uploaded:", await getOutcome(request(echoSize, { method: "POST", body, duplex: "half" })));
  console.log(await getOutcome(request((stream) => respond(stream, "early"), { method: "POST", body: new ReadableStream(), duplex: "half" })));

  const unread = await request(sendLargeBody);
  console.log("beside an unread body:", await getOutcome(request((stream) => respond(stream, "ok"))), (await unread.bytes()).length);

  const reset = Promise.withResolvers();
  await (await request((stream) => ((stream.onReset = reset.resolve), stream.sendHead({ ":status": "200" })))).body.cancel();
  await reset.promise;

  let attemptCount = 0;
  console.log("refused:", await getOutcome(request((stream) => (attemptCount++ ? respond(stream, "ok") : stream.reset(REFUSED_STREAM)))));
  console.log("reset:", await getOutcome(request((stream) => stream.reset(INTERNAL_ERROR))));
  console.log("short body:", await request((stream) => respond(stream, "ab", { "content-length": "3" })).then((response) => response.text()).catch((error) => error.name));
  console.log("before GOAWAY:", await getOutcome(request((stream) => (stream.goAway(), respond(stream, "ok")))), connectionCount);
  console.log("after GOAWAY:", await getOutcome(request((stream) => respond(stream, "ok"))), connectionCount);
  process.exit();
}
main();
