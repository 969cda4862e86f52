// Generators yield effect descriptions to an interpreter, as redux-saga's do.
const call = (action, ...args) => ({ kind: "call", action, args });
const put = (event) => ({ kind: "put", event });
const all = (effects) => ({ kind: "all", effects });
let state = { loaded: 0, failed: 0 };
const reduce = (event) => (state = { ...state, [event.type]: state[event.type] + event.amount });
const handlers = {
  call({ action, args }) {
    const result = action(...args);
    return typeof result?.next === "function" ? run(result) : result;
  },
  put: ({ event }) => reduce(event),
  all: ({ effects }) => Promise.all(effects.map((effect) => handlers[effect.kind](effect))),
};
async function run(saga) {
  let step = saga.next();
  while (!step.done) {
    try {
      step = saga.next(await handlers[step.value.kind](step.value));
    } catch (reason) {
      step = saga.throw(reason);
    }
  }
  return step.value;
}
const fetchItem = (id) => (id % 9 === 0 ? Promise.reject("missing") : Promise.resolve({ id, size: id % 5 }));
function* load(id) {
  try {
    const item = yield call(fetchItem, id);
    yield put({ type: "loaded", amount: item.size });
  } catch {
    yield put({ type: "failed", amount: 1 });
  }
}
function* root() {
  for (let page = 0; page < 200000; page++) yield all([0, 1, 2].map((n) => call(load, page * 3 + n)));
}
run(root()).then(() => console.log(JSON.stringify(state)));
