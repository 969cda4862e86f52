// Layers of async classes: a service over a caching repository over a store.
class Store {
  rows = new Map();
  async get(id) {
    return this.rows.get(id) ?? null;
  }
  async put(id, row) {
    this.rows.set(id, row);
  }
}
class Repository {
  constructor(store) {
    this.store = store;
  }
  async find(id) {
    return (await this.store.get(id)) ?? this.create(id);
  }
  async create(id) {
    const row = { id, visits: 0, tags: [] };
    await this.save(row);
    return row;
  }
  async save(row) {
    await this.store.put(row.id, row);
  }
}
class CachingRepository extends Repository {
  cache = new Map();
  hits = 0;
  async find(id) {
    if (this.cache.has(id)) {
      this.hits++;
      return this.cache.get(id);
    }
    const row = await super.find(id);
    if (this.cache.size >= 256) this.cache.clear();
    this.cache.set(id, row);
    return row;
  }
}
class Service {
  repository = new CachingRepository(new Store());
  async visit(id) {
    const [user, friend] = await Promise.all([this.repository.find(id), this.repository.find(id >> 2)]);
    user.visits++;
    await this.repository.save(user);
    return user.visits + friend.visits;
  }
}
async function main() {
  const service = new Service();
  let sum = 0;
  for (let i = 0; i < 1e6; i++) sum += await service.visit((i * 7) % 1500);
  console.log(sum, service.repository.hits);
}
main();
