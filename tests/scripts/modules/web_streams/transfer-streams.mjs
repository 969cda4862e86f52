// Transferred streams carry chunks, errors and cancellation, and an unread one does not keep the process alive.
import fs from "node:fs/promises";
const transfer = (value) => structuredClone(value, { transfer: [value] });
const getErrorName = (action) => Promise.try(action).then(() => "no error", (error) => error.name);
const upperCase = transfer(new TransformStream({ transform: (chunk, controller) => controller.enqueue(chunk.toUpperCase()) }));
console.log(upperCase instanceof TransformStream, await Array.fromAsync(transfer(ReadableStream.from(["a", "b"])).pipeThrough(upperCase)));
console.log(await getErrorName(() => transfer(new ReadableStream({ pull: (controller) => controller.error(new RangeError()) })).getReader().read()));
const keepAlive = setInterval(() => {}, 1000);
console.log(await new Promise((cancel) => transfer(new ReadableStream({ cancel })).cancel("cancelled")));
console.log(await new Promise((abort) => transfer(new WritableStream({ abort })).abort("aborted")));
clearInterval(keepAlive);
const locked = new ReadableStream();
locked.getReader();
console.log(await getErrorName(() => transfer(locked)), await getErrorName(() => structuredClone(new WritableStream())));
transfer(new ReadableStream());
const handle = await fs.open(import.meta.filename);
const moved = transfer(handle);
console.log(handle.fd, (await moved.readFile("utf8")).slice(0, 14));
await moved.close();
