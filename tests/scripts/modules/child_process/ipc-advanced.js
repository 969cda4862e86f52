// The advanced channel carries what JSON cannot, and may take the place of standard input.
if (process.send) {
  process.on("message", (message) => process.send(message));
} else {
  const options = { stdio: ["ipc", "inherit", "inherit"], serialization: "advanced" };
  const child = require("node:child_process").spawn(process.execPath, [__filename], options);
  child.send({ bytes: Buffer.from("a"), map: new Map([[1n, "€"]]) });
  child.send("x".repeat(200000));
  child.on("message", (message) => {
    console.log(message.length ?? message);
    if (message.length) child.disconnect();
  });
}
