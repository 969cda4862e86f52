class Lock {
  #last = Promise.resolve();
  async acquire() {
    const previous = this.#last;
    let release;
    this.#last = new Promise((resolve) => (release = resolve));
    await previous;
    return release;
  }
}

async function transfer(from, to) {
  const releaseFrom = await from.acquire();
  const releaseTo = await to.acquire();
  releaseTo();
  releaseFrom();
}

function selfish() {
  const first = (async function left() {
    await null;
    await second;
  })();
  const second = (async function right() {
    await Promise.all([first.then(() => {})]);
  })();
}

{
  const [a, b] = [new Lock(), new Lock()];
  transfer(a, b);
  transfer(b, a);
}
selfish();
setImmediate(() => gc());
process.exitCode = 3;
