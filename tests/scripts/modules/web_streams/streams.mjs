const log = [];
let next = 0;
const counting = new ReadableStream({ pull: (controller) => controller.enqueue(next++), cancel: (reason) => log.push(reason) });
const doubled = counting.pipeThrough(new TransformStream({ transform: (chunk, controller) => controller.enqueue(2 * chunk) }));
await new Promise((resolve) => setTimeout(resolve));
console.log("backpressure holds the source back:", next < 5);
for await (const value of doubled) if (log.push(value) === 3) break;
await new Promise((resolve) => setTimeout(resolve));
console.log(log);

const [left, right] = ReadableStream.from(["a", "b"]).tee();
console.log(await Array.fromAsync(left), await Array.fromAsync(right.pipeThrough(new TextEncoderStream())));

const failing = new WritableStream({ write: () => Promise.reject(new Error("full")) });
console.log(await ReadableStream.from([1, 2]).pipeTo(failing).catch((error) => error.message));

const bytes = new ReadableStream({
  type: "bytes",
  pull({ byobRequest }) {
    byobRequest.view[0] = 1;
    byobRequest.respond(1);
  },
});
console.log((await bytes.getReader({ mode: "byob" }).read(new Uint16Array(3), { min: 2 })).value);
