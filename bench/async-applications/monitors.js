// A bounded buffer built from a lock and two condition variables.
class Lock {
  #waiters = [];
  #isHeld = false;
  async acquire() {
    if (this.#isHeld) await new Promise((resolve) => this.#waiters.push(resolve));
    this.#isHeld = true;
  }
  release() {
    if (this.#waiters.length > 0) this.#waiters.shift()();
    else this.#isHeld = false;
  }
  async hold(action) {
    await this.acquire();
    try {
      return await action();
    } finally {
      this.release();
    }
  }
}
class Condition {
  #sleepers = [];
  constructor(lock) {
    this.lock = lock;
  }
  async until(isTrue) {
    while (!isTrue()) {
      const woken = new Promise((resolve) => this.#sleepers.push(resolve));
      this.lock.release();
      await woken;
      await this.lock.acquire();
    }
  }
  signal() {
    this.#sleepers.shift()?.();
  }
}
const lock = new Lock();
const [hasRoom, hasItems] = [new Condition(lock), new Condition(lock)];
const buffer = [];
async function produce(count) {
  for (let i = 0; i < count; i++) {
    await lock.hold(async () => {
      await hasRoom.until(() => buffer.length < 4);
      buffer.push(i % 100);
      hasItems.signal();
    });
  }
}
async function consume(count) {
  let sum = 0;
  while (count-- > 0) {
    sum += await lock.hold(async () => {
      await hasItems.until(() => buffer.length > 0);
      hasRoom.signal();
      return buffer.shift();
    });
  }
  return sum;
}
for (let i = 0; i < 6; i++) produce(60000);
Promise.all([consume(180000), consume(180000)]).then((sums) => console.log(sums.join()));
