// A tokenizer and a recursive-descent evaluator, both generators, fed one token at a time.
function* tokenize(text) {
  for (let i = 0; i < text.length; ) {
    const start = i;
    while (text[i] >= "0" && text[i] <= "9") i++;
    if (i > start) yield { type: "number", value: Number(text.slice(start, i)) };
    else if (text[i++] !== " ") yield { type: text[start], value: 0 };
  }
  yield { type: "end", value: 0 };
}
function* factor(state) {
  const { type, value } = state.token;
  state.token = yield;
  if (type === "number") return value;
  const inner = yield* sum(state);
  state.token = yield;
  return inner;
}
function* product(state) {
  let value = yield* factor(state);
  while (state.token.type === "*") {
    state.token = yield;
    value = (value * (yield* factor(state))) % 10007;
  }
  return value;
}
function* sum(state) {
  let value = yield* product(state);
  while (state.token.type === "+") {
    state.token = yield;
    value += yield* product(state);
  }
  return value;
}
function* expression() {
  return yield* sum({ token: yield });
}
function evaluate(text) {
  const parser = expression();
  parser.next();
  for (const token of tokenize(text)) {
    const { done, value } = parser.next(token);
    if (done) return value;
  }
}
let total = 0;
for (let i = 0; i < 120000; i++) total += evaluate(`(${i % 97} + 4) * (7 + (3 * ${i % 11} + 1)) + 12 * 5 * (2 + ${i % 5})`);
console.log(total);
