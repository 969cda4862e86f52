// Each request has a tenant and a transaction in AsyncLocalStorage, which layers far below it read.
const { AsyncLocalStorage, AsyncResource } = require("node:async_hooks");
const tenant = new AsyncLocalStorage();
const transaction = new AsyncLocalStorage();
const replies = [];
function send(statement, callback) {
  if (replies.push(AsyncResource.bind(() => callback(statement.length))) > 1) return;
  queueMicrotask(() => replies.splice(0).forEach((reply) => reply()));
}
async function query(table) {
  const size = await new Promise((resolve) => send(`select * from ${tenant.getStore()}.${table}`, resolve));
  transaction.getStore()?.push(table);
  return size;
}
const inTransaction = (work) => transaction.run([], async () => (await work()) + transaction.getStore().length);
async function handle(id) {
  const user = await query("users");
  return id % 2 ? user : user + (await inTransaction(async () => (await query("orders")) + (await query("stock"))));
}
async function main() {
  let sum = 0;
  for (let round = 0; round < 2000; round++) {
    const requests = Array.from({ length: 50 }, (_, id) => tenant.run(`tenant${id}`, handle, id));
    for (const request of requests) sum += await request;
  }
  console.log(sum);
}
main();
