// poll_oneoff reports clocks, descriptors and errors, and an interrupt ends every wait.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const vm = require("node:vm");
const { Guest, RIGHTS } = require("./guest.js");

const guest = new Guest();
const [CLOCK, READ, WRITE] = [0, 1, 2];
const HOUR = 3600_000_000_000n;

// A subscription is [type, clock or descriptor, timeout, flags].
function pollEvents(...subscriptions) {
  subscriptions.forEach(([type, id, timeout = 0n, flags = 0], index) => {
    const address = 1024 + 48 * index;
    guest.setUint32s(address, index, 0, type, 0, id, 0, 0, 0, 0, 0, flags, 0);
    guest.view.setBigUint64(address + 24, timeout, true);
  });
  const error = guest.call("poll_oneoff", 1024, 2048, subscriptions.length, 0);
  if (error !== "ok") return error;
  return Array.from({ length: guest.getUint32() }, (_, index) => 2048 + 32 * index)
    .map(
      (address) =>
        `#${guest.getUint64(address)} error ${guest.bytes[address + 8]} type ${guest.bytes[address + 10]} bytes ${guest.getUint64(address + 16)}`,
    )
    .join(", ");
}

function readClock(id) {
  guest.call("clock_time_get", id, 0n, 0);
  return guest.getUint64();
}

const start = readClock(1);
console.log(pollEvents([CLOCK, 1, HOUR], [CLOCK, 1, 25_000_000n]), readClock(1) - start >= 25_000_000n);
console.log(pollEvents([CLOCK, 0, readClock(0) + HOUR, 1], [CLOCK, 0, readClock(0) - HOUR, 1]));
console.log(pollEvents([READ, 99], [CLOCK, 9], [CLOCK, 1, HOUR]), pollEvents());

execFileSync("mkfifo", [`${guest.directory}/fifo`]);
const fifo = guest.open("fifo", { rights: RIGHTS.write });
console.log(pollEvents([READ, fifo], [WRITE, fifo]));
fs.appendFileSync(`${guest.directory}/fifo`, "abc");
console.log(pollEvents([READ, fifo], [CLOCK, 1, HOUR]), guest.read(fifo, 10));

for (const wait of [
  () => pollEvents([CLOCK, 1, 2n ** 64n - 1n]),
  () => pollEvents([READ, fifo]),
  () => guest.read(fifo, 10),
]) {
  try {
    vm.runInNewContext("wait()", { wait }, { timeout: 10 });
  } catch (error) {
    console.log(error.code);
  }
}
console.log("non-blocking", guest.call("fd_fdstat_set_flags", fifo, 4), guest.read(fifo, 10));
