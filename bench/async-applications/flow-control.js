// Streams share one connection, and each may send only what its window allows.
class Window {
  #blocked;
  constructor(size) {
    this.size = size;
  }
  async take(wanted) {
    while (this.size === 0) await (this.#blocked ??= Promise.withResolvers()).promise;
    const granted = Math.min(wanted, this.size);
    this.size -= granted;
    return granted;
  }
  give(amount) {
    this.size += amount;
    this.#blocked?.resolve();
    this.#blocked = undefined;
  }
}
const windows = new Map();
let wire = Promise.resolve();
let received = 0;
function transmit(frame) {
  wire = wire.then(async () => {
    for (const byte of frame.payload) received = (received + byte) % 1000003;
    await null;
    windows.get(frame.stream)?.give(frame.payload.length);
  });
}
const body = Uint8Array.from({ length: 400 }, (_, i) => i);
async function upload(stream) {
  const window = new Window(48);
  windows.set(stream, window);
  for (let sent = 0; sent < body.length; ) {
    const size = await window.take(Math.min(16, body.length - sent));
    transmit({ stream, payload: body.subarray(sent, (sent += size)) });
  }
  windows.delete(stream);
}
async function main() {
  for (let batch = 0; batch < 1500; batch++) await Promise.all(Array.from({ length: 20 }, (_, i) => upload(batch * 20 + i)));
  await wire;
  console.log(received);
}
main();
