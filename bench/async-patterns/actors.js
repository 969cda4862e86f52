// Actors with mailboxes that answer each message through a promise.
class Actor {
  mailbox = [];
  running = false;
  constructor(behaviour, state) {
    this.behaviour = behaviour;
    this.state = state;
  }
  ask(type, payload) {
    const { promise, resolve } = Promise.withResolvers();
    this.mailbox.push({ type, payload, resolve });
    if (!this.running) this.drain();
    return promise;
  }
  async drain() {
    this.running = true;
    while (this.mailbox.length) {
      const message = this.mailbox.shift();
      message.resolve(await this.behaviour(this.state, message));
    }
    this.running = false;
  }
}
function counter(state, { type, payload }) {
  switch (type) {
    case "add":
      return (state.total = (state.total + payload) % 100003);
    case "read":
      return state.total;
    default:
      throw new Error(`unknown message ${type}`);
  }
}
const shards = Array.from({ length: 32 }, () => new Actor(counter, { total: 0 }));
const route = async (state, { payload }) => shards[payload % 32].ask(payload % 4 ? "add" : "read", payload);
const routers = Array.from({ length: 8 }, () => new Actor(route, null));
async function client(id) {
  let sum = 0;
  for (let i = 0; i < 20000; i++) sum += await routers[(id + i) % 8].ask("route", id * 31 + i);
  return sum;
}
Promise.all(Array.from({ length: 64 }, (_, id) => client(id))).then((sums) => console.log(sums.reduce((a, b) => a + b)));
