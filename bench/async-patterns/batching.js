// A resolver tree whose loads are gathered into batches, as DataLoader does for GraphQL.
class Loader {
  constructor(fetchMany) {
    this.fetchMany = fetchMany;
    this.cache = new Map();
    this.batch = null;
  }
  load(key) {
    let promise = this.cache.get(key);
    if (promise) return promise;
    if (!this.batch) {
      this.batch = [];
      Promise.resolve().then(() => this.dispatch());
    }
    promise = new Promise((resolve, reject) => this.batch.push({ key, resolve, reject }));
    this.cache.set(key, promise);
    return promise;
  }
  async dispatch() {
    const batch = this.batch;
    this.batch = null;
    const rows = await this.fetchMany(batch.map(({ key }) => key));
    batch.forEach(({ resolve }, i) => resolve(rows[i]));
  }
}
const fetchUsers = async (ids) => ids.map((id) => ({ id, friends: [1, 2, 3, 5].map((n) => (id * n + n) % 4001) }));
async function resolveUser(loader, id, depth) {
  const user = await loader.load(id);
  if (depth === 0) return { id, friends: [] };
  return { id, friends: await Promise.all(user.friends.map((friend) => resolveUser(loader, friend, depth - 1))) };
}
const count = (node) => node.friends.reduce((sum, friend) => sum + count(friend), node.id % 7);
async function main() {
  let sum = 0;
  for (let request = 0; request < 3500; request++) sum += count(await resolveUser(new Loader(fetchUsers), request, 4));
  console.log(sum);
}
main();
