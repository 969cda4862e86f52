const show = require("./show.js");

function viewsFollowTheirBuffer() {
  const buffer = new ArrayBuffer(8, { maxByteLength: 16 });
  const views = [new Uint16Array(buffer), new Uint16Array(buffer, 2, 2).fill(7)];
  return [4, 16, 0].map((size) => (buffer.resize(size), views.map((view) => [view.length, view[1]])));
}

function transferDetaches() {
  const view = new Uint8Array(20000).fill(3);
  const moved = view.buffer.transfer();
  return [view.length, view[0], view.buffer.detached, new Uint8Array(moved)[19999]];
}

const shared = new Int32Array(new SharedArrayBuffer(8));

show(
  viewsFollowTheirBuffer,
  transferDetaches,
  () => [Uint8ClampedArray.of(-1, 0.5, 1.5, 300), Int8Array.of(200, "3"), Float16Array.of(0.1), BigInt64Array.of(-1n)],
  () => Float64Array.from({ length: 60 }, (_, i) => [NaN, -0, 0, -Infinity, -2.5, 7][i % 6]).sort().filter((_, i) => i % 10 === 0),
  () => ((bytes) => (bytes.set(new Uint16Array(bytes.buffer, 0, 2), 1), bytes))(Uint8Array.of(1, 0, 2, 0)),
  () => [Int8Array.of(-1).indexOf(255), Uint8Array.of(1).includes(1.5), Uint32Array.of(2 ** 32 - 1).indexOf(2 ** 32 - 1)],
  () => ((view) => (view.setFloat32(1, 1.5), [view.getUint32(1, true), view.getInt16(1)]))(new DataView(new ArrayBuffer(5))),
  () => [Uint8Array.fromBase64("AQL/ AQ==").toHex(), Uint8Array.fromHex("fbff").toBase64({ alphabet: "base64url" })],
  () => [Atomics.add(shared, 0, 5), Atomics.compareExchange(shared, 0, 5, -1), Atomics.wait(shared, 0, 0), Atomics.wait(shared, 1, 0, 1)],
  () => new Uint16Array(new ArrayBuffer(3)),
);

Atomics.waitAsync(shared, 1, 0).value.then(console.log);
console.log(Atomics.notify(shared, 1));
setTimeout(() => {}, 20);
