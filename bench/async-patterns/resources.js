// Connections held with `await using`, rows gathered by Array.fromAsync, and the first of several replicas.
let open = 0;
async function connect(id) {
  open++;
  return {
    async *rows(count) {
      for (let i = 0; i < count; i++) yield { id: id + i };
    },
    async [Symbol.asyncDispose]() {
      open--;
    },
  };
}
async function query(id, replica) {
  await using connection = await connect(id);
  if (replica === id % 3) throw replica;
  return await Array.fromAsync(connection.rows(4), (row) => row.id % 5);
}
async function main() {
  let sum = 0;
  for (let id = 0; id < 80000; id++) sum += (await Promise.any([0, 1, 2].map((replica) => query(id, replica))))[3];
  console.log(sum, open <= 3);
}
main();
