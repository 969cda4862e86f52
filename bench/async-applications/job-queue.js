// A job queue with a concurrency limit, attempts, a dead-letter list and progress events.
const { EventEmitter, once } = require("node:events");
class JobQueue extends EventEmitter {
  #waiting = [];
  #active = 0;
  dead = [];
  constructor(handlers, limit) {
    super();
    this.handlers = handlers;
    this.limit = limit;
  }
  add(name, data) {
    this.#waiting.push({ name, data, attempts: 0 });
    this.#pump();
  }
  #pump() {
    while (this.#active < this.limit && this.#waiting.length > 0) this.#run(this.#waiting.shift());
    if (this.#active === 0) this.emit("idle");
  }
  async #run(job) {
    this.#active++;
    try {
      this.emit("completed", job, await this.handlers[job.name](job.data, ++job.attempts));
    } catch (error) {
      if (job.attempts < 3) this.#waiting.push(job);
      else this.dead.push({ ...job, reason: error.message });
    }
    this.#active--;
    this.#pump();
  }
}
const handlers = {
  resize: async ({ id }) => (await (id % 640)) * 0.75,
  async mail({ id }, attempt) {
    await null;
    if (id % 25 < 4 - attempt) throw new Error(`mailbox ${id} is full`);
    return attempt;
  },
};
async function main() {
  let sum = 0;
  for (let round = 0; round < 1000; round++) {
    const queue = new JobQueue(handlers, 6).on("completed", (job, result) => (sum += result));
    for (let id = 0; id < 1000; id++) queue.add(id % 3 ? "resize" : "mail", { id });
    await once(queue, "idle");
    sum += queue.dead.length;
  }
  console.log(sum);
}
main();
