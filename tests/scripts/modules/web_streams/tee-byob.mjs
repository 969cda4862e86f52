// A branch of a byte stream passes its BYOB requests to the source, and the other branch receives the same bytes.
const BYTE_COUNT = 10;

function createSource(requestSizes) {
  let offset = 0;
  return new ReadableStream({
    type: "bytes",
    pull(controller) {
      const request = controller.byobRequest;
      requestSizes.push(request?.view.length);
      if (offset === BYTE_COUNT) {
        controller.close();
        return request?.respond(0);
      }
      const chunk = Uint8Array.from({ length: Math.min(request?.view.length ?? 2, 3, BYTE_COUNT - offset) }, () => offset++);
      if (!request) return controller.enqueue(chunk);
      request.view.set(chunk);
      return request.respond(chunk.length);
    },
  });
}

async function readAll(stream, View) {
  const reader = stream.getReader(View && { mode: "byob" });
  const bytes = [];
  for (;;) {
    const { value, done } = await reader.read(View && new View(4));
    if (done) return bytes.join("");
    bytes.push(...new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  }
}

for (const views of [[Uint8Array], [undefined, Uint8Array], [Uint8Array, Uint16Array], [Uint16Array, Uint8Array], []]) {
  const requestSizes = [];
  const [first, second] = createSource(requestSizes).tee();
  console.log("in sequence:", await readAll(first, views[0]), await readAll(second, views[1]), requestSizes.join());
  console.log("concurrent:", await Promise.all(createSource([]).tee().map((branch, index) => readAll(branch, views[index]))));
}

const [cancelled, remaining] = createSource([]).tee();
const reader = cancelled.getReader({ mode: "byob" });
await null;
reader.read(new Uint8Array(4));
reader.cancel();
console.log("after a cancellation:", await readAll(remaining, Uint8Array));
