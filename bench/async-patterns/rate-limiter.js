// A token bucket with a circuit breaker in front of a flaky service, as a class with private state.
class Gate {
  #tokens = 8;
  #waiting = [];
  #failures = 0;
  async #take() {
    if (this.#tokens > 0) return void this.#tokens--;
    const { promise, resolve } = Promise.withResolvers();
    this.#waiting.push(resolve);
    await promise;
  }
  #give() {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#tokens++;
  }
  async run(action, ...args) {
    await this.#take();
    try {
      if (this.#failures > 2 && this.#failures-- > 0) return { ok: false, reason: "open" };
      return { ok: true, value: await action(...args) };
    } catch (reason) {
      this.#failures++;
      return { ok: false, reason };
    } finally {
      this.#give();
    }
  }
}
const service = (n, scale) => (n % 11 ? Promise.resolve(n * scale) : Promise.reject("busy"));
async function main() {
  const gate = new Gate();
  let total = 0;
  for (let round = 0; round < 12000; round++) {
    const outcomes = await Promise.allSettled(Array.from({ length: 50 }, (_, i) => gate.run(service, round + i, 2)));
    for (const { value } of outcomes) total += value.ok ? value.value % 7 : value.reason.length;
  }
  console.log(total);
}
main();
