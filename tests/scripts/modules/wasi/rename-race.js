// modes: default
// Confinement holds while another thread replaces a directory with a symbolic link that points outside.
const fs = require("node:fs");
const { Worker, workerData, isMainThread } = require("node:worker_threads");

const [STARTED, STOP] = [0, 1];

if (isMainThread) {
  const { Guest, PREOPEN_FD: root } = require("./guest.js");
  const guest = new Guest();
  const { directory, parentDirectory } = guest;
  fs.mkdirSync(`${directory}/directory`);
  fs.symlinkSync("..", `${directory}/link`);
  fs.writeFileSync(`${directory}/directory/file`, "inside");
  fs.writeFileSync(`${parentDirectory}/file`, "outside");
  const signals = new Int32Array(new SharedArrayBuffer(8));
  const worker = new Worker(__filename, { workerData: { directory, signals } });
  worker.on("online", () => {
    Atomics.wait(signals, STARTED, 0);
    const sizes = new Set([6n]);
    for (let i = 0; i < 5000; i++) {
      if (guest.call("path_filestat_get", root, 1, "current/file", 0) === "ok") sizes.add(guest.getUint64(32));
      const fd = guest.open("current/file");
      if (typeof fd !== "number") continue;
      sizes.add(BigInt(guest.read(fd, 20).length));
      guest.call("fd_close", fd);
    }
    Atomics.store(signals, STOP, 1);
    console.log("file sizes", [...sizes]);
  });
} else {
  const { directory, signals } = workerData;
  Atomics.store(signals, STARTED, 1);
  Atomics.notify(signals, STARTED);
  while (!Atomics.load(signals, STOP)) {
    for (const name of ["directory", "link"]) {
      fs.renameSync(`${directory}/${name}`, `${directory}/current`);
      fs.renameSync(`${directory}/current`, `${directory}/${name}`);
    }
  }
}
