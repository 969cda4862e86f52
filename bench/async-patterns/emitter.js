// An event bus with async listeners, one-time waits and an async iterator over events.
class Bus {
  listeners = new Map();
  on(name, listener) {
    if (!this.listeners.has(name)) this.listeners.set(name, new Set());
    this.listeners.get(name).add(listener);
    return () => this.listeners.get(name).delete(listener);
  }
  once(name) {
    return new Promise((resolve) => {
      const off = this.on(name, (data) => {
        off();
        resolve(data);
      });
    });
  }
  async emit(name, data) {
    await Promise.all([...(this.listeners.get(name) ?? [])].map(async (listener) => listener(data)));
  }
  events(name) {
    const buffered = [];
    let wake = null;
    this.on(name, (data) => {
      buffered.push(data);
      wake?.();
    });
    return {
      async next() {
        if (buffered.length === 0) await new Promise((resolve) => (wake = resolve));
        const value = buffered.shift();
        return { value, done: value === null };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }
}
const bus = new Bus();
let sum = 0;
bus.on("order", async (order) => {
  if (order) await bus.emit("billed", order.price * order.count);
});
async function audit() {
  for await (const order of bus.events("order")) sum += order.count;
}
async function main() {
  const audited = audit();
  for (let i = 0; i < 400000; i++) {
    const billed = bus.once("billed");
    await bus.emit("order", { price: i % 13, count: i % 3 });
    const amount = await billed;
    sum += amount;
  }
  await bus.emit("order", null);
  await audited;
  console.log(sum);
}
main();
