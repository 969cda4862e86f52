// modes: default
// The idle timer restarts if a pending write has made progress, and fires once the write stalls.
const net = require("node:net");

const TIMEOUT = 20;
const server = net.createServer({ pauseOnConnect: true }).listen(0, "127.0.0.1", () => {
  const client = net.connect(server.address().port, "127.0.0.1");
  Promise.all([client, server].map((emitter, index) => new Promise((resolve) => emitter.once(index ? "connection" : "connect", resolve)))).then(([, peer]) => {
    client.write(Buffer.alloc(48 << 20), () => {});
    peer.on("data", function onData() {
      // This exceeds the kernel's buffers, so the write queue has shrunk.
      if (peer.bytesRead < 16 << 20) return;
      peer.off("data", onData).pause();
      let hasFirstPeriodEnded = false;
      client.setTimeout(TIMEOUT, () => {
        console.log("restarted before firing:", hasFirstPeriodEnded);
        for (const socket of [client, peer]) socket.destroy();
        server.close();
      });
      // Timers of one duration run in the order of their creation.
      setTimeout(() => (hasFirstPeriodEnded = true), TIMEOUT);
    });
    peer.resume();
  });
});
