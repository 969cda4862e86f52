// Bank transfers under mutexes and a semaphore, built as classes with private fields.
class Semaphore {
  #permits;
  #waiting = [];
  constructor(permits) {
    this.#permits = permits;
  }
  async acquire() {
    if (this.#permits > 0) this.#permits--;
    else await new Promise((resolve) => this.#waiting.push(resolve));
    return () => this.#release();
  }
  #release() {
    const wake = this.#waiting.shift();
    if (wake) wake();
    else this.#permits++;
  }
  async use(action) {
    const release = await this.acquire();
    try {
      return await action();
    } finally {
      release();
    }
  }
}
const accounts = Array.from({ length: 16 }, (_, id) => ({ id, balance: 1000, lock: new Semaphore(1) }));
const connections = new Semaphore(10);
function transfer(from, to, amount) {
  const [first, second] = from.id < to.id ? [from, to] : [to, from];
  return connections.use(() =>
    first.lock.use(() =>
      second.lock.use(async () => {
        from.balance -= amount;
        await null;
        to.balance += amount;
      }),
    ),
  );
}
async function teller(seed) {
  for (let i = 0; i < 12000; i++) {
    seed = (seed * 75 + 74) % 65537;
    await transfer(accounts[seed % 16], accounts[(seed + 1 + (i % 15)) % 16], seed % 50);
  }
}
Promise.all(Array.from({ length: 40 }, (_, i) => teller(i + 1))).then(() =>
  console.log(accounts.map((account) => account.balance).join()),
);
