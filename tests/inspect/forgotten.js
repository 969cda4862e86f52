function readConfig(cached) {
  return new Promise((resolve) => {
    if (!cached) resolve("fresh");
  });
}

async function start() {
  console.log(await readConfig(true));
}

start();
setImmediate(() => globalThis.gc?.());
