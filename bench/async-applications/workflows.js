// Orders go through steps that can each be undone, and are undone in reverse when a later one fails.
class Step {
  constructor(name, { run, undo = async () => {} }) {
    Object.assign(this, { name, run, undo });
  }
}
async function execute(steps, order) {
  const finished = [];
  let state = { order };
  try {
    for (const step of steps) {
      state = { ...state, [step.name]: await step.run(state) };
      finished.push(step);
    }
    return { ok: true, state };
  } catch (error) {
    for (const step of finished.reverse()) await step.undo(state);
    return { ok: false, reason: error.code };
  }
}
let stock = 0;
const steps = [
  new Step("price", { run: async ({ order }) => order.items.reduce((sum, item) => sum + item.cost, 0) }),
  new Step("reserved", { run: async ({ order }) => (stock -= order.items.length), undo: async ({ order }) => (stock += order.items.length) }),
  new Step("payment", {
    run: ({ price }) =>
      price % 9 ? Promise.resolve({ amount: price }) : Promise.reject(Object.assign(new Error("declined"), { code: "DECLINED" })),
  }),
  new Step("label", { run: async ({ order }) => `parcel-${order.id}` }),
];
async function main() {
  let sum = 0;
  for (let id = 0; id < 400000; id++) {
    const result = await execute(steps, { id, items: [{ cost: id % 30 }, { cost: 4 }] });
    sum += result.ok ? result.state.label.length : result.reason.length;
  }
  console.log(sum, stock);
}
main();
