// Coordinators ask shards to prepare, and then to commit or to abort.
class Conflict extends Error {}
class Shard {
  values = new Map();
  locks = new Map();
  async prepare(transaction, key, delta) {
    await null;
    if (this.locks.has(key)) throw new Conflict(`${key} is locked`);
    this.locks.set(key, { transaction, delta });
  }
  async finish(transaction, key, commits) {
    const lock = this.locks.get(key);
    if (lock?.transaction !== transaction) return;
    if (commits) this.values.set(key, (this.values.get(key) ?? 0) + lock.delta);
    this.locks.delete(key);
  }
}
const shards = Array.from({ length: 4 }, () => new Shard());
let nextTransaction = 0;
async function transact(writes) {
  const id = ++nextTransaction;
  const votes = await Promise.allSettled(writes.map(([key, delta]) => shards[key % 4].prepare(id, key, delta)));
  const commits = votes.every(({ status }) => status === "fulfilled");
  await Promise.all(writes.map(([key]) => shards[key % 4].finish(id, key, commits)));
  return commits;
}
async function coordinator(seed) {
  let committed = 0;
  for (let i = 0; i < 30000; i++) {
    seed = (seed * 1103 + 12345) % 65521;
    const key = seed % 500;
    if (await transact([[key, -2], [(key + 7) % 500, 1], [(key + 130) % 500, 1]])) committed++;
  }
  return committed;
}
Promise.all(Array.from({ length: 10 }, (_, i) => coordinator(i * 977))).then((counts) => console.log(counts.join()));
