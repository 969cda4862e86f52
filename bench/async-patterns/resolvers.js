// Resolves a nested query field by field, as GraphQL does: each resolver may or may not return a promise.
const isPromise = (value) => typeof value?.then === "function";
const schema = {
  id: (node) => node.id,
  name: async (node) => `n${node.id}`,
  owner: (node) => Promise.resolve({ id: (node.id * 7) % 101 }),
  items: async (node) => [1, 2, 3].map((n) => ({ id: node.id + n })),
};
async function select(node, fields) {
  if (Array.isArray(node)) return Promise.all(node.map((item) => select(item, fields)));
  const entries = await Promise.all(
    Object.entries(fields).map(async ([name, inner]) => {
      let value = schema[name](node);
      if (isPromise(value)) value = await value;
      return [name, inner ? await select(value, inner) : value];
    }),
  );
  return Object.fromEntries(entries);
}
const query = { id: null, owner: { name: null }, items: { id: null, name: null, owner: { id: null } } };
(async () => {
  let sum = 0;
  for (let id = 0; id < 50000; id++) {
    const { items, owner } = await select({ id }, query);
    sum += items[2].owner.id + owner.name.length;
  }
  console.log(sum);
})();
